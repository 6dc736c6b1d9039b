"""Telling members things. Call these in the transaction of the event, so that the two are stored together."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.enums import InboxKind, Role
from accounts.models import InboxEntry, Member


def tell(member_ids: Iterable[int], kind: InboxKind, subject: str = "", **detail: Any) -> None:
    """`subject` is the id of a job, a seat, a message or a dispute. `detail` holds codes and counts, never text."""
    entries = [InboxEntry(member_id=each, kind=kind, subject=subject, detail=detail) for each in set(member_ids)]
    InboxEntry.objects.bulk_create(entries)


def _holders(project_id: int, role: str) -> QuerySet[Member]:
    return Member.objects.filter(project_id=project_id, paused=False, **{f"is_{role}": True})


def holders_of(project_id: int, role: str) -> list[int]:
    """The members who can act in the role."""
    return list(_holders(project_id, role).values_list("pk", flat=True))


def nudge(project_id: int, role: str, kind: InboxKind, *, but: Iterable[int] = ()) -> None:
    """Tells a role's holders that work waits. One unread entry stands for all of it, so an inbox never floods."""
    unread = InboxEntry.objects.filter(member=OuterRef("pk"), kind=kind, read_at=None)
    untold = _holders(project_id, role).filter(~Exists(unread)).exclude(pk__in=but)
    tell(untold.values_list("pk", flat=True), kind)


def tell_of_repairs(project_id: int, *, but: Iterable[int] = ()) -> None:
    """The leads repair in a project that has no editor."""
    role = Role.EDITOR if _holders(project_id, Role.EDITOR).exists() else Role.LEAD
    nudge(project_id, role, InboxKind.REPAIR, but=but)


def mark_read(entries: QuerySet[InboxEntry]) -> int:
    # Looking first spares most pages the write lock.
    unread = entries.filter(read_at=None)
    return unread.update(read_at=timezone.now()) if unread.exists() else 0
