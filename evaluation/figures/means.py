"""Means and differences, with standard errors clustered by family. What can't be computed is None."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sombench_core.intervals import NO_SPREAD, clustered_stderr, mean_interval

Scores = Iterable[tuple[str, float]]  # (family, score)
Sums = Collection[tuple[float, float]]  # for each family: (sum of scores, number of scores)


def family_sums(scores: Scores) -> dict[str, tuple[float, float]]:
    sums: dict[str, tuple[float, float]] = defaultdict(lambda: (0, 0))
    for family, score in scores:
        total, count = sums[family]
        sums[family] = total + score, count + 1
    return dict(sums)


class FamilyMean(NamedTuple):
    value: float | None
    influences: tuple[float, ...]  # how far each family pulls it

    @classmethod
    def of(cls, sums: Sums) -> "FamilyMean":
        count = sum(size for _total, size in sums)
        if not count:
            return cls(None, ())
        mean = math.fsum(total for total, _size in sums) / count
        return cls(mean, tuple((total - mean * size) / count for total, size in sums))


def mean_and_stderr(sums: Sums) -> tuple[float | None, float | None]:
    mean, influences = FamilyMean.of(sums)
    return mean, clustered_stderr(math.fsum(each**2 for each in influences), len(influences))


def accuracy(sums: Sums) -> dict[str, Any]:
    mean, stderr = mean_and_stderr(sums)
    _value, low, high = mean_interval(mean, stderr, len(sums))
    return {"accuracy": mean, "stderr": stderr, "low": low, "high": high, "families": len(sums)}


def difference_figures(value: float | None, stderr: float | None, families: int) -> dict[str, Any]:
    _value, low, high = mean_interval(value, stderr, families, least=-1)
    return {"difference": value, "stderr": stderr, "low": low, "high": high, "families": families}


def paired_difference(sums: Sums) -> dict[str, Any]:
    """`sums` are those of the differences, item by item."""
    return difference_figures(*mean_and_stderr(sums), len(sums))


def unpaired_difference(first: Scores, second: Scores) -> dict[str, Any]:
    """Of two means. A family may have items on both sides, so its two influences are added before squaring."""
    sides = family_sums(first), family_sums(second)
    families = sides[0].keys() | sides[1].keys()
    means = [FamilyMean.of(side.values()) for side in sides]
    if means[0].value is None or means[1].value is None:
        return difference_figures(None, None, len(families))
    difference, influences = means[0].value - means[1].value, dict(zip(sides[0], means[0].influences, strict=True))
    for family, influence in zip(sides[1], means[1].influences, strict=True):
        influences[family] = influences.get(family, 0) - influence
    squares = math.fsum(each * each for each in influences.values())
    # A side that is one family has no spread of its own to measure.
    stderr = clustered_stderr(squares, len(families)) if min(map(len, sides)) > 1 else None
    figures = difference_figures(difference, stderr, len(families))
    if stderr is not None and stderr <= NO_SPREAD:
        # Each side is known only as well as its own families allow. Newcombe's rule joins the two intervals.
        one, other = (accuracy(side.values()) for side in sides)
        figures["low"] = difference - math.hypot(one["accuracy"] - one["low"], other["high"] - other["accuracy"])
        figures["high"] = difference + math.hypot(one["high"] - one["accuracy"], other["accuracy"] - other["low"])
    return figures
