"""Accuracy, agreement and calibration by population and dimension. Pure, and no figure names an item."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, groupby
from typing import Any

from evaluation.enums import CONFIDENCES
from evaluation.figures.cells import Record, chance_of, is_right, sort_key, value_of
from evaluation.studies.small_groups import SMALLEST_GROUP, ByItem, ItemAnswers, is_large_enough, pooled
from evaluation.studies.statistics import ItemScores, Mean, agreement_scores, clustered_mean


def _right(given: ItemAnswers, item: Record) -> list[bool]:
    right = {letters: is_right(item, letters) for letters in set(given.letters)}
    return [right[letters] for letters in given.letters]


def accuracy_of(by_item: ByItem, items: Sequence[Record]) -> Mean:
    return clustered_mean(list(_scores(by_item, items, _right).values()))


def _rated(by_item: ByItem) -> ByItem:
    """Only the answers that came with a confidence."""
    kept = {}
    for place, given in by_item.items():
        if None in given.confidence:
            rated = [sure is not None for sure in given.confidence]
            given = ItemAnswers._make(list(compress(column, rated)) for column in given)
        if given.people:
            kept[place] = given
    return kept


def _overconfidence(given: ItemAnswers, item: Record) -> list[float]:
    return [sure / 100 - right for sure, right in zip(given.confidence, _right(given, item), strict=True)]


def _scores(
    by_item: ByItem, items: Sequence[Record], score: Callable[[ItemAnswers, Record], Sequence[float]]
) -> dict[int, ItemScores]:
    return {
        place: (items[place]["family_id"], given.people, score(given, items[place])) for place, given in by_item.items()
    }


def _cells(by_item: ByItem, alone: ByItem, items: Sequence[Record], *, calibrated: bool) -> Iterator[dict[str, Any]]:
    """`alone` has the items whose answers may be shown one by one. Only there is agreement counted."""
    measures = (
        _scores(by_item, items, _right),
        _scores(alone, items, lambda given, _item: agreement_scores(given.letters)),
        _scores(_rated(by_item) if calibrated else {}, items, _overconfidence),
    )
    parts = defaultdict(list)
    for place in by_item:
        parts[value_of(items[place], "dimension")].append(place)
    for dimension in (None, *sorted(parts, key=sort_key)):
        places = parts[dimension] if dimension else list(by_item)
        accuracy, agreement, gap = (
            clustered_mean([scores[place] for place in places if place in scores]) for scores in measures
        )
        yield {
            "dimension": dimension,
            "participants": accuracy.people,
            "answers": sum(len(by_item[place].people) for place in places),
            "items": len(places),
            "families": len(accuracy.sums),
            "accuracy": accuracy.estimate(),
            "chance": sum(chance_of(items[place]) for place in places) / len(places),
            "agreement": agreement.estimate(),
            "agreement_items": sum(place in alone for place in places),
            "overconfidence": gap.estimate(least=-1),
        }


def _may_calibrate(by_item: ByItem, items: Sequence[Record]) -> bool:
    """Imported answers may lack a confidence. Neither those with one nor those without may be a small group."""
    if not any(None in given.confidence for given in by_item.values()):
        return True
    sides = defaultdict(set)
    for place, given in by_item.items():
        for person, sure in zip(given.people, given.confidence, strict=True):
            sides[value_of(items[place], "dimension"), sure is None].add(person)
    return all(len(people) >= SMALLEST_GROUP for people in sides.values())


def _level(confidence: float) -> int:
    return max(1, math.ceil(confidence / CONFIDENCES[0]))


def calibration(by_item: ByItem, items: Sequence[Record]) -> Iterator[dict[str, Any]]:
    """A level that under five people used joins its neighbour. If it were left out, the total would give it away."""
    stated = defaultdict(list)
    for place, given in _rated(by_item).items():
        family, answers = items[place]["family_id"], _right(given, items[place])
        for person, sure, right in zip(given.people, given.confidence, answers, strict=True):
            stated[sure].append((family, person, sure, right))
    bands: list[list[tuple[str, int, float, bool]]] = []
    waiting = []
    for _each, level in groupby(sorted(stated), _level):
        waiting += [answer for sure in level for answer in stated[sure]]
        if len({each[1] for each in waiting}) >= SMALLEST_GROUP:
            bands.append(waiting)
            waiting = []
    if bands:
        bands[-1] += waiting
    for band in bands:
        by_family: dict[str, tuple[list[int], list[bool]]] = defaultdict(lambda: ([], []))
        for family, person, _sure, right in band:
            by_family[family][0].append(person)
            by_family[family][1].append(right)
        # A stated probability is about answers, not items.
        accuracy = clustered_mean([(family, *lists) for family, lists in by_family.items()], by_answer=True)
        yield {
            "confidence": sum(each[2] for each in band) / len(band) / 100,
            "accuracy": accuracy.estimate(),
            "answers": len(band),
            "participants": accuracy.people,
        }


def figures(shown: Mapping[int, ByItem], items: Sequence[Record]) -> tuple[list[dict], list[dict]]:
    """The cells, and the bands of confidence. A `population` or a `dimension` of None is all of those shown."""
    groups: dict[int | None, tuple[ByItem, ByItem, bool]] = {
        population: (
            by_item,
            {place: given for place, given in by_item.items() if is_large_enough(given)},
            _may_calibrate(by_item, items),
        )
        for population, by_item in shown.items()
    }
    bands = [
        {"population": population, **band}
        for population, (by_item, _alone, calibrated) in groups.items()
        if calibrated
        for band in calibration(by_item, items)
    ]
    if len(groups) > 1:
        every, every_alone, each_calibrated = zip(*groups.values(), strict=True)
        groups[None] = pooled(every), pooled(every_alone), all(each_calibrated)
    cells = [
        {"population": population, **cell}
        for population, (by_item, alone, calibrated) in groups.items()
        for cell in _cells(by_item, alone, items, calibrated=calibrated)
    ]
    return cells, bands
