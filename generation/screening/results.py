"""What screeners found. All of it is part of a key, so callers record the sight."""

from django.db.models import Q, QuerySet

from annotation.enums import FlagKind, FlagSource
from annotation.models import Flag, Screening
from jobs.models import Job


def flags_raised_by(job: Job) -> QuerySet[Flag]:
    """A panel's flag belongs to no one screening, but is stored with the last of them."""
    screenings = Screening.objects.filter(job_id=job.pk)
    of_panel = Q(kind=FlagKind.SUSPECTED_WRONG_KEY, source=FlagSource.MODEL, revision__in=screenings.values("revision"))
    return Flag.objects.filter(Q(screening__in=screenings) | of_panel)


def count_screened(job: Job) -> int:
    return Screening.objects.filter(job_id=job.pk).values("revision").distinct().count()


def count_flagged(job: Job) -> int:
    return flags_raised_by(job).values("item").distinct().count()
