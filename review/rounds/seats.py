"""Opening rounds and changing their seats. Whatever writes here must be called under the family's lock."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from accounts.models import Member, Project
from annotation.enums import ItemType
from annotation.models import Item
from review.enums import SEATS, Purpose, SeatState, Stage
from review.models import Assignment, Round, RoundItem
from review.rounds import queue
from sombench_core.db import Insert, query
from sombench_core.ids import new_id, owner_of


def display_order(item_type: str, item_id: str) -> tuple[int, str]:
    """By type, then by random id: the order in which items were written could hint at their keys."""
    return ItemType.values.index(item_type), item_id


def open_round(revision_ids: Sequence[str], **values: Any) -> str:
    """Returns the new round's id. `values` are fields of `Round`."""
    opened = Round(id=new_id("ro"), **values)
    verifies = opened.purpose == Purpose.REVIEW
    entries = [
        RoundItem(round_id=opened.pk, item_id=owner_of(each), revision_id=each, verifies=verifies)
        for each in revision_ids
    ]
    Insert([opened]).run()
    Insert(entries).run()
    return opened.pk


def assign(member: Member, role: str, *, has_story: bool, **values: Any) -> Assignment:
    """`values` are fields of `Assignment`."""
    stage = Stage.SCENARIO if has_story else Stage.SOLVE
    assignment = Assignment(id=new_id("as"), member=member, role=role, stage=stage, **values)
    Insert([assignment]).run()
    return assignment


def open_seat_id(member: Member, role: str) -> str | None:
    sql = "SELECT id FROM review_assignment WHERE member_id = %(member)s AND role = %(role)s AND state = 'open'"
    found = query(sql, {"member": member.pk, "role": str(role)})
    return found[0][0] if found else None


def unfinished_seats(member: Member) -> QuerySet[Assignment]:
    """Those in which the member can still submit."""
    return member.assignments.filter(state__in=[SeatState.OPEN, SeatState.TAKEN_OVER]).exclude(stage=Stage.DONE)


def would_lose_seat(member: Member, revision_ids: Sequence[str]) -> bool:
    """Whether seeing these keys would cost the member a seat in which they are still blind."""
    families = Item.objects.filter(revisions__in=revision_ids).values("family")
    at_stake: dict[str, object] = (
        {"round__entries__revision__in": revision_ids} if member.project.allow_exposed else {"family__in": families}
    )
    blind_seats = member.assignments.filter(state=SeatState.OPEN, stage__in=[Stage.SCENARIO, Stage.SOLVE], **at_stake)
    return blind_seats.exclude(purpose=Purpose.CALIBRATION).exists()  # a calibration is open to the exposed


def _remaining_holders(project: Project, role: str, round_id: str) -> list[queue.Holder]:
    """Unseats those who gave up their seat by opening a key, and returns the others, the longest idle first."""
    holders = queue.holders_of(project, role, round_id)
    if gone := [holder.assignment_id for holder in holders if holder.blindness_lost]:
        Assignment.objects.filter(pk__in=gone).update(state=SeatState.SAW_KEY)
    return [holder for holder in holders if not holder.blindness_lost]


def _first_empty(holders: list[queue.Holder], role: str) -> int | None:
    return min(set(range(1, SEATS[role] + 1)) - {holder.seat for holder in holders}, default=None)


def empty_seat(project: Project, role: str, round_id: str) -> int | None:
    return _first_empty(_remaining_holders(project, role, round_id), role)


def make_room(project: Project, role: str, round_id: str) -> int:
    """An empty seat if there is one, so that nobody loses theirs needlessly. Otherwise takes one over."""
    holders = _remaining_holders(project, role, round_id)
    if seat := _first_empty(holders, role):
        return seat
    # Resuming a paused holder takes no family lock, so by now every holder may keep their seat. So min, not a filter.
    lapsed = min((holder for holder in holders if holder.stage != Stage.DONE), key=lambda holder: holder.keeps_seat)
    Assignment.objects.filter(pk=lapsed.assignment_id).update(
        state=SeatState.TAKEN_OVER, left_with_key=lapsed.stage == Stage.INSPECT
    )
    return lapsed.seat


def update(assignment: Assignment, **values: Any) -> None:
    for name, value in values.items():
        setattr(assignment, name, value)
    columns = ", ".join(f"{name} = %({name})s" for name in values)
    query(f"UPDATE review_assignment SET {columns} WHERE id = %(id)s", {**values, "id": assignment.pk})
