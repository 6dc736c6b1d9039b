"""Calling a unit's handler, and storing how it ended."""

import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.utils import translation
from django.utils.module_loading import import_string

from jobs import control, units
from jobs.enums import Cause, UnitState
from jobs.errors import PassedOver, PauseJob, Stopped, UnitFailed
from jobs.models import Job, Unit

_log = logging.getLogger(__name__)


@lru_cache(maxsize=256)
def _handler_of(job_id: str) -> str:
    return Job.objects.values_list("handler", flat=True).get(pk=job_id)


def _result_of(unit: Unit) -> dict[str, Any] | None:
    handler: Callable[[Unit], dict[str, Any] | None] = import_string(_handler_of(unit.job_id))
    try:
        # What is stored must not depend on the language of whoever happens to run it.
        with translation.override("en"):
            return handler(unit)
    except PassedOver as passed:
        return {"outcome": passed.outcome}


def work_unit(unit: Unit) -> None:
    """Work a unit that `units.claim` gave. Each ending is a no-op if the lease was lost meanwhile."""
    try:
        result = _result_of(unit)
        if unit.state != UnitState.DONE:
            units.finish(unit, result)
    except Stopped:
        units.put_back(unit)
    except PauseJob as pause:
        # In this order, or another thread would take the unit again.
        control.pause(unit.job_id, cause=pause.cause, detail=pause.detail)
        units.put_back(unit)
    except UnitFailed as failure:
        units.fail(unit, cause=failure.cause, detail=failure.detail)
    except (OperationalError, InterfaceError) as error:
        # A busy or restarted database is no fault of the unit's.
        _log.warning("Unit %s of job %s lost the database: %s", unit.number, unit.job_id, error)
        if not connection.in_atomic_block:
            connection.close()
        units.count_as_crashed(unit)
    except Exception as error:
        _log.exception("Unit %s of job %s failed.", unit.number, unit.job_id)
        # The message stays in the log: it may quote a key.
        units.fail(unit, cause=Cause.BUG, detail=type(error).__name__)


def work_here(job: Job) -> None:
    """Work the job's units one after another in this thread, until it ends or pauses. Nothing renews the lease."""
    units.requeue_lost()
    while claimed := units.claim(job_id=job.pk):
        work_unit(claimed[0])
    control.close_finished()
    job.refresh_from_db()
