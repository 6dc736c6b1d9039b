"""Estimates with 95% intervals. Pure. What can't be computed is None, never 0."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
NO_SPREAD = 1e-12  # a standard error below this is rounding


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


def wilson(count: float, total: int) -> Estimate:
    """A share. Unlike the normal interval, this one holds near 0 and 1, where error rates lie."""
    if not total:
        return Estimate()
    share, spread = count / total, Z * Z / total
    centre = (share + spread / 2) / (1 + spread)
    half = Z * math.sqrt(share * (1 - share) / total + spread / (4 * total)) / (1 + spread)
    return Estimate(share, centre - half if count else 0.0, centre + half if count < total else 1.0)


def _t_within(t: float, freedom: int) -> float:
    """P(|T| < t), by the finite series for whole degrees of freedom."""
    angle = math.atan(t / math.sqrt(freedom))
    cosine, odd = math.cos(angle), freedom % 2
    term, total = (cosine if odd else 1.0), 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if odd else math.sin(angle) * total


@cache
def t_critical(freedom: int) -> float:
    """The 97.5th percentile of Student's t."""
    if freedom > 100:
        # Fisher's expansion, which is good to nine digits here.
        terms = (
            (Z**3 + Z) / 4,
            (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
            (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
            (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
        )
        return Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    low, high = Z, 13.0
    while high - low > 1e-11:
        middle = (low + high) / 2
        low, high = (middle, high) if _t_within(middle, freedom) < 0.95 else (low, middle)
    return low


def t_interval(
    value: float | None, stderr: float | None, freedom: int, *, least: float = 0, most: float = 1
) -> Estimate:
    if value is None or stderr is None or freedom < 1:
        return Estimate(value)
    half = t_critical(freedom) * stderr
    return Estimate(value, max(least, value - half), min(most, value + half))


def mean_interval(
    value: float | None, stderr: float | None, clusters: int, *, least: float = 0, most: float = 1
) -> Estimate:
    """Student's t. Where all clusters are alike that would be a point, so Wilson's on their number stands in."""
    if value is None or stderr is None or stderr > NO_SPREAD or clusters < 2:
        return t_interval(value, stderr, clusters - 1, least=least, most=most)
    if (least, most) == (0, 1):
        return wilson(value * clusters, clusters)._replace(value=value)
    # None of the clusters differed. By Wilson's bound this share of others might, as far as the scale goes.
    others = Z * Z / (clusters + Z * Z)
    return Estimate(value, value - others * (value - least), value + others * (most - value))
