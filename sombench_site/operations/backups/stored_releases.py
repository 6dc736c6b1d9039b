from collections.abc import Iterable
from typing import Any

from releases.storage import checked_folder_of
from sombench_core.errors import Conflict


def damaged_releases(releases: Iterable[Any]) -> list[str]:
    """Those whose files differ from their digest, as "SLUG VERSION". They may be rows of an earlier schema."""
    damaged = []
    for release in releases:
        try:
            checked_folder_of(release)
        except Conflict:
            damaged.append(f"{release.project.slug} {release.version}")
    return damaged
