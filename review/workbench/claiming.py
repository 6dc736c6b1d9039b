"""Giving a person their next round."""

from django.db import transaction
from django.utils import timezone

from accounts.access import check_role
from accounts.models import Member
from accounts.team import mark_active
from annotation.enums import QueuePlace
from annotation.models import Family
from review.enums import Purpose, SeatState
from review.exercises.offers import catch_offer, offer_before_the_queue, open_exercises, take_exercise
from review.models import Assignment
from review.rounds import queue, seats
from sombench_core.db import lock_rows, query, try_lock_row

_ENTER_ROUND = f"""
    UPDATE annotation_item SET queue_place = {QueuePlace.IN_ROUND.value}
    WHERE id IN (SELECT item_id FROM review_rounditem WHERE round_id = %(round)s)"""


def open_seat(member: Member, role: str) -> Assignment | None:
    seat_id = seats.open_seat_id(member, role)
    return member.assignments.get(pk=seat_id) if seat_id else None


def has_work(member: Member, role: str) -> bool:
    exercise = offer_before_the_queue(member, role, open_exercises(member))
    return bool(exercise or queue.find_offers(member, role) or queue.carried_seat_id(member, role))


def claim_next(*, member: Member, role: str) -> Assignment | None:
    """The member's open assignment in this role, else a new one, else None."""
    check_role(member, role)
    mark_active(member)
    # The search takes no lock, so someone else may take the seat first. Each retry means that somebody got a seat.
    while True:
        if assignment := _resume(member, role):
            return assignment
        if _reopen_carried_seat(member, role):
            continue
        running = open_exercises(member)
        exercise = offer_before_the_queue(member, role, running)
        offers = [] if exercise else queue.find_offers(member, role)
        if offers:
            # A catch comes only in place of real work, so that an empty queue doesn't give it away.
            exercise = catch_offer(member, role, running)
        if not exercise and not offers:
            # The other half of a double click may have just taken the last seat for this same person.
            return _resume(member, role)
        if assignment := take_exercise(member, role, exercise) if exercise else _take_one_of(member, role, offers):
            return assignment


def _resume(member: Member, role: str) -> Assignment | None:
    assignment = open_seat(member, role)
    if assignment is None:
        return None
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        status = queue.seat_status(assignment)
        if status.state != SeatState.OPEN:
            return None
        if status.blindness_lost:
            seats.update(assignment, state=SeatState.SAW_KEY)
            return None
        seats.update(assignment, touched_at=timezone.now())
    return assignment


def _reopen_carried_seat(member: Member, role: str) -> bool:
    """False if there is none. Otherwise the caller should look for the member's open seat again.

    The upgrade from version 0.1.0 splits oversized rounds, and a person who had begun one has a seat in each part.
    Only one seat can be open, so the others are carried: they wait, marked as taken over.
    """
    if (seat_id := queue.carried_seat_id(member, role)) is None:
        return False
    assignment = Assignment.objects.get(pk=seat_id)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        lock_rows(Member, member.pk)
        if not seats.open_seat_id(member, role) and queue.carried_seat_id(member, role) == seat_id:
            seat = seats.empty_seat(member.project, role, assignment.round_id)
            seats.update(assignment, state=SeatState.OPEN, seat=seat, left_with_key=False)
    return True


def _take_one_of(member: Member, role: str, offers: list[queue.Offer]) -> Assignment | None:
    """People who ask together get the same offers. They spread over them, since searching again is the slow part."""
    for offer in offers:
        with transaction.atomic():
            if offer is offers[-1]:
                lock_rows(Family, offer.family_id)
            elif not try_lock_row(Family, offer.family_id):
                continue
            lock_rows(Member, member.pk)  # the same person, in a second tab
            if seats.open_seat_id(member, role):
                return None
            if confirmed := queue.confirm_offer(member, role, offer):
                return _take_seat(member, role, confirmed)
    return None


def _take_seat(member: Member, role: str, offer: queue.Offer) -> Assignment:
    entries = sorted(queue.entries_of(offer, role), key=lambda entry: seats.display_order(entry.type, entry.item_id))
    first, revision_ids = entries[0], [entry.revision_id for entry in entries]
    if round_id := offer.round_id:
        seat = seats.make_room(member.project, role, round_id)
    else:
        seat = 1
        round_id = seats.open_round(
            revision_ids, scenario_revision_id=first.scenario_revision_id, purpose=Purpose.REVIEW
        )
        query(_ENTER_ROUND, {"round": round_id})
    return seats.assign(
        member,
        role,
        has_story=first.has_story,
        round_id=round_id,
        family_id=offer.family_id,
        seat=seat,
        revision_ids=revision_ids,
    )
