"""Character-level differences between two item records."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from django.utils.translation import gettext as _
from rapidfuzz.distance import Indel, Postfix, Prefix

from annotation.content import LETTERS
from annotation.enums import ItemType, Length, Perspective, Skill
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


def _moves(skills: list[str | None]) -> str:
    return _lettered([str(Skill(skill).label) if skill else "—" for skill in skills])


def _table(rows: list[dict[str, str]]) -> str:
    return "\n".join(" | ".join(row[column] for column in knowledge_columns([row])) for row in rows)


def _diff_texts(old: Record, new: Record, names: Collection[str]) -> list[tuple[str, list[Piece]]]:
    texts: dict[str, tuple[str, Callable[[Any], str]]] = {
        "story": (_("Story"), str),
        "knowledge": (_("Who knows what"), _table),
        "event": (_("Event"), str),
        "question": (_("Question"), str),
        "options": (_("Options"), _lettered),
        "reactions": (_("Reactions"), _reactions),
        "answer": (_("Key"), " ".join),
        "reference": (_("Reference answer"), str),
        "points": (_("Scoring points"), "\n".join),
        "rationale": (_("Rationale"), str),
        "evidence": (_("Evidence"), "\n".join),
        "option_reasons": (_("Reasons for the options"), _lettered),
        "moves": (_("Moves"), _moves),
    }
    return [
        (label, diff_text(show(old[name]), show(new[name])))
        for name, (label, show) in texts.items()
        if name in names and name in old and name in new and old[name] != new[name]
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
