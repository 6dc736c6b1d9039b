from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.serializers import KeysQuery
from annotation.enums import FlagKind, FlagSource, Status, Via
from annotation.flag_actions import ACTIONS, Shown, act_on_flags, shown_of
from annotation.flags.listing import FlagFilter, flagged_rows
from annotation.flags.wording import detail
from annotation.keys import check_consent
from annotation.models import Flag
from sombench_core.api import Input, PageQuery, list_shape, page_of, read


class FlagsQuery(KeysQuery):
    kind = serializers.ChoiceField(FlagKind.values, default="")
    source = serializers.ChoiceField(FlagSource.values, default="")  # type: ignore[assignment]
    status = serializers.ChoiceField(Status.values, default="", help_text="The item's.")


class ListedFlagShape(serializers.Serializer):
    id = serializers.CharField()
    kind = serializers.ChoiceField(FlagKind.values)
    source = serializers.ChoiceField(FlagSource.values)  # type: ignore[assignment]
    detail = serializers.SerializerMethodField()
    quote = serializers.CharField()
    reason = serializers.CharField()
    raised_by = serializers.SerializerMethodField(help_text="A screener's or a person's name.")
    raised_at = serializers.DateTimeField()

    def get_detail(self, flag: Flag) -> str:
        return detail(flag)

    def get_raised_by(self, flag: Flag) -> str | None:
        return flag.screening.screener if flag.screening else flag.author.username if flag.author else None


class FlaggedItemShape(serializers.Serializer):
    id = serializers.CharField(source="item.pk")
    revision = serializers.IntegerField(source="record.revision")
    question = serializers.CharField(source="record.question")
    status = serializers.ChoiceField(Status.values, source="item.status")
    flags = ListedFlagShape(many=True)


class ShownInput(Input):
    id = serializers.CharField()
    revision = serializers.IntegerField(help_text="If the item has moved on from it, it is passed over.")
    flags = serializers.ListField(child=serializers.CharField(), min_length=1, help_text="Their ids.")


class FlagActionInput(Input):
    action = serializers.ChoiceField(ACTIONS)
    items = ShownInput(many=True)
    note = serializers.CharField(default="", help_text="The reason, which `dismiss` and `reopen` need.")


def shown_from(items: list[dict[str, Any]]) -> Shown:
    return shown_of((f"{each['id']}.{each['revision']}", each["flags"]) for each in items)


@extend_schema(parameters=[FlagsQuery, PageQuery], responses=list_shape("FlaggedItemList", FlaggedItemShape))
@api_view(["GET"])
def flagged_items(request: Request, slug: str) -> Response:
    """The items that have an open flag. Leads only; one who also takes seats must send `keys=true`."""
    member, asked = member_of(request, slug, Role.LEAD), read(FlagsQuery, request.query_params)
    check_consent(member, asked.pop("keys"))
    wanted = FlagFilter(**asked)
    items, more = page_of(request, wanted.items(member), by="position")
    rows = flagged_rows(member=member, items=items, wanted=wanted, via=Via.API)
    return Response({"results": FlaggedItemShape(rows, many=True).data, "next": more})


_PASSED_OVER = serializers.DictField(child=serializers.CharField(), help_text="By item, the reason's code.")


@extend_schema(
    request=FlagActionInput,
    responses=inline_serializer("FlagsActedOn", {"changed": serializers.IntegerField(), "passed_over": _PASSED_OVER}),
)
@api_view(["POST"])
def flag_actions(request: Request, slug: str) -> Response:
    """Dismiss flags, or reopen their items or send them for repair. Leads only."""
    member, asked = member_of(request, slug, Role.LEAD), read(FlagActionInput, request.data)
    found = act_on_flags(member=member, shown=shown_from(asked.pop("items")), **asked)
    return Response({"changed": len(found.items), "passed_over": found.passed_over})
