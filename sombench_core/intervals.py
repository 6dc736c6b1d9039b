"""Estimates with 95% intervals. Pure. What can't be computed is None, never 0."""

import math
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
NO_SPREAD = 1e-12  # a standard error below this is rounding


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


def clustered_variance(squares: float, clusters: int) -> float:
    """`squares` is the sum, over the clusters, of each one's squared influence on the estimate."""
    return clusters / (clusters - 1) * squares if clusters > 1 else 0


def clustered_stderr(squares: float, clusters: int) -> float | None:
    return math.sqrt(clustered_variance(squares, clusters)) if clusters > 1 else None


def wilson(count: float, total: float, critical: float = Z) -> Estimate:
    """A share. Unlike the normal interval, this one holds near 0 and 1, where error rates lie."""
    # SciPy's takes only whole counts and the normal quantile. Clustered shares need fractions, and Student's t.
    if not total:
        return Estimate()
    share, spread = count / total, critical * critical / total
    centre = (share + spread / 2) / (1 + spread)
    half = critical * math.sqrt(share * (1 - share) / total + spread / (4 * total)) / (1 + spread)
    return Estimate(share, centre - half if count else 0.0, centre + half if count < total else 1.0)


def t_critical(freedom: int) -> float:
    """The 97.5th percentile of Student's t."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 0.975))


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
    """Student's t. If all clusters are alike it has no width, so Wilson's is used, with a cluster as one unit."""
    if value is None or stderr is None or stderr > NO_SPREAD or clusters < 2:
        return t_interval(value, stderr, clusters - 1, least=least, most=most)
    if (least, most) == (0, 1):
        return wilson(value * clusters, clusters)._replace(value=value)
    # No cluster in the sample differed. By Wilson's bound, this share of all clusters still might, by any amount.
    others = Z * Z / (clusters + Z * Z)
    return Estimate(value, value - others * (value - least), value + others * (most - value))
