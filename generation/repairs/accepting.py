"""A draft changes nothing until a lead accepts it, as their own edit."""

from collections.abc import Mapping
from typing import Any

from accounts.models import Member
from annotation.enums import Via
from annotation.models import Item
from generation.models import Candidate
from review.repair import Proposal, Repair, plan_repair


def proposal_of(draft: Candidate) -> Proposal:
    origin = {
        "kind": "person",
        "drafted_by": draft.model,
        "prompt_version": draft.prompt.number,
        "job": draft.unit.job_id,
        "candidate": draft.pk,
    }
    base = int(draft.unit.payload["revisions"][0].rpartition(".")[2])
    return Proposal(
        base,
        {"story": draft.content["story"], "knowledge": draft.content["knowledge"], **draft.content["items"][0]},
        draft.notes["change"],
        origin,
    )


def plan_accepting(*, member: Member, item: Item, draft: Candidate, note: str, values: Mapping[str, Any]) -> Repair:
    """`values` replace the draft's own."""
    proposal = proposal_of(draft)
    return plan_repair(
        member=member,
        item=item,
        base=proposal.base,
        note=note or proposal.note,
        values={**proposal.values, **values},
        via=Via.API,
        origin=proposal.origin,
    )
