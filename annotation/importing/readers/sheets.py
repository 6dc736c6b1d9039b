"""Which sheets of a workbook are read, and what is said of the others."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from xml.parsers import expat

from django.utils.translation import gettext as _

from annotation.importing.files import ImportNote, RawRow, RowError, SourceFile, UnreadableFile
from annotation.importing.options import Options
from annotation.importing.readers.grid import HEADER_WITHIN, find_header, grid_rows
from annotation.importing.readers.xlsx import Workbook, Worksheet
from sombench_core.text import printable

# A wider sheet with no known header may hold items under other names. It is reported as a problem, not left out.
_WIDEST_NOTES = 3
_DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, expat.ExpatError,
    ValueError, LookupError, EOFError, OSError, RuntimeError, OverflowError,
)  # fmt: skip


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
