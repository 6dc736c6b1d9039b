"""A run's score on each item, for comparing runs."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.records import Record
from evaluation.models import Run
from sombench_core.db import query

# Only items whose every repeat is scored.
_ITEM_SCORES = """
    SELECT position, COUNT(CASE WHEN outcome = 'correct' THEN 1 END), MIN(served_model), MAX(served_model)
    FROM evaluation_result WHERE run_id = %(run)s AND outcome <> 'unscored'
    GROUP BY position HAVING COUNT(*) = %(repeats)s"""


class ScoredRun(NamedTuple):
    run: Run
    scores: dict[str, float]  # by item id
    served: set[str]  # the names that the server gave the model


def scored_run(run: Run, items: Sequence[Record], wanted: set[str]) -> ScoredRun:
    """`items` are those of its item set, and `wanted` the ids of those to score."""
    repeats = run.manifest["protocol"]["repeats"]
    rows = query(_ITEM_SCORES, {"run": run.pk, "repeats": repeats})
    scores = {items[place]["id"]: right / repeats for place, right, *_served in rows if items[place]["id"] in wanted}
    return ScoredRun(run, scores, {name for row in rows for name in row[2:] if name})
