"""Runs SQL that holds conditions of `seat_rules`, with the parameters that they need."""

from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from accounts.models import Project
from review.enums import SEATS, WAITS_IN
from sombench_core.db import query


def parameters_of(project: Project, role: str) -> dict[str, Any]:
    now = timezone.now()
    return {
        "project": project.pk,
        "role": str(role),
        "status": str(WAITS_IN[role]),
        "seats": SEATS[role],
        "allow_exposed": project.allow_exposed,
        "idle_before": now - timedelta(minutes=project.lease_minutes),
        "active_after": now - timedelta(hours=project.active_hours),
    }


def ask(sql: str, project: Project, role: str, /, **more: Any) -> list[Any]:
    return query(sql, parameters_of(project, role) | more)


def ask_without_jit(sql: str, project: Project, role: str, /, **more: Any) -> list[Any]:
    """PostgreSQL overrates subqueries that seldom run, and would spend seconds compiling them."""
    if connection.vendor != "postgresql":
        return ask(sql, project, role, **more)
    with transaction.atomic(savepoint=False):  # a session's setting would be lost behind a pooler
        query("SET LOCAL jit = off", {})
        return ask(sql, project, role, **more)
