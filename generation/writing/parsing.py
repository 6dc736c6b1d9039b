"""From a writer's reply to the fields of item records. Pure."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Generic, Self, TypeVar

from annotation.content import LETTERS, ItemContent, clean_item
from annotation.importing.parsing.options_and_keys import judgment_letter, read_options
from annotation.item_types import type_rules
from generation.writing.reply_schemas import Option, WrittenItem, WrittenStory
from sombench_core.errors import Invalid

Written = TypeVar("Written")


@dataclass(frozen=True)
class ParsedItem:
    """`values` are as the writer gave them. `cleaned` is what the bank would store, or why it would refuse."""

    values: dict[str, Any]
    cleaned: ItemContent | Invalid


@dataclass(frozen=True)
class ParsedScenario(Generic[Written]):
    """One scenario of a reply. Its candidate stores `content` and `notes`."""

    written: Written
    content: dict[str, Any]
    items: list[ParsedItem]
    notes: dict[str, Any]

    @property
    def story(self) -> str:
        return self.content["story"]

    @property
    def language(self) -> str:
        return self.content["language"]

    def with_items(self, items: list[ParsedItem]) -> Self:
        return replace(self, items=items, content=self.content | {"items": [item.values for item in items]})


def parsed_scenario(written: Written, content: dict[str, Any], **notes: Any) -> ParsedScenario[Written]:
    """`content` has the story's fields and "items". This is the one place where a writer's items are cleaned."""
    items = []
    for values in content["items"]:
        try:
            items.append(ParsedItem(values, clean_item(values, language=content["language"])))
        except Invalid as invalid:
            items.append(ParsedItem(values, invalid))
    return ParsedScenario(written, content, items, notes)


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


def item_values(item: WrittenItem, language: str, *, slot: int | None = None) -> dict[str, Any]:
    """As an item record's fields, unchecked. With no `slot`, the options stay in the writer's order."""
    # Letters such as "A." are removed before the shuffle, while they still match their places.
    texts = read_options([option.text for option in item.options], keep_labels=False)
    options = [option.model_copy(update={"text": text}) for option, text in zip(item.options, texts, strict=False)]
    options += item.options[len(texts) :]
    texts = []
    rules = type_rules(item.type)
    if rules.is_yes_no:
        if sorted(judgment_letter(option.text) or "" for option in options) == ["A", "B", "C"]:
            options.sort(key=lambda option: judgment_letter(option.text) or "")
            texts = list(rules.fixed_options[language])
    elif slot is not None and not rules.fixed_options:
        options = _shuffled(options, slot)
    return {
        "type": item.type,
        "question": item.question,
        "options": texts or [option.text for option in options],
        "answer": [letter for letter, option in zip(LETTERS, options, strict=False) if option.correct],
        "option_reasons": [option.reason for option in options],
        "reference": item.reference,
        "rationale": item.rationale,
        "evidence": [quote for quote in item.evidence if quote],
    }


def story_values(written: WrittenStory) -> dict[str, Any]:
    return written.model_dump(include={"story", "knowledge"})


def cast_of(written: WrittenStory) -> list[dict[str, str]]:
    return [person.model_dump() for person in written.cast]
