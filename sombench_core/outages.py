"""Recognising a full disk or a database that is down. These pass, and aren't bugs."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

# The second: SQLite couldn't grow the index of its log, which is how a full disk shows when a connection opens.
_SQLITE_FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
_POSTGRESQL_FULL = "53100"
# A broken connection, a deadlock, no connection or memory left, a shutdown.
_POSTGRESQL_AWAY = ("08", "40", "53", "57")


def disk_is_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    if not isinstance(error, OperationalError):
        return False
    cause = error.__cause__
    return getattr(cause, "sqlite_errorname", "") in _SQLITE_FULL or getattr(cause, "sqlstate", "") == _POSTGRESQL_FULL


def database_is_down(error: BaseException | None) -> bool:
    """Down, restarting or too busy, so that the same request may succeed later."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    if isinstance(error.__cause__, sqlite3.Error):
        # SQLite calls wrong SQL operational too.
        return getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(_POSTGRESQL_AWAY)
