"""Means over people and items, and tests of whether populations differ. Pure."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from evaluation.figures.means import mean_and_stderr
from sombench_core.intervals import Estimate, clustered_variance, mean_interval

ItemScores = tuple[str, Sequence[int], Sequence[float]]  # an item's family, who answered it, and their scores
Comparison = tuple[int, int, int, int]  # how many of a group gave an answer, the group's size, and both for everyone


class Mean(NamedTuple):
    sums: Mapping[str, tuple[float, float]]  # by family: its weighted scores' sum, and its weight
    people: int = 0
    # What drawing other people would add to the variance that drawing other families gives.
    people_variance: float = 0

    def estimate(self, *, least: float = 0) -> Estimate:
        value, stderr = mean_and_stderr(self.sums.values())
        both = None if stderr is None else math.sqrt(stderr**2 + self.people_variance)
        return mean_interval(value, both, min(len(self.sums), self.people or len(self.sums)), least=least)

    def taken_from(self, other: "Mean") -> "Mean":
        """The paired difference: a model's mean on the same items, less this one."""
        sums = {family: (other.sums[family][0] - total, weight) for family, (total, weight) in self.sums.items()}
        return self._replace(sums=sums)


def clustered_mean(items: Sequence[ItemScores], *, by_answer: bool = False) -> Mean:
    """Two-way clustering: the variance by family, plus that by person, less that by both, which each of them holds.

    Each item weighs the same, as in a model's score, unless each answer is to.
    """
    sums: dict[str, tuple[float, float]] = {}
    for family, _people, scores in items:
        (total, weight), share = sums.get(family, (0, 0)), 1 if by_answer else len(scores)
        sums[family] = total + sum(scores) / share, weight + len(scores) / share
    whole = sum(weight for _total, weight in sums.values()) or 1
    mean = sum(total for total, _weight in sums.values()) / whole
    by_both: dict[str, dict[int, float]] = defaultdict(dict)
    for family, people, scores in items:
        weight, influences = 1 / (whole if by_answer else whole * len(scores)), by_both[family]
        for person, score in zip(people, scores, strict=True):
            influences[person] = influences.get(person, 0.0) + (score - mean) * weight
    by_person: dict[int, float] = defaultdict(float)
    for influences in by_both.values():
        for person, influence in influences.items():
            by_person[person] += influence
    in_both = [each for influences in by_both.values() for each in influences.values()]
    of_people, of_both = (
        clustered_variance(sum(each * each for each in part), len(part)) for part in (by_person.values(), in_both)
    )
    return Mean(sums, len(by_person), max(0, of_people - of_both))


def agreement_scores(answers: Sequence[str]) -> list[float]:
    """Their mean is the share of pairs who gave the same answer. A person is in pairs on both sides, hence the 2."""
    counts, others = Counter(answers), len(answers) - 1
    mean = sum(count * (count - 1) for count in counts.values()) / (len(answers) * others)
    scores = {answer: mean + 2 * ((count - 1) / others - mean) for answer, count in counts.items()}
    return [scores[answer] for answer in answers]


def fisher(comparisons: Sequence[Comparison]) -> list[float]:
    """Fisher's exact test of each comparison: twice the tail that its `hits` lies in."""
    from scipy.stats import hypergeom  # slow to import

    # The lower tail of the hits is the upper tail of the misses.
    upper = [
        (size - hits, size, total - all_hits, total)
        if hits * total < all_hits * size
        else (hits, size, all_hits, total)
        for hits, size, all_hits, total in comparisons
    ]
    hits, sizes, all_hits, totals = zip(*upper, strict=True)
    tails = hypergeom.sf([each - 1 for each in hits], totals, all_hits, sizes)
    return [min(1.0, 2 * tail) for tail in tails.tolist()]


def _comparisons(groups: Sequence[Counter[str]]) -> list[Comparison]:
    """Each group against the rest, for each answer."""
    everyone: Counter[str] = sum(groups, Counter())
    # With two groups, or two answers, the second comparison would repeat the first.
    sides, answers = groups[: 1 if len(groups) == 2 else None], list(everyone)[: 1 if len(everyone) == 2 else None]
    return [(side[answer], side.total(), everyone[answer], everyone.total()) for side in sides for answer in answers]


def difference_p_values(items: Mapping[int, Sequence[Counter[str]]]) -> dict[int, float]:
    """For each item: whether some group gives some answer more or less often than the other groups do.

    Bonferroni's method corrects for the comparisons within an item, and Holm's for the number of items.
    """
    if not items:
        return {}
    from statsmodels.stats.multitest import multipletests  # slow to import

    by_item = [_comparisons(groups) for groups in items.values()]
    # One call for all items, because each call to SciPy is slow.
    p_values = iter(fisher([each for comparisons in by_item for each in comparisons]))
    least = [min(1.0, min(islice(p_values, len(each))) * len(each)) for each in by_item]
    return dict(zip(items, multipletests(least, method="holm")[1].tolist(), strict=True))
