"""Asking and deferring too much against too little, by the moves of the options that were chosen."""

import math
from collections.abc import Iterable, Sequence
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from annotation.enums import Skill
from annotation.item_types import type_rules
from evaluation.enums import Lean
from evaluation.figures.cells import FAMILIES_TO_RANK, Record
from evaluation.figures.means import accuracy, family_sums, unpaired_difference

EITHER = "ask_or_defer"
HABITS = {EITHER: {Skill.ASK, Skill.DEFER}, Skill.ASK.value: {Skill.ASK}, Skill.DEFER.value: {Skill.DEFER}}
SIDES = (Lean.TOO_MUCH.value, Lean.TOO_LITTLE.value)


class Occasion(NamedTuple):
    """A turn on which a move could be made."""

    side: str  # the error that was possible: too much if the move was wrong, too little if it was right
    erred: bool
    chance: float  # that a guess errs in this way


def occasion(record: Record, habit: str) -> Occasion | None:
    """None if no option shows the move. A reply with no answer chose nothing, so it isn't counted either."""
    moves = record.get("moves") or []
    showing = {letter for letter, move in zip(LETTERS, moves, strict=False) if move in HABITS[habit]}
    if not showing or not record["answer"] or len(showing) == len(moves):
        return None
    made, others = not showing.isdisjoint(record["answer"]), len(moves) - len(showing)
    several = type_rules(record["type"]).allows_several
    guess_avoids = (2**others - 1) / (2 ** len(moves) - 1) if several else others / len(moves)
    if showing.isdisjoint(record["key"]):
        return Occasion(Lean.TOO_MUCH.value, made, 1 - guess_avoids)
    return Occasion(Lean.TOO_LITTLE.value, not made, guess_avoids)


def _errors(occasions: Iterable[tuple[str, Occasion]]) -> list[tuple[str, bool]]:
    return [(family, each.erred) for family, each in occasions]


def _side(occasions: Sequence[tuple[str, Occasion]]) -> dict[str, Any]:
    figures = accuracy(family_sums(_errors(occasions)).values())
    return {
        "n": len(occasions),
        "errors": sum(each.erred for _family, each in occasions),
        "share": figures.pop("accuracy"),
        **figures,
        "chance": math.fsum(each.chance for _family, each in occasions) / len(occasions) if occasions else None,
    }


def _lean(much: Record, little: Record, difference: Record) -> Lean:
    if min(much["families"], little["families"]) < FAMILIES_TO_RANK:
        return Lean.TOO_FEW
    if difference["low"] > 0:
        return Lean.TOO_MUCH
    return Lean.TOO_LITTLE if difference["high"] < 0 else Lean.NEITHER


def habits(turns: Sequence[Record]) -> dict[str, Any]:
    """For each habit that some turn allowed. The verdict goes by the interval of too much less too little."""
    found = {}
    for habit in HABITS:
        occasions = [(record["family_id"], each) for record in turns if (each := occasion(record, habit))]
        if occasions:
            sides = [[pair for pair in occasions if pair[1].side == side] for side in SIDES]
            (much, little), difference = map(_side, sides), unpaired_difference(*map(_errors, sides))
            verdict = _lean(much, little, difference).value
            found[habit] = {"too_much": much, "too_little": little, "difference": difference, "verdict": verdict}
    return found
