"""An item's flags."""

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.enums import Role
from accounts.models import Member
from annotation.access import find_item
from annotation.api.items import item_reply
from annotation.api.serializers import FlagShape, ItemShape, KeysQuery
from annotation.enums import ANY_FLAG, FlagClosure, FlagKind, FlagSource, Via
from annotation.flags.dismissing import dismiss_kind
from annotation.flags.withholding import withheld_items
from annotation.flags.wording import detail
from annotation.keys import check_consent, reveal
from annotation.models import Flag, Item
from annotation.records import Record
from sombench_core.api import NoteInput, read
from sombench_core.errors import Conflict


class DismissInput(NoteInput):
    kind = serializers.ChoiceField([*FlagKind.values, ANY_FLAG])


class PastFlagShape(FlagShape):
    id = serializers.CharField()
    revision = serializers.IntegerField(help_text="The one that it was raised on.")
    source = serializers.ChoiceField(FlagSource.values)  # type: ignore[assignment]
    quote = serializers.CharField()
    reason = serializers.CharField()
    screener = serializers.CharField(allow_null=True)
    raised_at = serializers.DateTimeField()
    closure = serializers.ChoiceField(FlagClosure.values, allow_null=True, help_text="Null while it is open.")
    closed_at = serializers.DateTimeField(allow_null=True)
    closed_by = serializers.CharField(allow_null=True)
    note = serializers.CharField()


def _find(request: Request, item_id: str) -> tuple[Member, Item]:
    member, item = find_item(request, item_id, Role.LEAD)
    if item.pk in withheld_items(member):
        raise Conflict(_("You are reviewing this item. Give your verdict before you look at its flags."))
    return member, item


def _record(flag: Flag) -> Record:
    return {
        **{name: getattr(flag, name) for name in ("id", "kind", "source", "quote", "reason", "raised_at", "closed_at")},
        "detail": detail(flag),
        "revision": flag.revision.number,
        "screener": flag.screening and flag.screening.screener,
        "closure": flag.closure or None,
        "closed_by": flag.closed_by and flag.closed_by.username,
        "note": flag.closing_note,
    }


@extend_schema(
    parameters=[KeysQuery], responses=inline_serializer("ItemFlagList", {"results": PastFlagShape(many=True)})
)
@api_view(["GET"])
def history(request: Request, item_id: str) -> Response:
    """Every flag that an item has had, oldest first. Leads only; one who also takes seats must send `keys=true`."""
    member, item = _find(request, item_id)
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    flags = list(item.flags.select_related("revision", "screening", "closed_by").order_by("raised_at", "kind", "quote"))
    reveal(viewer=member.user, revision_ids=sorted({item.current_id, *(f.revision_id for f in flags)}), via=Via.API)
    return Response({"results": [_record(flag) for flag in flags]})


@extend_schema(request=DismissInput, responses=ItemShape)
@api_view(["POST"])
def dismiss(request: Request, item_id: str) -> Response:
    """Dismiss an item's open flags of one kind, or of `any`. It counts as seeing the item's key. Leads only."""
    member, item = _find(request, item_id)
    asked = read(DismissInput, request.data)
    if not dismiss_kind(member=member, item=item, kind=asked["kind"], note=asked["note"]):
        raise Conflict(_("This item has no open flag of that kind."))
    return Response(item_reply(member, item.pk, keys=True))
