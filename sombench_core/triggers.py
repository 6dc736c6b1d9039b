"""Promises that a CHECK can't express, kept by database triggers.

SQLite rebuilds a table to alter it, and loses its triggers. So they live outside the migrations: they are
dropped before migrations run, and put back in the same transaction. A data migration is therefore free to rewrite rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import connection, models

from sombench_core.db import query


@dataclass(frozen=True)
class Guard:
    """Refuse `event` on a row of `table` when `condition`, an SQL expression over OLD and NEW, holds."""

    name: str
    table: str
    event: str
    message: str
    condition: str = "TRUE"


class AppendOnly(models.Model):
    """Rows that the database refuses to change or delete."""

    class Meta:
        abstract = True


def all_guards() -> Iterator[Guard]:
    for model in apps.get_models():
        table = model._meta.db_table
        if issubclass(model, AppendOnly):
            yield Guard(f"{table}_no_update", table, "UPDATE", f"{table} is append-only")
            yield Guard(f"{table}_no_delete", table, "DELETE", f"{table} is append-only")
        yield from getattr(model, "guards", ())


def installed_guards() -> set[str]:
    if connection.vendor == "sqlite":
        names = query("SELECT name FROM sqlite_master WHERE type = 'trigger'", {})
    else:
        names = query("SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)", {})
    return {name.removeprefix("guard_") for (name,) in names if name.startswith("guard_")}


def missing_guards() -> list[str]:
    installed = installed_guards()
    return [guard.name for guard in all_guards() if guard.name not in installed]


def _create(guard: Guard, vendor: str) -> list[str]:
    name = f"guard_{guard.name}"
    when = f"BEFORE {guard.event} ON {guard.table} FOR EACH ROW"
    if vendor == "sqlite":
        refuse = f"SELECT RAISE(ABORT, '{guard.message}')"
        return [f"CREATE TRIGGER IF NOT EXISTS {name} {when} WHEN {guard.condition} BEGIN {refuse}; END"]
    refuse = f"RAISE integrity_constraint_violation USING MESSAGE = '{guard.message}'"
    body = f"BEGIN IF {guard.condition} THEN {refuse}; END IF; RETURN NEW; END"
    return [
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$",
        f"CREATE OR REPLACE TRIGGER {name} {when} EXECUTE FUNCTION {name}()",
    ]


def drop_guards(*, plan: list[Any] | None = None, **kwargs: Any) -> None:
    if not plan:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'guard_*'")
            drop = "DROP TRIGGER {}"
        else:
            cursor.execute(
                "SELECT proname FROM pg_proc "
                "WHERE proname ~ '^guard_' AND pronamespace = current_schema()::regnamespace"
            )
            drop = "DROP FUNCTION {}() CASCADE"
        for (name,) in cursor.fetchall():
            cursor.execute(drop.format(name))


def install_guards(**kwargs: Any) -> None:
    tables = set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        for guard in all_guards():
            if guard.table in tables:
                for statement in _create(guard, connection.vendor):
                    cursor.execute(statement)
