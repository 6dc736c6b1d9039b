"""Files that only their owner can read, written so that a crash leaves all or nothing."""

import os
from collections.abc import Iterator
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
