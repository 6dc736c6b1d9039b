"""Who may reach a run."""

from django.http import HttpRequest

from accounts.access import member_by_project_id
from accounts.models import Member, Role
from evaluation.models import Run
from evaluation.reports.results import find_run


def run_for_lead(request: HttpRequest, run_id: str) -> tuple[Member, Run]:
    run = find_run(run_id)
    return member_by_project_id(request, run.project_id, Role.LEAD), run
