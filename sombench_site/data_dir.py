"""The data folder. This runs before Django is set up."""

import codecs
import io
import os
import re
import secrets
import sys
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv
from filelock import FileLock
from platformdirs import user_data_path

# A Chinese input method types a full-width equals sign. dotenv would silently read that line as a name with no value.
_WIDE_SIGN = re.compile(r"\s*(export\s+)?[A-Za-z_0-9]+\s*[＝：]")


def data_dir() -> Path:
    named = os.environ.get("SOMBENCH_HOME")
    return Path(named).expanduser().resolve() if named else user_data_path("sombench", appauthor=False)


def _settings_text(home: Path) -> str:
    file = home / ".env"
    if not file.exists() or file.is_dir():
        return ""
    data = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    advice = "Save it as UTF-8, and try again."
    if b"\0" in data:
        raise ImproperlyConfigured(f"{file} isn't UTF-8. It looks like UTF-16, which PowerShell writes. {advice}")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        # Not the line itself, which may hold a key.
        line = data.count(b"\n", 0, error.start) + 1
        raise ImproperlyConfigured(f"{file} isn't UTF-8: see line {line}. {advice}") from None


def load_environment(home: Path) -> None:
    load_dotenv(stream=io.StringIO(_settings_text(home), newline=None), override=False, interpolate=False)


def _warn_of_unread_settings(home: Path) -> None:
    for number, line in enumerate(_settings_text(home).splitlines(), 1):
        if _WIDE_SIGN.match(line):
            print(f"Line {number} of {home / '.env'} is ignored. Write NAME=value, with a plain =.", file=sys.stderr)


def holds_a_site(home: Path) -> bool:
    """Whether anything has been set up here. Makes nothing."""
    return (home / "sombench.sqlite3").exists() or (home / "secret_key").exists()


def read_optional(path: Path) -> str:
    try:
        return path.read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def prepare_data_dir() -> None:
    """Make the folder and its secret key, readable by their owner alone."""
    os.umask(0o077)  # and all that this process writes: the folder may have been made by someone else, and be open
    home = data_dir()
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    key = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not read_optional(key):
            key.touch(mode=0o600)
            key.write_text(secrets.token_urlsafe(48))
    # SQLite gives its journal the mode of this file, which holds every key of the benchmark.
    database = home / "sombench.sqlite3"
    load_environment(home)
    _warn_of_unread_settings(home)
    if not os.environ.get("DATABASE_URL") and not database.exists():
        database.touch(mode=0o600)


def use_demo_data_dir() -> None:
    """Point this process and its children away from the real data, wherever that is."""
    os.environ["SOMBENCH_HOME"] = str(data_dir() / "demo")
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "SOMBENCH_URL"):
        os.environ.pop(name, None)
