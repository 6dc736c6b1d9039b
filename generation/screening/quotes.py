"""Whether a finding's quote is really in the text. Pure."""

import re
from collections.abc import Iterator

from annotation.enums import FlagKind
from annotation.flags.checks import texts_read
from annotation.item_types import type_rules
from annotation.quotes import find_quote
from annotation.records import Record
from generation.screening.material import Material

_ELLIPSIS = re.compile(r"…+|\.{3,}")
# Two Chinese characters or four letters. Less is found in any text, and counts only as a whole option.
_FEWEST_BYTES = 4


def passage_in(text: str, quote: str) -> str:
    """The text's own words for the quote, or nothing. An ellipsis in the quote may skip some."""
    if quote.strip() == text:
        return text
    # The text may have an ellipsis of its own.
    parts = [quote] if find_quote(quote, text) else _ELLIPSIS.split(quote)
    passages, rest = [], text
    for part in filter(None, map(str.strip, parts)):
        found = find_quote(part, rest)
        if not found or len("".join(filter(str.isalnum, part)).encode()) < _FEWEST_BYTES:
            return ""
        passages.append(rest[found[0] : found[1]])
        rest = rest[found[1] :]
    return " … ".join(passages)


def _shown(record: Record) -> list[str]:
    """Yes, no and cannot tell are in every judgment item, so to quote one shows nothing."""
    return [record["question"], *(record["options"] if type_rules(record["type"]).has_own_options else [])]


def _all_of(record: Record) -> Iterator[str]:
    yield from (record["story"], *_shown(record), record["rationale"], record["reference"])
    yield from (*record["option_reasons"], *record.get("points", []), *record["evidence"])
    yield from (cell for row in record["knowledge"] for cell in row.values())
    yield from filter(None, (record.get("event"), *record.get("reactions", [])))


def _quotable_of_a_turn(material: Material, index: int, kind: str) -> Iterator[str]:
    """Never a later turn. Nor, for a fault of its path, its own reactions: that is a finding on the wrong turn."""
    turn, path = material.records[index], material.records[:index]
    earlier_questions = [text for each in path for text in _shown(each)]
    if kind == FlagKind.SIBLING_GIVEAWAY:
        yield from earlier_questions
    elif kind == FlagKind.EARLY_GIVEAWAY:
        yield from texts_read(turn, turn, path)
    elif kind == FlagKind.BROKEN_PATH:
        yield from (*texts_read(turn, turn, path), *earlier_questions, *_shown(turn)) if path else ()
    else:
        yield from (*_all_of(turn), *texts_read(turn, turn, path))


def _quotable(material: Material, index: int, kind: str) -> Iterator[str]:
    yield from _quotable_of_a_turn(material, index, kind) if material.is_episode else _all_of(material.records[index])
    if kind == FlagKind.SIBLING_GIVEAWAY and not material.is_episode:
        yield from (text for each in material.siblings([index]) for text in _shown(material.records[each]))
    if kind == FlagKind.BAD_REWRITE and (parent := material.parent(index)):
        yield from _all_of(parent)


def quoted_passage(material: Material, index: int, kind: str, quote: str) -> str:
    """Empty if the quote is in none of the texts that this kind of finding may quote."""
    return next(filter(None, (passage_in(text, quote) for text in _quotable(material, index, kind))), "")
