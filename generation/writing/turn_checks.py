"""The checks by code that only a turn of an episode gets. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotation.content import LETTERS
from annotation.enums import CONTROL_SKILLS, Skill
from annotation.flags.checks import texts_read
from annotation.item_types import type_rules
from generation.writing.faults import Fault
from generation.writing.phrases import about_the_test
from generation.writing.similarity import trigrams

Fields = Mapping[str, Any]

_CAUTIOUS = (Skill.ASK.value, Skill.DEFER.value)
# Without these among the wrong options, a turn can't show that a solver asks or defers too much, or too little.
_TEMPTATIONS = dict.fromkeys(CONTROL_SKILLS, _CAUTIOUS) | dict.fromkeys(_CAUTIOUS, (Skill.ACT.value,))
# A text repeats an answer if it has this share of its trigrams. A short answer, such as "post it", is in many texts.
_REPEATED_SHARE, _FEWEST_TRIGRAMS = 0.7, 5
_LONGEST_DETAIL = 200


def on_every_path(turns: Sequence[Fields]) -> list[Fields]:
    """These turns without the reactions that only some solvers see."""
    return [{**turn, "reactions": turn["reactions"] if len(turn["reactions"]) == 1 else []} for turn in turns]


def _move_faults(turn: Fields) -> Iterator[Fault]:
    if not turn["skill"] or not type_rules(turn["type"]).reacts_to_each_option:
        return
    moves = dict(zip(LETTERS, turn["moves"], strict=False))
    if moves.pop(turn["answer"][0], None) != turn["skill"]:
        yield Fault("key_move", turn["skill"])
    if lacking := [move for move in _TEMPTATIONS.get(turn["skill"], ()) if move not in moves.values()]:
        yield Fault("no_temptation", ", ".join(lacking))


def _repeats(text: str, answer: str) -> bool:
    grams = trigrams(answer)
    return len(grams) >= _FEWEST_TRIGRAMS and len(grams & trigrams(text)) >= _REPEATED_SHARE * len(grams)


def _quoted_key_faults(story: str, turn: Fields, path: Sequence[Fields]) -> Iterator[Fault]:
    """A text that repeats a wrong option too only sets out the choice."""
    options = dict(zip(LETTERS, turn["options"], strict=False)) if type_rules(turn["type"]).has_own_options else {}
    right = [text for letter, text in options.items() if letter in turn["answer"]] or [turn["reference"]]
    wrong = [text for letter, text in options.items() if letter not in turn["answer"]]
    for text in (*texts_read({"story": story}, turn, path), *(each["question"] for each in path)):
        if any(_repeats(text, each) for each in right) and not any(_repeats(text, each) for each in wrong):
            yield Fault("key_quoted", text[:_LONGEST_DETAIL])


def turn_faults(story: str, turn: Fields, path: Sequence[Fields]) -> list[Fault]:
    """Of a well-formed turn. `path` has the turns before it."""
    phrases = filter(None, map(about_the_test, (turn["event"], *turn["reactions"])))
    out_of_story = [Fault("about_the_test", phrase) for phrase in phrases]
    return [*_move_faults(turn), *_quoted_key_faults(story, turn, path), *out_of_story]
