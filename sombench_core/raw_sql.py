"""Model instances from SQL that is written once.

For the queries of every review step: the ORM takes ten times longer to write one than the database to answer it.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

from sombench_core.db import placeholders, query

M = TypeVar("M", bound=models.Model)


class _Table(NamedTuple):
    alias: str
    model: Any
    owner: str = ""  # the alias of the table that refers to it
    link: Any = None  # and the foreign key by which it does


class Select(Generic[M]):
    """Like `select_related`, along foreign keys. In a condition the model's table is `t`, and another is its path."""

    def __init__(self, model: type[M], *related: str) -> None:
        self._tables = {"t": _Table("t", model)}
        for path in related:
            owner, names = "t", path.split("__")
            for depth, name in enumerate(names, 1):
                alias, link = "__".join(names[:depth]), self._tables[owner].model._meta.get_field(name)
                self._tables[alias] = _Table(alias, link.related_model, owner, link)
                owner = alias

    @cached_property
    def _columns(self) -> list[tuple[str, Any]]:
        return [(alias, field) for alias, table in self._tables.items() for field in table.model._meta.concrete_fields]

    @cached_property
    def _sql(self) -> str:
        first, *others = self._tables.values()
        columns = ", ".join(f'{alias}."{field.column}"' for alias, field in self._columns)
        joins = "".join(
            f" LEFT JOIN {each.model._meta.db_table} {each.alias} "
            f"ON {each.alias}.{each.link.target_field.column} = {each.owner}.{each.link.column}"
            for each in others
        )
        return f"SELECT {columns} FROM {first.model._meta.db_table} t{joins}"

    @cached_property
    def _converters(self) -> list[tuple[int, Any, Any]]:
        database, found = connections[DEFAULT_DB_ALIAS], []
        for place, (alias, field) in enumerate(self._columns):
            column = field.get_col(alias)
            converters = database.ops.get_db_converters(column) + column.get_db_converters(database)
            found += [(place, column, convert) for convert in converters]
        return found

    def _instance(self, row: Sequence[Any]) -> M:
        database, values = connections[DEFAULT_DB_ALIAS], list(row)
        for place, column, convert in self._converters:
            values[place] = convert(values[place], column, database)
        made: dict[str, Any] = {}
        for alias, model, owner, link in self._tables.values():
            width = len(model._meta.concrete_fields)
            own, values = values[:width], values[width:]
            absent = link and (made[owner] is None or getattr(made[owner], link.attname) is None)
            made[alias] = None if absent else model.from_db(DEFAULT_DB_ALIAS, None, own)
            if link and made[owner] is not None:
                link.set_cached_value(made[owner], made[alias])
        return made["t"]

    def where(self, condition: str, params: Mapping[str, Any]) -> list[M]:
        return [self._instance(row) for row in query(f"{self._sql} WHERE {condition}", params)]

    def in_order(self, ids: Sequence[str]) -> list[M]:
        """The rows with these ids, all of which exist."""
        listed, params = placeholders(ids)
        found = {each.pk: each for each in self.where(f"t.id IN ({listed})", params)}
        return [found[each] for each in ids]
