"""The queue, as a page, a file and an API route."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.access import member_of
from accounts.models import Member, Project, Role
from annotation.models import Item
from review.rounds.waiting import WaitingRound, add_people, team_warning, whole_queue
from sombench_core.api import PageQuery, list_shape, read
from sombench_core.table_responses import CsvQuery, tables_page, tables_reply
from sombench_core.tables import Column, Table
from sombench_core.views import paginate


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


def _names(members: Sequence[Member]) -> list[str]:
    return [member.user.username for member in members]


def _record(wait: WaitingRound) -> dict[str, Any]:
    return {
        "item": wait.item_id,
        "round": wait.round_id,
        "role": str(wait.role),
        "items": wait.item_count,
        "stuck": wait.stuck,
        "free_seats": wait.free_seats,
        "holders": _names([seat.member for seat in wait.holders]),
        "can_take": _names(wait.unexposed),
        "last_resort": _names(wait.last_resort),
    }


def _whole_queue(project: Project) -> Table:
    rows = [
        {name: " ".join(value) if isinstance(value, list) else value for name, value in _record(wait).items()}
        for wait in add_people(project, whole_queue(project))
    ]
    return Table("queue", _("Queue"), [Column(name) for name in WaitShape().get_fields()], rows)


@require_GET
def queue(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    project = member.project
    if "csv" in request.GET:
        return tables_page(request, "review/queue.html", [_whole_queue(project)])
    page = paginate(request, whole_queue(project))
    shown = add_people(project, list(page))
    texts = Item.objects.filter(pk__in=[wait.item_id for wait in shown]).values_list(
        "pk", "current__scenario_revision__story", "current__question"
    )
    titles = {item_id: story or question for item_id, story, question in texts}
    context = {
        "member": member,
        "page": page,
        "rows": [(wait, titles.get(wait.item_id, "")) for wait in shown],
        "held": project.items.filter(held=True).count(),
        "team_warning": team_warning(project),
    }
    return render(request, "review/queue.html", context)


@extend_schema(parameters=[PageQuery, CsvQuery], responses=list_shape("Queue", WaitShape))
@api_view(["GET"])
def queue_api(request: Request, slug: str) -> HttpResponse:
    """The rounds that wait, the stuck ones first. Leads only. `csv=queue` gives them all as a file."""
    project = member_of(request, slug, Role.LEAD).project
    if "csv" in request.GET:
        return tables_reply(request, [_whole_queue(project)])
    asked, waits = read(PageQuery, request.query_params), whole_queue(project)
    end = asked["after"] + asked["limit"]
    onward = replace_query_param(request.build_absolute_uri(), "after", end) if end < len(waits) else None
    return Response(
        {"results": [_record(wait) for wait in add_people(project, waits[asked["after"] : end])], "next": onward}
    )
