"""Parquet. A row's line is its number."""

import sys
from collections.abc import Iterator
from typing import Any

import pyarrow
import pyarrow.parquet
from django.utils.translation import gettext as _

from annotation.importing import files
from annotation.importing.files import RawRow, SourceFile, UnreadableFile, over_limit
from annotation.importing.options import hinted
from annotation.importing.readers.json_rows import unnested
from sombench_core.text import printable


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(_as_json(name)): _as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    if isinstance(value, str | bytes):
        # One copy of each column's name, and of a story that many rows share.
        return sys.intern(value.decode() if isinstance(value, bytes) else value)
    return value if value is None or isinstance(value, int | float) else str(value)


def _check_size(metadata: Any) -> None:
    if metadata.num_rows > files.MAX_ROWS:
        raise over_limit("rows")
    if metadata.num_columns > files.MAX_COLUMNS:
        raise over_limit("columns")
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    if sum(group.total_byte_size for group in groups) > files.MAX_UNPACKED_BYTES:
        raise over_limit("unpacked")
    if sum(group.column(index).num_values for group in groups for index in range(group.num_columns)) > files.MAX_CELLS:
        raise over_limit("cells")


def parquet_rows(source: SourceFile) -> Iterator[RawRow]:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.data))
        _check_size(file.metadata)
        line = unpacked = 0
        # A text that every row repeats is stored once, so the stated size isn't the size in memory.
        for batch in file.iter_batches(batch_size=32, use_threads=False):
            if (unpacked := unpacked + batch.nbytes) > files.MAX_UNPACKED_BYTES:
                raise over_limit("unpacked")
            for record in batch.to_pylist(maps_as_pydicts="strict"):
                line += 1
                for entry, cells in unnested(_as_json(record)):
                    yield RawRow(source.name, line, cells, "parquet", entry=entry)
    except UnreadableFile:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise UnreadableFile(hinted(_("This Parquet file can't be read."), printable(str(error)))) from None
