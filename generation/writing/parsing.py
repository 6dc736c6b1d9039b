"""From a writer's reply to the fields of item records. Pure."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any, Generic, Protocol, TypeVar, cast

from annotation.content import LETTERS, clean_item, clean_scenario
from annotation.importing.parsing.options_and_keys import judgment_letter, read_options
from annotation.item_types import type_rules
from annotation.models import Flag, Screening
from annotation.records import Record
from generation.writing.reply_schemas import Option, TurnOption, WrittenItem, WrittenStory, WrittenTurn
from sombench_core.errors import Invalid

T = TypeVar("T")


def _cleaned(clean: Callable[..., T], values: dict[str, Any], **options: str) -> T | Invalid:
    try:
        return clean(values, **options)
    except Invalid as invalid:
        return invalid


class Screened(Protocol):
    """What screeners made of a scenario. Items are known by their index."""

    def rows(self, revision_ids: Mapping[int, str]) -> tuple[list[Screening], list[Flag]]: ...

    def outcome(self, indexes: Sequence[int]) -> str:
        """Why these items must stay drafts, or nothing."""


class ParsedScenario(Generic[T]):
    """One scenario of a reply. Its candidate stores `notes` and `content`, which has the story's fields and "items"."""

    def __init__(self, written: T, content: dict[str, Any], **notes: Any) -> None:
        self.written, self.content, self.notes = written, content, notes
        self.story, self.language, self.items = content["story"], content["language"], content["items"]
        # For each item, the index of its parent among the writer's. Only a control may skip some.
        self.sources: Sequence[int] = range(len(self.items))
        self.screened: Screened | None = None
        # What the bank would store, or why it would refuse. This is the one place where a reply is cleaned.
        self.cleaned_story = _cleaned(clean_scenario, content)
        self.cleaned_items = [_cleaned(clean_item, values, language=self.language) for values in self.items]


def _shuffled(options: Sequence[Option], slot: int) -> list[Option]:
    """The options in an order chosen by `slot`. Consecutive slots put the key in each possible place once."""
    right = [option for option in options if option.correct]
    wrong = [option for option in options if not option.correct]
    rng = random.Random(slot)
    rng.shuffle(right)
    rng.shuffle(wrong)
    if len(options) > 8:
        return rng.sample(list(options), len(options))
    places = list(combinations(range(len(options)), len(right)))
    chosen = places[slot % len(places)]
    return [(right if index in chosen else wrong).pop() for index in range(len(options))]


def _points(item: WrittenItem, original: Record | None) -> list[str]:
    """A reply may give none. The original's then stay, but only beside the reference answer that they came with."""
    if points := [point for point in item.points if point]:
        return points
    return original["points"] if original and original["reference"] == item.reference else []


def _turn_values(turn: WrittenTurn, options: Sequence[TurnOption], number: int | None) -> dict[str, Any]:
    each_reacts = type_rules(turn.type).reacts_to_each_option
    moves = [None if option.move == "none" else option.move for option in options]
    return {
        "turn": number,
        "event": turn.event,
        "reactions": [option.reaction for option in options] if each_reacts else [turn.reaction],
        "skill": None if turn.skill == "none" else turn.skill,
        "moves": moves if any(moves) else [],
    }


def item_values(
    item: WrittenItem,
    language: str,
    *,
    slot: int | None = None,
    original: Record | None = None,
    turn: int | None = None,
) -> dict[str, Any]:
    """As an item record's fields, unchecked. With no `slot`, the options stay in the writer's order.

    `original` is the item that this one rewrites or repairs. `turn` is the number of a turn.
    """
    # Letters such as "A." are removed before the shuffle, while they still match their places.
    texts = read_options([option.text for option in item.options], keep_labels=False)
    options = [option.model_copy(update={"text": text}) for option, text in zip(item.options, texts, strict=False)]
    options += item.options[len(texts) :]
    rules, fixed_texts = type_rules(item.type), []
    if rules.is_yes_no:
        if sorted(judgment_letter(option.text) or "" for option in options) == ["A", "B", "C"]:
            options.sort(key=lambda option: judgment_letter(option.text) or "")
            fixed_texts = list(rules.fixed_options[language])
    elif slot is not None and not rules.fixed_options:
        options = _shuffled(options, slot)
    values = {
        "type": item.type,
        "question": item.question,
        "options": fixed_texts or [option.text for option in options],
        "answer": [letter for letter, option in zip(LETTERS, options, strict=False) if option.correct],
        "option_reasons": [option.reason for option in options],
        "reference": item.reference,
        "points": _points(item, original) if rules.is_judged else [],
        "rationale": item.rationale,
        "evidence": [quote for quote in item.evidence if quote],
    }
    if isinstance(item, WrittenTurn):
        return values | _turn_values(item, cast(list[TurnOption], options), turn)
    return values


def story_values(written: WrittenStory) -> dict[str, Any]:
    return written.model_dump(include={"story", "knowledge"})


def cast_of(written: WrittenStory) -> list[dict[str, str]]:
    return [person.model_dump() for person in written.cast]
