"""The database's settings: SQLite in the data folder, or what DATABASE_URL names."""

import os
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured


def database_settings(home: Path) -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "sombench.sqlite3"}
    if url := os.environ.get("DATABASE_URL"):
        try:
            database = dict(dj_database_url.parse(url))
        except ValueError:
            database = {"ENGINE": ""}
    if database["ENGINE"].endswith("sqlite3"):
        # IMMEDIATE, or a transaction that reads and then writes fails at once when another writer got in between.
        # FULL, because only that keeps an acknowledged commit through a power cut.
        database["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000; "
            "PRAGMA secure_delete=ON",  # or a withdrawn participant's answers would stay in the file's free pages
        }
    elif not database["ENGINE"].endswith("postgresql"):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name or sqlite:///file.")
    # Behind a pooler such as PgBouncer, a cursor that outlives its transaction is lost.
    return {**database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, "DISABLE_SERVER_SIDE_CURSORS": True}
