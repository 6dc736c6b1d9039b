"""Finding a project's releases and dispute cases."""

from django.http import HttpRequest
from django.utils.translation import gettext as _

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member, Project
from releases.models import Release
from review.disputes.cases import cases_of
from review.models import ExerciseScenario
from sombench_core.errors import NotFound, get_or_404
from sombench_core.text import is_storable


def find_release(project: Project, version: str) -> Release:
    release = project.releases.filter(version=version).first() if is_storable(version) else None
    if release is None:
        raise NotFound(_("This project has no release %(version)s.") % {"version": version})
    return release


def lead_and_release(request: HttpRequest, slug: str, version: str) -> tuple[Member, Release]:
    member = member_of(request, slug, Role.LEAD)
    return member, find_release(member.project, version)


def find_case(member: Member, case_id: str) -> ExerciseScenario:
    return get_or_404(cases_of(member.project), pk=case_id)
