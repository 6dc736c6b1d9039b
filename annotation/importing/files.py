"""From a file's bytes to its rows, each with the line that it stands on."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from django.utils.translation import gettext as _

from sombench_core.text import printable

MAX_FILE_BYTES = 200 * 1024 * 1024


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def read(cls, name: str, file: IO[bytes]) -> "Source":
        return cls(printable(name), file.read(MAX_FILE_BYTES + 1))


@dataclass(frozen=True)
class Problem:
    """Line 0 is the file as a whole, which `--skip-invalid` never skips."""

    file: str
    line: int
    column: str
    message: str

    def __str__(self) -> str:
        place = [self.file]
        if self.line:
            place.append(_("line %(line)d") % {"line": self.line})
        if self.column:
            place.append(self.column)
        return f"{', '.join(place)}: {self.message}"


@dataclass(frozen=True)
class RawRow:
    file: str
    line: int
    cells: dict[str, Any]


class _Unreadable(ValueError):
    pass


def _decode(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise _Unreadable(_("This file is larger than %(size)d MB.") % {"size": MAX_FILE_BYTES >> 20})
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise _Unreadable(_("This is a workbook, an archive or a Parquet file. Only JSON Lines can be imported."))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\x00" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    # Almost any bytes are valid GB18030, damaged UTF-8 and Western text too; real Chinese is nearly all in GB2312.
    try:
        text = data.decode("gb18030")
    except UnicodeDecodeError:
        text = ""
    wide = re.sub(r"[\x00-\x7f]", "", text)
    if len(wide) > 3 and len(wide.encode("gb2312", errors="ignore")) >= 2 * 0.9 * len(wide):
        return text
    raise _Unreadable(_("Line %(line)d isn't valid UTF-8. Save the file as UTF-8.") % {"line": line})


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells = dict(pairs)
    if len(cells) < len(pairs):
        names = [name for name, _value in pairs]
        repeated = next(name for name in cells if names.count(name) > 1)
        raise _Unreadable(_("“%(name)s” is given twice.") % {"name": printable(repeated)})
    return cells


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)
_NEXT_ROW = re.compile(r"\n[ \t]*\{")
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return _("This isn't valid JSON (%(reason)s at character %(column)d).") % {
            "reason": error.msg.removesuffix(" at"),
            "column": error.colno,
        }
    return str(error) if isinstance(error, _Unreadable) else _("This is nested too deeply, or holds too long a number.")


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """(line, value or the error in its place). A row may span lines, and the rows may stand in one JSON array."""
    position, line = 0, 1
    text = text.rstrip(" \t\n\x1a")
    if re.match(r"[\s\ufeff]*\[\s*[{\]]", text) and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    while True:
        start = _BETWEEN_ROWS.match(text, position).end()  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        if start == len(text):
            return
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # The decoder may have run on into the next row: report the fault within this one, and go on at the next.
            next_row = _NEXT_ROW.search(text, start)
            value, position = error, next_row.start() if next_row else len(text)
            try:
                _DECODER.decode(text[start:position])
            except (ValueError, RecursionError) as within:
                value = within
        yield line, value
        line += text.count("\n", start, position)


def read_rows(source: Source) -> Iterator[RawRow | Problem]:
    try:
        text = _decode(source.data).replace("\r\n", "\n").replace("\r", "\n")
    except _Unreadable as error:
        yield Problem(source.name, 0, "", str(error))
        return
    if not re.search(r"^[\s\ufeff\[]*\{", text, re.MULTILINE):
        message = (
            _("This isn't JSON Lines: each line must be one JSON object.")
            if text.strip("\ufeff \t\n[]")
            else _("This file has no rows.")
        )
        yield Problem(source.name, 0, "", message)
        return
    for line, value in _values(text):
        if isinstance(value, dict):
            yield RawRow(source.name, line, value)
        elif isinstance(value, Exception):
            yield Problem(source.name, line, "", _explain(value))
        else:
            yield Problem(source.name, line, "", _("Each line must be one JSON object."))
