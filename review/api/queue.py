from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.access import member_of
from accounts.enums import Role
from review.rounds.waiting import add_people, hide_later_turns, queue_table, whole_queue
from sombench_core.api import PageQuery, list_shape, read
from sombench_core.responses import CsvQuery, tables_response


class WaitShape(serializers.Serializer):
    item = serializers.CharField(help_text="One of the round's items.")
    round = serializers.CharField(allow_null=True, help_text="Null until its first seat is taken.")
    role = serializers.CharField()
    items = serializers.IntegerField()
    stuck = serializers.BooleanField()
    free_seats = serializers.IntegerField()
    holders = serializers.ListField(child=serializers.CharField())
    can_take = serializers.ListField(child=serializers.CharField())
    last_resort = serializers.ListField(child=serializers.CharField())
    urgent = serializers.BooleanField(help_text="A repair or a raised priority.")
    after_earlier_turn = serializers.ListField(
        child=serializers.CharField(), help_text="Not offered it while an earlier turn of its episode may need them."
    )
    kept_to_adjudicate = serializers.ListField(
        child=serializers.CharField(), help_text="Its only possible adjudicator, while others can review it."
    )
    priority = serializers.IntegerField(help_text="The highest of its items'.")
    length_hidden = serializers.BooleanField(help_text="For a caller who takes seats, an episode counts as one item.")


@extend_schema(parameters=[PageQuery, CsvQuery], responses=list_shape("Queue", WaitShape))
@api_view(["GET"])
def queue(request: Request, slug: str) -> HttpResponse:
    """The rounds that wait, stuck ones first, then by priority. Leads only. `csv=queue` gives them all as a file."""
    member = member_of(request, slug, Role.LEAD)
    project = member.project
    if "csv" in request.GET:
        return tables_response(request, [queue_table(project, member)])
    asked, waits = read(PageQuery, request.query_params), whole_queue(project)
    end = asked["after"] + asked["limit"]
    next_url = replace_query_param(request.build_absolute_uri(), "after", end) if end < len(waits) else None
    shown = hide_later_turns(member, add_people(project, waits[asked["after"] : end]))
    return Response({"results": [wait.record() for wait in shown], "next": next_url})
