"""The audit log. Leads who also review can read it, so an event's detail never holds a key."""

from typing import Any

from accounts.enums import Action
from accounts.models import AuditEvent, Project, User


def event(
    action: Action, *, actor: User | None, project: Project | None, target: str = "", **detail: Any
) -> AuditEvent:
    return AuditEvent(action=action, actor=actor, project=project, target=target, detail=detail)


def record(action: Action, *, actor: User | None, project: Project | None, target: str = "", **detail: Any) -> None:
    event(action, actor=actor, project=project, target=target, **detail).save()
