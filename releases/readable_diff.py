"""Joining the pieces of a diff, so that a rewritten sentence reads as one change and not as scattered letters. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.diff import Piece

# A longer stretch that two texts share is seldom shared by chance.
_LONGEST_BY_CHANCE = 8


@dataclass
class _Change:
    same_before: str = ""
    removed: str = ""
    added: str = ""

    @property
    def size(self) -> int:
        return max(len(self.removed), len(self.added))


def _changes(pieces: Sequence[Piece]) -> list[_Change]:
    changes = [_Change()]
    for piece in pieces:
        if piece.kind == "same":
            changes.append(_Change(piece.text))
        elif piece.kind == "removed":
            changes[-1].removed += piece.text
        else:
            changes[-1].added += piece.text
    return changes


def _belong_together(first: _Change, second: _Change) -> bool:
    """What they share is no longer than either change. A line's end always parts them."""
    between = second.same_before
    return "\n" not in between and len(between) <= min(first.size, second.size, _LONGEST_BY_CHANCE)


def joined(pieces: Sequence[Piece]) -> list[Piece]:
    done: list[_Change] = []
    for change in _changes(pieces):
        done.append(change)
        while len(done) > 1 and _belong_together(*done[-2:]):
            last = done.pop()
            done[-1].removed += last.same_before + last.removed
            done[-1].added += last.same_before + last.added
    return [
        Piece(kind, text)
        for each in done
        for kind, text in (("same", each.same_before), ("removed", each.removed), ("added", each.added))
        if text
    ]
