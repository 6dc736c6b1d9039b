"""The values that fill the prompt of a critique. An item's text goes in as JSON, so that it stays data."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from annotation.content import LETTERS
from annotation.enums import Variant
from annotation.item_types import type_rules
from annotation.records import Record
from generation.prompts import shipped_screening
from generation.screening.material import Material
from generation.screening.solving import Answers
from generation.writing.placeholders import paradigm_text
from sombench_core.text import to_json


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


def _with_paths(turn: Record, values: dict[str, Any]) -> dict[str, Any]:
    each_reacts = type_rules(turn["type"]).reacts_to_each_option
    rows = zip_longest(values["options"], turn["moves"], turn["reactions"] if each_reacts else [])
    options = [_filled(option | {"move": move, "reaction": reaction}) for option, move, reaction in rows]
    after = {"options": options, "reaction": None if each_reacts else turn["reactions"][0], "skill": turn["skill"]}
    return {"event": turn["event"]} | values | after


def _item(record: Record, *, explained: bool = True) -> dict[str, Any]:
    reasons = dict(zip(LETTERS, record["option_reasons"], strict=False)) if explained else {}
    options = [
        _filled({"letter": letter, "text": text, "correct": letter in record["answer"], "reason": reasons.get(letter)})
        for letter, text in zip(LETTERS, record["options"], strict=False)
    ]
    fields = ("reference", "points", "rationale", "evidence") if explained else ("reference",)
    values = {"type": record["type"], "question": record["question"], "options": options}
    if record.get("turn"):
        values = _with_paths(record, values)
    return _filled(values | {name: record.get(name) for name in fields})


def _paradigm(revision_id: str | None, language: str) -> dict[str, Any]:
    text = (paradigm_text(revision_id) or {}).get(language, {})
    return _filled({name: text.get(name) for name in ("name", "definition", "requirements", "wrong_inferences")})


def _rewrite(material: Material, shown: list[int], language: str) -> dict[str, Any] | None:
    parents = {index: parent for index in shown if (parent := material.parent(index))}
    if material.variant == Variant.ORIGINAL:
        return None
    return _filled(
        {
            "kind": str(material.variant),
            "meaning": shipped_screening(language)["meanings"].get(material.variant),
            "claim": material.change,
            "original_story": next((parent["story"] for parent in parents.values()), ""),
            "original_items": [
                {"number": index + 1, **_item(parent, explained=False)} for index, parent in parents.items()
            ],
        }
    )


def critique_values(material: Material, answers: Mapping[int, Answers], language: str) -> dict[str, str]:
    """`answers` has an entry for each item to criticise. The prompt numbers items from 1."""
    words, chosen = shipped_screening(language)["words"], list(answers)
    shown = sorted([*chosen, *material.siblings(chosen)])
    paradigms = {index: _paradigm(material.paradigm_revision(index), language) for index in chosen}
    items = [
        {"number": index + 1, **_item(material.records[index], explained=index in answers)}
        | _filled({"paradigm": paradigms.get(index, {}).get("name"), "your_answers": answers.get(index)})
        for index in shown
    ]
    scenario = _filled({"story": material.story, "knowledge": material.records[0]["knowledge"], "items": items})
    distinct = dict.fromkeys(to_json(each) for each in paradigms.values() if each)
    rewrite = _rewrite(material, shown, language)
    return {
        "paradigm": "\n".join(distinct) or words["no_paradigm"],
        "scenario": to_json(scenario),
        "rewrite": to_json(rewrite) if rewrite else words["no_rewrite"],
        "numbers": ", ".join(str(index + 1) for index in chosen),
    }
