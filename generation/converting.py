"""Between item records and what a writer reads and writes. Pure."""

import random
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from annotation.content import JUDGMENT_OPTIONS, LETTERS
from annotation.enums import ItemType
from annotation.importing.choices import judgment_letter, read_options
from annotation.records import Record
from generation.reply_schemas import Option, WrittenItem, WrittenStory


def item_for_writer(record: Record) -> dict[str, Any]:
    reasons = dict(zip(LETTERS, record["option_reasons"], strict=False))
    options = [
        {"text": text, "correct": letter in record["answer"], "reason": reasons.get(letter, "")}
        for letter, text in zip(LETTERS, record["options"], strict=False)
    ]
    fields = {name: record[name] for name in ("reference", "rationale", "evidence")}
    return {"type": record["type"], "question": record["question"], "options": options, **fields}


def with_story_for_writer(record: Record) -> dict[str, Any]:
    return {"story": record["story"], "knowledge": record["knowledge"], "item": item_for_writer(record)}


def placed(options: Sequence[Option], slot: int) -> list[Option]:
    """The options in an order chosen by `slot`. Consecutive slots go through every place for the key, each once."""
    right = [option for option in options if option.correct]
    wrong = [option for option in options if not option.correct]
    chance = random.Random(slot)
    chance.shuffle(right)
    chance.shuffle(wrong)
    if len(options) > 8:
        return chance.sample(list(options), len(options))
    places = list(combinations(range(len(options)), len(right)))
    chosen = places[slot % len(places)]
    return [(right if index in chosen else wrong).pop() for index in range(len(options))]


def item_values(item: WrittenItem, language: str, *, slot: int | None = None) -> dict[str, Any]:
    """As an item record's fields, unchecked. With no `slot`, the options stay in the writer's order."""
    # Labels go before any shuffle, while they still match their places.
    texts = read_options([option.text for option in item.options], keep_labels=False)
    options = [option.model_copy(update={"text": text}) for option, text in zip(item.options, texts, strict=False)]
    options += item.options[len(texts) :]
    texts = []
    if item.type == ItemType.JUDGMENT:
        if sorted(judgment_letter(option.text) or "" for option in options) == ["A", "B", "C"]:
            options.sort(key=lambda option: judgment_letter(option.text) or "")
            texts = list(JUDGMENT_OPTIONS[language])
    elif slot is not None:
        options = placed(options, slot)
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


def story_values(written: WrittenStory, **labels: str | None) -> dict[str, Any]:
    return {"story": written.story, "knowledge": [row.model_dump() for row in written.knowledge], **labels}
