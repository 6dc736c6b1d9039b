"""Opening rounds and changing their seats. Whatever writes here must be called under the family's lock."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from accounts.models import Member, Project
from annotation.enums import ItemType
from annotation.episodes import earlier_revisions
from annotation.models import Item
from review.activity import note_action
from review.enums import SEATS, Purpose, SeatState, Stage
from review.models import Assignment, Round, RoundItem
from review.rounds import queue
from sombench_core.db import Insert, query
from sombench_core.ids import new_id, owner_of
from sombench_core.raw_sql import Select

_ASSIGNMENTS = Select(Assignment)


def display_order(item_type: str, item_id: str, turn: int | None = None) -> tuple[int, int, str]:
    """By turn, or else by type and random id: the order in which items were written could hint at their keys."""
    return turn or 0, ItemType.values.index(item_type), item_id


def open_round(revision_ids: Sequence[str], scenario_revision_id: str, **values: Any) -> str:
    """Returns the new round's id. `values` are fields of `Round`."""
    opened = Round(id=new_id("ro"), scenario_revision_id=scenario_revision_id, **values)
    verifies = opened.purpose == Purpose.REVIEW
    entries = [
        RoundItem(round_id=opened.pk, item_id=owner_of(each), revision_id=each, verifies=verifies)
        for each in revision_ids
    ]
    Insert([opened]).run()
    Insert(entries).run()
    return opened.pk


def open_seat(member: Member, role: str) -> Assignment | None:
    condition = "t.member_id = %(member)s AND t.role = %(role)s AND t.state = 'open'"
    if not (found := _ASSIGNMENTS.where(condition, {"member": member.pk, "role": str(role)})):
        return None
    found[0].member = member
    return found[0]


def unfinished_seats(member: Member) -> QuerySet[Assignment]:
    """Those in which the member can still submit."""
    return member.assignments.filter(state__in=[SeatState.OPEN, SeatState.TAKEN_OVER]).exclude(stage=Stage.DONE)


def turns_in_hand(member: Member) -> set[str]:
    """The ids of all the turns of each episode that the member has yet to finish: talk of one may tell of another."""
    episodes = unfinished_seats(member).filter(turn_ids__isnull=False).values("round__scenario_revision__scenario")
    return set(Item.objects.filter(scenario__in=episodes).values_list("pk", flat=True))


def would_lose_seat(member: Member, revision_ids: Sequence[str]) -> bool:
    """Whether seeing these keys would cost the member a seat in which they are still blind."""
    revision_ids = [*revision_ids, *earlier_revisions(revision_ids)]
    families = Item.objects.filter(revisions__in=revision_ids).values("family")
    at_stake: dict[str, object] = (
        {"round__entries__revision__in": revision_ids} if member.project.allow_exposed else {"family__in": families}
    )
    blind_seats = member.assignments.filter(state=SeatState.OPEN, stage__in=[Stage.SCENARIO, Stage.SOLVE], **at_stake)
    return any(
        # An adjudicator may have seen the turns that they only replay.
        not (seat.adjudicates and seat.is_episode and member.project.allow_exposed)
        or not set(seat.revision_ids).isdisjoint(revision_ids)
        for seat in blind_seats.exclude(purpose=Purpose.CALIBRATION)  # a calibration is open to the exposed
    )


def find_seat(project: Project, role: str, round_id: str, *, may_take_over: bool = False) -> int | None:
    """An empty seat if there is one, so that nobody loses theirs needlessly.

    It first unseats those who gave up their seat by opening a key. A takeover falls on the longest idle holder.
    """
    holders = queue.holders_of(project, role, [round_id])
    if gone := [holder.pk for holder in holders if holder.blindness_lost]:
        Assignment.objects.filter(pk__in=gone).update(state=SeatState.SAW_KEY)
    holders = [holder for holder in holders if not holder.blindness_lost]
    empty = set(range(1, SEATS[role] + 1)) - {holder.seat for holder in holders}
    if empty or not may_take_over:
        return min(empty, default=None)
    # Not a filter: resuming a paused holder takes no family lock, so by now every holder may keep their seat.
    lapsed = min((holder for holder in holders if holder.stage != Stage.DONE), key=lambda holder: holder.keeps_seat)
    update(lapsed, state=SeatState.TAKEN_OVER, left_with_key=lapsed.stage == Stage.INSPECT)
    return lapsed.seat


def update(assignment: Assignment, **values: Any) -> None:
    """Only the holder's own actions set `touched_at`, so it also goes on their timesheet."""
    for name, value in values.items():
        setattr(assignment, name, value)
    columns = ", ".join(f"{name} = %({name})s" for name in values)
    query(f"UPDATE review_assignment SET {columns} WHERE id = %(id)s", {**values, "id": assignment.pk})
    if "touched_at" in values:
        note_action(assignment.member_id, assignment.touched_at)
