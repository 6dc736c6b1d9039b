"""Starting the shortcuts' runs on a release. They always reply alike, so a release needs one set for each order."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction

from accounts.models import User
from evaluation.enums import Shortcut
from evaluation.models import Run
from evaluation.runs.planning import PlannedRun, RunPlan
from evaluation.runs.protocol import Protocol
from evaluation.runs.request import RunRequest
from evaluation.runs.starting import start_run, unsaved_run
from evaluation.runs.withdrawing import restore_run
from jobs import control
from jobs.enums import JobState, UnitState
from jobs.models import Job
from releases.models import Release
from sombench_core.db import lock_rows

# All of a protocol that decides which closed items are asked, and in what order their options stand.
ORDER_FIELDS = ("split", "shuffle", "seed", "repeats")


class _AlreadyStarted(Exception):
    pass


def shortcut_protocol(values: Mapping[str, Any]) -> Protocol:
    """From a form, flags, or a model's protocol. Without shuffling, neither a seed nor a repeat changes a reply."""
    given = {name: values[name] for name in (*ORDER_FIELDS, "shuffler") if values.get(name) not in (None, "")}
    asked = Protocol(closed_only=True, **given)
    return asked if asked.shuffle else Protocol(closed_only=True, split=asked.split)


def _stored_run(wanted: Run) -> Run | None:
    same = Run.objects.filter(item_set__release=wanted.item_set.release, protocol_hash=wanted.protocol_hash)
    return next((run for run in same.filter(name=wanted.name).select_related("job") if run.shortcut), None)


def _check_is_first(wanted: Run) -> None:
    if _stored_run(wanted):
        raise _AlreadyStarted


@transaction.atomic
def _bring_back(run: Run, actor: User | None, wake: bool) -> None:
    lock_rows(Job, run.job_id)
    restore_run(run=run, actor=actor)
    if run.job.units.filter(state=UnitState.FAILED).exists():
        control.retry_failed(job=run.job, actor=actor, wake=wake)
    elif run.job.state in (JobState.PAUSED, JobState.CANCELLED):
        control.resume(job=run.job, actor=actor, wake=wake)


def _run_of(plan: RunPlan, planned: PlannedRun, wake: bool) -> Run:
    wanted = unsaved_run(plan, planned)
    while not (run := _stored_run(wanted)):
        # Asked again under the project's lock, since another lead may be starting it too.
        with suppress(_AlreadyStarted):
            return start_run(plan, planned, wake=wake, check=partial(_check_is_first, wanted), quiet=True)
    _bring_back(run, plan.request.actor, wake)
    return run


def run_shortcuts(*, release: Release, actor: User | None, values: Mapping[str, Any], wake: bool = True) -> list[Run]:
    """A run for each shortcut. One that is there already is kept: restored if withdrawn, and resumed if stopped."""
    request = RunRequest(
        release.project, actor, release.version, shortcuts=Shortcut.values, protocol=shortcut_protocol(values)
    )
    plan = RunPlan(request)
    return [_run_of(plan, planned, wake) for planned in plan.runs]
