"""Every review as one row, for R or SPSS. `docs/figures.md` has the codebook."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from accounts import audit
from accounts.enums import Action
from accounts.models import Member
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.models import ItemRevision
from review.enums import TURN_PROBLEMS, Problem
from review.models import Correction, Outcome, Review
from review.rounds.history import with_why_uncounted
from review.rounds.seats import turns_in_hand, unfinished_seats
from sombench_core.db import chunks
from sombench_core.tables import csv_lines

_SEAT, _REVISION = "answer__assignment__", "answer__revision__"
_STORED_COLUMNS = {
    "review_id": "pk",
    "round_id": f"{_SEAT}round_id",
    "purpose": f"{_SEAT}purpose",
    "reviewer": f"{_SEAT}member__pseudonym",
    "role": f"{_SEAT}role",
    "scripted": f"{_SEAT}member__user__is_scripted",
    "exposed": f"{_SEAT}exposed",
    "guidelines_version": f"{_SEAT}guidelines_version",
    "item_id": f"{_REVISION}item_id",
    "revision": f"{_REVISION}number",
    "scenario_id": f"{_REVISION}item__scenario_id",
    "family_id": f"{_REVISION}item__family_id",
    "type": f"{_REVISION}type",
    "paradigm": f"{_REVISION}paradigm__code",
    "variant": f"{_REVISION}item__scenario__variant",
    "perspective": f"{_REVISION}scenario_revision__perspective",
    "length": f"{_REVISION}scenario_revision__length",
    "model_written": f"{_REVISION}model_written",
    "key": f"{_REVISION}answer",
    "answer": "answer__given",
    "matched": "matched",
    "confidence": "answer__confidence",
    "verdict": "verdict",
    "note": "note",
    "coherent": f"{_SEAT}coherent",
    "boundaries_clear": f"{_SEAT}boundaries_clear",
    "scenario_note": f"{_SEAT}scenario_note",
    **{name: f"{_SEAT}{name}" for name in ("claimed_at", "checked_at", "answered_at", "finished_at")},
}
# What the other columns are made from.
_INPUTS = {
    "revision_id": "answer__revision_id",
    "problems": "problems",
    "why_uncounted": "why_uncounted",
    "round": f"{_SEAT}revision_ids",
    "planted_in": f"{_SEAT}round__exercise_scenario__planted_in",
    "planted": f"{_SEAT}round__exercise_scenario__planted_key",
}
COLUMNS = [
    *_STORED_COLUMNS,
    *("round_items", "read_seconds", "solve_seconds", "inspect_seconds"),
    *("dimension", "planted_key", "counted", "why_uncounted", "result"),
    *(f"problem_{problem}" for problem in Problem.values if problem not in TURN_PROBLEMS),
    *("first_verdict", "corrections", "late_verdict"),
    *(f"problem_{problem}" for problem in TURN_PROBLEMS),
]


def _seconds(start: datetime, end: datetime | None) -> float | None:
    return round((end - start).total_seconds(), 1) if end else None


def _rows(revision_ids: Sequence[str]) -> Iterator[list[Any]]:
    fields = _STORED_COLUMNS | _INPUTS
    reviews = with_why_uncounted(Review.objects.filter(answer__revision_id__in=revision_ids))
    found = list(reviews.order_by(f"{_REVISION}item__position", f"{_SEAT}finished_at").values_list(*fields.values()))
    # Read after the reviews, so that none of them lacks the outcome that was stored with it.
    results = dict(
        Outcome.objects.filter(revision_id__in=revision_ids).order_by("pk").values_list("revision", "result")
    )
    corrections = defaultdict(list)
    for correction in Correction.objects.filter(review__answer__revision_id__in=revision_ids):
        corrections[correction.review_id].append(correction)
    for values in found:
        row = dict(zip(fields, values, strict=True))
        made = corrections[row["review_id"]]
        row |= {
            "key": "".join(row["key"]),
            "answer": "".join(row["answer"]),
            "round_items": len(row["round"]),
            "read_seconds": _seconds(row["claimed_at"], row["checked_at"]),
            "solve_seconds": _seconds(row["checked_at"] or row["claimed_at"], row["answered_at"]),
            "inspect_seconds": _seconds(row["answered_at"], row["finished_at"]),
            "dimension": (row["paradigm"] or "").partition(".")[0],
            "planted_key": "".join(row["planted"]) if row["planted_in"] == row["revision_id"] else "",
            "counted": not row["why_uncounted"],
            "result": "" if row["why_uncounted"] else results[row["revision_id"]],
            **{f"problem_{problem}": problem in row["problems"] for problem in Problem.values},
            "first_verdict": made[0].earlier["verdict"] if made else row["verdict"],
            "corrections": sum(each.applied for each in made),
            "late_verdict": made[-1].verdict if made and not made[-1].applied else "",
        }
        yield [row[name] for name in COLUMNS]


def _lines(viewer: Member) -> Iterator[str]:
    """A lead who has yet to give their own verdict in a round gets nobody's review of its items."""
    withheld = {each for seat in unfinished_seats(viewer) for each in seat.revision_ids}
    reviewed = ItemRevision.objects.filter(
        item__project=viewer.project, pk__in=Review.objects.values("answer__revision_id")
    ).order_by("item__position", "number")
    reviewed = reviewed.exclude(item__in=turns_in_hand(viewer))
    revision_ids = [each for each in reviewed.values_list("pk", flat=True) if each not in withheld]
    audit.record(Action.REVIEWS_EXPORTED, actor=viewer.user, project=viewer.project, revisions=len(revision_ids))

    def rows() -> Iterator[list[Any]]:
        for chunk in chunks(revision_ids):
            record_exposure(viewer=viewer.user, revision_ids=chunk, via=Via.EXPORT)
            yield from _rows(chunk)

    return csv_lines(COLUMNS, rows())


def reviews_file(viewer: Member) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{viewer.project.slug}-reviews.csv")}
    return StreamingHttpResponse(_lines(viewer), content_type="text/csv; charset=utf-8", headers=headers)
