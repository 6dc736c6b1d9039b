"""Telling members things. Call these in the transaction of the event, so that the two are stored together."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.enums import InboxKind, Role
from accounts.models import InboxEntry, Member
from sombench_core.db import placeholders, query

# Plain SQL, since an outcome runs it under the write lock.
_NUDGE = """
    INSERT INTO accounts_inboxentry (member_id, kind, subject, detail, created_at)
    SELECT m.id, %(kind)s, '', '{{}}', %(now)s FROM accounts_member m
    WHERE m.project_id = %(project)s AND NOT m.paused AND {who} AND m.id NOT IN ({but}) AND NOT EXISTS (
      SELECT 1 FROM accounts_inboxentry e WHERE e.member_id = m.id AND e.read_at IS NULL AND e.kind = %(kind)s)"""
_EDITORS = "SELECT 1 FROM accounts_member WHERE project_id = %(project)s AND is_editor AND NOT paused"


def tell(member_ids: Iterable[int], kind: InboxKind, subject: str = "", **detail: Any) -> None:
    """`subject` is the id of a job, a seat, a message or a dispute. `detail` holds codes and counts, never text."""
    entries = [InboxEntry(member_id=each, kind=kind, subject=subject, detail=detail) for each in set(member_ids)]
    InboxEntry.objects.bulk_create(entries)


def holders_of(project_id: int, role: str) -> list[int]:
    """The members who can act in the role."""
    members = Member.objects.filter(project_id=project_id, paused=False, **{f"is_{role}": True})
    return list(members.values_list("pk", flat=True))


def nudge(project_id: int, role: str, kind: InboxKind, *, but: Iterable[int] = ()) -> None:
    """Tells a role's holders that work waits. One unread entry stands for all of it, so an inbox never floods."""
    _nudge(project_id, f"m.is_{Role(role).value}", kind, but)


def tell_of_repairs(project_id: int, *, but: Iterable[int] = ()) -> None:
    """The leads repair in a project that has no editor."""
    _nudge(project_id, f"(m.is_editor OR (m.is_lead AND NOT EXISTS ({_EDITORS})))", InboxKind.REPAIR, but)


def _nudge(project_id: int, who: str, kind: InboxKind, but: Iterable[int]) -> None:
    listed, ids = placeholders([0, *but])  # no id is 0, and NOT IN needs some value
    asked = {"project": project_id, "kind": kind.value, "now": timezone.now(), **ids}
    query(_NUDGE.format(who=who, but=listed), asked)


def mark_read(entries: QuerySet[InboxEntry]) -> int:
    # Looking first spares most pages the write lock.
    unread = entries.filter(read_at=None)
    return unread.update(read_at=timezone.now()) if unread.exists() else 0
