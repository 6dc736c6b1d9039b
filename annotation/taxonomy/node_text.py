"""What a taxonomy node's text holds, and what makes it well-formed. Pure.

A fault is named by its path in the text, such as `zh.rubric.0.levels.2`.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from django.utils.translation import gettext as _

from accounts.enums import Language
from sombench_core.errors import Invalid
from sombench_core.text import clean_text, printable

Text = dict[str, dict[str, Any]]  # by language

CODE = re.compile(r"[1-9][0-9]{0,3}(\.[1-9][0-9]{0,3}){0,2}")
CRITERIA, LEVELS = 5, 3
LISTS = ("requirements", "wrong_inferences")
FIELDS = ("name", "definition", *LISTS, "rubric")
MAX_NAME, MAX_LINE, MAX_DEFINITION, MAX_LINES = 120, 1000, 4000, 20


def is_paradigm(code: str) -> bool:
    return code.count(".") == 2


def in_order(text: Mapping[str, Any]) -> dict[str, Any]:
    """PostgreSQL sorts an object's keys. A file should read the same from either database."""
    return {name: text[name] for name in FIELDS if name in text}


def unknown_fields(values: Mapping[str, Any], known: Collection[str], prefix: str = "") -> dict[str, str]:
    names = (printable(name, 40).replace(".", " ") for name in values if name not in known)
    return {prefix + name: _("There is no such field.") for name in names}


class _Cleaner:
    """Gathers every fault, so that one attempt shows them all."""

    def __init__(self) -> None:
        self.faults: dict[str, str] = {}

    def text(self, value: object, path: str, limit: int, *, one_line: bool = False) -> str:
        try:
            text = clean_text(value, path, required=True, limit=limit)
        except Invalid as invalid:
            self.faults |= invalid.fields
            return ""
        if one_line and "\n" in text:
            self.faults[path] = _("This must be one line.")
        return text

    def lines(self, value: object, path: str) -> list[str]:
        if not isinstance(value, list) or not 1 <= len(value) <= MAX_LINES:
            self.faults[path] = _("Give a list of 1 to %(limit)d lines.") % {"limit": MAX_LINES}
            return []
        return [self.text(line, path, MAX_LINE, one_line=True) for line in value]

    def criterion(self, value: object, path: str) -> dict[str, Any]:
        if not isinstance(value, dict) or not isinstance(value.get("levels"), list) or len(value["levels"]) != LEVELS:
            self.faults[path] = _("A criterion has a name and three levels, for 0, 1 and 2 points.")
            return {}
        self.faults |= unknown_fields(value, ("name", "levels"), f"{path}.")
        return {
            "name": self.text(value.get("name"), f"{path}.name", MAX_NAME, one_line=True),
            "levels": [
                self.text(level, f"{path}.levels.{points}", MAX_LINE) for points, level in enumerate(value["levels"])
            ],
        }

    def rubric(self, value: object, path: str) -> list[dict[str, Any]]:
        if not isinstance(value, list) or len(value) != CRITERIA:
            self.faults[path] = _("A rubric has five criteria.")
            return []
        return [self.criterion(criterion, f"{path}.{place}") for place, criterion in enumerate(value)]

    def language(self, value: object, path: str, paradigm: bool) -> dict[str, Any]:
        if not isinstance(value, dict):
            self.faults[path] = _("Give the text in this language, as an object.")
            return {}
        self.faults |= unknown_fields(value, FIELDS if paradigm else FIELDS[:2], f"{path}.")
        text: dict[str, Any] = {
            "name": self.text(value.get("name"), f"{path}.name", MAX_NAME, one_line=True),
            "definition": self.text(value.get("definition"), f"{path}.definition", MAX_DEFINITION),
        }
        if paradigm:
            text |= {name: self.lines(value.get(name), f"{path}.{name}") for name in LISTS}
            text["rubric"] = self.rubric(value.get("rubric"), f"{path}.rubric")
        return text


def clean_node_text(values: Mapping[str, Any], *, paradigm: bool) -> Text:
    cleaner = _Cleaner()
    text = {language: cleaner.language(values.get(language), language, paradigm) for language in Language.values}
    if cleaner.faults:
        raise Invalid(cleaner.faults)
    return text


def flatten(text: Mapping[str, Any]) -> dict[str, str]:
    """Each part by its path. A list is one part, with an entry on each line."""
    flat: dict[str, str] = {}
    for language in Language.values:
        own = text[language]
        flat |= {f"{language}.{name}": own[name] for name in ("name", "definition")}
        flat |= {f"{language}.{name}": "\n".join(own[name]) for name in LISTS if name in own}
        for place, criterion in enumerate(own.get("rubric", ())):
            path = f"{language}.rubric.{place}"
            flat[f"{path}.name"] = criterion["name"]
            flat |= {f"{path}.levels.{points}": level for points, level in enumerate(criterion["levels"])}
    return flat


def unflatten(flat: Mapping[str, str], *, paradigm: bool) -> Text:
    text: Text = {}
    for language in Language.values:
        own = text[language] = {name: flat[f"{language}.{name}"] for name in ("name", "definition")}
        if paradigm:
            for name in LISTS:
                own[name] = [line for line in flat[f"{language}.{name}"].split("\n") if line.strip()]
            own["rubric"] = [
                {"name": flat[f"{path}.name"], "levels": [flat[f"{path}.levels.{points}"] for points in range(LEVELS)]}
                for path in (f"{language}.rubric.{place}" for place in range(CRITERIA))
            ]
    return text


def passages(text: Mapping[str, Any]) -> set[str]:
    """The lines that are long enough to show where they came from. Names are left out: anyone may use those."""
    parts = (part for path, part in flatten(text).items() if not path.endswith(".name"))
    return {line for part in parts for line in part.split("\n") if len(line.encode()) >= 45}
