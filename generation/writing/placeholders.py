"""The values that fill a prompt's placeholders."""

import random
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from annotation.content import LETTERS
from annotation.enums import Variant
from annotation.item_types import type_rules
from annotation.models import TaxonomyRevision
from annotation.records import Record
from generation.prompts import shipped
from generation.writing.checks import LENGTH_BANDS
from sombench_core.text import to_json


def _turn_for_writer(record: Record, item: dict[str, Any]) -> dict[str, Any]:
    each_reacts = type_rules(record["type"]).reacts_to_each_option
    options = [
        option | {"move": move or "none", "reaction": reaction or ""}
        for option, move, reaction in zip_longest(
            item["options"], record["moves"], record["reactions"] if each_reacts else []
        )
    ]
    start = {"skill": record["skill"] or "none", "event": record["event"]}
    return start | item | {"options": options, "reaction": "" if each_reacts else record["reactions"][0]}


def item_for_writer(record: Record) -> dict[str, Any]:
    reasons = dict(zip(LETTERS, record["option_reasons"], strict=False))
    options = [
        {"text": text, "correct": letter in record["answer"], "reason": reasons.get(letter, "")}
        for letter, text in zip(LETTERS, record["options"], strict=False)
    ]
    fields = {name: record[name] for name in ("reference", "rationale", "evidence")}
    if record["points"]:
        fields["points"] = record["points"]
    item = {"type": record["type"], "question": record["question"], "options": options, **fields}
    return _turn_for_writer(record, item) if record.get("turn") else item


@lru_cache(maxsize=256)
def paradigm_text(revision_id: str | None) -> dict[str, Any] | None:
    return TaxonomyRevision.objects.get(pk=revision_id).text if revision_id else None


def _paradigm(revision_id: str | None, language: str) -> str:
    words, text = shipped(language)["words"], paradigm_text(revision_id)
    if not text:
        return words["no_paradigm"]
    own = text[language]
    lists = [(words[part], *(f"- {line}" for line in own[part])) for part in ("requirements", "wrong_inferences")]
    criteria = (words["rubric"], *(f"- {criterion['name']}" for criterion in own["rubric"]))
    return "\n".join([own["name"], own["definition"], *(line for part in (*lists, criteria) for line in part)])


def _names(language: str, seed: int) -> str:
    data, rng = shipped(language), random.Random(seed)
    pairs = zip(rng.sample(data["seeds"]["family_names"], 4), rng.sample(data["seeds"]["given_names"], 4), strict=True)
    return data["words"]["separator"].join(
        data["seeds"]["name_form"].format(family=family, given=given) for family, given in pairs
    )


def length_in_words(language: str, band: tuple[int, int]) -> str:
    low, high = band
    return shipped(language)["words"]["length"].format(low=low, high=high, middle=(low + high) // 20 * 10)


def for_story(payload: dict[str, Any], language: str, *, perspective: str | None, length: str | None) -> dict[str, str]:
    """What the writer of a new or a rewritten story is told."""
    return {
        "paradigm": _paradigm(payload["paradigm_revision"], language),
        "perspective": shipped(language)["words"].get(perspective, ""),
        "length": length_in_words(language, LENGTH_BANDS[language][length]) if length else "",
        "setting": payload["setting"],
        "names": _names(language, payload["seed"]),
    }


def for_item(payload: dict[str, Any], record: Record) -> dict[str, str]:
    """What the writer of a harder variant or a repair is told."""
    original = {"story": record["story"], "knowledge": record["knowledge"], "item": item_for_writer(record)}
    paradigm = _paradigm(payload["paradigm_revision"], record["language"])
    if record["variant"] == Variant.CONTROL:
        paradigm += "\n" + shipped(record["language"])["words"]["control"]
    return {"paradigm": paradigm, "original": to_json(original)}
