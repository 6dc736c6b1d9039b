"""The options of an import, and the hints that name their flags in a message."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.utils.translation import gettext

from annotation.content import LETTERS
from annotation.importing.column_names import RECORD_FIELDS, WRONG
from annotation.turns import TURN_FIELDS
from sombench_core.errors import Invalid
from sombench_core.text import printable

_FOR_A_PAGE = ContextVar("for_a_page", default=False)


@dataclass(frozen=True)
class Options:
    language: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)
    key_base: str = ""
    blank_story: str = ""
    sheet: Sequence[str] = ()
    no_header: bool = False
    encoding: str = ""
    batch: str = ""
    dry_run: bool = False
    skip_invalid: bool = False
    draft: bool = False
    update: bool = False


def clean_mapping(pairs: Sequence[str]) -> dict[str, str]:
    """`FIELD=` says that no column holds the field."""
    mapping = {}
    for pair in pairs:
        field, equals, column = pair.partition("=")
        if field.strip() not in (*RECORD_FIELDS, *TURN_FIELDS, WRONG, *LETTERS) or not equals:
            message = gettext("Write FIELD=COLUMN, not “%(pair)s”. The fields are: %(fields)s.")
            fields = ", ".join([*RECORD_FIELDS, *TURN_FIELDS, WRONG, "A, B, C…"])
            raise Invalid({"map": message % {"pair": printable(pair), "fields": fields}})
        mapping[field.strip()] = column
    return mapping


@contextmanager
def for_a_page() -> Iterator[None]:
    """The messages that are made inside carry no hints, since a page has choices in place of flags."""
    token = _FOR_A_PAGE.set(True)
    try:
        yield
    finally:
        _FOR_A_PAGE.reset(token)


def on_a_page() -> bool:
    return _FOR_A_PAGE.get()


def hinted(message: str, hint: str) -> str:
    return message if on_a_page() else f"{message} ({hint})"
