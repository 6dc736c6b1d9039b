"""An xlsx workbook: its cells as they are shown, and which of its sheets are read.

No library keeps these results. openpyxl finds no sheet in a Strict workbook, fails on unusual styles and
drops the text `x005F_`. calamine has no number formats, and refuses a sparse sheet. So expat streams the XML here.
"""

import io
import lzma
import posixpath
import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from string import digits
from xml.parsers import expat

from django.utils.translation import gettext as _

from annotation.importing import files
from annotation.importing.files import BadCell, ImportNote, RawRow, RowError, SourceFile, UnreadableFile, over_limit
from annotation.importing.options import Options
from annotation.importing.readers.grid import HEADER_WITHIN, Cells, find_header, grid_rows
from annotation.importing.readers.number_formats import BUILT_IN, shown
from sombench_core.text import printable

Attributes = dict[str, str]
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MAX_DEPTH = 100
_LONGEST_TAG = 4 << 20
# Real workbooks pack about tenfold. One that is large and packs far better is refused before any of it is unpacked.
_MAX_COMPRESSION, _SMALL_BYTES = 200, 20 << 20
# A wider sheet with no known header may hold items under other names. It is reported as a problem, not left out.
_WIDEST_NOTES = 3
_DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, expat.ExpatError,
    ValueError, LookupError, EOFError, OSError, RuntimeError, OverflowError,
)  # fmt: skip


@dataclass(eq=False)
class Worksheet:
    name: str
    hidden: bool
    path: str
    rows: dict[int, Cells] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    column = 0
    for letter in letters[:4]:
        column = column * 26 + ord(letter) - 64
    return column - 1


def _line_and_column(reference: str) -> tuple[int, int]:
    """`C7` as (7, 2)."""
    letters = reference.rstrip(digits)
    return int(reference[len(letters) :]), _column(letters)


class Workbook:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.cells_left, self.bytes_left = files.MAX_CELLS, files.MAX_UNPACKED_BYTES
        unpacked = sum(member.file_size for member in self.archive.infolist())
        if unpacked > files.MAX_UNPACKED_BYTES:
            raise over_limit("unpacked")
        if unpacked > max(_SMALL_BYTES, _MAX_COMPRESSION * len(data)):
            message = _("Unpacked, this file is more than %(limit)d times its size, as no real workbook is.")
            raise UnreadableFile(message % {"limit": _MAX_COMPRESSION})
        if "xl/workbook.xml" not in self.archive.namelist():
            raise UnreadableFile(_("This is a zip file, but no xlsx workbook. Unpack it, or save it as .xlsx."))
        links = [each for _tag, each in self._elements("xl/_rels/workbook.xml.rels", {"Relationship"})]
        paths = {link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"])).lstrip("/") for link in links}
        parts = {link["Type"].rpartition("/")[2]: paths[link["Id"]] for link in links}
        self.sheets: list[Worksheet] = []
        self.from_1904 = False
        for tag, found in self._elements("xl/workbook.xml", {"sheet", "workbookPr"}):
            if tag == "sheet":
                link = next((value for name, value in found.items() if name.endswith(":id")), "")
                self.sheets.append(Worksheet(found["name"], found.get("state", "visible") != "visible", paths[link]))
            else:
                self.from_1904 = self.from_1904 or found.get("date1904") in ("1", "true")
        self.formats = self._formats(parts["styles"]) if "styles" in parts else []
        self.strings: list[str] = []
        if "sharedStrings" in parts:
            self._walk(parts["sharedStrings"], {"si"}, lambda _tag, _found, text: self.strings.append(text or ""))

    def _walk(self, path: str, tags: Collection[str], take: Callable[[str, Attributes, str | None], None]) -> None:
        """Calls `take` at the end of each of these elements, with the text of the `t` and `v` inside, if it has any."""
        stack: list[tuple[str, Attributes]] = []
        pieces: list[str] = []

        def start(name: str, attributes: Attributes) -> None:
            tag = name.rpartition(":")[2] if ":" in name else name
            # `rPh` is a pronunciation guide, and not the cell's text.
            if (tag == "t" or tag == "v") and stack and stack[-1][0] != "rPh":
                parser.CharacterDataHandler = pieces.append
            elif tag == "f" and stack:
                stack[-1][1]["formula"] = "1"
            stack.append((tag, attributes))
            if len(stack) > _MAX_DEPTH:
                raise ValueError

        def end(_name: str) -> None:
            tag, attributes = stack.pop()
            if tag == "t" or tag == "v":
                parser.CharacterDataHandler = None
            elif tag in tags:
                self._count_cells(1)
                take(tag, attributes, _unescaped("".join(pieces)) if pieces else None)
                pieces.clear()

        def refuse_entities(*_declaration: object) -> None:
            raise ValueError

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.StartDoctypeDeclHandler = refuse_entities
        # Counted again here, since many sheets may name one part.
        self.bytes_left -= self.archive.getinfo(path).file_size
        if self.bytes_left < 0:
            raise over_limit("unpacked")
        with self.archive.open(path) as part:
            while chunk := part.read(1 << 20):
                parser.Parse(chunk)
                if part.tell() - parser.CurrentByteIndex > _LONGEST_TAG:
                    raise ValueError
            parser.Parse(b"", True)

    def _count_cells(self, cells: int) -> None:
        self.cells_left -= cells
        if self.cells_left < 0:
            raise over_limit("cells")

    def _elements(self, path: str, tags: Collection[str]) -> list[tuple[str, Attributes]]:
        found: list[tuple[str, Attributes]] = []
        self._walk(path, tags, lambda tag, attributes, _text: found.append((tag, attributes)))
        return found

    def _formats(self, path: str) -> list[str | None]:
        """The number format of each cell style."""
        codes, styles = dict(BUILT_IN), []
        for tag, found in self._elements(path, {"numFmt", "xf", "cellStyleXfs", "cellXfs"}):
            if tag == "numFmt":
                codes[int(found["numFmtId"])] = found["formatCode"]
            elif tag == "xf":
                styles.append(int(found.get("numFmtId", 0)))
            elif tag == "cellStyleXfs":
                styles.clear()
            else:
                break
        return [codes.get(number) for number in styles]

    def _cell(self, found: Attributes, text: str | None) -> str | BadCell:
        kind = found.get("t", "n")
        if text is None:
            if "formula" in found and kind != "str":
                return BadCell("=", _("This is a formula with no stored result. Open the workbook, and save it again."))
            return ""
        if kind == "s":
            return self.strings[int(text)]
        if kind == "b":
            return "TRUE" if text == "1" else "FALSE"
        if kind == "e":
            return BadCell(text, _("This cell shows the error %(error)s.") % {"error": text[:20]})
        if kind not in ("n", "d"):
            return text
        style = int(found.get("s", 0))
        code = self.formats[style] if style < len(self.formats) else "General"
        if code is not None and (result := shown(text, code, from_1904=self.from_1904)) is not None:
            return result
        return BadCell(text, _("How this number or date is shown can't be told. Type it as text."))

    def load(self, sheet: Worksheet) -> None:
        cells: Cells = {}
        line, column = 0, -1
        merged = []

        def take(tag: str, found: Attributes, text: str | None) -> None:
            nonlocal cells, line, column
            if tag == "c":
                column = _column(found["r"].rstrip(digits)) if "r" in found else column + 1
                if (cell := self._cell(found, text)) and (isinstance(cell, BadCell) or not cell.isspace()):
                    cells[column] = cell
            elif tag == "row":
                line, column = int(found.get("r", line + 1)), -1
                if cells:
                    sheet.rows[line], cells = cells, {}
                    if found.get("hidden") in ("1", "true"):
                        sheet.hidden_rows.add(line)
                    if len(sheet.rows) > files.MAX_ROWS + 1:
                        raise over_limit("rows")
            else:
                merged.append(found["ref"])

        self._walk(sheet.path, {"c", "row", "mergeCell"}, take)
        lines = sorted(sheet.rows)
        for reference in merged:
            (first, column), (last, _right) = (
                _line_and_column(reference.partition(":")[0]),
                _line_and_column(reference.split(":")[-1]),
            )
            if value := sheet.rows.get(first, {}).get(column):
                below = lines[bisect_right(lines, first) : bisect_left(lines, last + 1)]
                self._count_cells(len(below))
                for line in below:
                    sheet.rows[line][column] = value


def _loaded(source: SourceFile, options: Options) -> tuple[list[Worksheet], list[Worksheet]]:
    """All the sheets, and those that are to be read."""
    try:
        book = Workbook(source.data)
        chosen = [
            sheet
            for sheet in book.sheets
            if (printable(sheet.name).strip() in map(str.strip, options.sheet) if options.sheet else not sheet.hidden)
        ]
        for sheet in chosen:
            book.load(sheet)
    except UnreadableFile:
        raise
    except _DAMAGED_FILE_ERRORS:
        raise UnreadableFile(
            _("This workbook is damaged. Open it in Excel or WPS, and save it again as .xlsx.")
        ) from None
    return book.sheets, chosen


def _holds_notes(sheet: Worksheet, options: Options) -> bool:
    if options.sheet or options.no_header or max(map(len, sheet.rows.values()), default=0) > _WIDEST_NOTES:
        return False
    return find_header(sorted(sheet.rows.items())[:HEADER_WITHIN], options) is None


def workbook_rows(source: SourceFile, options: Options) -> Iterator[RawRow | RowError]:
    sheets, chosen = _loaded(source, options)
    if options.sheet and not chosen:
        message = _("No sheet has that name. The sheets are: %(sheets)s.")
        raise UnreadableFile(message % {"sheets": printable(", ".join(sheet.name for sheet in sheets), 1000)})
    with_items = [sheet for sheet in chosen if not _holds_notes(sheet, options)] or chosen
    for sheet in sheets:
        name = printable(sheet.name).strip()
        if sheet in with_items:
            if sheet.hidden_rows:
                message = _("Hidden rows, which are read like the others: %(count)d.")
                yield ImportNote(source.name, 0, "", message % {"count": len(sheet.hidden_rows)}, name)
            yield from grid_rows(sorted(sheet.rows.items()), options, file=source.name, sheet=name)
            sheet.rows.clear()
        elif options.sheet:
            yield ImportNote(source.name, 0, "", _("This sheet wasn't chosen, and is left out."), name)
        elif sheet.hidden:
            yield ImportNote(source.name, 0, "", _("This sheet is hidden, and is left out."), name)
        elif sheet.rows:
            yield ImportNote(source.name, 0, "", _("This sheet has no header of items, and is left out."), name)
