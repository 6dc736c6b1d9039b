"""A backup's file: a zip of a manifest, each table as JSON Lines, and the data folder's keys and releases."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from django.conf import settings
from pydantic import BaseModel, ValidationError

from sombench_core.errors import Refusal
from sombench_core.text import printable

VERSION = 1
MANIFEST = "backup.json"
_KEYS = ("secret_key", "signing_key", "encryption_key")
_LARGEST_MANIFEST = 16 << 20
# No part may be dots alone, or hold what Windows takes for a separator or a drive.
_PART = r"(?![. ]+(?:/|\Z))[^/\\:\x00-\x1f]+"
# The paths of the data folder that a backup may hold.
_FILE = re.compile(rf"{'|'.join(_KEYS)}|releases/\w+(?:/{_PART})+")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
_COUNTED = {
    "users": "accounts_user",
    "projects": "accounts_project",
    "items": "annotation_item",
    "reviews": "review_review",
    "releases": "releases_release",
}


class Damaged(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__(f"This is not a whole SoMBench backup: {printable(detail, 500)}")


class TableEntry(BaseModel):
    columns: list[str]
    rows: int


class _Heading(BaseModel):
    """What every later format keeps."""

    format: Literal["sombench-backup"] = "sombench-backup"
    format_version: int = VERSION


class Manifest(_Heading):
    sombench: str
    created_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, TableEntry]
    files: list[str]

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.tables[table].rows for name, table in _COUNTED.items() if table in self.tables}

    @property
    def is_empty(self) -> bool:
        return not self.counts.get("users") and not self.counts.get("projects")

    @property
    def summary(self) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in self.counts.items())

    def facts(self) -> dict[str, object]:
        """For a command's JSON."""
        return {"created_at": self.created_at.isoformat(), **self.counts}


def table_path(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_path(name: str) -> str:
    return f"files/{name}"


def site_files(release_ids: list[str]) -> list[str]:
    """A release's files are there before its row, and never change, so they needn't be read inside the snapshot."""
    paths = [settings.HOME / name for name in _KEYS]
    for release_id in release_ids:
        paths += sorted((settings.HOME / "releases" / release_id).rglob("*"))
    names = [path.relative_to(settings.HOME).as_posix() for path in paths if path.is_file()]
    return [name for name in names if _FILE.fullmatch(name)]


def _manifest_of(archive: zipfile.ZipFile) -> Manifest:
    if MANIFEST not in archive.namelist() or archive.getinfo(MANIFEST).file_size > _LARGEST_MANIFEST:
        raise Damaged(f"it has no readable {MANIFEST}.")
    with archive.open(MANIFEST) as file:
        data = file.read(_LARGEST_MANIFEST)
    try:
        version = _Heading.model_validate_json(data).format_version
        if version > VERSION:
            raise Refusal(
                f"This backup is of format {version}, and this SoMBench reads up to {VERSION}. Upgrade SoMBench first."
            )
        return Manifest.model_validate_json(data)
    except ValidationError as error:
        raise Damaged(f"{MANIFEST} can't be read.") from error


class BackupInfo(NamedTuple):
    manifest: Manifest
    secret_key: bytes  # tells one site from another, and stays the same through a restore


def peek(path: Path) -> BackupInfo | None:
    """Without checking the rest of it. None if it is no backup that this version reads."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(file_path("secret_key")) as key:
            return BackupInfo(_manifest_of(archive), key.read(4096))
    except (*_UNREADABLE, KeyError, Refusal):
        return None


def _check_entries(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    for name in manifest.files:
        if not _FILE.fullmatch(name):
            raise Damaged(f"{name} is no file that a backup holds.")
    if "secret_key" not in manifest.files:
        raise Damaged("it has no secret key.")
    listed = Counter({MANIFEST, *map(table_path, manifest.tables), *map(file_path, manifest.files)})
    present = Counter(archive.namelist())
    if missing := listed - present:
        raise Damaged(f"{min(missing)} is missing.")
    if extra := present - listed:
        raise Damaged(f"{min(extra)} isn't listed in {MANIFEST}, or is there twice.")


@contextmanager
def opened(path: Path, *, room: int) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Checked from end to end. `room` is how many bytes its files may take when unpacked."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            # Python unpacks the other methods without a limit on memory.
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.infolist()):
                raise Damaged("it is packed in a way that backups aren't.")
            manifest = _manifest_of(archive)
            _check_entries(archive, manifest)
            needed = sum(archive.getinfo(file_path(name)).file_size for name in manifest.files)
            if needed > room:
                raise Refusal(f"The backup's files need {needed >> 20} MB, and the data folder has {room >> 20} MB.")
            if bad := archive.testzip():
                raise Damaged(f"{bad} differs from its checksum.")
        except (*_UNREADABLE, OSError) as error:
            raise Damaged(f"it is cut short, changed, or another kind of file ({error}).") from error
        with archive:
            yield archive, manifest
