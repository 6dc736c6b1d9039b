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


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Its start and end. Spacing, quotation marks and the punctuation at its two ends may differ."""
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    core = _core(quote)
    if not core or (start := _squeezed(text).find(core)) < 0:
        return None
    places = [place for place, character in enumerate(text) if not _IGNORED.match(character)]
    return places[start], places[start + len(core) - 1] + 1


def is_quoted(quote: str, text: str) -> bool:
    return find_quote(quote, text) is not None
