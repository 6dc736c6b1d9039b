"""Giving a person their next round."""

from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from accounts.access import check_role
from accounts.models import Member
from accounts.team import mark_active
from annotation.enums import ItemType, QueuePlace
from annotation.models import Family
from review.enums import WAITS_IN, Purpose, SeatState, Stage
from review.exercises import offers as serving
from review.models import Assignment, Round, RoundItem
from review.rounds import queue as rules
from review.rounds import seats
from review.rounds.carried_seats import carried_seat, reopen_carried_seat
from sombench_core.db import Insert, lock_rows, query, try_lock_row
from sombench_core.ids import new_id

_ITEMS_OFFERED = 24
_OPEN_SEAT = "SELECT id FROM review_assignment WHERE member_id = %(member)s AND role = %(role)s AND state = 'open'"
_ROUND_CONTENTS = f"""
    SELECT i.id, i.current_id, r.type, r.scenario_revision_id, s.story <> ''
    FROM {rules.ITEMS} JOIN annotation_itemrevision r ON r.id = i.current_id
      JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
    WHERE i.scenario_id = %(scenario)s AND i.status = %(status)s
      AND (ri.round_id = %(round)s OR (%(round)s = '' AND ri.round_id IS NULL AND NOT i.held))"""
# By random id, as the order in which items were written could hint at their keys. The rest wait for a later round.
_NEW_ROUND_CONTENTS = f"{_ROUND_CONTENTS} ORDER BY {rules.QUEUE_RANK}, i.id LIMIT {rules.MAX_ROUND_ITEMS}"
_ENTER_ROUND = f"""
    UPDATE annotation_item SET queue_place = {QueuePlace.IN_ROUND.value}
    WHERE id IN (SELECT item_id FROM review_rounditem WHERE round_id = %(round)s)"""


class Offer(NamedTuple):
    item_id: str
    scenario_id: str
    family_id: str
    round_id: str | None


_OFFER = "SELECT i.id, i.scenario_id, i.family_id, ri.round_id"


def _for_the_member(condition: str) -> str:
    # The member is read in a subquery so that the queue's index, already in order, drives the search.
    return f"EXISTS (SELECT 1 FROM accounts_member m WHERE m.id = %(member)s AND {condition})"


_UNEXPOSED = _for_the_member(f"{rules.serves('m')} AND {rules.offered_unexposed('m')}")
_LAST_RESORT = _for_the_member(rules.offered_as_last_resort("m"))
_WAITING = f"{_OFFER} FROM {rules.ITEMS} WHERE {rules.WAITS}"
_SKIPPED = """
    SELECT s.scenario_id FROM review_assignment a JOIN review_round r ON r.id = a.round_id
      JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
    WHERE a.member_id = %(member)s AND a.state = 'skipped'"""
_SKIPPED_THIS = """
    SELECT 1 FROM annotation_scenariorevision s JOIN review_round r ON r.scenario_revision_id = s.id
    WHERE s.scenario_id = %(scenario)s AND EXISTS (
      SELECT 1 FROM review_assignment a WHERE a.round_id = r.id AND a.member_id = %(member)s AND a.state = 'skipped')
    LIMIT 1"""
# For each kind of offer, best first: the search, with room for one more condition, and the same question about the
# one item that it found.
_OFFERS = [
    (
        f"{_WAITING} {{}} AND {_UNEXPOSED} ORDER BY {rules.QUEUE_ORDER} LIMIT {_ITEMS_OFFERED}",
        f"{_WAITING} AND i.id = %(item)s AND {_UNEXPOSED}",
    ),
    (
        f"{_OFFER} FROM {rules.rounds_that_wait('{}')} WHERE {_LAST_RESORT} "
        f"ORDER BY w.place, i.scenario_id LIMIT {_ITEMS_OFFERED}",
        f"{_WAITING} AND i.id = %(item)s AND {_LAST_RESORT}",
    ),
]


def open_seat(member: Member, role: str) -> Assignment | None:
    found = query(_OPEN_SEAT, {"member": member.pk, "role": str(role)})
    return member.assignments.get(pk=found[0][0]) if found else None


def _resume(member: Member, role: str) -> Assignment | None:
    assignment = open_seat(member, role)
    if assignment is None:
        return None
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        standing = seats.standing_of(assignment)
        if standing.state != SeatState.OPEN:
            return None
        if standing.blindness_lost:
            seats.update(assignment, state=SeatState.SAW_KEY)
            return None
        seats.update(assignment, touched_at=timezone.now())
    return assignment


def find_offer(member: Member, role: str) -> tuple[list[Offer], str] | None:
    """The best few rounds for the member now, with the query that confirms one. It takes no lock and no seat."""
    parameters = {**rules.parameters(member.project, role), "member": member.pk}
    for search, confirm in _OFFERS:
        if found := query(search.format(""), parameters):
            # Else someone who skips a story of many rounds would have to skip each of them.
            if query(_SKIPPED_THIS, parameters | {"scenario": Offer(*found[0]).scenario_id}):
                found = query(search.format(f"AND i.scenario_id NOT IN ({_SKIPPED})"), parameters) or found
            by_family: dict[str, Offer] = {}
            for offer in map(Offer._make, found):
                by_family.setdefault(offer.family_id, offer)
            return list(by_family.values()), confirm
    return None


def has_work(member: Member, role: str) -> bool:
    running = serving.open_exercises(member)
    return bool(
        serving.offer_before_the_queue(member, role, running) or find_offer(member, role) or carried_seat(member, role)
    )


def claim_next(*, member: Member, role: str) -> Assignment | None:
    """The member's open assignment in this role, else a new one, else None."""
    check_role(member, role)
    mark_active(member)
    # Searching happens outside the lock, so another person may get there first. Each such loss is someone's progress.
    while True:
        if assignment := _resume(member, role):
            return assignment
        if reopen_carried_seat(member, role):
            continue
        running = serving.open_exercises(member)
        exercise = serving.offer_before_the_queue(member, role, running)
        found = None if exercise else find_offer(member, role)
        # A catch comes only in place of real work, so that an empty queue doesn't give it away.
        if exercise := exercise or (serving.catch_offer(member, role, running) if found else None):
            if assignment := serving.take(member, role, exercise):
                return assignment
            continue
        if found is None:
            # The other half of a double click may have just taken the last seat for this same person.
            return _resume(member, role)
        if assignment := _take_one_of(member, role, *found):
            return assignment


def _take_one_of(member: Member, role: str, offers: list[Offer], confirm: str) -> Assignment | None:
    """People who ask together get the same offers. They spread over them, since a new search is the dear part."""
    parameters = {**rules.parameters(member.project, role), "member": member.pk}
    for offer in offers:
        with transaction.atomic():
            if offer is offers[-1]:
                lock_rows(Family, offer.family_id)
            elif not try_lock_row(Family, offer.family_id):
                continue
            lock_rows(Member, member.pk)  # the same person, in a second tab
            if query(_OPEN_SEAT, parameters):
                return None
            if still := query(confirm, parameters | {"item": offer.item_id}):
                return _take_seat(member, role, Offer(*still[0]))
    return None


def showing_order(item_type: str, item_id: str) -> tuple[int, str]:
    """By type, then by random id: the order in which items were written could hint at their keys."""
    return ItemType.values.index(item_type), item_id


def _take_seat(member: Member, role: str, offer: Offer) -> Assignment:
    contents = query(
        _ROUND_CONTENTS if offer.round_id else _NEW_ROUND_CONTENTS,
        {"scenario": offer.scenario_id, "status": str(WAITS_IN[role]), "round": offer.round_id or ""},
    )
    contents.sort(key=lambda row: showing_order(row[2], row[0]))
    _item, _revision, _type, scenario_revision_id, has_story = contents[0]
    round_id = offer.round_id or new_id("ro")
    if offer.round_id:
        seat = _clear_seat(member, role, round_id)
    else:
        seat = 1
        Insert([Round(id=round_id, scenario_revision_id=scenario_revision_id, purpose=Purpose.REVIEW)]).run()
        Insert(
            [RoundItem(round_id=round_id, item_id=row[0], revision_id=row[1], verifies=True) for row in contents]
        ).run()
        query(_ENTER_ROUND, {"round": round_id})
    assignment = Assignment(
        id=new_id("as"),
        round_id=round_id,
        family_id=offer.family_id,
        member=member,
        role=role,
        seat=seat,
        revision_ids=[row[1] for row in contents],
        stage=Stage.SCENARIO if has_story else Stage.SOLVE,
    )
    Insert([assignment]).run()
    return assignment


def _clear_seat(member: Member, role: str, round_id: str) -> int:
    """An empty seat if there is one, so that nobody loses theirs needlessly."""
    holders = seats.remaining_holders(member.project, round_id, role)
    if seat := seats.empty_seat(holders, role):
        return seat
    # Resuming a paused holder takes no family lock, so they may look secure again by now: hence min, not a filter.
    lapsed = min((holder for holder in holders if holder.stage != Stage.DONE), key=lambda holder: holder.secure)
    Assignment.objects.filter(pk=lapsed.assignment_id).update(
        state=SeatState.TAKEN_OVER, left_with_key=lapsed.stage == Stage.INSPECT
    )
    return lapsed.seat
