"""What an export adds to each item record. An import stores none of it."""

import hashlib
import json
from typing import Any

# `meta` has no revisions. So an export says which `meta` it held, and an import can tell who has changed it since.
META_CHECKSUM = "meta_checksum"
EXPORT_COLUMNS = ("status", "batch", META_CHECKSUM)


def meta_checksum(meta: dict[str, Any]) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "m" + hashlib.sha256(json.dumps(meta, sort_keys=True).encode()).hexdigest()[:10]
