"""Whether an entrant beats a guess, and how far a model is ahead of it."""

import math
from collections.abc import Sequence
from typing import Any

from evaluation.enums import AgainstChance
from evaluation.figures.cells import FAMILIES_TO_RANK, Record, chance_of
from evaluation.figures.means import accuracy, family_sums, paired_difference
from evaluation.figures.ranking import ScoresByItem, told_apart


def against_chance(items: Sequence[Record], scores: ScoresByItem) -> dict[str, Any]:
    """Of one item or more, each with a score."""
    figures = accuracy(family_sums((item["family_id"], scores[item["id"]]) for item in items).values())
    chance, ranked = math.fsum(map(chance_of, items)) / len(items), figures["families"] >= FAMILIES_TO_RANK
    if not ranked:
        verdict = AgainstChance.TOO_FEW
    elif figures["low"] > chance:
        verdict = AgainstChance.ABOVE
    else:
        verdict = AgainstChance.BELOW if figures["high"] < chance else AgainstChance.LEVEL
    return {"items": len(items), **figures, "ranked": ranked, "chance": chance, "verdict": verdict.value}


def lead_over(items: Sequence[Record], first: ScoresByItem, second: ScoresByItem) -> dict[str, Any]:
    differences = ((item["family_id"], first[item["id"]] - second[item["id"]]) for item in items)
    figures = paired_difference(family_sums(differences).values())
    return figures | {"told_apart": told_apart(figures)}
