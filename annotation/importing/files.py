"""A file to import, the rows and problems read from it, and its limits."""

from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

from django.utils.translation import gettext as _

from sombench_core.text import printable

MAX_FILE_BYTES = 200 << 20
MAX_UNPACKED_BYTES = 400 << 20
MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000


@dataclass(frozen=True)
class SourceFile:
    name: str
    data: bytes

    @classmethod
    def read(cls, name: str, file: IO[bytes]) -> "SourceFile":
        return cls(printable(name), file.read(MAX_FILE_BYTES + 1))


@dataclass(frozen=True)
class RowError:
    """Line 0 is the file or the sheet as a whole, which `--skip-invalid` never skips."""

    file: str
    line: int
    column: str
    message: str
    sheet: str = ""

    @property
    def place(self) -> str:
        place = [self.file]
        if self.sheet:
            place.append(_("sheet “%(sheet)s”") % {"sheet": self.sheet})
        if self.line:
            place.append(_("line %(line)d") % {"line": self.line})
        if self.column:
            place.append(self.column)
        return ", ".join(place)

    def __str__(self) -> str:
        return f"{self.place}: {' '.join(self.message.splitlines())}"


class BadRow(NamedTuple):
    """A row's problem, with what tells which episode the row may belong to."""

    problem: RowError
    scenario_id: str
    story: str
    row: object = None  # as it was read, if it could be


class ImportNote(RowError):
    """Something that was left out or concluded. It is reported, and stops nothing."""


@dataclass(frozen=True, slots=True)
class RowPlace:
    """Where a row stands. `entry` is for a row that lies inside another, as in `data[3]`."""

    file: str
    line: int
    sheet: str = field(default="", kw_only=True)
    entry: str = field(default="", kw_only=True)


@dataclass(frozen=True, slots=True)
class RawRow(RowPlace):
    cells: dict[str, Any]
    form: Literal["json", "parquet", "table"] = "json"


@dataclass(frozen=True)
class BadCell:
    """A workbook's cell with no known text, such as an error. It is a problem only in a column that holds a field."""

    raw: str
    reason: str


class UnreadableFile(ValueError):
    """Nothing more can be read from the file."""


def arrays_refused() -> str:
    return _("The records are arrays, with no column names. Write each as an object that names its columns.")


def over_limit(what: str) -> UnreadableFile:
    messages = {
        "bytes": _("This file is larger than %(limit)d MB.") % {"limit": MAX_FILE_BYTES >> 20},
        "unpacked": _("Unpacked, this file is larger than %(limit)d MB.") % {"limit": MAX_UNPACKED_BYTES >> 20},
        "rows": _("This file has more than %(limit)d rows.") % {"limit": MAX_ROWS},
        "columns": _("This file has more than %(limit)d columns.") % {"limit": MAX_COLUMNS},
        "cells": _("This file has more than %(limit)d cells.") % {"limit": MAX_CELLS},
        "grid": _(
            "This table has more than %(limit)d cells, counting the empty ones. Remove the columns that you don't need."
        )
        % {"limit": MAX_CELLS},
    }
    return UnreadableFile(messages[what])
