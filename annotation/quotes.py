"""Finding a quote in a text, as people and models really copy one. Pure."""

import re
import unicodedata
from functools import lru_cache

_IGNORED = re.compile("[\\s\u200b-\u200d\u2060\ufeff\"'“”‘’„‚«»「」『』〝〞＂＇]")
# A full-width comma, digit or letter is its ASCII one. Each maps to one character, so positions stay.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


@lru_cache(maxsize=64)
def _squeezed(text: str) -> str:
    return _IGNORED.sub("", text).translate(_NARROW)


def _core(quote: str) -> str:
    squeezed = _squeezed(quote)
    return squeezed.strip("".join(mark for mark in set(squeezed) if unicodedata.category(mark).startswith("P")))


def _start(part: str, text: str) -> int:
    """A quote's first letter is written in either case."""
    if (start := text.find(part)) < 0 and part[0].isascii():
        return text.find(part[0].swapcase() + part[1:])
    return start


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Its start and end. Spacing, quotation marks, the punctuation at its ends and its first capital may differ."""
    if (start := _start(quote, text)) >= 0:
        return start, start + len(quote)
    core = _core(quote)
    if not core or (start := _start(core, _squeezed(text))) < 0:
        return None
    places = [place for place, character in enumerate(text) if not _IGNORED.match(character)]
    return places[start], places[start + len(core) - 1] + 1


def is_quoted(quote: str, text: str) -> bool:
    return find_quote(quote, text) is not None
