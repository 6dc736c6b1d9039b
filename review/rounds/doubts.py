"""An objection that no outcome counts becomes a flag, so that it still reaches the lead and an adjudicator."""

from collections.abc import Sequence
from typing import NamedTuple

from accounts.models import User
from annotation.enums import FlagKind, FlagSource
from annotation.flags.raising import new_flag, raise_flags


class Objection(NamedTuple):
    revision_id: str
    author: User
    note: str


def raise_doubts(objections: Sequence[Objection]) -> None:
    """Call under the families' locks. A flag stays open only if its item still has the content objected to."""
    raise_flags(
        [
            new_flag(revision_id, FlagKind.REVIEWER_DOUBT, FlagSource.PERSON, reason=note, author=author)
            for revision_id, author, note in objections
        ]
    )
