"""A plan of variants, and what its preview says beyond any job's."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.enums import ItemType, Length, Perspective, Variant
from annotation.flags.raising import open_flags
from annotation.taxonomy.tree import label_of, nodes_of
from generation.plans import JobPlan
from generation.variant_plans.sampling import Cell, Choice
from generation.variant_plans.team import TeamLoad, team_load
from sombench_core.ids import owner_of

_UNLABELLED = "none"


class SpreadRow(NamedTuple):
    label: str
    existing: int
    planned: int


def _dimension(cell: Cell) -> str:
    return cell.paradigm.partition(".")[0]


def _totals(counts: Mapping[Cell, int], value_of: Callable[[Cell], str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for cell, items in counts.items():
        totals[value_of(cell)] += items
    return totals


@dataclass(kw_only=True)
class VariantPlan(JobPlan):
    # One for each unit.
    choices: Sequence[Choice]
    target: int | None = None
    # The items that count towards the target: current variants, and those that unfinished jobs will write.
    existing: Mapping[Cell, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.warnings += self._flag_warnings()
        if not self.target:
            return
        self.params["target"] = self.target
        figures = {"target": self.target, "existing": sum(self.existing.values())}
        if figures["existing"]:
            message = _("Items that exist or are planned already, and count towards the %(target)d: %(existing)d.")
            self.warnings.append(message % figures)
        if (short := self.target - figures["existing"] - self.items) > 0:
            message = _("These parents can't reach the target. Items still lacking: %(count)d.")
            self.warnings.append(message % {"count": short})

    def _flag_warnings(self) -> list[str]:
        """None for someone who takes seats: with a narrow filter the count would tell of one item."""
        if self.job_request.takes_seats:
            return []
        parents = {owner_of(pk) for _label, payload in self.units for pk in payload["revisions"]}
        flagged = open_flags().filter(item__project=self.job_request.project).values_list("item", flat=True)
        count = len(parents.intersection(flagged))
        message = _("Parent items with an open flag: %(count)d. Their variants may share the fault, and get no flag.")
        return [message % {"count": count}] if count else []

    @cached_property
    def _planned(self) -> Counter[Cell]:
        planned: Counter[Cell] = Counter()
        for choice in self.choices:
            planned[choice.cell] += choice.items
        return planned

    @cached_property
    def _dimensions(self) -> dict[str, str]:
        return {node.code: label_of(node) for node in nodes_of(self.job_request.project) if len(node.path) == 1}

    @cached_property
    def team(self) -> TeamLoad:
        return team_load(self.job_request.project, Counter(choice.family_id for choice in self.choices))

    @cached_property
    def spread(self) -> list[SpreadRow]:
        """Empty for someone who takes seats, since a paradigm is part of a key."""
        if self.job_request.takes_seats:
            return []
        groups: list[tuple[Callable[[Cell], str], Mapping[str, Any], str]] = [
            (_dimension, self._dimensions, _("No paradigm")),
            (lambda cell: cell.kind, dict([*Variant.choices, *ItemType.choices]), ""),
            (lambda cell: cell.perspective, dict(Perspective.choices), _("Perspective not labelled")),
            (lambda cell: cell.length, dict(Length.choices), _("Length not labelled")),
        ]
        rows = []
        for value_of, labels, unlabelled in groups:
            existing, planned = _totals(self.existing, value_of), _totals(self._planned, value_of)
            rows += [
                SpreadRow(str(labels.get(value, value or unlabelled)), existing[value], planned[value])
                for value in dict.fromkeys([*labels, *sorted(existing + planned)])
                if existing[value] or planned[value]
            ]
        return rows

    @property
    def paradigm_summary(self) -> str:
        totals = _totals(self._planned + Counter(self.existing), lambda cell: cell.paradigm)
        if self.job_request.takes_seats or not (counts := [items for code, items in totals.items() if code]):
            return ""
        message = _("Paradigms: %(count)d, with %(least)d to %(most)d items each.")
        return message % {"count": len(counts), "least": min(counts), "most": max(counts)}

    @property
    def figures(self) -> dict[str, Any]:
        planned = _totals(self._planned, lambda cell: _dimension(cell) or _UNLABELLED)
        by_dimension = None if self.job_request.takes_seats else dict.fromkeys(self._dimensions, 0) | planned
        return {"by_dimension": by_dimension, "reviewers": self.team.reviewers, "exposed_reviews": self.team.exposed}
