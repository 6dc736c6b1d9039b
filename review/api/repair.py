from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Member
from annotation.access import LEAD_OR_EDITOR, find_item, may_edit, may_open
from annotation.api.items import item_reply
from annotation.api.serializers import ContentInput, ItemShape, KeysQuery
from annotation.content import SCENARIO_FIELDS
from annotation.enums import Via
from annotation.keys import check_consent, reveal, reveal_matches
from annotation.listing import item_rows
from annotation.models import Item
from review import handing_back
from review.parent_fixes import carried_fields, parents_to_show, reveal_fixes, variants_behind
from review.proposals import chosen_proposal, open_proposals, proposal_record
from review.repair import MOST_ITEMS, Edit, Proposal, Repair, plan_repair, whole_scenario
from review.reviewers_left import is_stuck, reviewers_left
from sombench_core.api import Input, read
from sombench_core.errors import NotFound
from sombench_core.ids import owner_of


class SiblingInput(ContentInput):
    base = serializers.IntegerField(min_value=0, help_text="The revision that the edit started from.")

    def get_fields(self) -> dict[str, Any]:
        return {name: field for name, field in super().get_fields().items() if name not in SCENARIO_FIELDS}


class RepairInput(ContentInput):
    siblings = serializers.DictField(
        child=SiblingInput(), required=False, help_text="Other items of the scenario to change in this save, by id."
    )
    keys = serializers.BooleanField(
        default=False, help_text="If you take seats: check the siblings too, which shows you their keys."
    )


class RevisionInput(RepairInput):
    base = serializers.IntegerField(min_value=0, help_text="The revision that the edit started from.")
    note = serializers.CharField()
    dry_run = serializers.BooleanField(default=False, help_text="Only say what this reopens and what it would flag.")
    follows = serializers.DictField(
        child=serializers.IntegerField(min_value=1),
        required=False,
        help_text="Stale variants that this brings in line: by id, the revision of the parent that each now follows.",
    )


class TakeInput(RepairInput):
    proposals = serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=20, help_text="The ids of the proposals to take."
    )
    note = serializers.CharField(default="", help_text="By default, the proposers' own notes.")
    dry_run = serializers.BooleanField(default=False, help_text="Only say what this reopens and what it would flag.")


class HandBackInput(Input):
    base = serializers.IntegerField(min_value=0, help_text="The revision that needs no change.")
    note = serializers.CharField()


def sibling_edits(values: dict[str, Any]) -> dict[str, Edit]:
    """Takes them out of what was read."""
    return {item_id: Edit(each.pop("base"), each) for item_id, each in values.pop("siblings", {}).items()}


@extend_schema(request=RevisionInput, responses={201: ItemShape, 200: OpenApiTypes.OBJECT})
@api_view(["POST"])
def revisions(request: Request, item_id: str) -> Response:
    """Edit an item, as a lead or an editor. It goes to two reviewers again; after a story edit, so do its siblings.

    So do the turns after a changed turn.
    """
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    values = read(RevisionInput, request.data)
    base, note, dry_run, keys = (values.pop(name) for name in ("base", "note", "dry_run", "keys"))
    siblings, parents = sibling_edits(values), values.pop("follows", {})
    repair = plan_repair(
        member=member,
        item=item,
        base=base,
        note=note,
        values=values,
        via=Via.API,
        siblings=siblings,
        parents=parents,
        keys=keys,
    )
    return repair_reply(member, item, repair, dry_run=dry_run)


def repair_reply(
    member: Member, item: Item, repair: Repair, *, dry_run: bool, proposal: Proposal | None = None
) -> Response:
    report = {
        "reopened": repair.impact,
        "warnings": [{"item": item_id, **each} for item_id, warnings in repair.warnings.items() for each in warnings],
        "later_turns": [each.pk for each in repair.later_turns],
        "unchecked_siblings": repair.unchecked,
        "variants_flagged": repair.variants,
        "still_stale": repair.still_stale,
        "keys_left_behind": [each.pk for each in repair.keys_left_behind],
    }
    if dry_run:
        broken = reveal(viewer=member.user, revision_ids=list(repair.broken.values())[: MOST_ITEMS - 1], via=Via.API)
        return Response(report | {"broken_siblings": broken})
    repair.store(proposal)
    return _saved(member, item, report)


def _saved(member: Member, item: Item, report: dict[str, Any]) -> Response:
    reply = item_reply(member, item.pk, keys=True) | report | {"stuck": is_stuck(member, item.pk)}
    return Response(reply, status=201)


@extend_schema(parameters=[KeysQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def proposals(request: Request, item_id: str) -> Response:
    """The corrections that reviewers propose to the item's present text."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    if not may_open(member, item):
        raise NotFound
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    left = reviewers_left(member, item)
    results = [
        proposal_record(member, each)
        | {"leaves_too_few": not left.enough(without={each.answer.assignment.member.user_id})}
        for each in open_proposals(member, [item], Via.API).get(item.pk, [])
    ]
    return Response({"results": results, "next": None})


@extend_schema(request=TakeInput, responses={201: ItemShape, 200: OpenApiTypes.OBJECT})
@api_view(["POST"])
def take_proposals(request: Request, item_id: str) -> Response:
    """Make the proposals, with any fields that you change, a new revision. Their proposers become its authors too."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    values = read(TakeInput, request.data)
    ids, note, dry_run, keys = (values.pop(name) for name in ("proposals", "note", "dry_run", "keys"))
    proposal, siblings = chosen_proposal(member, item, ids), sibling_edits(values)
    for pk, proposed in proposal.siblings.items():
        own = siblings.get(pk, proposed)
        siblings[pk] = Edit(own.base, {**proposed.values, **own.values})
    reveal(viewer=member.user, revision_ids=proposal.reviewed, via=Via.API)
    repair = plan_repair(
        member=member,
        item=item,
        base=proposal.base,
        note=note or proposal.note,
        values=proposal.values | values,
        via=Via.API,
        origin=proposal.origin,
        siblings=siblings,
        keys=keys,
    )
    return repair_reply(member, item, repair, dry_run=dry_run, proposal=proposal)


@extend_schema(request=HandBackInput, responses={201: ItemShape})
@api_view(["POST"])
def hand_back(request: Request, item_id: str) -> Response:
    """Send an item that needs revision to review again, unchanged. `stuck` says if too few people may review it."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    handing_back.hand_back(member=member, item=item, **read(HandBackInput, request.data))
    return _saved(member, item, {})


@extend_schema(parameters=[KeysQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def scenario(request: Request, item_id: str) -> Response:
    """The item and its siblings, to repair as a whole, with each stale item's parent, before and after."""
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    if not may_edit(member, item):
        raise NotFound
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    items = sorted([item, *whole_scenario(member, item)], key=lambda each: each.current.turn or 0)
    rows = {row["id"]: row for row in item_rows(viewer=member.user, items=items, keys=True, via=Via.API)}
    pairs = parents_to_show(member, rows)
    fixes = {
        pk: {"before": fix.before, "after": fix.after, "carried": carried_fields(rows[pk], fix)}
        for pk, fix in reveal_fixes(viewer=member.user, pairs=pairs, via=Via.API).items()
    }
    behind = variants_behind(member, item.scenario_id).order_by("position") if member.is_lead else Item.objects.none()
    stale = reveal_matches(viewer=member.user, items=behind, via=Via.API)
    return Response({"results": list(rows.values()), "parents": fixes, "stale_variants": list(map(owner_of, stale))})
