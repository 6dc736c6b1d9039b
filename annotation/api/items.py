from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import check_role, member_of
from accounts.models import Member, Role
from annotation import editing, triage
from annotation.access import LEAD_OR_EDITOR, find_item, find_scenario, may_open
from annotation.api import serializers as shapes
from annotation.enums import Via
from annotation.exporting import bank_download
from annotation.filters import ItemFilter
from annotation.importing.columns import clean_mapping
from annotation.importing.files import SourceFile
from annotation.importing.importer import import_files
from annotation.importing.options import Options
from annotation.listing import check_consent, matching_items, rows_of
from annotation.models import Item
from annotation.records import Record
from sombench_core.api import NoteInput, list_shape, page_of, read
from sombench_core.api_json import MultiPartParser
from sombench_core.errors import NotFound


def _wants_keys(member: Member, asked: bool | None) -> bool:
    return not member.takes_seats if asked is None else asked


def item_reply(member: Member, item_id: str, *, keys: bool = False) -> Record:
    item = Item.objects.select_related("batch").get(pk=item_id)
    return rows_of(viewer=member.user, items=[item], keys=keys, via=Via.API)[0]


@extend_schema(methods=["GET"], parameters=[shapes.ItemsQuery], responses=list_shape("ItemList", shapes.ItemShape))
@extend_schema(methods=["POST"], request=shapes.NewItemInput, responses={201: shapes.ItemShape})
@api_view(["GET", "POST"])
def items(request: Request, slug: str) -> Response:
    """List the bank (an editor gets what needs revision), or as a lead write a new item."""
    member = member_of(request, slug, *LEAD_OR_EDITOR)
    if request.method == "POST":
        check_role(member, Role.LEAD)
        values = read(shapes.NewItemInput, request.data)
        scenario = find_scenario(member, values["scenario_id"]) if "scenario_id" in values else None
        item = editing.write_item(member=member, values=values, scenario=scenario, draft=values["draft"])
        return Response(item_reply(member, item.pk, keys=True), status=201)
    asked = read(shapes.ItemsQuery, request.query_params)
    keys = _wants_keys(member, asked["keys"])
    # A search that finds nothing tells part of a key too, and leaves no item to record it on.
    wanted = ItemFilter.clean(member.project, asked)
    found = matching_items(member=member, wanted=wanted, keys=keys and not member.takes_seats)
    page, next_url = page_of(request, found, by="position")
    return Response({"results": rows_of(viewer=member.user, items=page, keys=keys, via=Via.API), "next": next_url})


@extend_schema(parameters=[shapes.KeysQuery], responses=shapes.ItemShape)
@api_view(["GET"])
def item_detail(request: Request, item_id: str) -> Response:
    """One item, at its current revision."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    if not may_open(member, item):
        raise NotFound
    return Response(
        item_reply(member, item.pk, keys=_wants_keys(member, read(shapes.KeysQuery, request.query_params)["keys"]))
    )


@extend_schema(request=NoteInput, responses=shapes.ItemShape)
@api_view(["POST"])
def discard(request: Request, item_id: str) -> Response:
    """Discard an item. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    triage.discard(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=NoteInput, responses=shapes.ItemShape)
@api_view(["POST"])
def restore(request: Request, item_id: str) -> Response:
    """Undo a discard, back into review. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    editing.restore(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=NoteInput, responses=shapes.ItemShape)
@api_view(["POST"])
def reopen(request: Request, item_id: str) -> Response:
    """Send an item, unchanged, to two reviewers again. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    editing.reopen(member=member, item=item, **read(NoteInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=shapes.MetaInput, responses=shapes.ItemShape)
@api_view(["PUT"])
def meta(request: Request, item_id: str) -> Response:
    """Replace an item's `meta`. It needs no new review. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    triage.set_meta(member=member, item=item, **read(shapes.MetaInput, request.data))
    return Response(item_reply(member, item.pk))


@extend_schema(request=shapes.ImportInput, responses={200: shapes.ImportShape, 400: shapes.ImportShape})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def imports(request: Request, slug: str) -> Response:
    """Import files, as `sombench import` does. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(shapes.ImportInput, request.data)
    sources = [SourceFile.read(file.name, file) for file in asked.pop("files")]
    options = Options(mapping=clean_mapping(asked.pop("map")), **asked)
    report = import_files(project=member.project, actor=member.user, sources=sources, options=options)
    body = {
        **report.counts,
        "batch": report.batch,
        "problems": [vars(each) for each in report.problems],
        "warnings": report.warnings,
        "parts": [vars(each) for each in report.parts],
    }
    return Response(body, status=400 if report.refused else 200)


class ExportView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # `format` names the file's format here, and no renderer.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(parameters=[shapes.ExportQuery], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The items that match, as a file. Leads only; one who also takes seats must send `keys=true`."""
        member = member_of(request, slug, Role.LEAD)
        asked = read(shapes.ExportQuery, request.query_params)
        check_consent(member, asked["keys"])
        return bank_download(member, asked["format"], ItemFilter.clean(member.project, asked))
