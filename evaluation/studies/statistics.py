"""Means over people and items, and tests of whether populations differ. Pure."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evaluation.figures.statistics import mean_and_stderr
from sombench_core.intervals import Estimate, mean_interval

ItemScores = tuple[str, Sequence[int], Sequence[float]]  # an item's family, who answered it, and their scores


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


def _variance(influences: Sequence[float]) -> float:
    count = len(influences)
    return count / (count - 1) * sum(each * each for each in influences) if count > 1 else 0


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
    shared = _variance([each for influences in by_both.values() for each in influences.values()])
    return Mean(sums, len(by_person), max(0, _variance(list(by_person.values())) - shared))


def agreement_scores(answers: Sequence[str]) -> list[float]:
    """Their mean is the share of pairs who gave the same answer. A person is in pairs on both sides, hence the 2."""
    counts, others = Counter(answers), len(answers) - 1
    mean = sum(count * (count - 1) for count in counts.values()) / (len(answers) * others)
    scores = {answer: mean + 2 * ((count - 1) / others - mean) for answer, count in counts.items()}
    return [scores[answer] for answer in answers]


def _log_choose(total: int, count: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)


def fisher(hits: int, size: int, all_hits: int, total: int) -> float:
    """Fisher's exact test of one group against the rest: twice the tail that `hits` lies in."""
    if hits * total < all_hits * size:
        hits, all_hits = size - hits, total - all_hits
    misses = total - all_hits
    term = math.exp(_log_choose(all_hits, hits) + _log_choose(misses, size - hits) - _log_choose(total, size))
    tail = 0.0
    while term > tail * 1e-12:
        tail += term
        term *= (all_hits - hits) * (size - hits) / ((hits + 1) * (misses - size + hits + 1))
        hits += 1
    return min(1, 2 * tail)


def difference_p(groups: Sequence[Counter[str]]) -> float:
    """Whether some group gives some answer more or less often than the rest do, allowing for each such look."""
    everyone: Counter[str] = sum(groups, Counter())
    # Of two groups, or two answers, the second look is the first one again.
    sides, answers = groups[: 1 if len(groups) == 2 else None], list(everyone)[: 1 if len(everyone) == 2 else None]
    looks = [
        fisher(side[answer], side.total(), everyone[answer], everyone.total()) for side in sides for answer in answers
    ]
    return min(1, min(looks) * len(looks))


def holm(p_values: Mapping[int, float]) -> dict[int, float]:
    """Corrected so that the chance of even one false finding among them all is at most the level used."""
    corrected, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = floor = min(1, max(floor, (len(p_values) - rank) * p_values[name]))
    return corrected
