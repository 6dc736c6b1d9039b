"""A unit's life: claimed with a lease, then finished, failed or put back, each by a conditional update."""

import json
from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from jobs.enums import Cause, UnitState
from jobs.errors import LeaseLost, short_detail
from jobs.models import CODE_LENGTH, Unit
from sombench_core.db import execute, query
from sombench_core.ids import new_id
from sombench_core.text import storable, to_json

MOST_THREADS = 128
# A crash counts against every unit that was running. After three, a unit runs last and alone, so that only
# the one that causes the crashes fails.
SUSPECT_CRASHES = 3
MOST_CRASHES = 5
_CLAIM_LOCK = 0x534F4D
_UNHELD = {"holder": "", "leased_until": None}
# These run for every unit, so they are raw SQL: the ORM would take more CPU time than the unit's model call.
_OPEN_JOBS = """
    SELECT j.id, j.width FROM jobs_job j WHERE j.state = 'running' AND {}
      AND EXISTS (SELECT 1 FROM jobs_unit u WHERE u.state = 'waiting' AND u.job_id = j.id)
    ORDER BY j.created_at"""
# The `|| ''` keeps SQLite from using the index of states, by which it would walk every waiting unit.
_TAKE = """
    UPDATE jobs_unit SET state = 'running', holder = %(holder)s, leased_until = %(until)s
    WHERE state || '' = 'waiting' AND id IN (
      SELECT id FROM jobs_unit WHERE state = 'waiting' AND job_id = %(job)s AND crashes < %(crashes)s
      ORDER BY number LIMIT %(count)s)"""
# Not RETURNING, which SQLite before 3.35 lacks.
_TAKEN = """
    SELECT id, number, label, retries, crashes, payload FROM jobs_unit
    WHERE state = 'running' AND job_id = %(job)s AND holder = %(holder)s"""
_FINISH = """
    UPDATE jobs_unit SET state = 'done', result = %(result)s, outcome = %(outcome)s, leased_until = NULL
    WHERE id = %(unit)s AND state = 'running' AND holder = %(holder)s"""
_KEEP = "UPDATE jobs_unit SET holder = holder WHERE id = %(unit)s AND state = 'running' AND holder = %(holder)s"


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


@cache
def site_capacity() -> int:
    """Each running unit holds a connection. A third of PostgreSQL's are left for the web server and commands."""
    if connection.vendor != "postgresql":
        return MOST_THREADS
    return max(1, int(query("SHOW max_connections", {})[0][0]) * 2 // 3)


def claim(*, job_id: str | None = None, most: int = 1) -> list[Unit]:
    """Take up to `most` waiting units: of one job, or of all the jobs that no command is running."""
    wanted = "j.id = %(job)s" if job_id else "(j.attended_until IS NULL OR j.attended_until < %(now)s)"
    widths = dict(query(_OPEN_JOBS.format(wanted), {"job": job_id, "now": timezone.now()}))
    if not widths:
        return []
    holder, capacity = new_id("hold"), site_capacity()
    taken: list[Unit] = []
    # Under this lock, two workers can't both take the last free places.
    with transaction.atomic():
        if connection.vendor == "postgresql":
            query("SELECT pg_advisory_xact_lock(%(key)s)", {"key": _CLAIM_LOCK})
        running = Counter(dict(query("SELECT job_id, COUNT(*) FROM jobs_unit WHERE state = 'running' GROUP BY 1", {})))
        for job, count in _shares(widths, running, min(most, capacity - running.total())).items():
            found = _take(job, holder, count, crashes_below=SUSPECT_CRASHES)
            if not found and not running[job]:
                found = _take(job, holder, 1, crashes_below=MOST_CRASHES)
            taken += found
    return sorted(taken, key=lambda unit: unit.number)


def _shares(widths: dict[str, int], running: Counter[str], room: int) -> Counter[str]:
    """Each place goes to the job with the fewest running, so that a pilot needn't wait for a long job to end."""
    shares: Counter[str] = Counter()
    for _ in range(room):
        load = {job: running[job] + shares[job] for job in widths if running[job] + shares[job] < widths[job]}
        if not load:
            break
        shares[min(load, key=load.__getitem__)] += 1
    return shares


def _take(job_id: str, holder: str, count: int, *, crashes_below: int) -> list[Unit]:
    until = lease_end()
    params = {"holder": holder, "until": until, "job": job_id, "crashes": crashes_below, "count": count}
    rows = query(_TAKEN, params) if execute(_TAKE, params) else []
    held = {"job_id": job_id, "state": UnitState.RUNNING, "holder": holder, "leased_until": until}
    return [
        Unit(id=pk, number=number, label=label, retries=retries, crashes=crashes, payload=json.loads(payload), **held)
        for pk, number, label, retries, crashes, payload in rows
    ]


def _held(unit: Unit) -> QuerySet[Unit]:
    return Unit.objects.filter(pk=unit.pk, state=UnitState.RUNNING, holder=unit.holder)


def finish(unit: Unit, result: dict[str, Any] | None = None) -> None:
    """Call this inside the transaction that stores the work: if another worker has taken over, both roll back."""
    result = storable(result or {})
    outcome = str(result.get("outcome") or "")[:CODE_LENGTH]
    if not execute(_FINISH, {"unit": unit.pk, "holder": unit.holder, "result": to_json(result), "outcome": outcome}):
        raise LeaseLost
    unit.state, unit.result, unit.outcome = UnitState.DONE, result, outcome


def check_held(unit: Unit) -> None:
    """As `finish`, for a transaction that stores part of the work. The row is locked until that ends."""
    if not execute(_KEEP, {"unit": unit.pk, "holder": unit.holder}):
        raise LeaseLost


def fail(unit: Unit, *, cause: str, detail: str = "") -> None:
    _held(unit).update(state=UnitState.FAILED, cause=cause[:CODE_LENGTH], detail=short_detail(detail), **_UNHELD)


def put_back(unit: Unit) -> None:
    _held(unit).update(state=UnitState.WAITING, **_UNHELD)


def count_as_crashed(unit: Unit) -> None:
    _after_crash(_held(unit))


def renew(units: Collection[Unit]) -> None:
    if units:
        ids, holders = [unit.pk for unit in units], {unit.holder for unit in units}
        with transaction.atomic():
            held = Unit.objects.filter(pk__in=ids, holder__in=holders, state=UnitState.RUNNING)
            _unlocked(held).update(leased_until=lease_end())


def requeue_lost() -> None:
    lost = Unit.objects.filter(state=UnitState.RUNNING, leased_until__lt=timezone.now())
    if lost.exists():
        _after_crash(lost)


def _after_crash(lost: QuerySet[Unit]) -> None:
    with transaction.atomic():
        lost = _unlocked(lost)
        change = {"crashes": F("crashes") + 1, **_UNHELD}
        lost.filter(crashes__gte=MOST_CRASHES - 1).update(state=UnitState.FAILED, cause=Cause.CRASHED, **change)
        lost.filter(state=UnitState.RUNNING).update(state=UnitState.WAITING, **change)


def _unlocked(units: QuerySet[Unit]) -> QuerySet[Unit]:
    """Locks the rows that nobody else has. To wait for one that a handler is finishing could end in a deadlock."""
    ids = list(units.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
    return Unit.objects.filter(pk__in=ids)
