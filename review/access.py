from django.http import HttpRequest

from accounts.access import check_role, user_of
from accounts.models import Member
from review.enums import Purpose
from review.models import Assignment, Exercise
from sombench_core.errors import NotFound, get_or_404
from sombench_core.raw_sql import Select

_WITH_PROJECT = Select(Assignment, "member__project")


def own_assignment(request: HttpRequest, assignment_id: str) -> Assignment:
    """Nobody can open another's assignment, not even a lead."""
    user = user_of(request)
    found = _WITH_PROJECT.where("t.id = %(id)s AND member.user_id = %(user)s", {"id": assignment_id, "user": user.pk})
    if not found:
        raise NotFound
    [assignment] = found
    assignment.member.user = user
    check_role(assignment.member, assignment.role)
    return assignment


def find_exercise(member: Member, purpose: Purpose, exercise_id: str) -> Exercise:
    return get_or_404(member.project.exercises, pk=exercise_id, purpose=purpose)


def find_member(lead: Member, member_id: int) -> Member:
    return get_or_404(lead.project.members.select_related("user"), pk=member_id)
