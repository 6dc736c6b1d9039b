"""Bringing the database up to date, which nearly every command does first."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, NamedTuple

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate as django_migrate
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from filelock import FileLock

from sombench_core.errors import Conflict
from sombench_core.private_files import whole_file
from sombench_core.triggers import installed_guards, missing_guards

Migrations = set[tuple[str, str]]


class MigrationStatus(NamedTuple):
    """The database's migrations against this version's."""

    applied: Migrations
    pending: Migrations
    unknown: Migrations


def migration_status() -> MigrationStatus:
    try:
        loader = MigrationLoader(connection)
    except DatabaseError as error:
        if type(error) is not DatabaseError:  # SQLite tells of a damaged file with the base class
            raise
        raise Conflict(f"The database is damaged ({error}). Restore a backup into a new data folder.") from error
    applied, known = set(loader.applied_migrations), set(loader.graph.nodes)
    return MigrationStatus(applied, known - applied, applied - set(loader.disk_migrations))


def names_of(migrations: Migrations) -> list[str]:
    return sorted(f"{app}.{name}" for app, name in migrations)


def migration_lock() -> FileLock:
    """Two commands started together on an empty folder must not both create the tables."""
    return FileLock(settings.HOME / "migrate.lock")


def keep_a_copy(applied: Migrations) -> None:
    """Of an SQLite database that is about to be migrated. PostgreSQL's are their administrator's to copy."""
    if connection.vendor != "sqlite" or not applied:
        return
    folder = settings.HOME / "backups"
    # Version 0.1.0 could be killed half way, with the guards off. That is no state to go back to.
    moment = "before-upgrade" if installed_guards() else "unfinished-upgrade"
    # Named by its state, so that an upgrade which fails again and again neither fills the disk nor spoils a copy.
    target = folder / f"{moment}-{timezone.localdate()}-at-{len(applied)}-migrations.sqlite3"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        with whole_file(target) as partial, closing(sqlite3.connect(partial)) as copy:
            connection.connection.backup(copy)
    except (OSError, sqlite3.Error) as error:
        raise Conflict(f"The database wasn't upgraded, because it can't be copied to {folder}: {error}") from error
    print(f"Upgrading the database. As it was, it is kept in {target}", file=sys.stderr)


@contextmanager
def one_transaction() -> Iterator[None]:
    # SQLite can alter tables in a transaction only if its foreign keys were switched off before it began.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def run_deferred_checks(*progress: Any) -> None:
    """Between two migrations of one transaction: PostgreSQL won't alter a table whose checks are still waiting."""
    if connection.vendor == "postgresql":
        connection.check_constraints()


class Migrate(django_migrate.Command):
    """Django's own, able to run inside `one_transaction`."""

    def migration_progress_callback(self, *progress: Any, **named: Any) -> None:
        run_deferred_checks()
        super().migration_progress_callback(*progress, **named)


@contextmanager
def upgrading(applied: Migrations) -> Iterator[None]:
    """Migrations, tallies and guards are committed together, so an upgrade that is killed has changed nothing."""
    keep_a_copy(applied)
    with one_transaction():
        yield


def migrate(*, even_if_current: bool = False) -> None:
    with migration_lock():
        status = migration_status()
        # The guards are put back last, so one that is missing means that an earlier upgrade didn't finish.
        if status.pending or even_if_current or (not status.unknown and missing_guards()):
            # Without migrations, no transaction: its locks could deadlock with another server's requests.
            with upgrading(status.applied) if status.pending else nullcontext():
                call_command(Migrate(), verbosity=0, interactive=False, skip_checks=True)
