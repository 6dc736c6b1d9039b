"""What the shortcuts score on a release: against chance, and beside the models of a leaderboard."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.records import Record
from evaluation.enums import Shortcut
from evaluation.figures.against_chance import ItemGroup
from evaluation.figures.cells import FAMILIES_TO_RANK, grouped, single_turn, turns_among
from evaluation.figures.ranking import ScoresByItem, paired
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

    def _rows(self, items: Sequence[Record]) -> list[dict[str, Any]]:
        """`overall` is None if there are no items, as for the single-turn part of a release of episodes."""
        group = ItemGroup(items) if items else None
        return [
            {"run": run.pk, "shortcut": run.shortcut, "overall": group and group.against_chance(scores)}
            for run, scores, _served in self.complete
        ]

    def findings(self) -> dict[str, Any]:
        """A small group is left out: it can't be judged, and a shortcut's score on it would give its keys away."""
        singles, turns = single_turn(self.items), turns_among(self.items)
        rows = [row | {"by": {grouping: {} for grouping in WHERE}} for row in self._rows(singles)]
        for row, on_turns in zip(rows, self._rows(turns) if turns else (), strict=False):
            row["turns"] = on_turns["overall"]
        for grouping in WHERE if rows else ():
            for value, items in grouped(singles, grouping).items():
                if value != UNSPECIFIED and len((group := ItemGroup(items)).families) >= FAMILIES_TO_RANK:
                    for row, each in zip(rows, self.complete, strict=True):
                        row["by"][grouping][value] = group.against_chance(each.scores)
        about = {"protocol_hash": self.runs[0].protocol_hash, "protocol": self.protocol, "items": len(self.items)}
        return about | {"rows": rows, "not_ranked": self.not_ranked}

    def beside(self, board_items: Sequence[Record], models: Mapping[str, ScoresByItem]) -> dict[str, Any]:
        """On a board's closed items that all its models have a score for. The models are scored again on just those."""
        shared = {item["id"] for item in self.items}.intersection(*models.values())
        items = [item for item in board_items if item["id"] in shared]
        found: dict[str, Any] = {"items": len(items), "rows": [], "models": [], "not_ranked": self.not_ranked}
        if not items or not self.complete:
            return found
        group = ItemGroup(items)
        means = {each.run.shortcut: group.mean(each.scores) for each in self.complete}
        for name, scores in models.items():
            own = group.mean(scores)
            less = {shortcut: paired(own, mean) for shortcut, mean in means.items()}
            found["models"].append({"model": name, "overall": group.against_chance(scores), "less": less})
        found["models"].sort(key=lambda row: -row["overall"]["accuracy"])
        return found | {"rows": self._rows(items)}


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
