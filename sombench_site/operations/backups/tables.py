"""Any table's rows as JSON Lines and back, in a form that is the same for SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterator
from datetime import date, time
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from sombench_core.migrating import Migrations
from sombench_site.operations.backups.archive import Damaged, TableEntry

Model = type[models.Model]
_LONGEST_LINE = 256 << 20


def models_at(migrations: Migrations) -> dict[str, Model]:
    """By table, as they were after these migrations. Such models have no manager that could hide a row."""
    if not migrations:
        return {}
    apps = MigrationLoader(None).project_state(sorted(migrations)).apps
    every = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in every if model._meta.managed and not model._meta.proxy}


def _fields(model: Model) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def dump(model: Model, file: IO[bytes]) -> TableEntry:
    fields = _fields(model)
    # JSON as its text, which keeps its null apart from SQL's.
    selected = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields.values()
    ]
    order = [RawSQL("rowid", [])] if connection.vendor == "sqlite" else []
    at_once = 4 if any(isinstance(field, models.BinaryField) for field in fields.values()) else 500
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode
    count = 0
    for row in model._base_manager.order_by(*order).values_list(*selected).iterator(at_once):
        file.write(f"{encode(row)}\n".encode())
        count += 1
    return TableEntry(columns=list(fields), rows=count)


def _reader(field: Any) -> Callable[[Any], Any]:
    """From a value in the file, other than null, to what the database takes."""
    database = connections[DEFAULT_DB_ALIAS]
    while field.is_relation:
        field = field.target_field
    if isinstance(field, models.JSONField):
        encode = (field.encoder or json.JSONEncoder)().encode
        return lambda text: encode(json.loads(text))
    if isinstance(field, models.CharField | models.TextField | models.IntegerField | models.BooleanField):
        return field.to_python
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _rows(name: str, fields: list[Any], file: IO[bytes], expected: int) -> Iterator[list[Any]]:
    readers, count = [_reader(field) for field in fields], 0
    while line := file.readline(_LONGEST_LINE):
        count += 1
        try:
            pairs = zip(readers, json.loads(line), strict=True)
            row = [None if value is None else read(value) for read, value in pairs]
        except (ValueError, TypeError, ArithmeticError, RecursionError, ValidationError) as error:
            raise Damaged(f"row {count} of {name} can't be read.") from error
        yield row
    if count != expected:
        raise Damaged(f"{name} has {count} rows, not {expected}.")


def load(model: Model, table: TableEntry, file: IO[bytes]) -> None:
    name, fields, quote = model._meta.db_table, _fields(model), connection.ops.quote_name
    # From here on, only names that the migrations know reach the SQL.
    if sorted(table.columns) != sorted(fields):
        raise Damaged(f"the columns of {name} aren't those that its migrations make.")
    rows: Any = _rows(name, [fields[column] for column in table.columns], file, table.rows)
    target = f"{quote(name)} ({', '.join(map(quote, table.columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(f"DELETE FROM {quote(name)}")  # a migration may have put rows there
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
