"""People's accuracy on episodes: turns, whole episodes and each skill. Pure, and no figure names a turn.

Only an episode that was played to its end is counted, so all of its turns have the same people in the same order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from annotation.enums import Skill
from evaluation.figures.cells import Record, chance_of, is_right
from evaluation.studies.figures import accuracy_of
from evaluation.studies.small_groups import SMALLEST_GROUP, ByItem, is_large_enough, pooled
from evaluation.studies.statistics import Mean, clustered_mean

TURNS, WHOLE = "turns", "whole"


def _grouped(by_item: ByItem, items: Sequence[Record], field: str) -> dict[str, ByItem]:
    groups: dict[str, ByItem] = defaultdict(dict)
    for place, given in by_item.items():
        groups[items[place][field]][place] = given
    return groups


def _are_enough(by_item: ByItem) -> bool:
    return len({person for given in by_item.values() for person in given.people}) >= SMALLEST_GROUP


def _shown(by_item: ByItem, items: Sequence[Record]) -> tuple[ByItem, ByItem]:
    """The answers that totals may use, and those that the skills may.

    The episodes that under five people played make one block. It is split by skill only if every part is large
    enough, or the total less the other skills would give the small part away.
    """
    large = {place: given for place, given in by_item.items() if is_large_enough(given)}
    rest = {place: given for place, given in by_item.items() if place not in large}
    by_skill = _grouped(rest, items, "skill").values()
    return by_item if _are_enough(rest) else large, by_item if all(map(_are_enough, by_skill)) else large


def _whole(episodes: Sequence[ByItem], items: Sequence[Record]) -> Mean:
    scores = []
    for turns in episodes:
        right = [[is_right(items[place], letters) for letters in given.letters] for place, given in turns.items()]
        first = next(iter(turns))
        scores.append((items[first]["family_id"], turns[first].people, list(map(all, zip(*right, strict=True)))))
    return clustered_mean(scores)


def _cell(measure: str, mean: Mean, chances: Sequence[float], counted: ByItem) -> dict[str, Any]:
    return {
        "measure": measure,
        "accuracy": mean.estimate(),
        "chance": sum(chances) / len(chances),
        "participants": mean.people,
        "answers": sum(len(given.people) for given in counted.values()),
        "families": len(mean.sums),
    }


def _cells(totals: ByItem, for_skills: ByItem, items: Sequence[Record]) -> Iterator[dict[str, Any]]:
    def of_turns(measure: str, turns: ByItem) -> dict[str, Any]:
        return _cell(measure, accuracy_of(turns, items), [chance_of(items[place]) for place in turns], turns)

    yield of_turns(TURNS, totals)
    episodes = list(_grouped(totals, items, "scenario").values())
    chances = [prod(chance_of(items[place]) for place in turns) for turns in episodes]
    # A play counts as one answer here, so each episode is represented by its first turn.
    yield _cell(WHOLE, _whole(episodes, items), chances, dict(next(iter(turns.items())) for turns in episodes))
    by_skill = _grouped(for_skills, items, "skill")
    yield from (of_turns(skill, by_skill[skill]) for skill in Skill.values if skill in by_skill)


def episode_figures(answers: Mapping[int, ByItem], items: Sequence[Record]) -> tuple[list[dict[str, Any]], bool]:
    """The cells, and whether some answers are kept out of any. A `population` of None is all of those shown."""
    shown = {population: _shown(by_item, items) for population, by_item in answers.items()}
    withheld = any(pair != (answers[population],) * 2 for population, pair in shown.items())
    groups: dict[int | None, tuple[ByItem, ByItem]] = {name: pair for name, pair in shown.items() if pair[0]}
    if len(groups) > 1:
        totals, for_skills = zip(*groups.values(), strict=True)
        groups[None] = pooled(totals), pooled(for_skills)
    return [{"population": name, **cell} for name, pair in groups.items() for cell in _cells(*pair, items)], withheld
