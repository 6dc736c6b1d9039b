"""Telling members things. Call these in the transaction of the event, so that the two are stored together."""

from collections.abc import Iterable
from typing import Any

from accounts.enums import InboxKind
from accounts.models import InboxEntry, Member


def tell(member_ids: Iterable[int], kind: InboxKind, subject: str = "", **detail: Any) -> None:
    """`subject` is the id of a job, a seat, a message or a dispute. `detail` holds codes and counts, never text."""
    entries = [InboxEntry(member_id=each, kind=kind, subject=subject, detail=detail) for each in set(member_ids)]
    InboxEntry.objects.bulk_create(entries)


def holders_of(project_id: int, role: str) -> list[int]:
    """The members who can act in the role."""
    members = Member.objects.filter(project_id=project_id, paused=False, **{f"is_{role}": True})
    return list(members.values_list("pk", flat=True))
