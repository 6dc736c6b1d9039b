"""Fails any test in which something other than `change_status` updates an item's status, by the ORM or in raw SQL."""

import re
from functools import lru_cache

from annotation.status import STATEMENTS

_UPDATES_ITEMS = re.compile(r"\bUPDATE\s+\"?annotation_item\b", re.IGNORECASE)
# In a condition, a status follows WHERE, WHEN or the like, not SET or a comma.
_SETS_STATUS = re.compile(r"(\bSET\b|,)\s*\"?status\"?\s*=", re.IGNORECASE)


@lru_cache(maxsize=4096)  # the same statements come again and again, and many are long
def _sets_status(sql):
    return bool(_UPDATES_ITEMS.search(sql) and _SETS_STATUS.search(sql))


def _refuse_stray_write(execute, sql, params, many, context):
    if _sets_status(sql) and sql not in STATEMENTS.values():
        raise AssertionError(f"Change an item's status with annotation.status.change_status, not with: {sql}")
    return execute(sql, params, many, context)


def watch_status_writes(connection, **kwargs):
    """A receiver of `connection_created`, so that it covers threads too."""
    if _refuse_stray_write not in connection.execute_wrappers:
        # At the front, because `execute_wrapper` removes the last one when its block ends.
        connection.execute_wrappers.insert(0, _refuse_stray_write)
