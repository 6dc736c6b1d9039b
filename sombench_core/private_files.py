"""Files that only their owner can read, written so that a crash leaves all or nothing."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sombench_core.partial_files import partial_path


def sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yields a file to fill. It becomes `target` only when it is complete and on the disk."""
    with partial_path(target.parent) as partial:
        partial.touch(mode=0o600, exist_ok=False)
        yield partial
        sync(partial)
        partial.replace(target)
        sync(target.parent)


def write_output(target: Path, pieces: Iterable[bytes]) -> None:
    """To a file that a person named. An earlier one of that name stays until the new one is complete."""
    if target.exists() and not target.is_file():  # such as a pipe
        with target.open("wb") as file:
            file.writelines(pieces)
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(target))
    with whole_file(target.resolve()) as partial, partial.open("wb") as file:
        if target.exists():
            shutil.copymode(target, partial)
        file.writelines(pieces)
