"""Raising and closing flags. Whatever writes one holds the lock of its item's family."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from annotation.enums import FlagClosure, FlagKind, FlagSource
from annotation.models import Flag, Screening
from sombench_core.db import Insert
from sombench_core.ids import new_id, owner_of


def new_flag(
    revision_id: str,
    kind: FlagKind,
    source: FlagSource,
    *,
    quote: str = "",
    reason: str = "",
    screening: Screening | None = None,
    author: User | None = None,
) -> Flag:
    """Not yet stored."""
    return Flag(
        id=new_id("fl"),
        item_id=owner_of(revision_id),
        revision_id=revision_id,
        kind=kind,
        source=source,
        quote=quote,
        reason=reason,
        screening=screening,
        author=author,
    )


def raise_flags(flags: Sequence[Flag]) -> None:
    Insert(flags).run()


def open_flags() -> QuerySet[Flag]:
    return Flag.objects.filter(closure="")


def close_flags(flags: QuerySet[Flag], closure: FlagClosure, *, by: User | None = None, note: str = "") -> int:
    """Returns how many were still open."""
    return flags.filter(closure="").update(closure=closure, closed_at=timezone.now(), closed_by=by, closing_note=note)
