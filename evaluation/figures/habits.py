"""Whether a model leans towards asking and deferring or away from them, by the moves of the options that it chose.

A lean is not a lack of skill. So a model is set against an even player: one that is as accurate, and guesses whatever
it doesn't know. Someone who always guesses and someone who is always right are both even players.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from annotation.enums import Skill
from annotation.item_types import type_rules
from evaluation.enums import AnswerOutcome, Lean
from evaluation.figures.cells import FAMILIES_TO_RANK, Record, chance_of
from evaluation.figures.means import accuracy, family_sums, paired_difference

EITHER = "ask_or_defer"
HABITS = {EITHER: {Skill.ASK, Skill.DEFER}, Skill.ASK.value: {Skill.ASK}, Skill.DEFER.value: {Skill.DEFER}}
SIDES = (Lean.TOO_MUCH.value, Lean.TOO_LITTLE.value)
_RARE = 0.05


class Occasion(NamedTuple):
    """A turn on which a move could be made."""

    family: str
    item: str
    made: bool
    called_for: bool
    guess_makes: float  # the chance that a guess makes the move
    right: bool
    guess_right: float

    @property
    def side(self) -> str:
        """The error that was possible."""
        return (Lean.TOO_LITTLE if self.called_for else Lean.TOO_MUCH).value

    def even_player_makes(self, known: float) -> float:
        return known * self.called_for + (1 - known) * self.guess_makes


def occasion(record: Record, habit: str) -> Occasion | None:
    """None if no option shows the move. A reply with no answer chose nothing, so it isn't counted either."""
    moves = record.get("moves") or []
    showing = {letter for letter, move in zip(LETTERS, moves, strict=False) if move in HABITS[habit]}
    if not showing or not record["answer"] or len(showing) == len(moves):
        return None
    made, others = not showing.isdisjoint(record["answer"]), len(moves) - len(showing)
    several = type_rules(record["type"]).allows_several
    guess_avoids = (2**others - 1) / (2 ** len(moves) - 1) if several else others / len(moves)
    called_for, right = not showing.isdisjoint(record["key"]), record["outcome"] == AnswerOutcome.CORRECT
    return Occasion(record["family_id"], record["id"], made, called_for, 1 - guess_avoids, right, chance_of(record))


def _side(occasions: Sequence[Occasion]) -> dict[str, Any]:
    errors = [(each.family, each.made != each.called_for) for each in occasions]
    figures = accuracy(family_sums(errors).values())
    return {
        "n": len(occasions),
        "errors": sum(erred for _family, erred in errors),
        "share": figures.pop("accuracy"),
        **figures,
        "chance": fmean(abs(each.called_for - each.guess_makes) for each in occasions) if occasions else None,
    }


def _known(occasions: Sequence[Occasion]) -> float:
    """The share of turns that an even player must know, to be as accurate. Below chance it is negative."""
    return fmean(each.right - each.guess_right for each in occasions) / fmean(
        1 - each.guess_right for each in occasions
    )


def _beyond_an_even_player(occasions: Sequence[Occasion]) -> dict[str, Any]:
    """The share of answers that made the move, less an even player's."""
    known, room = _known(occasions), math.fsum(1 - each.guess_right for each in occasions)
    slope = math.fsum(each.called_for - each.guess_makes for each in occasions) / room

    def excess(each: Occasion) -> float:
        # This adds up to 0. It brings into the interval that `known` is estimated from the same answers.
        luck = each.right - known - (1 - known) * each.guess_right
        return each.made - each.even_player_makes(known) - slope * luck

    return paired_difference(family_sums((each.family, excess(each)) for each in occasions).values())


def _lean(made: int, called_for: int, difference: Record) -> Lean:
    """It must lean that way from the keys too, or errors that all go to one move would be a lean from every other."""
    if difference["low"] is not None and difference["low"] > 0 and made > called_for:
        return Lean.TOO_MUCH
    if difference["high"] is not None and difference["high"] < 0 and made < called_for:
        return Lean.TOO_LITTLE
    return Lean.NEITHER


def _all_or_none(occasions: Sequence[Occasion]) -> Lean:
    """Always or never making the move, where an even player rarely would. A few families' interval can miss that."""
    made = occasions[0].made
    if any(each.made != made for each in occasions) or all(each.called_for == made for each in occasions):
        return Lean.NEITHER
    known = _known(occasions)
    # Each turn once, since a model may give the same answer in every repeat.
    chances = {each.item: min(max(each.even_player_makes(known), 0), 1) for each in occasions}
    if math.prod(chance if made else 1 - chance for chance in chances.values()) > _RARE:
        return Lean.NEITHER
    return Lean.TOO_MUCH if made else Lean.TOO_LITTLE


def _habit(occasions: Sequence[Occasion]) -> dict[str, Any]:
    count, difference = len(occasions), _beyond_an_even_player(occasions)
    made, called_for = sum(each.made for each in occasions), sum(each.called_for for each in occasions)
    shown = _lean(made, called_for, difference)
    suggested = _all_or_none(occasions) if shown == Lean.NEITHER else shown
    # Without an interval that shows it, a lean rests on the families in which the model erred.
    families = {each.family for each in occasions if suggested == shown or each.made != each.called_for}
    verdict, hint = suggested, None
    if len(families) < FAMILIES_TO_RANK:
        verdict, hint = Lean.TOO_FEW, None if suggested == Lean.NEITHER else suggested.value
    return {
        "n": count,
        "chosen": made,
        "called_for": called_for,
        "expected": min(max(made - count * difference["difference"], 0.0), float(count)),
        "difference": difference,
        "verdict": verdict.value,
        "hint": hint,
        **{side: _side([each for each in occasions if each.side == side]) for side in SIDES},
    }


def habits(turns: Sequence[Record]) -> dict[str, Any]:
    """For each habit that some turn allowed. With too few families for a verdict, `hint` may say how it looks."""
    occasions = {habit: [each for record in turns if (each := occasion(record, habit))] for habit in HABITS}
    return {habit: _habit(each) for habit, each in occasions.items() if each}
