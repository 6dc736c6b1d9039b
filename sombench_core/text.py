"""Cleaning text that comes from outside, and writing JSON that people can read."""

import json
import re
from typing import Any

from django.utils.translation import gettext as _

from sombench_core.errors import Invalid

MAX_TEXT = 20_000
MAX_NOTE = 5_000
MAX_LIST = 100
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def is_storable(text: str) -> bool:
    """PostgreSQL refuses NUL, and UTF-8 has no lone surrogates."""
    return not _UNSTORABLE.search(text)


def storable(value: Any) -> Any:
    """Any JSON value, with U+FFFD for each NUL and lone surrogate. A model's text may hold them."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(name): storable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable(each) for each in value]
    return value


def printable(text: str, limit: int = 200) -> str:
    """Outside text made fit to quote in a one-line message."""
    return "".join(character if character.isprintable() else " " for character in text[:limit])


def clean_text(value: object, field: str, *, required: bool = False, limit: int = MAX_TEXT) -> str:
    if value is None:
        value = ""
    if not isinstance(value, str):
        raise Invalid({field: _("This must be text.")})
    if not is_storable(value):
        raise Invalid({field: _("This holds a NUL or a broken Unicode character.")})
    text = value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if required and not text:
        raise Invalid({field: _("This can't be empty.")})
    if len(text) > limit:
        raise Invalid({field: _("This is longer than %(limit)d characters.") % {"limit": limit}})
    return text


def clean_note(value: object, field: str = "note", *, required: bool = False) -> str:
    return clean_text(value, field, required=required, limit=MAX_NOTE)


def clean_list(value: object, field: str, limit: int = MAX_LIST) -> list[Any]:
    if value is None:
        return []
    if not isinstance(value, list):
        raise Invalid({field: _("This must be a list.")})
    if len(value) > limit:
        raise Invalid({field: _("This has more than %(limit)d entries.") % {"limit": limit}})
    return value


def to_json(value: Any, *, indent: int | None = None, sort_keys: bool = False) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, sort_keys=sort_keys)
    # Many readers of JSON Lines take these three for line ends.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
