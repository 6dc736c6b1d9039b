"""How many calls screening takes, and about what they cost. It looks at no key."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from gateway.models import Endpoint
from gateway.structured import ATTEMPTS
from generation.screening.critique import ITEMS_IN_A_CRITIQUE
from generation.screening.material import MOST_SIBLINGS
from generation.screening.solving import BLIND, WITH_OTHER_QUESTIONS, ways_to_solve

# Rough sizes in tokens. A model that thinks before it replies uses several times as many.
_STORY, _QUESTION, _KEY, _INSTRUCTIONS, _CRITIQUE_PROMPT = 400, 80, 200, 50, 2600
_REASONED_ANSWER, _LETTER, _ANALYSIS = 300, 10, 250
_EVENT_AND_REACTIONS, _PLAYED_TURN = 250, 500


@dataclass(frozen=True)
class Estimate:
    calls: int = 0  # if every reply can be used
    most_calls: int = 0
    tokens: int = 0
    cost: Decimal | None = Decimal(0)  # None if a screener has no prices

    def __add__(self, other: "Estimate") -> "Estimate":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Estimate(self.calls + other.calls, self.most_calls + other.most_calls, self.tokens + other.tokens, cost)


def _total(screeners: Sequence[Endpoint], *, answers: int, critiques: int, sent: int, received: int) -> Estimate:
    calls, most = answers + critiques, answers + critiques * ATTEMPTS
    return sum((Estimate(calls, most, sent + received, each.cost_of(sent, received)) for each in screeners), Estimate())


def _of_an_episode(screeners: Sequence[Endpoint], item_types: Sequence[str], turns: int) -> Estimate:
    """Every turn is played, and each call holds the turns before it."""
    ways = [way for each in item_types for way in ways_to_solve(each, has_story=True, has_siblings=False)]
    without_story = len(ways) - ways.count(BLIND)
    sent = (
        (turns + without_story) * (_QUESTION + _INSTRUCTIONS)
        + sum(_STORY + earlier * _PLAYED_TURN for earlier in range(turns))
        + _CRITIQUE_PROMPT
        + _STORY
        + turns * (_QUESTION + _KEY + _EVENT_AND_REACTIONS)
    )
    received = without_story * _LETTER + turns * _REASONED_ANSWER + (len(item_types) + 1) * _ANALYSIS
    return _total(screeners, answers=turns + without_story, critiques=1, sent=sent, received=received)


def estimate(
    screeners: Sequence[Endpoint],
    item_types: Sequence[str],
    *,
    has_story: bool = True,
    others: int = 0,
    is_episode: bool = False,
) -> Estimate:
    """For screening these items of one scenario once. `others` is how many more items it has."""
    if is_episode:
        return _of_an_episode(screeners, item_types, len(item_types) + others)
    siblings = min(len(item_types) + others - 1, MOST_SIBLINGS)
    story = _STORY if has_story else 0
    ways = [way for each in item_types for way in ways_to_solve(each, has_story=has_story, has_siblings=siblings > 0)]
    critiques = ceil(len(item_types) / ITEMS_IN_A_CRITIQUE)
    sent = (
        len(ways) * (_QUESTION + _INSTRUCTIONS)
        + ways.count(BLIND) * (story + _KEY)
        + ways.count(WITH_OTHER_QUESTIONS) * siblings * _QUESTION
        + critiques * (_CRITIQUE_PROMPT + story + (siblings + 1) * _QUESTION)
    )
    received = len(ways) * _LETTER + len(item_types) * (_REASONED_ANSWER + _ANALYSIS) + critiques * _ANALYSIS
    return _total(screeners, answers=len(ways), critiques=critiques, sent=sent, received=received)
