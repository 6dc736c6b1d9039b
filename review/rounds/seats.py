"""The state of seats, as it is at this moment. Call these under the family's lock to act on the answer."""

from typing import Any, NamedTuple

from accounts.models import Project
from review.enums import SEATS, SeatState
from review.models import Assignment
from review.rounds import queue as rules
from sombench_core.db import query

_ASSIGNMENTS = "review_assignment a JOIN accounts_member m ON m.id = a.member_id"
_STANDING = f"""
    SELECT a.stage, a.state, {rules.serves("m")}, {rules.blindness_lost("a", "m")}, {rules.exposed("m", "a.family_id")}
    FROM {_ASSIGNMENTS} WHERE a.id = %(assignment)s"""
_HOLDERS = f"""
    SELECT a.id, a.seat, a.stage, {rules.holds("a", "m")}, {rules.blindness_lost("a", "m")}
    FROM {_ASSIGNMENTS} WHERE a.round_id = %(round)s AND a.role = %(role)s AND a.state IN ('open', 'done')
    ORDER BY a.touched_at"""


class SeatStatus(NamedTuple):
    stage: str
    state: str
    serves: bool
    blindness_lost: bool
    exposed: bool


class Holder(NamedTuple):
    assignment_id: str
    seat: int
    stage: str
    secure: bool
    blindness_lost: bool


def standing_of(assignment: Assignment) -> SeatStatus:
    parameters = rules.parameters(assignment.member.project, assignment.role)
    return SeatStatus(*query(_STANDING, {**parameters, "assignment": assignment.pk})[0])


def remaining_holders(project: Project, round_id: str, role: str) -> list[Holder]:
    """Unseats those who gave up their seat by opening a key, and returns the others, the longest idle first."""
    holders = [Holder(*row) for row in query(_HOLDERS, {**rules.parameters(project, role), "round": round_id})]
    if gone := [holder.assignment_id for holder in holders if holder.blindness_lost]:
        Assignment.objects.filter(pk__in=gone).update(state=SeatState.SAW_KEY)
    return [holder for holder in holders if not holder.blindness_lost]


def empty_seat(holders: list[Holder], role: str) -> int | None:
    return min(set(range(1, SEATS[role] + 1)) - {holder.seat for holder in holders}, default=None)


def update(assignment: Assignment, **values: Any) -> None:
    for name, value in values.items():
        setattr(assignment, name, value)
    columns = ", ".join(f"{name} = %({name})s" for name in values)
    query(f"UPDATE review_assignment SET {columns} WHERE id = %(id)s", {**values, "id": assignment.pk})
