from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from evaluation.access import own_marking
from evaluation.judge_checks import marking as markings
from evaluation.judge_checks.sampling import close_check, find_check, open_check
from evaluation.judge_checks.tables import check_tables, checks_table
from evaluation.runs.protocol import MOST_SEED
from sombench_core.api import Input, read
from sombench_core.responses import CsvQuery, TablesShape, tables_response


class JudgeCheckInput(Input):
    runs = serializers.ListField(child=serializers.CharField())
    size = serializers.IntegerField(required=False, help_text="By default 100, or all if there are fewer.")
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MOST_SEED)


class MarksInput(Input):
    scores = serializers.ListField(help_text="0, 1 or 2 for each of the rubric's five criteria.")


class MarkingShape(serializers.Serializer):
    id = serializers.CharField()
    story = serializers.CharField()
    language = serializers.CharField()
    earlier = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        help_text="For a turn: each earlier event, question, answer and reaction.",
    )
    turn = serializers.IntegerField(required=False)
    event = serializers.CharField(required=False)
    question = serializers.CharField()
    reference = serializers.CharField()
    answer = serializers.CharField()
    rubric = serializers.ListField(child=serializers.DictField())
    scores = serializers.ListField(child=serializers.IntegerField(), allow_null=True)


@extend_schema(methods=["GET"], operation_id="judge_checks_list", parameters=[CsvQuery], responses=TablesShape)
@extend_schema(methods=["POST"], request=JudgeCheckInput, responses={201: TablesShape})
@api_view(["GET", "POST"])
def checks(request: Request, slug: str) -> HttpResponse:
    """List the checks of the judges, or draw a sample for a new one. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "GET":
        return tables_response(request, [checks_table(member.project)])
    check = open_check(member=member, **read(JudgeCheckInput, request.data))
    return tables_response(request, check_tables(check), status=201, id=check.pk)


@extend_schema(parameters=[CsvQuery], responses=TablesShape)
@api_view(["GET"])
def check_detail(request: Request, slug: str, check_id: str) -> HttpResponse:
    """Each judge's agreement with the reviewers, and its bias. Leads only."""
    return tables_response(request, check_tables(find_check(member_of(request, slug, Role.LEAD), check_id)))


@extend_schema(request=None, responses=TablesShape)
@api_view(["POST"])
def close(request: Request, slug: str, check_id: str) -> HttpResponse:
    """Offer no more of the sample. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    check = find_check(member, check_id)
    close_check(member=member, check=check)
    return tables_response(request, check_tables(check))


@extend_schema(request=None, responses={200: MarkingShape, 204: None})
@api_view(["POST"])
def next_marking(request: Request, slug: str) -> Response:
    """The answer that the caller has in hand, or a new one. It holds the item's reference, which is a key."""
    marking = markings.claim_marking(member_of(request, slug))
    return Response(markings.present_marking(marking)) if marking else Response(status=204)


@extend_schema(methods=["GET"], responses=MarkingShape)
@extend_schema(methods=["POST"], request=MarksInput, responses=MarkingShape)
@api_view(["GET", "POST"])
def marking_detail(request: Request, marking_id: str) -> Response:
    """One's own answer to score; a POST gives the marks."""
    marking = own_marking(request, marking_id)
    if request.method == "POST":
        markings.submit_marks(marking=marking, **read(MarksInput, request.data))
    return Response(markings.present_marking(marking))
