from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Member
from annotation.access import LEAD_OR_EDITOR, find_item
from annotation.api.items import item_reply
from annotation.api.serializers import ContentInput, ItemShape
from annotation.enums import Via
from annotation.models import Item
from review.repair import Repair, plan_repair
from sombench_core.api import read


class RevisionInput(ContentInput):
    base = serializers.IntegerField(min_value=0, help_text="The revision that the edit started from.")
    note = serializers.CharField()
    dry_run = serializers.BooleanField(default=False, help_text="Only say how many items and reviews this reopens.")


@extend_schema(request=RevisionInput, responses={201: ItemShape, 200: OpenApiTypes.OBJECT})
@api_view(["POST"])
def revisions(request: Request, item_id: str) -> Response:
    """Edit an item, as a lead or an editor. It goes to two reviewers again; after a story edit, so do its siblings."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    values = read(RevisionInput, request.data)
    base, note, dry_run = values.pop("base"), values.pop("note"), values.pop("dry_run")
    repair = plan_repair(member=member, item=item, base=base, note=note, values=values, via=Via.API)
    return repair_reply(member, item, repair, dry_run=dry_run)


def repair_reply(member: Member, item: Item, repair: Repair, *, dry_run: bool) -> Response:
    if dry_run:
        return Response({"reopened": repair.impact})
    repair.changes.store()
    return Response(item_reply(member, item.pk, keys=True) | {"reopened": repair.impact}, status=201)
