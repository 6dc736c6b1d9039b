from django.http import HttpRequest

from accounts.access import check_role, user_of
from review.models import Assignment
from sombench_core.errors import NotFound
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
