from django.http import HttpRequest

from accounts.access import check_role, user_of
from review.models import Assignment
from sombench_core.errors import NotFound


def own_assignment(request: HttpRequest, assignment_id: str) -> Assignment:
    """Nobody can open another's assignment, not even a lead."""
    user = user_of(request)
    try:
        assignment = Assignment.objects.select_related("member__project").get(pk=assignment_id, member__user=user)
    except Assignment.DoesNotExist:
        raise NotFound from None
    assignment.member.user = user
    check_role(assignment.member, assignment.role)
    return assignment
