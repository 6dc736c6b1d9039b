"""The warning before the keys in a job's results."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from accounts.models import Member
from generation.results import revealed_revisions
from jobs.models import Job, Unit
from review.views.key_warning import key_warning


def job_warning(request: HttpRequest, member: Member, job: Job, units: Sequence[Unit]) -> HttpResponse | None:
    title = _("The items in the results of job #%(number)d (%(kind)s)") % {"number": job.number, "kind": job.kind_label}
    return key_warning(request, member, revealed_revisions(units), title, several=True)
