from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import check_role, member_of
from accounts.enums import Role
from accounts.models import Member
from annotation import editing, triage
from annotation.access import LEAD_OR_EDITOR, find_item, find_scenario, may_edit
from annotation.api.serializers import ContentInput, FilterFields, ItemShape, KeysQuery
from annotation.enums import Via
from annotation.filters import ItemFilter
from annotation.keys import reveal_matches
from annotation.listing import item_rows, matching_items
from annotation.models import Item
from annotation.records import Record
from sombench_core.api import Input, NoteInput, PageQuery, list_shape, page_of, read
from sombench_core.errors import NotFound


class NewItemInput(ContentInput):
    scenario_id = serializers.CharField(required=False, help_text="Add the item to this scenario.")
    draft = serializers.BooleanField(default=False)


class ItemsQuery(FilterFields, KeysQuery, PageQuery):
    pass


class MetaInput(Input):
    meta = serializers.DictField()


def wants_keys(member: Member, asked: bool | None) -> bool:
    return not member.takes_seats if asked is None else asked


def item_reply(member: Member, item_id: str, *, keys: bool = False) -> Record:
    item = Item.objects.select_related("batch").get(pk=item_id)
    return item_rows(viewer=member.user, items=[item], keys=keys, via=Via.API)[0]


@extend_schema(methods=["GET"], parameters=[ItemsQuery], responses=list_shape("ItemList", ItemShape))
@extend_schema(methods=["POST"], request=NewItemInput, responses={201: ItemShape})
@api_view(["GET", "POST"])
def items(request: Request, slug: str) -> Response:
    """List the bank (an editor gets what needs revision), or as a lead write a new item."""
    member = member_of(request, slug, *LEAD_OR_EDITOR)
    if request.method == "POST":
        check_role(member, Role.LEAD)
        values = read(NewItemInput, request.data)
        scenario = find_scenario(member, values["scenario_id"]) if "scenario_id" in values else None
        if scenario and scenario.is_episode:
            # Even a refusal tells how many turns it has.
            reveal_matches(viewer=member.user, items=scenario.items.all(), via=Via.API)
        item = editing.write_item(member=member, values=values, scenario=scenario, draft=values["draft"])
        return Response(item_reply(member, item.pk, keys=True), status=201)
    asked = read(ItemsQuery, request.query_params)
    keys = wants_keys(member, asked["keys"])
    # A search that finds nothing tells part of a key too, and leaves no item to record it on.
    wanted = ItemFilter.clean(member.project, asked)
    found = matching_items(member=member, wanted=wanted, keys=keys and not member.takes_seats, every_turn=keys)
    page, next_url = page_of(request, found, by="position")
    return Response({"results": item_rows(viewer=member.user, items=page, keys=keys, via=Via.API), "next": next_url})


@extend_schema(parameters=[KeysQuery], responses=ItemShape)
@api_view(["GET"])
def item_detail(request: Request, item_id: str) -> Response:
    """One item, at its current revision."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    if not may_edit(member, item):
        raise NotFound
    keys = wants_keys(member, read(KeysQuery, request.query_params)["keys"])
    return Response(item_reply(member, item.pk, keys=keys))


@extend_schema(request=NoteInput, responses=ItemShape)
@api_view(["POST"])
def discard(request: Request, item_id: str) -> Response:
    """Discard an item. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    triage.discard(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=NoteInput, responses=ItemShape)
@api_view(["POST"])
def restore(request: Request, item_id: str) -> Response:
    """Undo a discard, back into review. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    editing.restore(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=NoteInput, responses=ItemShape)
@api_view(["POST"])
def reopen(request: Request, item_id: str) -> Response:
    """Send an item, unchanged, to two reviewers again. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    editing.reopen(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=MetaInput, responses=ItemShape)
@api_view(["PUT"])
def meta(request: Request, item_id: str) -> Response:
    """Replace an item's `meta`. It needs no new review. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    triage.set_meta(member=member, item=item, **read(MetaInput, request.data))
    return Response(item_reply(member, item.pk))
