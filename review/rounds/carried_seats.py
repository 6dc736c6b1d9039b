"""Going on in the other parts of an oversized round from version 0.1.0, which the upgrade has split.

A person who had begun has a seat in each part. Only one seat can be open, so the others wait as taken over.
"""

from django.db import transaction

from accounts.models import Member
from annotation.models import Family
from review.enums import SeatState
from review.models import Assignment
from review.rounds import queue as rules
from review.rounds import seats
from sombench_core.db import lock_rows, query

_CARRIED = f"""
    SELECT own.id FROM review_assignment own JOIN accounts_member m ON m.id = own.member_id
    WHERE own.member_id = %(member)s AND own.role = %(role)s AND {rules.carried_over("own")}
      AND {rules.serves("m")} AND {rules.unseated_in_family("m", "own.family_id")}
      AND EXISTS (
        SELECT 1 FROM review_rounditem ri JOIN annotation_item i ON i.id = ri.item_id AND i.current_id = ri.revision_id
        WHERE ri.round_id = own.round_id AND i.status = %(status)s AND NOT i.held
          AND {rules.seats_without("a.state IN ('open', 'done')")} > 0)
    ORDER BY own.id LIMIT 1"""


def carried_seat(member: Member, role: str) -> str | None:
    """The id of one whose round still waits, and has an empty seat."""
    found = query(_CARRIED, {**rules.parameters(member.project, role), "member": member.pk})
    return found[0][0] if found else None


def reopen_carried_seat(member: Member, role: str) -> bool:
    """False if there is none. Otherwise look for the member's open seat again."""
    if (seat_id := carried_seat(member, role)) is None:
        return False
    assignment = Assignment.objects.get(pk=seat_id)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        lock_rows(Member, member.pk)
        seated = member.assignments.filter(role=role, state=SeatState.OPEN).exists()
        if not seated and carried_seat(member, role) == seat_id:
            seat = seats.empty_seat(seats.remaining_holders(member.project, assignment.round_id, role), role)
            seats.update(assignment, state=SeatState.OPEN, seat=seat, left_with_key=False)
    return True
