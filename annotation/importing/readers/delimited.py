"""CSV and TSV, with any usual separator.

The known column names decide the separator, since `csv.Sniffer` is misled by a title, short rows and lists in cells.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing import files
from annotation.importing.files import ImportNote, RawRow, RowError, UnreadableFile, over_limit
from annotation.importing.options import Options
from annotation.importing.readers.grid import HEADER_WITHIN, Line, find_header, grid_rows

_SEPARATORS = "\t,;|，；"
# A cell may hold a whole list of texts, each of which is held to its own limit later.
_LONGEST_CELL = 5_000_000
_MOST_LINES = 5_000_000
_MOST_SEPARATORS = 100_000


def _text_lines(text: str, separator: str) -> Iterator[str]:
    for found in re.finditer(r"[^\n]*\n|[^\n]+", text):
        if found[0].count(separator) > _MOST_SEPARATORS:
            raise over_limit("columns")
        yield found[0]


def _lines(text: str, separator: str, widths: dict[int, int], **dialect: Any) -> Iterator[Line]:
    """The filled lines. Each one's number of cells, counting the empty ones, goes into `widths`."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    source = _text_lines(text.lstrip("\ufeff"), separator)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, **dialect)
    line, count = 1, 0
    try:
        for row in reader:
            if any(row) and (cells := {column: cell for column, cell in enumerate(row) if cell.strip()}):
                if (count := count + len(cells)) > files.MAX_CELLS:
                    raise over_limit("cells")
                widths[line] = len(row)
                yield line, dict(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise UnreadableFile(_("A cell on line %(line)d is far too long.") % {"line": line}) from None
        message = _(
            "A quote on line %(line)d isn't closed, or text follows it. "
            "Put the whole cell in quotes, and double each quote inside it."
        )
        raise UnreadableFile(message % {"line": line}) from None


def _top(text: str, separator: str) -> list[Line]:
    return list(islice(_lines(text[:200_000], separator, {}), HEADER_WITHIN))


def separator_by_header(text: str, options: Options) -> str | None:
    """The separator that gives a header line: the earliest, then the widest."""
    found = []
    for separator in _SEPARATORS:
        top = [line for line in _top(text, separator) if len(line[1]) <= files.MAX_COLUMNS]
        if not options.no_header and (at := find_header(top, options)) is not None:
            found.append((top[at][0], -len(top[at][1]), separator))
    return min(found)[2] if found else None


def separator_by_widths(text: str) -> str:
    """With no header: the one that gives most lines as many cells. `csv.Sniffer` often picks a story's commas."""

    def evenness(separator: str) -> tuple[int, int]:
        widths = [max(cells) for _line, cells in _top(text, separator) if max(cells)]
        return max(((widths.count(width), width) for width in widths), default=(0, 0))

    return max(_SEPARATORS[:4], key=evenness)


def _widths(text: str, separator: str) -> set[int]:
    widths: dict[int, int] = {}
    for _line in _lines(text, separator, widths, strict=True):
        pass
    return set(widths.values())


def _quote_cells(text: str, separator: str) -> str:
    """Puts quotes round each cell that only begins with a quotation, such as `"Well played," he says`."""
    end = f"{re.escape(separator)}\n"
    quoted = rf' *"(?:[^"]|"")*+" *(?=[{end}]|$)'
    cell = re.compile(rf'(?<![^{end}])(?:{quoted}|(?P<text> *"[^"\n]*+"[^{end}]++))')

    def mended(found: re.Match[str]) -> str:
        return '"{}"'.format(found["text"].replace('"', '""')) if found["text"] else found[0].rstrip(" ")

    return cell.sub(mended, text.lstrip("\ufeff"))


def delimited_rows(file: str, text: str, separator: str, options: Options) -> Iterator[RawRow | RowError]:
    if text.count("\n") > _MOST_LINES:
        raise over_limit("rows")
    quoting: int = csv.QUOTE_MINIMAL
    try:
        if '"' in text:
            _widths(text, separator)
    except UnreadableFile as error:
        # Some tables have no quoting, so a quote may be plain text. It is read so only if all lines are then as wide.
        if separator == "\t" and len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1:
            quoting = csv.QUOTE_NONE
        else:
            text = _quote_cells(text, separator)
            if len(_widths(text, separator) - {1}) > 1:
                raise error from None
            message = _("Where text follows a cell's closing quote, the quotes are read as part of it.")
            yield ImportNote(file, 0, "", message)
    widths: dict[int, int] = {}
    lines = _lines(text, separator, widths, strict=True, quoting=quoting)
    yield from grid_rows(lines, options, file=file, widths=widths)
