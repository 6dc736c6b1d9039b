"""JSON Lines and JSON. Rows may lie inside others, as in `{"data": […]}` or a story with its list of questions."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.column_names import rarer_field
from annotation.importing.files import MAX_COLUMNS, RawRow, RowError, UnreadableFile, arrays_refused, over_limit
from annotation.importing.options import hinted
from sombench_core.text import printable

# Each broken line is slow, since the decoder counts all the lines before it.
_MOST_BROKEN_LINES = 1000
# How far down rows are looked for inside other rows.
_MAX_DEPTH = 5
JsonObject = dict[str, Any]


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells = dict(pairs)
    if len(cells) < len(pairs):
        [(repeated, _count)] = Counter(name for name, _value in pairs).most_common(1)
        raise UnreadableFile(_("“%(name)s” is given twice.") % {"name": printable(repeated)})
    return cells


DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)
_NEXT_ROW = re.compile(r"\n[ \t]*\{")
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        message = _("This isn't valid JSON, at character %(column)d.") % {"column": error.colno}
        return hinted(message, error.msg.removesuffix(" at"))
    if isinstance(error, UnreadableFile):
        return str(error)
    return _("This is nested too deeply, or holds too long a number.")


def _next_row(text: str, start: int) -> re.Match[str] | None:
    """Where to go on after a broken row. An object that is indented further is part of that row, and is skipped."""
    if not text.startswith("{\n", start):
        return _NEXT_ROW.search(text, start)
    indent = start - text.rfind("\n", 0, start) - 1
    return next((found for found in _NEXT_ROW.finditer(text, start) if len(found[0]) - 2 <= indent), None)


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """(line, value or the error in its place). A row may span lines, and the rows may stand in one JSON array."""
    position, line, broken = 0, 1, 0
    text = text.rstrip(" \t\n")
    if re.match(r"[\s\ufeff]*\[\s*[{\]]", text) and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    while True:
        start = _BETWEEN_ROWS.match(text, position).end()  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        if start == len(text):
            return
        try:
            value, position = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # The decoder may have run on into the next row: report the fault within this one, and go on at the next.
            next_row = _next_row(text, start)
            value, position = error, next_row.start() if next_row else len(text)
            try:
                DECODER.decode(text[start:position].rstrip())
            except (ValueError, RecursionError) as within:
                value = within
            if (broken := broken + 1) > _MOST_BROKEN_LINES:
                message = _("More than %(limit)d lines aren't valid JSON. One is line %(line)d.")
                raise UnreadableFile(message % {"limit": _MOST_BROKEN_LINES, "line": line}) from None
        yield line + (value.lineno - 1 if isinstance(value, json.JSONDecodeError) else 0), value
        line += text.count("\n", start, position)


def starts_with_an_array(text: str) -> bool:
    """The array must end its line, since a table's first cell may be `[1]`."""
    if not (start := re.match(r"[\s\ufeff]*(?=\[)", text)):
        return False
    try:
        _value, end = DECODER.raw_decode(text, start.end())
    except (ValueError, RecursionError):
        return False
    return text[end : end + 1] in ("", "\n")


@lru_cache(maxsize=256)
def _question_columns(headers: tuple[str, ...]) -> list[str]:
    return [header for header in headers if rarer_field(header) == "question"]


def _has_question(cells: JsonObject) -> bool:
    return any(isinstance(cells[header], str | int | float) for header in _question_columns(tuple(cells)))


def _holds_questions(value: Any, depth: int) -> bool:
    if depth > _MAX_DEPTH or not isinstance(value, dict | list):
        return False
    if isinstance(value, dict) and (_has_question(value) or _parallel_lists(value)):
        return True
    return any(_holds_questions(each, depth + 1) for each in (value.values() if isinstance(value, dict) else value))


def _parallel_lists(cells: JsonObject) -> list[JsonObject]:
    """`{"questions": […], "options": [[…], …], "answers": […]}` as one row for each question."""
    lists = {name: value for name, value in cells.items() if isinstance(value, list)}
    asked = next((lists[name] for name in _question_columns(tuple(cells)) if name in lists), [])
    if not asked or not all(isinstance(each, str) for each in asked):
        return []
    lists = {name: value for name, value in lists.items() if rarer_field(name) not in (None, "story")}
    if len(lists) < 2 or any(len(value) != len(asked) for value in lists.values()):
        return []
    return [cells | {name: value[index] for name, value in lists.items()} for index in range(len(asked))]


def _rows_inside(value: Any, shared: JsonObject, entry: str, depth: int) -> Iterator[tuple[str, JsonObject]]:
    if isinstance(value, list) and depth <= _MAX_DEPTH:
        for index, each in enumerate(value):
            yield from _rows_inside(each, shared, f"{entry}[{index}]", depth + 1)
        return
    # An entry that is no object still gives a row, so that it is refused by name and not dropped.
    cells = value if isinstance(value, dict) else {"value": value}
    if not _has_question(cells):
        if rows := _parallel_lists(cells):
            yield from ((f"{entry}[{index}]", shared | row) for index, row in enumerate(rows))
            return
        if inner := {name: each for name, each in cells.items() if _holds_questions(each, depth + 1)}:
            shared = shared | {name: each for name, each in cells.items() if name not in inner}
            if len(shared) > MAX_COLUMNS:
                raise over_limit("columns")
            for name, each in inner.items():
                yield from _rows_inside(each, shared, f"{entry}.{printable(name, 40)}".lstrip("."), depth + 1)
            return
    yield entry, shared | cells


def unnested(cells: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    """(where it lies, row). An inner row takes on the other columns of those around it."""
    return _rows_inside(cells, {}, "", 0)


def json_rows(file: str, text: str) -> Iterator[RawRow | RowError]:
    for line, value in _values(text):
        if isinstance(value, dict):
            for entry, cells in unnested(value):
                yield RawRow(file, line, cells, entry=entry)
        elif isinstance(value, Exception):
            yield RowError(file, line, "", _explain(value))
        elif isinstance(value, list):
            yield RowError(file, line, "", arrays_refused())
        else:
            yield RowError(file, line, "", _("Each line must be one JSON object."))
