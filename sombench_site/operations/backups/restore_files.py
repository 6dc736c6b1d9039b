"""Putting a backup's keys and releases into the data folder, so that a failed restore can undo it."""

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
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
            sync(target.parent)

        archive.extractall(folder, map(file_path, names))
        for path in folder.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
            sync(path)
        # Each key, and each release's folder.
        for name in sorted({"/".join(name.split("/")[:2]) for name in names}):
            new, place = folder / file_path(name), home / name
            if not _same(new, place):
                if place.exists():
                    move(place, aside / name)
                move(new, place)
        yield
        undo.pop_all()
