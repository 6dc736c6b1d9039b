"""Whether an entrant beats a guess."""

import math
from collections.abc import Sequence
from typing import Any

from evaluation.enums import AgainstChance
from evaluation.figures.cells import Record, chance_of
from evaluation.figures.means import FamilyMean
from evaluation.figures.ranking import ScoresByItem, cell_of, families_of, sums_of


class ItemGroup:
    """One item or more, on which several entrants are scored."""

    def __init__(self, items: Sequence[Record]) -> None:
        self.families = families_of(items)
        self.chance = math.fsum(map(chance_of, items)) / len(items)

    def mean(self, scores: ScoresByItem) -> FamilyMean:
        return FamilyMean.of(sums_of(scores, self.families))

    def against_chance(self, scores: ScoresByItem) -> dict[str, Any]:
        cell = cell_of(sums_of(scores, self.families))
        if not cell["ranked"]:
            verdict = AgainstChance.TOO_FEW
        elif cell["low"] > self.chance:
            verdict = AgainstChance.ABOVE
        else:
            verdict = AgainstChance.BELOW if cell["high"] < self.chance else AgainstChance.LEVEL
        return cell | {"chance": self.chance, "verdict": verdict.value}
