"""Giving a person their next round."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.access import check_role
from accounts.enums import Role
from accounts.models import Member
from accounts.team import mark_active
from annotation.enums import QueuePlace
from annotation.models import Family
from review.activity import note_action
from review.enums import Purpose, SeatState, Stage
from review.models import Assignment, ExerciseScenario
from review.rounds import queue, seats
from review.rounds.exercise_queue import ExerciseOffer, find_case_offer, find_exercise_offer
from review.rounds.queue import Offer
from review.rounds.replay import turns_to_play
from sombench_core.db import Insert, lock_rows, query, try_lock_row
from sombench_core.ids import new_id

_BEFORE_THE_QUEUE: dict[str, tuple[Purpose, ...]] = {
    Role.REVIEWER: (Purpose.CALIBRATION, Purpose.AUDIT),
    Role.ADJUDICATOR: (Purpose.CALIBRATION, Purpose.DISPUTE),
}
_OPEN_EXERCISES = "SELECT purpose, one_in FROM review_exercise WHERE project_id = %(project)s AND closed_at IS NULL"
_ENTER_ROUND = f"""
    UPDATE annotation_item SET queue_place = {QueuePlace.IN_ROUND.value}
    WHERE id IN (SELECT item_id FROM review_rounditem WHERE round_id = %(round)s)"""


def has_work(member: Member, role: str) -> bool:
    return bool(_find_offers(member, role, with_catches=False) or queue.carried_seat_id(member, role))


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
        if not (offers := _find_offers(member, role, with_catches=role == Role.REVIEWER)):
            # The other half of a double click may have just taken the last seat for this same person.
            return _resume(member, role)
        if assignment := _take_one_of(member, role, offers):
            return assignment


def _find_exercise(member: Member, role: str, purpose: Purpose) -> ExerciseOffer | None:
    if purpose == Purpose.DISPUTE:
        return find_case_offer(member, role)
    return find_exercise_offer(member, role, purpose)


def _find_offers(member: Member, role: str, *, with_catches: bool) -> Sequence[Offer | ExerciseOffer]:
    # Usually no exercise is open, and then they cost only this query.
    running = dict(query(_OPEN_EXERCISES, {"project": member.project_id}))
    for purpose in _BEFORE_THE_QUEUE[role]:
        if purpose in running and (exercise := _find_exercise(member, role, purpose)):
            return [exercise]
    offers = queue.find_offers(member, role)
    # A catch comes only in place of real work, so that an empty queue doesn't give it away.
    if offers and with_catches and Purpose.CATCH in running and _catch_is_due(member, running[Purpose.CATCH]):
        catch = find_exercise_offer(member, role, Purpose.CATCH)
        return [catch] if catch else offers
    return offers


def _catch_is_due(member: Member, one_in: int) -> bool:
    """Of every `one_in` rounds, one is a catch. The reviewer can't work out which."""
    run, place = divmod(member.assignments.filter(role=Role.REVIEWER).count(), one_in)
    return place == int(salted_hmac("catch", f"{member.pk}.{run}").hexdigest(), 16) % one_in


def _resume(member: Member, role: str) -> Assignment | None:
    assignment = seats.open_seat(member, role)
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
        if not seats.open_seat(member, role) and queue.carried_seat_id(member, role) == seat_id:
            seat = seats.find_seat(member.project, role, assignment.round_id)
            seats.update(assignment, state=SeatState.OPEN, seat=seat, left_with_key=False)
    return True


def _take_one_of(member: Member, role: str, offers: Sequence[Offer | ExerciseOffer]) -> Assignment | None:
    """People who ask together get the same offers. They spread over them, since searching again is the slow part."""
    for offer in offers:
        with transaction.atomic():
            if offer is offers[-1]:
                lock_rows(Family, offer.family_id)
            elif not try_lock_row(Family, offer.family_id):
                continue
            lock_rows(Member, member.pk)  # the same person, in a second tab
            if seats.open_seat(member, role):
                return None
            if isinstance(offer, ExerciseOffer):
                return _take_exercise(member, role, offer)
            if confirmed := queue.confirm_offer(member, role, offer):
                return _take_seat(member, role, confirmed)
    return None


def _take_seat(member: Member, role: str, offer: Offer) -> Assignment:
    entries = sorted(
        queue.entries_of(offer, role), key=lambda each: seats.display_order(each.type, each.item_id, each.turn)
    )
    first, revision_ids = entries[0], [entry.revision_id for entry in entries]
    if round_id := offer.round_id:
        seat = seats.find_seat(member.project, role, round_id, may_take_over=True)
    else:
        seat, round_id = 1, seats.open_round(revision_ids, first.scenario_revision_id, purpose=Purpose.REVIEW)
        query(_ENTER_ROUND, {"round": round_id})
    shown = {"revision_ids": revision_ids, "turn_ids": turns_to_play(revision_ids) if first.turn else None}
    return _assign(member, role, offer, first.has_story, round_id=round_id, seat=seat, **shown)


def _take_exercise(member: Member, role: str, offer: ExerciseOffer) -> Assignment | None:
    """None if the offer no longer holds."""
    if not find_exercise_offer(member, role, offer.purpose, offer.scenario_id):
        return None
    scenario = ExerciseScenario.objects.select_related("scenario_revision__scenario").get(pk=offer.scenario_id)
    story, revision_ids, purpose = scenario.scenario_revision, scenario.revision_ids, offer.purpose
    round_id = seats.open_round(revision_ids, story.pk, purpose=purpose, exercise_scenario=scenario)
    turn_ids = turns_to_play(revision_ids) if story.scenario.is_episode else None
    shown = {"revision_ids": revision_ids, "turn_ids": turn_ids}
    return _assign(member, role, offer, bool(story.story), round_id=round_id, seat=1, purpose=purpose, **shown)


def _assign(member: Member, role: str, offer: Offer | ExerciseOffer, has_story: bool, **values: Any) -> Assignment:
    stage = Stage.SCENARIO if has_story else Stage.SOLVE
    assignment = Assignment(id=new_id("as"), member=member, role=role, family_id=offer.family_id, stage=stage, **values)
    Insert([assignment]).run()
    note_action(member.pk, assignment.claimed_at)
    return assignment
