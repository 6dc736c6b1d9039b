from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.serializers import FilterInput
from annotation.filters import ItemFilter
from review.bulk import ACTIONS, MOST_TICKED, BulkAction, BulkImpact, Ticked
from sombench_core.api import Input, read


def _ids(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MOST_TICKED, help_text=help_text
    )


class BulkInput(Input):
    action = serializers.ChoiceField(ACTIONS)
    filter = FilterInput(required=False, help_text="Needed unless ids are given, which it then narrows.")
    ids = _ids("Items.")
    scenario_ids = _ids("Scenarios, with all their items.")
    priority = serializers.IntegerField(required=False)
    paradigm = serializers.CharField(required=False)
    note = serializers.CharField(required=False, help_text="The reason, which `paradigm` and `discard` need.")
    dry_run = serializers.BooleanField(default=False, help_text="Only count the items, and the reviews given to them.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.keys() & {"filter", "ids", "scenario_ids"}:
            raise serializers.ValidationError({"filter": [self.fields["filter"].error_messages["required"]]})
        return attrs


_COUNTS = {name: serializers.IntegerField(required=False) for name in (*BulkImpact._fields, "other_turns")}


@extend_schema(
    request=BulkInput, responses=inline_serializer("Changed", {"changed": serializers.IntegerField(), **_COUNTS})
)
@api_view(["POST"])
def bulk(request: Request, slug: str) -> Response:
    """Act on every item that a filter matches, or on those that are named. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(BulkInput, request.data)
    dry_run = asked.pop("dry_run")
    if asked.keys() & {"ids", "scenario_ids"}:
        asked["ticked"] = Ticked(asked.pop("ids", ()), asked.pop("scenario_ids", ()))
    plan = BulkAction(member=member, wanted=ItemFilter.clean(member.project, asked.pop("filter", {})), **asked)
    reply = {"changed": 0, **plan.impact()._asdict()} if dry_run else {"changed": plan.run()}
    return Response(reply | ({"other_turns": plan.other_turns} if plan.other_turns else {}))
