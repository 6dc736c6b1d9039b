"""What a job's units wrote and measured, and where an item came from. All of it counts as part of a key."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import Prefetch, QuerySet

from accounts.models import Member, User
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.flags.withholding import withheld_items
from annotation.lineage import stale_ids
from annotation.models import Item
from annotation.taxonomy.tree import reader_language
from generation.models import Candidate, Measurement
from generation.repairs.findings import findings_of, flag_accepted
from generation.screening.results import screened_by_unit
from generation.writing.faults import wording
from jobs.enums import UnitState
from jobs.models import Job, Unit
from review.repair import Edit, Proposal
from sombench_core.ids import number_of, owner_of


def finished_units(job: Job) -> QuerySet[Unit]:
    candidates = Candidate.objects.select_related("prompt", "paradigm_revision__node").order_by("created_at")
    measurements = Measurement.objects.select_related("revision__item").order_by("created_at")
    done = job.units.filter(state=UnitState.DONE).order_by("number")
    return done.prefetch_related(Prefetch("candidates", candidates), Prefetch("measurements", measurements))


def readable_units(member: Member, job: Job) -> QuerySet[Unit]:
    """A panel's measurement may say "suspected wrong key", so a unit waits until the member has reviewed its items."""
    return finished_units(job).exclude(measurements__revision__item__in=withheld_items(member))


def revealed_revisions(units: Sequence[Unit]) -> list[str]:
    """The revisions whose keys these units' candidates and calls give away: what they read, and what they added."""
    parts = (part for unit in units for part in (unit.payload, unit.result or {}))
    drafted = [unit for unit in units if (unit.result or {}).get("outcome") == "drafted"]
    notes = Candidate.objects.filter(unit__in=drafted).values_list("notes", flat=True)
    broken = [sibling["revision"] for each in notes for sibling in each.get("breaks", [])]
    return list(dict.fromkeys([*(each for part in parts for each in part.get("revisions", [])), *broken]))


def candidate_record(candidate: Candidate) -> dict[str, Any]:
    paradigm = candidate.paradigm_revision
    return {
        "id": candidate.pk,
        "fate": candidate.fate,
        "scenario_id": candidate.scenario_id,
        "content": candidate.content,
        "faults": [fault | {"message": wording(fault)} for fault in candidate.faults],
        "notes": candidate.notes,
        "paradigm": paradigm
        and {"code": paradigm.node.code, "revision": paradigm.number, **paradigm.text[reader_language()]},
        "prompt": {"name": candidate.prompt.name, "version": candidate.prompt.number},
        "writer": candidate.writer,
        "model": candidate.model,
        "seed": candidate.seed,
        "call_ids": candidate.call_ids,
    }


def measurement_record(measurement: Measurement) -> dict[str, Any]:
    revision, item = measurement.revision, measurement.revision.item
    # A gain compares two items, so a repair of either voids it.
    parent_changed = "gain" in measurement.figures and bool(stale_ids([item.pk]))
    return {
        "item_id": item.pk,
        "revision": revision.number,
        "void": item.current_id != revision.pk or parent_changed,
        "suspected_wrong_key": measurement.suspected_wrong_key,
        "solved_without_story": measurement.solved_without_story,
        **measurement.figures,
    }


def reveal_units(*, viewer: User | None, units: Sequence[Unit], via: Via) -> list[dict[str, Any]]:
    record_exposure(viewer=viewer, revision_ids=revealed_revisions(units), via=via)
    screened = screened_by_unit(viewer, units)
    return [
        {
            "number": unit.number,
            "label": unit.label,
            "outcome": (unit.result or {}).get("outcome"),
            "parent_ids": [owner_of(each) for each in unit.payload.get("revisions", [])],
            "left_out_ids": (unit.result or {}).get("left_out", []),
            "item_ids": [owner_of(each) for each in (unit.result or {}).get("revisions", [])],
            "candidates": [candidate_record(each) for each in unit.candidates.all()],
            "measurements": [measurement_record(each) for each in unit.measurements.all()],
            "screened": screened.get(unit.number, []),
        }
        for unit in units
    ]


def provenance_of(member: Member, item: Item) -> dict[str, Any]:
    """For the item's history page, which has revealed its revisions. Its siblings' content is left out."""
    candidates = Candidate.objects.select_related("unit", "prompt", "paradigm_revision__node")
    candidate = candidates.filter(scenario=item.scenario_id).first()
    measurements = Measurement.objects.filter(revision__item=item).select_related("revision__item")
    # Either would tell a reviewer of a flag.
    withheld = item.pk in withheld_items(member)
    found = {
        "measurements": [] if withheld else [measurement_record(each) for each in measurements.order_by("-created_at")],
        "stale": not withheld and bool(stale_ids([item.pk])),
    }
    # A person may have added the item to a model's scenario.
    if not candidate or item.pk not in map(owner_of, candidate.unit.result["revisions"]):
        return found
    return found | {
        "candidate": candidate_record(candidate) | {"content": None},
        "declared": candidate.notes.get("declared", {}).get(owner_of(item.parent_id or "")),
        "job_id": candidate.unit.job_id,
        "unit": candidate.unit.number,
    }


def proposal_of(draft: Candidate) -> Proposal:
    """A draft repair, as an edit for a lead to accept or change."""
    origin = {
        "kind": "person",
        "drafted_by": draft.model,
        "prompt_version": draft.prompt.number,
        "job": draft.unit.job_id,
        "candidate": draft.pk,
    }
    payload = draft.unit.payload
    base = number_of(payload["revisions"][0])
    values = {"story": draft.content["story"], "knowledge": draft.content["knowledge"], **draft.content["items"][0]}
    siblings = {
        owner_of(revision_id): Edit(number_of(revision_id), item)
        for revision_id, item in zip(payload["revisions"][1:], draft.content["items"][1:], strict=False)
        if owner_of(revision_id) in draft.notes["changed"]
    }
    parents = {item_id: number_of(after) for item_id, (_before, after) in payload.get("parents", {}).items()}
    return Proposal(
        base,
        values,
        draft.notes["change"],
        origin,
        whole="size" in payload,
        siblings=siblings,
        parents=parents,
        findings=findings_of(draft),
        on_save=partial(flag_accepted, draft),
    )
