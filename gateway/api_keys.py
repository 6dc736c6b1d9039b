"""Reading an API key from its variable, and keeping it out of everything that is stored or shown."""

import os
import re
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from dotenv import dotenv_values

HIDDEN = "[key]"
# Local servers take placeholders such as "EMPTY", which a story may hold by chance.
_SHORTEST_SECRET = 8
_WORD = re.compile(r"[A-Za-z0-9_*.+/=%~-]{8,}")
_at_start_up: dict[str, str | None] = {}


@lru_cache(maxsize=1)
def _parsed(path: Path, version: tuple[int, int]) -> dict[str, str | None]:
    return dotenv_values(path, interpolate=False)


def _file() -> dict[str, str | None]:
    path = settings.HOME / ".env"
    try:
        status = path.stat()
        return _parsed(path, (status.st_mtime_ns, status.st_size))
    except (OSError, UnicodeError):
        return {}


def note_start_up() -> None:
    _at_start_up.update(_file())


def read_key(variable: str) -> str:
    """The environment wins over `.env`, unless its value is only the copy of `.env` that start-up made."""
    value = os.environ.get(variable)
    if not value or value == _at_start_up.get(variable):
        value = _file().get(variable)
    return (value or "").strip()


def holds_a_key_in_use(text: str) -> bool:
    """Whether it holds the value of a variable such as DEEPSEEK_API_KEY, or what most providers' keys look like."""
    return bool(re.search(r"(?<![\w-])sk-[\w-]{20}", text)) or any(
        name.endswith(("_KEY", "_TOKEN")) and value and len(value) >= 2 * _SHORTEST_SECRET and value in text
        for name, value in (*os.environ.items(), *_file().items())
    )


def hide_in_reply(text: str, key: str) -> str:
    return text.replace(key, HIDDEN) if len(key) >= _SHORTEST_SECRET else text


def hide_in_error(text: str, key: str) -> str:
    """Servers quote a refused key whole, cut short, escaped, or with stars in its middle."""
    if not key:
        return text
    if len(key) < _SHORTEST_SECRET:
        return re.sub(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", HIDDEN, text)
    pieces = {key[start : start + _SHORTEST_SECRET] for start in range(len(key) - _SHORTEST_SECRET + 1)}

    def hidden(word: re.Match[str]) -> str:
        return HIDDEN if "***" in word[0] or any(piece in word[0] for piece in pieces) else word[0]

    return _WORD.sub(hidden, text.replace(key, HIDDEN))
