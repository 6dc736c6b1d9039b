"""The seeded choice of each new episode's turns: their skills, their types and where their keys go. Pure."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from annotation.enums import CONTROL_SKILLS, ItemType, Skill
from generation.writing.seeds import even_sample

T = TypeVar("T")

# The two controls and one other skill.
FEWEST_WRITTEN_TURNS = 3
# They vary, since a solver who knew the number could tell the last turn, and guess at its skill.
USUAL_TURNS = (4, 5, 6)
OPTION_COUNT = 4
_SHARE_OF_CONTROLS = 0.4
_OTHER_SKILLS = [skill for skill in Skill.values if skill not in CONTROL_SKILLS]


def _dealt(values: Sequence[T], rng: random.Random) -> Iterator[T]:
    """Each value once in a random order, again and again, so that a job has about as many of each."""
    while True:
        yield from rng.sample(values, len(values))


def turn_plans(count: int, turns: int | None, seed: int) -> list[dict[str, Any]]:
    """For each of `count` episodes, a list each of `skills`, `types` and `slots`, with an entry for each turn."""
    rng = random.Random(seed)
    sizes = even_sample([turns] if turns else USUAL_TURNS, count, rng.getrandbits(31))
    # Shuffled over the whole job, so that an episode's earlier keys say nothing of its later ones.
    slots = iter(even_sample(range(seed, seed + sum(sizes)), sum(sizes), rng.getrandbits(31)))
    others, more_controls = _dealt(_OTHER_SKILLS, rng), _dealt(CONTROL_SKILLS, rng)
    plans = []
    for size in sizes:
        extra = max(round(size * _SHARE_OF_CONTROLS) - len(CONTROL_SKILLS), 0)
        skills = [*CONTROL_SKILLS, *islice(more_controls, extra)]
        skills += islice(others, size - len(skills))
        types = [ItemType.OPEN.value, *[ItemType.SINGLE.value] * (size - 1)]
        plans.append(
            {"skills": rng.sample(skills, size), "types": rng.sample(types, size), "slots": list(islice(slots, size))}
        )
    return plans
