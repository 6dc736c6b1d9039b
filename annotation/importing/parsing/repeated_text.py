"""Limits text that a file holds once but every row would store: an outer column, a header, or compressed text."""

import json
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.files import ImportNote, RawRow, SourceFile, UnreadableFile
from sombench_core.text import printable

# All in characters. The item's own fields may take `_MORE_FOR_FIELDS` more than the extra columns.
_BASE_ALLOWANCE, _MORE_FOR_FIELDS = 1_000_000, 20_000_000
_FOR_EACH_ROW, _FOR_EACH_BYTE, _FOR_EACH_PACKED_BYTE = 200, 10, 50


def _stored_sizes(raws: list[RawRow], field_of: Callable[[str], str | None]) -> Counter[str]:
    known: dict[int, int] = {}

    def size(cell: Any) -> int:
        if not isinstance(cell, list | dict):
            return len(cell) if isinstance(cell, str) else 1
        if id(cell) not in known:
            try:
                known[id(cell)] = len(json.dumps(cell, ensure_ascii=False))
            except RecursionError:
                known[id(cell)] = _BASE_ALLOWANCE
        return known[id(cell)]

    sizes: Counter[str] = Counter()
    scenarios: dict[int, set[str]] = {}
    for raw in raws:
        name = next((str(cell)[:200] for header, cell in raw.cells.items() if field_of(header) == "scenario_id"), "")
        for header, cell in raw.cells.items():
            if (field := field_of(header)) == "story":
                # A story is stored once for each scenario.
                named = scenarios.setdefault(id(cell), {name})
                sizes[header] += 0 if name in named else size(cell)
                named.add(name)
            elif cell != "":
                sizes[header] += size(cell) + (0 if field else len(header))
    return sizes


def drop_repeated_columns(
    source: SourceFile, raws: list[RawRow], field_of: Callable[[str], str | None]
) -> list[ImportNote]:
    """Takes the largest extra columns out of the rows, until what they store is in proportion to the file."""
    if not any(raw.entry or raw.form != "json" for raw in raws):
        return []
    for_each_byte = _FOR_EACH_PACKED_BYTE if source.data.startswith((b"PK\x03\x04", b"PAR1")) else _FOR_EACH_BYTE
    allowed = _BASE_ALLOWANCE + _FOR_EACH_ROW * len(raws) + for_each_byte * len(source.data)
    field_of = cache(field_of)
    sizes = _stored_sizes(raws, field_of)
    extra = {header: size for header, size in sizes.most_common() if field_of(header) in (None, "meta")}
    total = sum(extra.values())
    if sizes.total() - total > allowed + _MORE_FOR_FIELDS:
        largest = max(sizes.keys() - extra.keys(), key=sizes.__getitem__)
        message = _("“%(column)s” repeats a long text in so many rows that it can't be stored. Shorten or remove it.")
        raise UnreadableFile(message % {"column": printable(largest, 40)})
    left_out = []
    for header, size in extra.items():
        if total > allowed:
            left_out.append(header)
            total -= size
    if not left_out:
        return []
    for raw in raws:
        for header in raw.cells.keys() & left_out:
            del raw.cells[header]
    message = _("These columns are too large to be copied into every item, and are left out: %(columns)s.")
    return [
        ImportNote(source.name, 0, "", message % {"columns": ", ".join(printable(name, 40) for name in left_out[:30])})
    ]
