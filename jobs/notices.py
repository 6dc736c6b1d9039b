"""Telling a project's leads that a job has stopped. Call these in the transaction that changes its state."""

from collections import Counter

from django.db.models import Count

from accounts import inbox
from accounts.enums import InboxKind, Role
from jobs.enums import JobState, UnitState
from jobs.models import Job


def tell_paused(job: Job) -> None:
    leads = inbox.holders_of(job.project_id, Role.LEAD)
    inbox.tell(leads, InboxKind.JOB_PAUSED, job.pk, state=JobState.PAUSED, cause=job.cause)


def tell_ended(job: Job) -> None:
    """Its `state` is "failed" if no unit succeeded. Where any failed, `cause` is the commonest reason.

    A job whose parameters have `quiet` is told of only if a unit failed.
    """
    failures = job.units.filter(state=UnitState.FAILED).values_list("cause").annotate(Count("pk")).order_by("cause")
    causes = Counter(dict(failures))
    if not causes and job.params.get("quiet"):
        return
    detail = {"cause": causes.most_common(1)[0][0], "failed": causes.total()} if causes else {}
    state = "failed" if causes and not job.units.filter(state=UnitState.DONE).exists() else JobState.DONE
    inbox.tell(inbox.holders_of(job.project_id, Role.LEAD), InboxKind.JOB_ENDED, job.pk, state=state, **detail)
