from django.http import HttpRequest

from accounts.access import member_by_project_id
from accounts.enums import Role
from accounts.models import Member
from jobs.models import Job
from sombench_core.errors import NotFound, get_or_404
from sombench_core.text import is_storable, printable


def find_job(request: HttpRequest, job_id: str) -> tuple[Member, Job]:
    """Leads only."""
    job = get_or_404(Job.objects.select_related("project", "created_by"), pk=job_id)
    return member_by_project_id(request, job.project_id, Role.LEAD), job


def job_named(job_id: str) -> Job:
    """For commands."""
    job = Job.objects.filter(pk=job_id).first() if is_storable(job_id) else None
    if job is None:
        raise NotFound(f'There is no job "{printable(job_id)}". List a project\'s jobs with: sombench job list SLUG')
    return job
