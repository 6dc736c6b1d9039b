"""Taking a run out of every comparison, and putting it back. Nothing of it is deleted."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.audit import Action
from accounts.models import User
from evaluation.models import Run
from jobs import control
from jobs.models import Job
from jobs.vocabulary import JobState
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict
from sombench_core.text import clean_text

REASON_LENGTH = 500
_FIELDS = ["withdrawn_at", "withdrawn_reason"]


def check_not_withdrawn(run: Run) -> None:
    if run.withdrawn_at:
        raise Conflict(_("This run is withdrawn. Restore it first."))


def _lock(run: Run) -> None:
    """The job's row, which a resume locks too."""
    lock_rows(Job, run.job_id)
    run.refresh_from_db(fields=_FIELDS)
    run.job.refresh_from_db(fields=["state"])


@transaction.atomic
def withdraw_run(*, run: Run, actor: User | None, reason: str = "") -> None:
    """An unfinished run is cancelled too, so that it spends no more."""
    reason = clean_text(reason, "reason", limit=REASON_LENGTH)
    _lock(run)
    if run.withdrawn_at:
        return
    if run.job.state != JobState.DONE:
        control.cancel(job=run.job, actor=actor)
    run.withdrawn_at, run.withdrawn_reason = timezone.now(), reason
    run.save(update_fields=_FIELDS)
    detail = {"model": run.name, **({"reason": reason} if reason else {})}
    audit.record(Action.RUN_WITHDRAWN, actor=actor, project=run.project, target=run.pk, **detail)


@transaction.atomic
def restore_run(*, run: Run, actor: User | None) -> None:
    _lock(run)
    if run.withdrawn_at:
        run.withdrawn_at, run.withdrawn_reason = None, ""
        run.save(update_fields=_FIELDS)
        audit.record(Action.RUN_RESTORED, actor=actor, project=run.project, target=run.pk, model=run.name)
