"""Writing Parquet a batch at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from annotation.records import Record

_BATCH = 1000


def _fields(kinds: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A column's kind is one of the names below, or a dict of kinds for a nested column."""
    text = pa.string()
    types = {"text": text, "json": text, "texts": pa.list_(text), "integer": pa.int64(), "boolean": pa.bool_()}
    return [(name, pa.struct(_fields(kind)) if isinstance(kind, dict) else types[kind]) for name, kind in kinds.items()]


class ParquetFile:
    def __init__(self, path: Path, kinds: Mapping[str, Any]) -> None:
        self.schema = pa.schema(_fields(kinds))
        self.writer = parquet.ParquetWriter(path, self.schema)
        self.rows: list[Record] = []

    def write(self, row: Record) -> None:
        self.rows.append(row)
        if len(self.rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        rows, self.rows = self.rows, []
        if rows:
            self.writer.write_table(pa.Table.from_pylist(rows, self.schema))

    def close(self) -> None:
        with self.writer:
            self._flush()
