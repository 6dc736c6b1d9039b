"""Agreement coefficients and shares, with intervals that allow for clusters. Pure.

A standard error comes by linearisation: each unit has an influence on the estimate, and influences are summed within a
cluster before they are squared.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from sombench_core.intervals import Estimate, Z, clustered_stderr, t_critical, t_interval, wilson

# Texts, since they are counted several times faster than lists of tuples, and the garbage collector ignores them.
Unit = str  # the ratings that one item got, a character each
Cluster = str  # its units, parted by spaces: "pp pr pp"
_DIGITS = 6  # beyond these, the order of summing would show
_NO_SPREAD = 1e-7


class Coefficient(NamedTuple):
    value: float | None = None
    stderr: float | None = None
    clusters: int = 0

    @property
    def estimate(self) -> Estimate:
        """With no spread at all, as under perfect agreement, the data can't say how sure the value is."""
        stderr = self.stderr if self.stderr and self.stderr > _NO_SPREAD else None
        return _rounded(t_interval(self.value, stderr, self.clusters - 1, least=-1))


class _Sums(NamedTuple):
    """Over clusters: the squares and the product of their influences on observed and on chance agreement."""

    observed: float
    both: float
    chance: float


def _rounded(estimate: Estimate) -> Estimate:
    return Estimate(*(None if each is None else round(each, _DIGITS) + 0.0 for each in estimate))


def _share_interval(share: float, stderr: float | None, total: int, clusters: int) -> Estimate:
    """Wilson's interval, for the number of independent units that would give this standard error."""
    if stderr is None:
        return _rounded(Estimate(share))
    # At 0% or 100% nothing shows how alike a cluster's units are, so each cluster counts as one.
    size = min(total, share * (1 - share) / stderr**2) if stderr > _NO_SPREAD else total if 0 < share < 1 else clusters
    critical = t_critical(clusters - 1) if 0 < share < 1 else Z
    return _rounded(wilson(share * size, size, critical)._replace(value=share))


def clustered_share(clusters: Iterable[tuple[int, int]]) -> Estimate:
    """From each cluster's (hits, units)."""
    alike = Counter(each for each in clusters if each[1])
    if not alike:
        return Estimate()
    total = sum(units * times for (_hits, units), times in alike.items())
    share = sum(hits * times for (hits, _units), times in alike.items()) / total
    squares = sum(times * ((hits - share * units) / total) ** 2 for (hits, units), times in alike.items())
    return _share_interval(share, clustered_stderr(squares, alike.total()), total, alike.total())


class Ratings:
    """Nominal ratings, as clusters of units. `alpha` takes two or more ratings a unit, and the others exactly two."""

    def __init__(self, clusters: Collection[Cluster]) -> None:
        self._alike = Counter(clusters)
        self._units = Counter(" ".join(clusters).split())
        self.clusters, self.units = len(clusters), self._units.total()
        used = self._used(slice(None))
        self._ratings = sum(used.values())
        self._shares = {rating: count / self._ratings for rating, count in used.items()}
        self._agreeing = {unit: (sum(map(unit.count, unit)) - len(unit)) / (len(unit) - 1) for unit in self._units}
        self._observed = sum(self._agreeing[unit] * times for unit, times in self._units.items()) / (self._ratings or 1)
        # The chance that two ratings drawn from the pool are the same.
        self._pooled = sum(share * share for share in self._shares.values())

    def _used(self, places: slice) -> dict[str, int]:
        used: dict[str, int] = defaultdict(int)
        for unit, times in self._units.items():
            for rating in unit[places]:
                used[rating] += times
        return used

    def _sums(self, on_chance: Callable[[Unit], float]) -> _Sums:
        # A complex number carries a unit's two influences, so that one pass sums both.
        influence = {
            unit: complex((agreeing - len(unit) * self._observed) / self._ratings, on_chance(unit))
            for unit, agreeing in self._agreeing.items()
        }.__getitem__
        observed = both = chance = 0.0
        for cluster, times in self._alike.items():
            total = sum(map(influence, cluster.split()), 0j)
            observed += times * total.real * total.real
            both += times * total.real * total.imag
            chance += times * total.imag * total.imag
        return _Sums(observed, both, chance)

    @cached_property
    def _pooled_sums(self) -> _Sums:
        share = self._shares.__getitem__
        return self._sums(lambda unit: 2 * (sum(map(share, unit)) - len(unit) * self._pooled) / self._ratings)

    def _beyond(self, chance: float, sums: _Sums, scale: float = 1) -> Coefficient:
        """(observed − chance) / (1 − chance), where `chance` moves `scale` times as fast as that of `sums`."""
        if not self.units or chance >= 1:
            return Coefficient()
        value = (self._observed - chance) / (1 - chance)
        weight = (1 - value) * scale
        squares = max(0, sums.observed - 2 * weight * sums.both + weight**2 * sums.chance) / (1 - chance) ** 2
        return Coefficient(value, clustered_stderr(squares, self.clusters), self.clusters)

    def raw(self) -> Estimate:
        value, stderr, clusters = self._beyond(0, self._pooled_sums, 0)
        return Estimate() if value is None else _share_interval(value, stderr, self.units, clusters)

    def alpha(self) -> Coefficient:
        """Krippendorff's α: Scott's π, with a correction for small samples."""
        pi = self._beyond(self._pooled, self._pooled_sums)
        return pi if pi.value is None else pi._replace(value=pi.value + (1 - pi.value) / self._ratings)

    def ac1(self, categories: int | None = None) -> Coefficient:
        """Gwet's AC1, on a scale of this many categories: by default, those that were used."""
        others = (categories or len(self._shares)) - 1
        if others < 1:
            return Coefficient()
        return self._beyond((1 - self._pooled) / others, self._pooled_sums, -1 / others)

    def kappa(self) -> Coefficient:
        """Cohen's κ. The same person must have given every unit's first rating."""
        first, second = self._used(slice(1)), self._used(slice(1, 2))
        chance = sum(count * second[rating] for rating, count in first.items()) / (self.units or 1) ** 2
        sums = self._sums(lambda unit: ((second[unit[0]] + first[unit[1]]) / self.units - 2 * chance) / self.units)
        return self._beyond(chance, sums)
