"""An episode's story, where only one of its rows gives it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from annotation.importing.files import RawRow
from annotation.importing.parsing.columns import Columns
from annotation.importing.parsing.turn_cells import is_empty

DITTO = ("同上", "〃")


def cell_of(raw: RawRow, columns: Columns | None, field: str) -> str:
    """The cell's text, unchecked."""
    cell = raw.cells.get(columns.fields[field]) if columns and field in columns.fields else None
    return "" if is_empty(cell) else str(cell).strip()


def share_openings(raws: list[RawRow], columns_of: Callable[[RawRow], Columns | None]) -> None:
    """A turn can't do without a story. So an empty one is that of its scenario_id, else of the turn above."""
    turns = {
        index: columns
        for index, raw in enumerate(raws)
        if (columns := columns_of(raw)) and cell_of(raw, columns, "turn")
    }
    openings: dict[int, dict[str, Any]] = {}
    named: dict[str, dict[str, Any]] = {}
    for index, columns in turns.items():
        raw = raws[index]
        if cell_of(raw, columns, "story") not in ("", *DITTO):
            headers = [columns.fields[name] for name in ("story", "scenario_id", "variant") if name in columns.fields]
            openings[index] = {header: raw.cells[header] for header in headers}
            named.setdefault(cell_of(raw, columns, "scenario_id"), openings[index])
    for index, columns in turns.items():
        raw = raws[index]
        # In an item's own row, an empty cell is an edit.
        if index in openings or (columns.exported and cell_of(raw, columns, "id")):
            continue
        name = cell_of(raw, columns, "scenario_id")
        if opening := named.get(name) if name else openings.get(index - 1):
            openings[index] = opening
            own = {header: cell for header, cell in raw.cells.items() if header not in opening or not is_empty(cell)}
            story, *_rest = opening
            raws[index] = replace(raw, cells=raw.cells | opening | own | {story: opening[story]})
