"""Turns a file's bytes into raw rows, each with its line number. The bytes decide the format, not the name."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from annotation.importing import files
from annotation.importing.files import RawRow, RowError, SourceFile, UnreadableFile, over_limit
from annotation.importing.options import Options
from annotation.importing.readers.decoding import decode
from annotation.importing.readers.delimited import delimited_rows, separator_by_header, separator_by_widths
from annotation.importing.readers.grid import FEW_COLUMNS
from annotation.importing.readers.json_rows import json_rows, starts_with_an_array

_ARCHIVES = (b"\x1f\x8b", b"Rar!\x1a", b"7z\xbc\xaf", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh91AY")
_OTHER_FILES = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf", b"SQLite format", b"ARROW1", b"$FL2", b"\x80\x04\x95")


def _rows(source: SourceFile, options: Options) -> Iterator[RawRow | RowError]:
    data = source.data
    if len(data) > files.MAX_FILE_BYTES:
        raise over_limit("bytes")
    if data.startswith(b"PK\x03\x04"):
        from annotation.importing.readers.xlsx import workbook_rows  # openpyxl is slow to import

        return workbook_rows(source, options)
    if data.startswith(b"PAR1"):
        from annotation.importing.readers.parquet import parquet_rows  # and so is pyarrow

        return parquet_rows(source)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(
            _("This is an old .xls or .et workbook, or has a password. Save it as .xlsx, without a password.")
        )
    if data.startswith(_ARCHIVES):
        raise UnreadableFile(_("This is an archive. Unpack it, and import the files in it."))
    if data.startswith(_OTHER_FILES) or re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)", data):
        raise UnreadableFile(_("This is none of JSON Lines, JSON, CSV, TSV, xlsx and Parquet. Save it as one of them."))
    text = decode(data, options.encoding).replace("\r\n", "\n").replace("\r", "\n").rstrip(" \n\x1a")
    if text.startswith(("```", "\ufeff```")) and text.endswith("\n```"):
        # Pasted from a chat. The first line end stays, so that lines keep their numbers.
        text = text[text.index("\n") : -3]
    if not re.search(r"[^\s\ufeff\[\]]", text):
        return iter(())
    if re.match(r"[\s\ufeff\[]*\{", text) or starts_with_an_array(text):
        return json_rows(source.name, text)
    # A line that starts like an object is a cell's second line only if a header stands above it.
    brace = re.search(r"^[ \t\ufeff\[]*\{", text, re.MULTILINE)
    separator = separator_by_header(text[: brace.start()] if brace else text, options)
    if brace and not separator and not options.no_header:
        return json_rows(source.name, text)
    return delimited_rows(source.name, text, separator or separator_by_widths(text), options)


def read_rows(source: SourceFile, options: Options) -> list[RawRow | RowError]:
    found: list[RawRow | RowError] = []
    cells = 0
    try:
        for each in _rows(source, options):
            found.append(each)
            # A nested row copies the outer row's cells, so the file's size doesn't limit their number.
            if isinstance(each, RawRow) and len(each.cells) > FEW_COLUMNS:
                cells += len(each.cells)
            if cells > files.MAX_CELLS:
                raise over_limit("cells")
            if len(found) > files.MAX_ROWS:
                raise over_limit("rows")
    except UnreadableFile as error:
        return [RowError(source.name, 0, "", str(error))]
    if not any(type(each) in (RawRow, RowError) for each in found):
        found.append(RowError(source.name, 0, "", _("This file has no rows.")))
    return found
