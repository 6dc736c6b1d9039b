"""Putting a backup's keys and releases into the data folder, so that a failed restore can undo it."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from releases.folders import listing
from sombench_core.partial_files import partial_folder
from sombench_core.private_files import sync
from sombench_site.operations.backups.archive import file_path


def _make_folders(folder: Path) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent)
        folder.mkdir(mode=0o700)


def _unpack(archive: zipfile.ZipFile, names: list[str], into: Path) -> None:
    for name in names:
        target = into / name
        _make_folders(target.parent)
        target.touch(mode=0o600)
        with archive.open(file_path(name)) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    for path in into.rglob("*"):
        sync(path)


def _same(one: Path, other: Path) -> bool:
    if one.is_dir() and other.is_dir():
        return listing(one) == listing(other)
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


@contextmanager
def restored_files(archive: zipfile.ZipFile, names: list[str]) -> Iterator[None]:
    """What is in the way is set aside, never deleted: the folder may also be that of a site on another database."""
    home = settings.HOME
    aside = home / "backups" / f"before-restore-{timezone.localtime():%Y-%m-%d-%H%M%S}"
    with partial_folder(home) as folder, ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            _make_folders(target.parent)
            source.rename(target)
            undo.callback(target.rename, source)
            sync(target.parent)

        _unpack(archive, names, folder)
        # Each key, and each release's folder.
        for name in sorted({"/".join(name.split("/")[:2]) for name in names}):
            new, place = folder / name, home / name
            if not _same(new, place):
                if place.exists():
                    move(place, aside / name)
                move(new, place)
        yield
        undo.pop_all()
