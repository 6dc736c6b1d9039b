"""Writing Parquet a batch at a time. pyarrow is slow to import, so only a freeze does."""

from pathlib import Path
from typing import Any

from annotation.records import Record
from releases.formats.rows import COLUMNS, SOMEVAL_META

_BATCH = 1000


def _fields(kinds: dict[str, str]) -> list[tuple[str, Any]]:
    import pyarrow as pa

    text = pa.string()
    types = {"text": text, "json": text, "texts": pa.list_(text), "integer": pa.int64(), "boolean": pa.bool_()}
    return [(name, types[kind]) for name, kind in kinds.items()]


def dataset_fields() -> list[tuple[str, Any]]:
    return _fields({name: kind for name, kind, _meaning in COLUMNS})


def someval_fields() -> list[tuple[str, Any]]:
    import pyarrow as pa

    return [
        *_fields({"story": "text", "question": "text"}),
        ("answer", pa.struct(_fields({"correct_answers": "texts", "wrong_answers": "texts"}))),
        ("meta", pa.struct(_fields(SOMEVAL_META))),
    ]


class ParquetFile:
    def __init__(self, path: Path, fields: list[tuple[str, Any]]) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        self.schema = pa.schema(fields)
        self.writer = parquet.ParquetWriter(path, self.schema)
        self.rows: list[Record] = []

    def write(self, row: Record) -> None:
        self.rows.append(row)
        if len(self.rows) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        import pyarrow as pa

        rows, self.rows = self.rows, []
        if rows:
            self.writer.write_table(pa.Table.from_pylist(rows, self.schema))

    def close(self) -> None:
        with self.writer:
            self._flush()
