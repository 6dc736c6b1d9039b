"""The bank by scenario."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.access import find_any_scenario
from annotation.api.items import ItemsQuery, wants_keys
from annotation.api.serializers import KeysQuery
from annotation.enums import Via
from annotation.episodes import NOT_A_LATER_TURN
from annotation.family_tree import family_records
from annotation.filters import ItemFilter
from annotation.listing import matching_items
from annotation.scenario_listing import scenario_rows, scenarios_of
from sombench_core.api import list_shape, page_of, read


class ScenarioShape(serializers.Serializer):
    """The last four fields are part of the key."""

    id = serializers.CharField()
    story = serializers.CharField()
    first_question = serializers.CharField()
    is_episode = serializers.BooleanField(help_text="Without keys, only its first turn is counted or named.")
    language = serializers.CharField()
    perspective = serializers.CharField(allow_null=True)
    length = serializers.CharField(allow_null=True)
    batch = serializers.CharField(help_text="That of its first item.")
    items = serializers.IntegerField()
    matching = serializers.IntegerField(help_text="How many of its items the filter matches.")
    held = serializers.IntegerField()
    lowest_priority = serializers.IntegerField()
    highest_priority = serializers.IntegerField()
    statuses = serializers.DictField(child=serializers.IntegerField())
    variant = serializers.CharField(required=False)
    family_id = serializers.CharField(required=False)
    paradigms = serializers.ListField(child=serializers.CharField(), required=False)
    flagged = serializers.IntegerField(required=False, help_text="How many of its items have an open flag.")


class RelativeShape(serializers.Serializer):
    id = serializers.CharField()
    parent_id = serializers.CharField(allow_null=True)
    depth = serializers.IntegerField()
    variant = serializers.CharField()


class ScenarioDetailShape(ScenarioShape):
    item_ids = serializers.ListField(child=serializers.CharField())
    family = RelativeShape(many=True, required=False, help_text="Parents first. Counts as seeing the family's keys.")


@extend_schema(parameters=[ItemsQuery], responses=list_shape("ScenarioList", ScenarioShape))
@api_view(["GET"])
def scenarios(request: Request, slug: str) -> Response:
    """The scenarios that have an item which the filter matches. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(ItemsQuery, request.query_params)
    keys = wants_keys(member, asked["keys"])
    wanted = ItemFilter.clean(member.project, asked)
    items = matching_items(member=member, wanted=wanted, keys=keys and not member.takes_seats, every_turn=keys)
    page, next_url = page_of(request, scenarios_of(items), by="position")
    rows = scenario_rows(member=member, scenarios=page, matching=items, keys=keys, via=Via.API)
    return Response({"results": rows, "next": next_url})


@extend_schema(parameters=[KeysQuery], responses=ScenarioDetailShape)
@api_view(["GET"])
def scenario_detail(request: Request, scenario_id: str) -> Response:
    """One scenario, with its items' ids and its family. Leads only."""
    member, scenario = find_any_scenario(request, scenario_id, Role.LEAD)
    keys = wants_keys(member, read(KeysQuery, request.query_params)["keys"])
    items = scenario.items.order_by("current__turn", "position")
    if not keys:
        items = items.filter(NOT_A_LATER_TURN)
    [row] = scenario_rows(member=member, scenarios=list(scenarios_of(items)), matching=items, keys=keys, via=Via.API)
    row["item_ids"] = list(items.values_list("pk", flat=True))
    return Response(row | ({"family": family_records(member, scenario, Via.API)} if keys else {}))
