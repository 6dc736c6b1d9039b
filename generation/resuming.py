"""What a lead should know before they resume, or give up, a job that adds items."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.translation import gettext as _

from jobs.enums import JobState, UnitState
from jobs.hooks import ResumeNote
from jobs.models import Job


def _paid_replies(job: Job) -> Iterator[ResumeNote]:
    unfinished = job.units.filter(state__in=[UnitState.WAITING, UnitState.RUNNING])
    if count := unfinished.filter(calls__cause="").distinct().count():
        message = _("Unfinished units that already have replies: %(count)d. Only resuming this job uses those replies.")
        yield ResumeNote(message % {"count": count})


def _past_the_target(job: Job) -> Iterator[ResumeNote]:
    """Other plans count neither a failed unit nor a cancelled job's, so they may have filled the same gap."""
    others = job.project.jobs.filter(kind=job.kind).exclude(pk=job.pk).exclude(finished_at__lt=job.created_at)
    if "target" not in job.params or not others.exists():
        return
    left = job.units.exclude(state=UnitState.DONE)
    uncounted = left if job.state == JobState.CANCELLED else left.filter(state=UnitState.FAILED)
    if items := sum(len(payload["revisions"]) for payload in uncounted.values_list("payload", flat=True)):
        message = _(
            "Another job may have filled this one’s target of %(target)d. Going on can pass it by up to %(items)d "
            "items. A new job with that target makes only what is still lacking."
        )
        text = message % {"target": job.params["target"], "items": items}
        yield ResumeNote(text, reverse(job.kind, args=[job.project.slug]), _("Plan a new job"))


def resume_notes(job: Job) -> list[ResumeNote]:
    return [] if job.state == JobState.RUNNING else [*_past_the_target(job), *_paid_replies(job)]
