"""Removing what has outlived its use. `serve` sweeps as it starts, and each worker every ten minutes."""

import logging
import time
from collections.abc import Callable

from annotation.importing.uploads import remove_old_uploads
from jobs.connections import thread_connection
from sombench_core.partial_files import sweep_partial_files
from sombench_site.repeats.store import sweep_replies
from sombench_site.sessions import SessionStore

EVERY_SECONDS = 600
# Each must be safe to repeat, and to run in several processes at once.
STEPS: list[Callable[[], object]] = [
    sweep_partial_files,
    SessionStore.clear_expired,
    remove_old_uploads,
    sweep_replies,
]
_log = logging.getLogger(__name__)


def sweep() -> None:
    """A step that fails stops no other, and is tried again the next time."""
    for step in STEPS:
        try:
            step()
        except Exception as error:
            _log.warning("The sweep's step %s failed: %r", step.__name__, error)


def keep_sweeping() -> None:
    """For a thread of its own."""
    while True:
        with thread_connection():
            sweep()
        time.sleep(EVERY_SECONDS)
