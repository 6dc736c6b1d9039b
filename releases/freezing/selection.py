"""What a release would hold if it were frozen now."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from accounts.models import Project
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.models import ItemRevision
from annotation.records import Record
from review.figures.funnel import funnel_from_groups, with_review_history
from review.models import Outcome, Review
from sombench_core.db import chunks
from sombench_core.ids import owner_of


@dataclass(frozen=True)
class Selection:
    revision_ids: list[str]
    funnel: dict[str, int]
    candidate_ids: set[str]  # the items that the funnel counts


def fingerprint(revision_ids: list[str]) -> str:
    """Ties a freeze to the preview that the lead approved."""
    return hashlib.sha256(" ".join(revision_ids).encode()).hexdigest()[:32]


def select(project: Project, wanted: ItemFilter) -> Selection:
    # One statement, so that the items and the funnel are of one moment. All else that is read never changes.
    items = with_review_history(wanted.apply(project.items.all())).order_by("position")
    rows = list(items.values_list("current_id", "status", "reviewed_before"))
    return Selection(
        [revision_id for revision_id, status, _before in rows if status == Status.VERIFIED],
        funnel_from_groups((status, before, 1) for _revision_id, status, before in rows),
        {owner_of(revision_id) for revision_id, _status, _before in rows},
    )


# Read as columns, since building models would be a third of a large freeze. A test holds these to the exported record.
_RECORD = {
    "id": "item_id",
    "revision": "number",
    **{name: f"scenario_revision__{name}" for name in ("scenario_id", "story")},
    **{name: name for name in ("type", "question", "options")},
    **{name: f"scenario_revision__{name}" for name in ("language", "perspective", "length")},
    **{name: name for name in ("answer", "reference", "rationale", "evidence", "option_reasons")},
    "knowledge": "scenario_revision__knowledge",
    "paradigm": "paradigm__code",
    "variant": "item__scenario__variant",
    **{name: f"item__{name}" for name in ("source_id", "family_id", "parent_id")},
    "origin": "origin",
    "meta": "item__meta",
}
_REVIEW = {
    "reviewer": "answer__assignment__member__pseudonym",
    "scripted": "answer__assignment__member__user__is_scripted",
    "exposed": "answer__assignment__exposed",
    "role": "answer__assignment__role",
    "answer": "answer__given",
    **{name: name for name in ("matched", "verdict", "problems", "note")},
    **{name: f"answer__assignment__{name}" for name in ("coherent", "boundaries_clear", "scenario_note")},
}


def _records(revision_ids: Sequence[str]) -> dict[str, Record]:
    records = {}
    found = ItemRevision.objects.filter(pk__in=revision_ids).values_list("pk", "model_written", *_RECORD.values())
    for pk, model_written, *values in found:
        records[pk] = record = dict(zip(_RECORD, values, strict=True))
        record["parent_id"] = owner_of(record["parent_id"] or "")
        record["origin"]["model_written"] = model_written
        record |= {name: record[name] or None for name in ("perspective", "length", "source_id", "parent_id")}
    return records


def _reviewed(revision_ids: Sequence[str]) -> dict[str, Record]:
    """By revision: why its reviewers' outcome was what it was, and the reviews that its last outcome rests on."""
    found = Review.objects.filter(answer__revision_id__in=revision_ids).values_list("pk", *_REVIEW.values())
    reviews = {pk: dict(zip(_REVIEW, values, strict=True)) for pk, *values in found}
    outcomes = Outcome.objects.filter(revision_id__in=revision_ids).order_by("pk")
    reviewed: dict[str, Record] = {}
    for revision_id, reason, settings, *review_ids in outcomes.values_list(
        "revision_id", "reason", "settings", "first_id", "second_id", "adjudication_id"
    ):
        row = reviewed.setdefault(revision_id, {"reason": reason, "settings": settings})
        row["reviews"] = [reviews[each] for each in review_ids if each]
    return reviewed


def release_rows(selection: Selection) -> Iterator[tuple[Record, Record]]:
    """For each item, its row of items.jsonl and its row of reviews.jsonl."""
    for chunk in chunks(selection.revision_ids):
        records, reviewed = _records(chunk), _reviewed(chunk)
        for revision_id in chunk:
            record, row = records[revision_id], reviewed[revision_id]
            yield (
                record | {"solved_blind": sum(review["matched"] for review in row["reviews"])},
                {"id": record["id"], "revision": record["revision"], **row},
            )
