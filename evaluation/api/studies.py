from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, authentication_classes, parser_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.importing.files import SourceFile
from annotation.keys import check_consent
from evaluation.access import study_for_lead
from evaluation.api.reports import FiguresQuery
from evaluation.studies import joining, opening, sheets
from evaluation.studies.findings import findings_of, turn_findings_of
from evaluation.studies.importing import import_answers
from evaluation.studies.progress import link_record, managing_tables, study_record
from evaluation.studies.tables import StudyReport, item_tables
from sombench_core.api import Input, PageQuery, page_of, read
from sombench_core.api_json import MultiPartParser
from sombench_core.responses import CsvQuery, tables_response

_OBJECT = OpenApiTypes.OBJECT


def _number(name: str) -> serializers.IntegerField:
    least, most, default = opening.LIMITS[name]
    return serializers.IntegerField(min_value=least, max_value=most, default=default, allow_null=default is None)


class StudyInput(Input):
    version = serializers.CharField()
    name = serializers.CharField()
    consent = serializers.CharField()
    populations = serializers.ListField(child=serializers.CharField())
    sample = _number("sample")
    seed = _number("seed")
    target = _number("target")
    scenarios_each = _number("scenarios_each")
    attention_checks = _number("attention_checks")
    failures_allowed = _number("failures_allowed")
    least_seconds = _number("least_seconds")
    finished_only = serializers.BooleanField(default=True)
    with_episodes = serializers.BooleanField(default=True)
    simulated = serializers.BooleanField(default=False)


class StudyLinkInput(Input):
    cap = _number("cap")
    days = _number("days")


class AnswersFileInput(Input):
    file = serializers.FileField()


class EraseInput(Input):
    code = serializers.CharField()


class JoinStudyInput(Input):
    population = serializers.CharField()
    consent = serializers.BooleanField()
    attempt = serializers.CharField(
        min_length=20, max_length=100, default="", help_text="Random. Sending it again takes no second place."
    )


class SheetInput(Input):
    number = serializers.IntegerField(min_value=1, max_value=10**6)
    turn = serializers.IntegerField(min_value=1, max_value=10**6, required=False, help_text="Needed in an episode.")
    answers = serializers.DictField()
    confidence = serializers.DictField()


@extend_schema(methods=["GET"], operation_id="studies_list", parameters=[PageQuery], responses=_OBJECT)
@extend_schema(methods=["POST"], request=StudyInput, responses={201: _OBJECT})
@api_view(["GET", "POST"])
def studies(request: Request, slug: str) -> Response:
    """List the studies, oldest first, or open one. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "POST":
        study = opening.open_study(project=member.project, actor=member.user, asked=read(StudyInput, request.data))
        return Response(study_record(study), status=201)
    numbered = member.project.studies.annotate(number=Window(RowNumber(), order_by=F("created_at").asc()))
    found, next_url = page_of(request, numbered.select_related("release"), by="number")
    return Response({"results": list(map(study_record, found)), "next": next_url})


@extend_schema(operation_id="study_retrieve", parameters=[CsvQuery], responses=_OBJECT)
@api_view(["GET"])
def study_detail(request: Request, study_id: str) -> HttpResponse:
    """A study's design, links and progress. `csv=codes` and `csv=questions` give two more tables. Leads only."""
    _member, study = study_for_lead(request, study_id)
    links = list(map(link_record, study.links.order_by("pk")))
    tables = managing_tables(study, request.query_params.get("csv"))
    return tables_response(request, tables, **study_record(study), links=links)


@extend_schema(request=None, responses=_OBJECT)
@api_view(["POST"])
def close(request: Request, study_id: str) -> Response:
    """Take no more answers, for good. Leads only."""
    member, study = study_for_lead(request, study_id)
    opening.close_study(study, member.user)
    return Response(study_record(study))


@extend_schema(request=StudyLinkInput, responses={201: _OBJECT})
@api_view(["POST"])
def links(request: Request, study_id: str) -> Response:
    """Make a link to join by. Its `url` is given only now. Leads only."""
    member, study = study_for_lead(request, study_id)
    link, path = opening.make_link(study, member.user, **read(StudyLinkInput, request.data))
    return Response(link_record(link) | {"url": request.build_absolute_uri(path)}, status=201)


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def revoke_link(request: Request, study_id: str, link_id: int) -> Response:
    """Let nobody else join by this link. Leads only."""
    member, study = study_for_lead(request, study_id)
    opening.revoke_link(study, member.user, link_id)
    return Response(status=204)


@extend_schema(request={"multipart/form-data": AnswersFileInput}, responses={200: _OBJECT, 400: _OBJECT})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def imports(request: Request, study_id: str) -> Response:
    """Import a table of answers, all or nothing. Leads only."""
    member, study = study_for_lead(request, study_id)
    file = read(AnswersFileInput, request.data)["file"]
    counts, problems = import_answers(study, member.user, SourceFile.read(file.name, file))
    return Response({**counts, "problems": list(map(vars, problems))}, status=400 if problems else 200)


@extend_schema(request=EraseInput, responses={204: None})
@api_view(["POST"])
def erasures(request: Request, study_id: str) -> Response:
    """Erase a participant who asks for it, by their completion code or imported label. Leads only."""
    member, study = study_for_lead(request, study_id)
    joining.erase(study, member.user, read(EraseInput, request.data)["code"])
    return Response(status=204)


@extend_schema(parameters=[CsvQuery], responses=_OBJECT)
@api_view(["GET"])
def report(request: Request, study_id: str) -> HttpResponse:
    """Accuracy, agreement, calibration and exclusions. Leads only."""
    found = StudyReport(study_for_lead(request, study_id)[1])
    return tables_response(request, found.tables(), study=study_record(found.study), **found.summary())


@extend_schema(parameters=[FiguresQuery], responses=_OBJECT)
@api_view(["GET"])
def items(request: Request, study_id: str) -> HttpResponse:
    """Each item's answers, with its key. Leads only; one who takes seats sends `keys=true`."""
    member, study = study_for_lead(request, study_id)
    check_consent(member, read(FiguresQuery, request.query_params)["keys"])
    tables = item_tables(study, findings_of(study), member.user, turns=turn_findings_of(study))
    return tables_response(request, tables, study=study_record(study))


@extend_schema(methods=["GET"], responses=_OBJECT)
@extend_schema(methods=["POST"], request=JoinStudyInput, responses={201: _OBJECT})
@api_view(["GET", "POST"])
@authentication_classes([])
@permission_classes([])
def join(request: Request, link_secret: str) -> Response:
    """Read the consent text, or join. The reply's `secret` is all that a participant needs. No token."""
    link = joining.find_link(link_secret)
    if request.method == "POST":
        secret = joining.join(link, **read(JoinStudyInput, request.data))
        return Response({"secret": secret, **sheets.present(joining.find_participant(secret))}, status=201)
    about = {name: getattr(link.study, name) for name in ("name", "consent", "populations", "simulated")}
    return Response(about | {"scenarios": link.study.design["scenarios_each"], "open": not joining.why_closed(link)})


@extend_schema(methods=["GET"], responses=_OBJECT)
@extend_schema(methods=["POST"], request=SheetInput, responses=_OBJECT)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "POST", "DELETE"])
@authentication_classes([])
@permission_classes([])
def take(request: Request, participant_secret: str) -> Response:
    """Get the scenario or the turn in hand, answer it and get the next, or withdraw. No token."""
    participant = joining.find_participant(participant_secret)
    if request.method == "DELETE":
        joining.withdraw(participant)
        return Response(status=204)
    if request.method == "POST":
        sent = read(SheetInput, request.data)
        sheets.submit(participant, **sent)
        if ended := sheets.ended_episode(participant, sent["number"]):
            return Response(sheets.present(participant) | {"ended": ended})
    return Response(sheets.present(participant))
