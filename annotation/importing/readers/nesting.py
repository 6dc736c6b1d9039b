"""Rows that lie inside others: a file's `{"data": […]}`, a story with its list of questions, a question object."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from annotation.importing.column_names import rarer_field
from annotation.importing.files import MAX_COLUMNS, over_limit
from sombench_core.text import printable

_MAX_DEPTH = 5
JsonObject = dict[str, Any]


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
    asked: list[Any] = next(
        (cells[name] for name in _question_columns(tuple(cells)) if isinstance(cells[name], list)), []
    )
    if not asked or not all(isinstance(each, str) for each in asked):
        return []
    lists = [name for name, value in cells.items() if isinstance(value, list) and rarer_field(name) != "story"]
    lists = [name for name in lists if rarer_field(name)]
    if len(lists) < 2 or any(len(cells[name]) != len(asked) for name in lists):
        return []
    return [cells | {name: cells[name][index] for name in lists} for index in range(len(asked))]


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
