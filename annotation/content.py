"""What a revision holds, and what makes it well-formed. Pure: every way of writing an item passes through here."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from string import ascii_uppercase as LETTERS
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext as _

from accounts.enums import Language
from annotation.enums import ItemType, Length, Perspective
from annotation.item_types import type_rules
from annotation.item_types.base import TypeRules
from annotation.turns import clean_each, clean_turn
from sombench_core.errors import Invalid
from sombench_core.text import MAX_LIST, clean_list, clean_text

MAX_NESTING = 12
# Each scoring point is one of the five criteria that a judge marks.
MAX_POINTS, LONGEST_POINT = 5, 600


@dataclass(frozen=True)
class ScenarioContent:
    story: str
    language: str
    perspective: str = ""
    length: str = ""
    knowledge: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class ItemContent:
    type: str
    question: str
    options: list[str]
    answer: list[str]
    reference: str = ""
    rationale: str = ""
    evidence: list[str] = field(default_factory=list)
    option_reasons: list[str] = field(default_factory=list)
    paradigm: str = ""
    points: list[str] = field(default_factory=list)  # of an open item: the things that a full answer says
    # The rest are for a turn of an episode.
    turn: int | None = None
    event: str = ""  # what happens before the question
    reactions: list[str] = field(default_factory=list)  # what the others say or do after the answer
    skill: str = ""
    moves: list[str | None] = field(default_factory=list)  # the skill that each option would show


SCENARIO_FIELDS = tuple(each.name for each in fields(ScenarioContent))
ITEM_FIELDS = tuple(each.name for each in fields(ItemContent))


def story_hash(story: str) -> str:
    return hashlib.sha256(story.encode()).hexdigest()[:32]


def fingerprint(story: str, item: ItemContent) -> str:
    """A hash of the fields that every file layout has, so that an import finds a row's likely matches by index."""
    of_turn = [item.turn, item.event, item.reactions] if item.turn else []
    return story_hash(json.dumps([story, item.type, item.question, item.options, item.answer, *of_turn]))


def detect_language(text: str) -> str:
    return Language.ZH.value if re.search("[\u3400-\u9fff]", text) else Language.EN.value


@cache
def codes_of(choices: type[TextChoices]) -> Sequence[str]:
    """Cached, because Django builds `values` on each use, which took a tenth of an import's time."""
    return tuple(choices.values)


def clean_choice(value: object, name: str, allowed: Sequence[str], *, required: bool = False) -> str:
    text = clean_text(value, name, required=required)
    if text and text not in allowed:
        message = _("“%(value)s” isn't one of: %(allowed)s.") % {"value": text[:40], "allowed": ", ".join(allowed)}
        raise Invalid({name: message})
    return text


def clean_json(value: Any, name: str, depth: int = 0) -> Any:
    """Free-form data, made safe for both databases. NaN, which tables use for an empty cell, becomes null."""
    if depth > MAX_NESTING:
        raise Invalid({name: _("This is nested more than %(limit)d deep.") % {"limit": MAX_NESTING}})
    if isinstance(value, str):
        clean_text(value, name)
    elif isinstance(value, float) and not math.isfinite(value):
        return None
    elif isinstance(value, list):
        return [clean_json(each, name, depth + 1) for each in value]
    elif isinstance(value, dict):
        return {clean_json(key, name): clean_json(each, name, depth + 1) for key, each in value.items()}
    return value


def _knowledge(value: object) -> list[dict[str, str]]:
    rows = []
    for row in clean_list(value, "knowledge"):
        if not isinstance(row, dict) or len(row) > 10:
            raise Invalid({"knowledge": _("Each row must be an object of up to 10 texts, such as who, knows and how.")})
        cells = {
            clean_text(key, "knowledge", required=True, limit=40): clean_text(cell, "knowledge")
            for key, cell in row.items()
        }
        if filled := {key: cell for key, cell in cells.items() if cell}:
            rows.append(filled)
    return rows


def clean_scenario(values: Mapping[str, Any]) -> ScenarioContent:
    return ScenarioContent(
        story=clean_text(values.get("story"), "story"),
        language=clean_choice(values.get("language"), "language", codes_of(Language), required=True),
        perspective=clean_choice(values.get("perspective"), "perspective", codes_of(Perspective)),
        length=clean_choice(values.get("length"), "length", codes_of(Length)),
        knowledge=_knowledge(values.get("knowledge")),
    )


def _texts(values: Mapping[str, Any], name: str, limit: int = MAX_LIST) -> list[str]:
    return [clean_text(text, name) for text in clean_list(values.get(name), name, limit)]


def _points(values: Mapping[str, Any], rules: TypeRules) -> list[str]:
    """Each is one line, as in the editor. Empty ones and repeats are dropped."""
    texts = (clean_text(text, "points", limit=LONGEST_POINT) for text in clean_list(values.get("points"), "points"))
    points = list(dict.fromkeys(" ".join(text.splitlines()) for text in texts if text))
    if points and not rules.is_judged:
        raise Invalid({"points": _("Only an open item has scoring points.")})
    if len(points) > MAX_POINTS:
        raise Invalid({"points": _("Give at most %(limit)d scoring points.") % {"limit": MAX_POINTS}})
    return points


def clean_item(values: Mapping[str, Any], *, language: str) -> ItemContent:
    rules = type_rules(clean_choice(values.get("type"), "type", codes_of(ItemType), required=True))
    question = clean_text(values.get("question"), "question", required=True)
    options = rules.clean_options(_texts(values, "options", len(LETTERS)), language)
    parts = clean_each(
        own=lambda: _clean_own(values, rules, question, options), turn=lambda: clean_turn(values, rules, len(options))
    )
    own: ItemContent = parts["own"]
    return replace(own, **parts["turn"]) if parts["turn"] else own


def _clean_own(values: Mapping[str, Any], rules: TypeRules, question: str, options: list[str]) -> ItemContent:
    """All but the fields of a turn."""
    answer = rules.clean_key(values.get("answer"), len(options))
    reasons = _texts(values, "option_reasons")
    if any(reasons) and len(reasons) != len(options):
        raise Invalid({"option_reasons": _("Give one reason for each option, or none.")})
    quotes = _texts(values, "evidence")
    return ItemContent(
        type=rules.code,
        question=question,
        options=options,
        answer=answer,
        reference=clean_text(values.get("reference"), "reference", required=rules.key_field == "reference"),
        rationale=clean_text(values.get("rationale"), "rationale"),
        evidence=[quote for quote in quotes if quote],
        option_reasons=reasons if any(reasons) else [],
        paradigm=clean_text(values.get("paradigm"), "paradigm", limit=20),
        points=_points(values, rules),
    )
