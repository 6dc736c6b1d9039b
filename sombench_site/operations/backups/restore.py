"""Restoring a backup in one transaction: make the tables as they were, fill them, and migrate them forward."""

import zipfile
from contextlib import ExitStack
from pathlib import Path
from shutil import disk_usage

from django.conf import settings
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from sombench_core import migrating
from sombench_core.errors import Conflict, Refusal
from sombench_core.text import printable
from sombench_site.operations.backups import tables
from sombench_site.operations.backups.archive import Damaged, Manifest, opened, table_path
from sombench_site.operations.backups.backup import known_migrations
from sombench_site.operations.backups.restore_files import restored_files

_SIGNS_OF_USE = ("accounts_user", "accounts_project")


def _models_of(manifest: Manifest) -> dict[str, tables.Model]:
    graph, recorded = MigrationLoader(None).graph, set(manifest.migrations)
    if unknown := recorded - set(graph.nodes):
        example = printable(f"{manifest.sombench}, with {migrating.names_of(unknown)[0]}")
        raise Refusal(f"This backup is from a newer SoMBench ({example}). Upgrade SoMBench first.")
    if any(not recorded.issuperset(graph.forwards_plan(each)) for each in recorded):
        raise Damaged("its list of migrations has a gap.")
    models = tables.models_at(recorded)
    if not models or set(models) != set(manifest.tables):
        raise Damaged("its tables aren't those that its migrations make.")
    return models


def _drop_unused_site() -> None:
    present = set(connection.introspection.table_names())
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        for table in sorted(present.intersection(_SIGNS_OF_USE)):
            if postgres:
                cursor.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")  # or someone could join after the check
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchall():
                raise Conflict(
                    "This site has users or projects, and a restore would erase them. "
                    "Point SOMBENCH_HOME at a new folder, and DATABASE_URL, if it is set, at an empty database."
                )
        for table in sorted(present.intersection([*tables.models_at(known_migrations()), "django_migrations"])):
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} {'CASCADE' if postgres else ''}")


def _migrate(only: migrating.Migrations | None = None) -> None:
    executor = MigrationExecutor(connection, migrating.run_deferred_checks)
    leaves = executor.loader.graph.leaf_nodes()
    plan = [
        step for step in executor.migration_plan(leaves) if only is None or (step[0].app_label, step[0].name) in only
    ]
    if plan:
        executor.migrate(leaves, plan=plan)


def _fill(archive: zipfile.ZipFile, manifest: Manifest, models: dict[str, tables.Model]) -> None:
    for name, model in models.items():
        with archive.open(table_path(name)) as file:
            try:
                tables.load(model, manifest.tables[name], file)
            except (DataError, IntegrityError, OverflowError, UnicodeError) as error:
                # Its first line only: PostgreSQL goes on to quote the row, which may hold a key.
                raise Refusal(f"This database refuses a row of {name}: {str(error).splitlines()[0]}") from error
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise Damaged(f"a row refers to one that isn't there. {error}") from error
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            for name in models:
                cursor.execute(f"ANALYZE {connection.ops.quote_name(name)}")


def restore(path: Path) -> Manifest:
    with opened(path, room=disk_usage(settings.HOME).free) as (archive, manifest):
        models = _models_of(manifest)
        known_migrations()  # refuses a damaged or newer database before anything else reads it
        # `files` outlives the transaction, so that a failed commit takes the files back too.
        with migrating.migration_lock(), ExitStack() as files, migrating.one_transaction():
            _drop_unused_site()
            _migrate(only=set(manifest.migrations))
            _fill(archive, manifest, models)
            _migrate()
            emit_post_migrate_signal(0, False, connection.alias)  # installs the guards
            files.enter_context(restored_files(archive, manifest.files))
    return manifest
