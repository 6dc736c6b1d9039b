"""Writing a backup of a running site. It never migrates, so a newer version can back up an older site."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from io import BufferedWriter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from sombench_core import migrating
from sombench_core.errors import Conflict
from sombench_core.private_files import whole_file
from sombench_site.operations.backups import tables
from sombench_site.operations.backups.archive import MANIFEST, Manifest, TableEntry, file_path, site_files, table_path
from sombench_site.operations.backups.replacing import check_target, make_way
from sombench_site.operations.backups.stored_releases import damaged_releases


def known_migrations() -> migrating.Migrations:
    status = migrating.migration_status()
    if status.unknown:
        example = migrating.names_of(status.unknown)[0]
        raise Conflict(f"A newer SoMBench has used this database ({example}). Use that version.")
    return status.applied


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read inside sees the same state, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                connection.connection.rollback()
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                # They keep a large table out of memory, and inside a transaction they are safe behind a pooler too.
                connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = False
                try:
                    yield
                finally:
                    connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = True


def _write_table(archive: zipfile.ZipFile, name: str, model: tables.Model) -> TableEntry:
    entry: Any = archive.open(table_path(name), "w", force_zip64=True)
    with BufferedWriter(entry, 1 << 18) as file:
        return tables.dump(model, file)


def _write(file: Path) -> tuple[Manifest, list[str]]:
    """Returns the manifest, and the names of the damaged releases."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive:
        with _snapshot():
            created_at, migrations = timezone.now(), known_migrations()
            models = tables.models_at(migrations)
            written = {name: _write_table(archive, name, model) for name, model in sorted(models.items())}
            stored = models.get("releases_release")  # an upgrade by version 0.1.0 may have stopped short of it
            releases = list(stored._base_manager.select_related("project")) if stored else []
        files = site_files([release.pk for release in releases])
        for name in files:
            archive.write(settings.HOME / name, file_path(name))
        manifest = Manifest(
            sombench=version("sombench"),
            created_at=created_at,
            migrations=sorted(migrations),
            tables=written,
            files=files,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest, damaged_releases(releases)


def save(target: Path) -> tuple[Manifest, list[str], Path | None]:
    """Returns the manifest, the damaged releases' names, and the earlier backup's new name if it was set aside."""
    target = target.resolve()
    check_target(target)
    with whole_file(target) as partial:
        manifest, damaged = _write(partial)
        if damaged and target.exists():
            raise Conflict(f"Release {damaged[0]} is damaged, and {target} may hold it whole. Choose another name.")
        if manifest.is_empty:
            raise Conflict(
                "This site has no users or projects, so no backup was written. "
                f"Check SOMBENCH_HOME ({settings.HOME}) and DATABASE_URL."
            )
        set_aside = make_way(target, manifest)
    return manifest, damaged, set_aside
