"""What the shortcuts score on a release: against chance, and beside the models of a leaderboard."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.records import Record
from evaluation.enums import AgainstChance, Shortcut
from evaluation.figures.against_chance import against_chance, lead_over
from evaluation.figures.cells import grouped
from evaluation.figures.ranking import ScoresByItem
from evaluation.models import ItemSet, Run
from evaluation.reports.item_scores import ScoredRun, scored_run
from evaluation.runs import item_sets
from evaluation.runs.protocol import Protocol
from jobs.enums import JobState
from releases.layout import UNSPECIFIED
from releases.models import Release

WHERE = ("type", "dimension", "sub_dimension", "variant")


class ShortcutSet:
    """The shortcuts' runs under one protocol. Only a complete run has figures."""

    def __init__(self, runs: Iterable[Run], item_set: ItemSet) -> None:
        self.runs = sorted(runs, key=lambda run: Shortcut.values.index(run.shortcut))
        self.protocol = self.runs[0].manifest["protocol"]
        self.items = list(item_sets.asked(item_set.items, self.protocol).values())
        self.complete: list[ScoredRun] = []
        self.not_ranked: list[dict[str, str]] = []
        wanted = {item["id"] for item in self.items}
        for run in self.runs:
            if run.withdrawn_at:
                why = "withdrawn"
            elif run.job.state == JobState.RUNNING:
                why = "running"
            elif len((scored := scored_run(run, item_set.items, wanted)).scores) < len(wanted):
                why = "unfinished"
            else:
                self.complete.append(scored)
                continue
            self.not_ranked.append({"run": run.pk, "shortcut": run.shortcut, "why": why})

    def _row(self, scored: ScoredRun, items: Sequence[Record]) -> dict[str, Any]:
        return {"run": scored.run.pk, "shortcut": scored.run.shortcut, "overall": against_chance(items, scored.scores)}

    def findings(self) -> dict[str, Any]:
        """A small group is left out: it can't be judged, and a shortcut's score on it would give its keys away."""
        groups = {grouping: grouped(self.items, grouping) for grouping in WHERE}

        def cells(grouping: str, scores: ScoresByItem) -> dict[str, Any]:
            found = {value: against_chance(items, scores) for value, items in groups[grouping].items()}
            judged = (value for value, cell in found.items() if cell["verdict"] != AgainstChance.TOO_FEW)
            return {value: found[value] for value in judged if value != UNSPECIFIED}

        rows = [
            self._row(each, self.items) | {"by": {grouping: cells(grouping, each.scores) for grouping in WHERE}}
            for each in self.complete
        ]
        about = {"protocol_hash": self.runs[0].protocol_hash, "protocol": self.protocol, "items": len(self.items)}
        return about | {"rows": rows, "not_ranked": self.not_ranked}

    def beside(self, board_items: Sequence[Record], models: Mapping[str, ScoresByItem]) -> dict[str, Any]:
        """On a board's closed items that all its models have a score for. The models are scored again on just those."""
        shared = {item["id"] for item in self.items}.intersection(*models.values())
        items = [item for item in board_items if item["id"] in shared]
        complete = self.complete if items else []
        model_rows = [
            {
                "model": name,
                "overall": against_chance(items, scores),
                "less": {each.run.shortcut: lead_over(items, scores, each.scores) for each in complete},
            }
            for name, scores in (models.items() if complete else ())
        ]
        return {
            "items": len(items),
            "rows": [self._row(each, items) for each in complete],
            "models": sorted(model_rows, key=lambda row: -row["overall"]["accuracy"]),
            "not_ranked": self.not_ranked,
        }


def shortcut_sets(runs: Iterable[Run], item_set: ItemSet) -> dict[Protocol, ShortcutSet]:
    """Those among an item set's runs, which come newest first."""
    found: dict[Protocol, dict[str, Run]] = defaultdict(dict)
    for run in runs:
        if run.shortcut:
            found[Protocol.of(run.manifest)].setdefault(run.shortcut, run)
    return {protocol: ShortcutSet(by_rule.values(), item_set) for protocol, by_rule in found.items()}


def shortcut_findings(release: Release) -> dict[str, Any]:
    """A set for each split and order of the options, the newest first."""
    found: dict[str, Any] = {"release": item_sets.release_record(release), "names": {}, "sets": []}
    if item_set := ItemSet.objects.filter(release=release).first():
        runs = item_set.runs.filter(name__in=Shortcut.values).select_related("job").order_by("-created_at")
        found["names"] = {code: each for code, each in item_set.names.items() if code.count(".") < 2}
        found["sets"] = [each.findings() for each in shortcut_sets(runs, item_set).values()]
    return found
