"""An xlsx workbook: its cells as they are shown, and which of its sheets are read.

openpyxl reads the rows and strings, through its private streaming parser. `load_workbook` gives either merged cells or
bounded memory, and fails on styles and validations that we don't need. So the library gets only the elements we use.
"""

import io
import lzma
import posixpath
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

from django.utils.translation import gettext as _
from openpyxl.cell.text import Text
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from annotation.importing import files
from annotation.importing.files import BadCell, ImportNote, RawRow, RowError, SourceFile, UnreadableFile, over_limit
from annotation.importing.options import Options
from annotation.importing.readers.grid import HEADER_WITHIN, Cells, find_header, grid_rows
from annotation.importing.readers.number_formats import BUILT_IN, shown
from sombench_core.text import printable

_NS = f"{{{SHEET_MAIN_NS}}}"
# What is kept inside a row, a string or the list of styles. openpyxl would fail on an unusual font.
_INNER_TAGS = {"c", "v", "f", "is", "r", "t", "xf"}
# A cell type that openpyxl doesn't know, so it gives the stored text and doesn't fail on one that is no number.
_NUMBER = "stored number"
_MAX_DEPTH, _MAX_INNER_ELEMENTS, _MAX_TAG_BYTES = 100, 1_000_000, 4 << 20
# Real workbooks pack about tenfold. One that is large and packs far better is refused before any of it is unpacked.
_MAX_COMPRESSION, _SMALL_BYTES = 200, 20 << 20
# A wider sheet with no known header may hold items under other names. It is reported as a problem, not left out.
_WIDEST_NOTES = 3
_DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, expat.ExpatError,
    ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError, OverflowError,
)  # fmt: skip


@dataclass(eq=False)
class Worksheet:
    name: str
    hidden: bool
    path: str
    rows: dict[int, Cells] = field(default_factory=dict)
    hidden_rows: int = 0


def _stream(part: IO[bytes], names: tuple[str, ...]) -> Iterator[Element]:
    """The XML elements of these names. Unlike `iterparse`, it keeps no others, and stops at once at a limit."""
    path: list[Element | None] = [None]  # the open elements, with None for each that isn't kept
    finished: list[Element] = []
    text: list[str] = []
    inner = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal inner
        # A Strict workbook has other namespaces, which openpyxl doesn't know.
        tag, element = name.rpartition(":")[2], None
        if tag in names:
            element, inner = Element(_NS + tag, attributes), 0
        elif tag in _INNER_TAGS and path[-1] is not None:
            element, inner = SubElement(path[-1], _NS + tag, attributes), inner + 1
        path.append(element)
        text.clear()
        if len(path) > _MAX_DEPTH + 1 or inner > _MAX_INNER_ELEMENTS:
            raise ValueError

    def end(name: str) -> None:
        if (element := path.pop()) is not None:
            element.text = "".join(text)
            if name.rpartition(":")[2] in names:
                finished.append(element)
        text.clear()

    def refuse_entities(*_declaration: object) -> None:
        raise ValueError

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, refuse_entities
    while chunk := part.read(1 << 20):
        parser.Parse(chunk)
        if part.tell() - parser.CurrentByteIndex > _MAX_TAG_BYTES:
            raise ValueError
        yield from finished
        finished.clear()
    parser.Parse(b"", True)
    yield from finished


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
        links = [each.attrib for each in self._elements("xl/_rels/workbook.xml.rels", "Relationship")]
        paths = {link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"])).lstrip("/") for link in links}
        parts = {link["Type"].rpartition("/")[2]: paths[link["Id"]] for link in links}
        self.sheets: list[Worksheet] = []
        self.from_1904 = False
        for each in self._elements("xl/workbook.xml", "sheet", "workbookPr"):
            self.from_1904 |= each.get("date1904") in ("1", "true")
            if each.tag == _NS + "sheet":
                link = next((value for name, value in each.items() if name.endswith(":id")), "")
                self.sheets.append(
                    Worksheet(each.attrib["name"], each.get("state", "visible") != "visible", paths[link])
                )
        self.formats = self._formats(parts["styles"]) if "styles" in parts else []
        # openpyxl's own table of strings drops the text `x005F_`.
        strings = self._elements(parts["sharedStrings"], "si") if "sharedStrings" in parts else ()
        self.strings = [unescape(Text.from_tree(each).content) for each in strings]

    def _elements(self, path: str, *names: str) -> Iterator[Element]:
        # Counted again here, since many sheets may name one part.
        self.bytes_left -= self.archive.getinfo(path).file_size
        if self.bytes_left < 0:
            raise over_limit("unpacked")
        with self.archive.open(path) as part:
            for element in _stream(part, names):
                self._count_cells(1 + len(element.findall(_NS + "c")))
                yield element

    def _count_cells(self, cells: int) -> None:
        self.cells_left -= cells
        if self.cells_left < 0:
            raise over_limit("cells")

    def _formats(self, path: str) -> list[str | None]:
        """The number format of each cell style."""
        codes = dict(BUILT_IN)
        for each in self._elements(path, "numFmt", "cellXfs"):
            if each.tag == _NS + "cellXfs":
                return [codes.get(int(style.get("numFmtId", 0))) for style in each]
            codes[int(each.attrib["numFmtId"])] = each.attrib["formatCode"]
        return []

    def _text(self, cell: dict[str, Any], element: Element) -> str | BadCell:
        kind, value = cell["data_type"], cell["value"]
        if value is None:
            if kind != "str" and element.find(_NS + "f") is not None:
                return BadCell("=", _("This is a formula with no stored result. Open the workbook, and save it again."))
            return unescape(element.findtext(_NS + "v", ""))
        if kind == "e":
            return BadCell(value, _("This cell shows the error %(error)s.") % {"error": value[:20]})
        if kind == "b":
            return str(value).upper()
        if kind != _NUMBER:
            # A shared string is unescaped already, so that its cells all hold one copy.
            return value if element.get("t") == "s" else unescape(value)
        style = cell["style_id"] or 0
        code = self.formats[style] if style < len(self.formats) else "General"
        result = None if code is None else shown(value, code, from_1904=self.from_1904)
        return result or BadCell(value, _("How this number or date is shown can't be told. Type it as text."))

    def load(self, sheet: Worksheet) -> None:
        parser, merged = WorkSheetParser(None, self.strings, data_only=True), []
        for element in self._elements(sheet.path, "row", "mergeCell"):
            if element.tag == _NS + "mergeCell":
                merged.append(range_boundaries(element.attrib["ref"]))
                continue
            for each in element:
                if each.get("t", "n") in ("n", "d"):
                    each.set("t", _NUMBER)
            line, row = parser.parse_row(element)
            parser.row_dimensions.clear()  # a sheet may format a million empty rows
            texts = {cell["column"] - 1: self._text(cell, each) for cell, each in zip(row, element, strict=True)}
            if cells := {column: text for column, text in texts.items() if isinstance(text, BadCell) or text.strip()}:
                sheet.rows[line] = cells
                sheet.hidden_rows += element.get("hidden") in ("1", "true")
                if len(sheet.rows) > files.MAX_ROWS + 1:
                    raise over_limit("rows")
        lines = sorted(sheet.rows)
        for left, top, _right, bottom in merged:
            if value := sheet.rows.get(top, {}).get(left - 1):
                below = lines[bisect_right(lines, top) : bisect_right(lines, bottom)]
                self._count_cells(len(below))
                for line in below:
                    sheet.rows[line][left - 1] = value


def _is_chosen(sheet: Worksheet, options: Options) -> bool:
    return printable(sheet.name).strip() in map(str.strip, options.sheet) if options.sheet else not sheet.hidden


def _holds_notes(sheet: Worksheet, options: Options) -> bool:
    if options.sheet or options.no_header or max(map(len, sheet.rows.values()), default=0) > _WIDEST_NOTES:
        return False
    return find_header(sorted(sheet.rows.items())[:HEADER_WITHIN], options) is None


def workbook_rows(source: SourceFile, options: Options) -> Iterator[RawRow | RowError]:
    try:
        book = Workbook(source.data)
        chosen = [sheet for sheet in book.sheets if _is_chosen(sheet, options)]
        for sheet in chosen:
            book.load(sheet)
    except UnreadableFile:
        raise
    except _DAMAGED_FILE_ERRORS:
        message = _("This workbook is damaged. Open it in Excel or WPS, and save it again as .xlsx.")
        raise UnreadableFile(message) from None
    if options.sheet and not chosen:
        message = _("No sheet has that name. The sheets are: %(sheets)s.")
        raise UnreadableFile(message % {"sheets": printable(", ".join(sheet.name for sheet in book.sheets), 1000)})
    with_items = [sheet for sheet in chosen if not _holds_notes(sheet, options)] or chosen
    for sheet in book.sheets:
        name = printable(sheet.name).strip()
        if sheet in with_items:
            if sheet.hidden_rows:
                message = _("Hidden rows, which are read like the others: %(count)d.")
                yield ImportNote(source.name, 0, "", message % {"count": sheet.hidden_rows}, name)
            yield from grid_rows(sorted(sheet.rows.items()), options, file=source.name, sheet=name)
            sheet.rows.clear()
        elif options.sheet:
            yield ImportNote(source.name, 0, "", _("This sheet wasn't chosen, and is left out."), name)
        elif sheet.hidden:
            yield ImportNote(source.name, 0, "", _("This sheet is hidden, and is left out."), name)
        elif sheet.rows:
            yield ImportNote(source.name, 0, "", _("This sheet has no header of items, and is left out."), name)
