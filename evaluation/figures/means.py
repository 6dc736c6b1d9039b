"""Means and differences, with standard errors clustered by family. What can't be computed is None."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sombench_core.intervals import NO_SPREAD, clustered_stderr, mean_interval

Scores = Iterable[tuple[str, float]]  # (family, score)
Sums = Collection[tuple[float, float]]  # for each family: (sum of scores, number of scores)


def family_sums(scores: Scores) -> dict[str, tuple[float, float]]:
    sums: dict[str, tuple[float, float]] = defaultdict(lambda: (0, 0))
    for family, score in scores:
        total, count = sums[family]
        sums[family] = total + score, count + 1
    return dict(sums)


def mean_and_stderr(sums: Sums) -> tuple[float | None, float | None]:
    count = sum(size for _total, size in sums)
    if not count:
        return None, None
    mean = math.fsum(total for total, _size in sums) / count
    squares = math.fsum(((total - mean * size) / count) ** 2 for total, size in sums)
    return mean, clustered_stderr(squares, len(sums))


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
    if not all(sides):
        return difference_figures(None, None, len(families))
    influences, difference = dict.fromkeys(families, 0.0), 0.0
    for sign, sums in zip((1, -1), sides, strict=True):
        count = sum(size for _total, size in sums.values())
        mean = math.fsum(total for total, _size in sums.values()) / count
        difference += sign * mean
        for family, (total, size) in sums.items():
            influences[family] += sign * (total - mean * size) / count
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
