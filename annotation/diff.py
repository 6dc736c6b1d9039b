"""Character-level differences between two item records."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product, zip_longest
from typing import Any

from django.utils.translation import gettext as _
from rapidfuzz.distance import Indel, Postfix, Prefix

from annotation.content import LETTERS
from annotation.enums import ItemType, Length, Perspective, Skill
from annotation.following_options import key_left_behind
from annotation.knowledge import knowledge_columns
from annotation.records import Record

# Matching takes one bit of memory for each pair of characters. Two texts of the longest kind stay below this.
_MOST_PAIRS = 500_000_000


@dataclass(frozen=True)
class Piece:
    kind: str  # same, removed or added
    text: str


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The stretches of `old` and `new` that differ. If they are too long to match, all between their common ends."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    if (len(old) - start - end) * (len(new) - start - end) > _MOST_PAIRS:
        yield slice(start, len(old) - end), slice(start, len(new) - end)
        return
    old_at, new_at = 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        if (old_at, new_at) != (same.a, same.b):
            yield slice(old_at, same.a), slice(new_at, same.b)
        old_at, new_at = same.a + same.size, same.b + same.size


def diff_text(old: str, new: str) -> list[Piece]:
    pieces, done = [], 0
    for removed, added in _changes(old, new):
        pieces += [Piece("same", old[done : removed.start]), Piece("removed", old[removed]), Piece("added", new[added])]
        done = removed.stop
    return [piece for piece in [*pieces, Piece("same", old[done:])] if piece.text]


def diff_lines(old: str, new: str) -> list[Piece]:
    """Only the lines that differ, for a long text with few changes."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    return [
        piece
        for removed, added in _changes(before, after)
        for piece in diff_text("".join(before[removed]), "".join(after[added]))
    ]


def _in_order_of(variant: Record, parent: Record) -> Record:
    """The parent, with each option moved to the place of the variant's option that is most like it."""
    old, new = parent.get("options"), variant.get("options")
    if not old or not new:
        return parent

    def likeness(pair: tuple[int, int]) -> tuple[bool, bool, float, bool]:
        was, now = pair
        both_keys = LETTERS[was] in parent.get("answer", ()) and LETTERS[now] in variant.get("answer", ())
        alike = Indel.normalized_similarity(old[was][:500], new[now][:500])
        return old[was] == new[now], both_keys, alike, was == now

    places: dict[int, int] = {}
    for was, now in sorted(product(range(len(old)), range(len(new))), key=likeness, reverse=True):
        if was not in places and now not in places.values():
            places[was] = now
    dropped = [was for was in range(len(old)) if was not in places]
    places |= {was: now for now, was in enumerate(dropped, len(new))}
    came_from = {now: was for was, now in places.items()}
    moved: Record = {
        name: [parent[name][came_from[now]] if now in came_from else "" for now in range(max(came_from) + 1)]
        for name in ("options", "option_reasons", "reactions", "moves")
        if len(parent.get(name) or ()) == len(old)
    }
    if "answer" in parent:
        moved["answer"] = sorted(LETTERS[places[LETTERS.index(letter)]] for letter in parent["answer"])
    return parent | moved


def _lettered(texts: list[str]) -> str:
    return "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, texts, strict=False))


def _reactions(texts: list[str]) -> str:
    return texts[0] if len(texts) == 1 else _lettered(texts)


def _replaced(old: str, new: str) -> list[Piece]:
    return [Piece("same", old)] if old == new else [Piece("removed", old), Piece("added", new)]


def _diff_lettered(old: list[str], new: list[str], *, whole: bool = False) -> list[Piece]:
    """Letter by letter, so that no change runs from one option into the next. A text that moved is shown whole."""
    pieces: list[Piece] = []
    for letter, (was, now) in zip(LETTERS, zip_longest(old, new), strict=False):
        start = f"\n{letter}. " if pieces else f"{letter}. "
        if was is None or now is None:
            pieces.append(Piece("added", start + now) if was is None else Piece("removed", start + was))
        else:
            compare = _replaced if whole or was in new or now in old else diff_text
            pieces += [Piece("same", start), *compare(was, now)]
    runs = groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.kind)
    return [Piece(kind, "".join(piece.text for piece in run)) for kind, run in runs]


def _diff_reactions(old: list[str], new: list[str]) -> list[Piece]:
    """A single reaction is for any answer, and has no letter."""
    if 1 in (len(old), len(new)):
        return diff_text(_reactions(old), _reactions(new))
    return _diff_lettered(old, new)


def _diff_moves(old: list[str | None], new: list[str | None]) -> list[Piece]:
    was, now = ([str(Skill(skill).label) if skill else "—" for skill in skills] for skills in (old, new))
    return _diff_lettered(was, now, whole=True)


def _as_text(show: Callable[[Any], str]) -> Callable[[Any, Any], list[Piece]]:
    return lambda old, new: diff_text(show(old), show(new))


def _table(rows: list[dict[str, str]]) -> str:
    return "\n".join(" | ".join(row[column] for column in knowledge_columns([row])) for row in rows)


def _right_options(record: Record) -> str:
    options = zip(LETTERS, record["options"], strict=False)
    return "\n".join(f"{letter}. {text}" for letter, text in options if letter in record["answer"])


def _diff_texts(old: Record, new: Record, names: Collection[str]) -> list[tuple[str, list[Piece]]]:
    texts: dict[str, tuple[str, Callable[[Any, Any], list[Piece]]]] = {
        "story": (_("Story"), _as_text(str)),
        "knowledge": (_("Who knows what"), _as_text(_table)),
        "event": (_("Event"), _as_text(str)),
        "question": (_("Question"), _as_text(str)),
        "options": (_("Options"), _diff_lettered),
        "reactions": (_("Reactions"), _diff_reactions),
        "answer": (_("Key"), _as_text(" ".join)),
        "reference": (_("Reference answer"), _as_text(str)),
        "points": (_("Scoring points"), _as_text("\n".join)),
        "rationale": (_("Rationale"), _as_text(str)),
        "evidence": (_("Evidence"), _as_text("\n".join)),
        "option_reasons": (_("Reasons for the options"), _diff_lettered),
        "moves": (_("Moves"), _diff_moves),
    }
    compared = old.keys() & new.keys() & set(names)
    if compared >= {"options", "answer"} and key_left_behind(old, new):
        # The letters are the same, so only the texts show that the key has changed.
        texts["answer"] = (_("Key"), _replaced)
        old, new = (each | {"answer": _right_options(each)} for each in (old, new))
    return [
        (label, compare(old[name], new[name]))
        for name, (label, compare) in texts.items()
        if name in compared and old[name] != new[name]
    ]


def diff_fields(old: Record, changed: Record) -> list[tuple[str, list[Piece]]]:
    """As `diff_records`, over the fields in `changed`."""
    return _diff_texts(old, changed, changed.keys())


def diff_wording(old: Record, new: Record) -> list[tuple[str, list[Piece]]]:
    """As `diff_records`, over those of the story, the event, the question and the options that `old` has."""
    if old.get("of") == "parent":
        old = _in_order_of(new, old)
    return _diff_texts(old, new, old.keys() & {"story", "event", "question", "options"})


def diff_records(old: Record, new: Record, only: Collection[str] = ()) -> list[tuple[str, list[Piece]]]:
    """The label and the pieces of each field that differs. A variant's options are shuffled, which is no change."""
    if new.get("parent_id") and new["parent_id"] == old.get("id"):
        old = _in_order_of(new, old)
    words: dict[str, tuple[str, dict[Any, Any]]] = {
        "type": (_("Type"), dict(ItemType.choices)),
        "turn": (
            _("Turn"),
            {each: _("Turn %(number)s") % {"number": each} for each in (old.get("turn"), new.get("turn")) if each},
        ),
        "skill": (_("Skill"), dict(Skill.choices)),
        "paradigm": (_("Paradigm"), {}),
        "perspective": (_("Perspective"), dict(Perspective.choices)),
        "length": (_("Length"), dict(Length.choices)),
        "language": (_("Language"), {}),
    }
    fields = only or old.keys()
    found = _diff_texts(old, new, fields)
    for name, (label, names) in words.items():
        if name in fields and (old.get(name) or None) != (new.get(name) or None):
            sides = (("removed", old.get(name)), ("added", new.get(name)))
            found.append((label, [Piece(kind, str(names.get(value, value))) for kind, value in sides if value]))
    return found
