from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import Project, User
from jobs.enums import JobState
from jobs.models import LABEL_LENGTH, Job, Unit
from jobs.units import MOST_THREADS, lease_end
from jobs.wakeup import wake_a_worker
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Invalid
from sombench_core.ids import new_id
from sombench_core.text import storable

MOST_TOKENS = 10**15


def check_budget(token_budget: int | None) -> None:
    if token_budget is not None and not 1 <= token_budget <= MOST_TOKENS:
        raise Invalid({"token_budget": _("This must be a whole number from 1 to %(most)d.") % {"most": MOST_TOKENS}})


def start_job(
    *,
    project: Project,
    actor: User | None,
    kind: str,
    handler: str,
    params: dict[str, Any],
    units: Sequence[tuple[str, dict[str, Any]]],
    width: int,
    token_budget: int | None,
    wake: bool = True,
    also: Callable[[Job], None] | None = None,
) -> Job:
    """`units` are (label, payload) pairs. `wake=False` is for a command that works the job itself.

    `also` stores what the handler needs, in the same transaction.
    """
    check_budget(token_budget)
    job = Job(
        id=new_id("job"),
        project=project,
        kind=kind,
        handler=handler,
        params=storable(params),
        width=max(1, min(width, MOST_THREADS)),
        token_budget=token_budget,
        created_by=actor,
    )
    if not units:
        job.state, job.finished_at = JobState.DONE, timezone.now()
    rows = Insert(
        [
            Unit(id=new_id("unit"), job=job, number=n, label=storable(label[:LABEL_LENGTH]), payload=storable(payload))
            for n, (label, payload) in enumerate(units, 1)
        ]
    )
    with transaction.atomic():
        lock_rows(Project, project.pk)
        job.number = (project.jobs.aggregate(last=Max("number"))["last"] or 0) + 1
        job.attended_until = None if wake else lease_end()
        job.save(force_insert=True)
        rows.run()
        if also:
            also(job)
        audit.record(audit.Action.JOB_STARTED, actor=actor, project=project, target=job.pk, kind=kind, units=len(units))
        if wake:
            transaction.on_commit(wake_a_worker)
    return job
