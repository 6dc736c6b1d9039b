from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.serializers import ItemShape, KeysQuery
from annotation.enums import Via
from annotation.keys import check_consent
from generation.access import find_draft, find_writing_job
from generation.results import proposal_of, readable_units, reveal_units
from review.api.repair import RepairInput, repair_reply, sibling_edits
from review.repair import Edit, plan_repair
from sombench_core.api import PageQuery, page_of, read


class AcceptInput(RepairInput):
    note = serializers.CharField(default="")
    dry_run = serializers.BooleanField(default=False)


@extend_schema(request=AcceptInput, responses={201: ItemShape, 200: OpenApiTypes.OBJECT})
@api_view(["POST"])
def accept_draft(request: Request, candidate_id: str) -> Response:
    """Make the draft, with any fields that you change, a new revision. Leads only."""
    member, item, draft = find_draft(request, candidate_id)
    edits, proposal = read(AcceptInput, request.data), proposal_of(draft)
    note, dry_run = edits.pop("note") or proposal.note, edits.pop("dry_run")
    keys, siblings = edits.pop("keys"), dict(proposal.siblings)
    for item_id, edit in sibling_edits(edits).items():
        drafted = siblings.get(item_id, edit)
        siblings[item_id] = Edit(edit.base, {**drafted.values, **edit.values}) if drafted.base == edit.base else edit
    repair = plan_repair(
        member=member,
        item=item,
        base=proposal.base,
        note=note,
        values=proposal.values | edits,
        via=Via.API,
        origin=proposal.origin,
        siblings=siblings,
        parents=proposal.parents,
        keys=keys,
    )
    return repair_reply(member, item, repair, dry_run=dry_run, proposal=proposal)


@extend_schema(parameters=[PageQuery, KeysQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def results(request: Request, job_id: str) -> Response:
    """Each finished unit's candidates and measurements. Leads only; one who also takes seats must send `keys=true`."""
    member, job = find_writing_job(request, job_id)
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    units, next_url = page_of(request, readable_units(member, job), by="number")
    return Response({"results": reveal_units(viewer=member.user, units=units, via=Via.API), "next": next_url})
