"""A sheet or a CSV file as rows under a header, which titles and empty lines may stand above."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.importing import files
from annotation.importing.column_names import any_field, plain, rarer_field, turn_field, usual_field
from annotation.importing.files import MAX_COLUMNS, BadCell, ImportNote, RawRow, RowError, over_limit
from annotation.importing.options import Options
from sombench_core.text import printable

# Only the cells that hold something, by column from 0.
Cells = dict[int, str | BadCell]
Line = tuple[int, Cells]
# The header must stand within this many filled lines.
HEADER_WITHIN = 50
# In a row with more columns than this, the empty cells count towards the limit too.
FEW_COLUMNS = 40


def _text(cell: str | BadCell) -> str:
    return cell.raw if isinstance(cell, BadCell) else cell.strip("\ufeff").strip()


def _fields_named(cells: Cells, options: Options) -> set[str]:
    mapped = {plain(column): field for field, column in options.mapping.items() if column}
    texts = [text for cell in cells.values() if len(text := _text(cell)) < 200]
    return {found for text in texts if (found := mapped.get(plain(text)) or any_field(text))}


def find_header(top: Sequence[Line], options: Options) -> int | None:
    """The first line that names the question and another field; else the first that names two fields."""
    named = [_fields_named(cells, options) for _line, cells in top]
    with_question = (index for index, fields in enumerate(named) if "question" in fields and len(fields) > 1)
    # A row of data may hold letters, as keys or as options.
    other = (index for index, fields in enumerate(named) if sum(len(field) > 1 for field in fields) > 1)
    return next(chain(with_question, other), None)


def _is_second_header_line(cells: Cells, header: dict[int, str]) -> bool:
    """`A B C D` under one `选项` that spans them."""
    own = [usual_field(_text(cell)) for column, cell in cells.items() if _text(cell) != header.get(column)]
    return len(own) > 1 and own == list(LETTERS[: len(own)])


def _unique_names(header: dict[int, str]) -> dict[int, str]:
    option_columns = [column for column, name in header.items() if rarer_field(name) == "options"]
    if len(option_columns) > 1 and len({header[column] for column in option_columns}) == 1:
        header = header | dict(zip(option_columns, LETTERS, strict=False))
    # Two columns of one name then compete for their field, and the person is asked which it is.
    counts = Counter(header.values())
    return {column: f"{name} (#{column + 1})" if counts[name] > 1 else name for column, name in sorted(header.items())}


def _may_hold_a_field(header: str, options: Options) -> bool:
    mapped = any(plain(header) in plain(column) for column in options.mapping.values())
    return mapped or bool(any_field(header) or turn_field(header))


def grid_rows(
    lines: Iterable[Line],
    options: Options,
    *,
    file: str,
    sheet: str = "",
    widths: Mapping[int, int] | None = None,
) -> Iterator[RawRow | RowError]:
    """`widths` gives each CSV line's number of cells. A line wider than the header has an unquoted separator."""
    rest = iter(lines)
    top = list(islice(rest, HEADER_WITHIN))
    if not top:
        return
    if any(len(cells) > MAX_COLUMNS for _line, cells in top):
        raise over_limit("columns")
    header: dict[int, str] = {}
    header_line = 0
    if not options.no_header:
        at = find_header(top, options)
        if at is None:
            widest = max(len(cells) for _line, cells in top)
            at = next(index for index, (_line, cells) in enumerate(top) if len(cells) * 2 > widest)
        if at:
            yield ImportNote(file, top[at][0], "", _("This is the header. The lines above it are left out."), sheet)
        header_line = top[at][0]
        header, top = {column: _text(cell) for column, cell in top[at][1].items()}, top[at + 1 :]
        if top and _is_second_header_line(top[0][1], header):
            header |= {column: _text(cell) for column, cell in top.pop(0)[1].items()}
    names, last = _unique_names(header), max(header, default=0)
    later_blanks = blanks = dict.fromkeys(names.values(), "")
    if len(names) > FEW_COLUMNS:
        # Only the first row lists all columns. The others have those that are filled, or that may hold a field.
        later_blanks = {name: "" for name in blanks if _may_hold_a_field(name, options)}
    unnamed: set[int] = set()
    for count, (line, cells) in enumerate(chain(top, rest), 1):
        if len(names) > FEW_COLUMNS and count * len(names) > files.MAX_CELLS:
            raise over_limit("grid")
        if len(cells) == len(header) and all(_text(cell) == header.get(column) for column, cell in cells.items()):
            continue
        if widths and header and max(cells) > last and widths[line] > widths[header_line]:
            message = _("“%(text)s” stands beyond the last column. Put quotes round a text that holds the separator.")
            yield RowError(file, line, "", message % {"text": printable(_text(cells[max(cells)]), 40)})
            continue
        unnamed.update(column for column in cells if column not in names)
        if len(unnamed) + len(names) > MAX_COLUMNS:
            raise over_limit("columns")
        named = {names.get(column) or f"#{column + 1}": cell for column, cell in cells.items()}
        yield RawRow(file, line, blanks | named, "table", sheet=sheet)
        blanks = later_blanks
