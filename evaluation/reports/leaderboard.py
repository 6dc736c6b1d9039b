"""A release's runs, ranked among those with the same protocol and judges."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from annotation.records import Record
from evaluation.figures.ranking import compare
from evaluation.models import ItemSet, Run
from evaluation.reports.run_report import involvement_of
from evaluation.runs import item_sets
from evaluation.runs.model_names import ModelName, labels_of
from evaluation.studies.baselines import Baselines
from jobs.enums import JobState
from releases.models import Release
from sombench_core.db import query

# Only items whose every repeat is scored.
_ITEM_SCORES = """
    SELECT position, COUNT(CASE WHEN outcome = 'correct' THEN 1 END), MIN(served_model), MAX(served_model)
    FROM evaluation_result WHERE run_id = %(run)s AND outcome <> 'unscored'
    GROUP BY position HAVING COUNT(*) = %(repeats)s"""


class _ScoredRun(NamedTuple):
    run: Run
    scores: dict[str, float]  # by item id
    served: set[str]  # the names that the server gave the model


def _scored(run: Run, items: Sequence[Record], wanted: set[str]) -> _ScoredRun:
    repeats = run.manifest["protocol"]["repeats"]
    rows = query(_ITEM_SCORES, {"run": run.pk, "repeats": repeats})
    scores = {items[place]["id"]: right / repeats for place, right, *_served in rows if items[place]["id"] in wanted}
    return _ScoredRun(run, scores, {name for row in rows for name in row[2:] if name})


def _choose_runs(
    runs: list[Run], item_set: ItemSet, wanted: set[str]
) -> tuple[dict[ModelName, _ScoredRun], dict[str, str]]:
    """The run to rank for each model, and by run id why each other run isn't ranked. `runs` are newest first.

    It is the newest complete run, or else the newest that may be ranked. So nobody can pick their best run.
    """
    chosen: dict[ModelName, _ScoredRun] = {}
    not_ranked: dict[str, str] = {}
    for run in runs:
        model = ModelName.of(run.manifest["model"])
        newer = chosen.get(model)
        if run.withdrawn_at:
            not_ranked[run.pk] = "withdrawn"
        elif run.job.state == JobState.RUNNING:
            not_ranked[run.pk] = "running"
        elif newer and len(newer.scores) == len(wanted):
            not_ranked[run.pk] = "superseded"
        else:
            scored = _scored(run, item_set.items, wanted)
            complete = len(scored.scores) == len(wanted)
            # A board counts the items that all have a score for, so either of these would shrink it for everyone.
            if not complete and run.job.state != JobState.DONE:
                not_ranked[run.pk] = "unfinished"
            elif 2 * len(scored.scores) < len(wanted):
                not_ranked[run.pk] = "mostly_unscored"
            elif newer and not complete:
                not_ranked[run.pk] = "superseded"
            else:
                not_ranked |= {newer.run.pk: "incomplete"} if newer else {}
                chosen[model] = scored
    return chosen, not_ranked


def _board(runs: list[Run], item_set: ItemSet, without: Collection[str], people: Baselines) -> dict[str, Any]:
    protocol = runs[0].manifest["protocol"]
    items = [item for item in item_sets.asked(item_set.items, protocol).values() if item["id"] not in without]
    chosen, reasons = _choose_runs(runs, item_set, {item["id"] for item in items})
    models = {run.pk: ModelName.of(run.manifest["model"]) for run in runs}
    # A ranked model keeps its plain name, though a run under a mistyped model id is listed apart.
    labels = labels_of(models.values()) | labels_of(chosen)
    model_scores = {labels[model]: each.scores for model, each in chosen.items()}
    about = {
        labels[model]: {
            "run": run.pk,
            "model": labels[model],
            "settings": run.manifest["model"],
            "served": sorted(served),
            "complete": len(scores) == len(items),
            "parts": involvement_of(run.manifest, served, item_set.makers),
        }
        for model, (run, scores, served) in chosen.items()
    }
    not_ranked = [
        {"run": pk, "model": labels[model], "why": reasons[pk]} for pk, model in models.items() if pk in reasons
    ]
    compared = compare(items, model_scores)
    return compared | {
        "protocol_hash": runs[0].protocol_hash,
        "protocol": protocol,
        "reader": runs[0].manifest["reader"],
        "judges": [judge["name"] for judge in runs[0].manifest["judges"]],
        "rows": [about[row.pop("entrant")] | row for row in compared["rows"]],
        "not_ranked": not_ranked,
        "people": people.beside(items, model_scores),
    }


def leaderboard(release: Release, without: Collection[str] = ()) -> dict[str, Any]:
    """One board for each protocol, the fullest first. `without` are the ids of items to leave out."""
    item_set = ItemSet.objects.filter(release=release).first()
    by_protocol: dict[str, list[Run]] = defaultdict(list)
    for run in Run.objects.filter(item_set=item_set).select_related("job").defer("rubrics").order_by("-created_at"):
        by_protocol[run.protocol_hash].append(run)
    people = Baselines(release)
    boards = [_board(runs, item_set, without, people) for runs in by_protocol.values() if item_set]
    names = item_set.names if item_set else {}
    return {
        "release": item_sets.release_record(release),
        "names": {code: each for code, each in names.items() if code.count(".") == 1},
        "boards": sorted(boards, key=lambda board: -len(board["rows"])),
    }
