"""Retrying a write while the database is down or its disk is full, so that a reply that was paid for isn't lost."""

import logging
import time
from collections.abc import Callable

from django.db import Error, connection

from jobs import budget
from sombench_core.outages import database_is_down, disk_is_full

PATIENCE_SECONDS = 600
_log = logging.getLogger(__name__)


def store_with_retries(store: Callable[[], None], *, is_stored: Callable[[], bool]) -> None:
    """`store` is one transaction. A connection may break after the commit, so `is_stored` is asked before a repeat."""
    deadline, failed = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        try:
            if not (failed and is_stored()):
                store()
            return
        except Error as error:
            can_wait = not connection.in_atomic_block and not budget.stopping.is_set() and time.monotonic() < deadline
            if not (can_wait and (database_is_down(error) or disk_is_full(error))):
                raise
            if not failed:
                _log.warning("A reply waits until the database can store it: %s", error)
        failed = True
        connection.close()
        time.sleep(1)
