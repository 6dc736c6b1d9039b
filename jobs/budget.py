"""Checking before each model call that the job may go on, and adding up what the call cost."""

import threading
from decimal import Decimal

from jobs.enums import Cause, JobState
from jobs.errors import LeaseLost, PauseJob, Stopped
from jobs.models import Unit
from sombench_core.db import query

# Set when this process has been told to end.
stopping = threading.Event()


def check(unit: Unit) -> None:
    """Raises unless the unit may spend more."""
    if stopping.is_set():
        raise Stopped
    [(holder, state, tokens, budget)] = query(
        "SELECT u.holder, j.state, j.tokens, j.token_budget FROM jobs_unit u JOIN jobs_job j ON j.id = u.job_id "
        "WHERE u.id = %(unit)s",
        {"unit": unit.pk},
    )
    if holder != unit.holder:
        raise LeaseLost
    if state != JobState.RUNNING:
        raise Stopped
    if budget is not None and tokens >= budget:
        raise PauseJob(Cause.BUDGET)


def add(unit: Unit, *, tokens: int, cost: Decimal | None) -> None:
    """Call this inside the transaction that stores the call, so that the totals always equal the calls' sum."""
    if cost is not None:
        change = "cost = COALESCE(cost, 0) + CAST(%(cost)s AS NUMERIC)"
    elif tokens:
        change = "unpriced_tokens = unpriced_tokens + %(tokens)s"
    else:
        return
    query(
        f"UPDATE jobs_job SET tokens = tokens + %(tokens)s, {change} WHERE id = %(job)s",
        {"tokens": tokens, "cost": str(cost), "job": unit.job_id},
    )
