"""The review queue: what waits, in what order, and who may take which seat. These functions only read.

It is SQL because the ORM takes longer to build such nested conditions than the database takes to run them, and
part of that would happen under the write lock. Only the code's own constants are ever put into the text.

In the SQL, `i` is a waiting item and `ri` its entry in a review round, which is NULL until the round opens. The
conditions on seats are in `seat_rules`, and exercises and disputes in `exercise_queue`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import QueuePlace
from annotation.models import Item
from review.enums import WAITS_IN
from review.models import Assignment
from review.rounds import seat_rules as rule
from review.rounds.seat_queries import ask, ask_without_jit, parameters_of
from sombench_core.db import placeholders, query

# A page with many more items can't be sent, and nobody could work through it.
MAX_ROUND_ITEMS = 100
_ENTRY = "LEFT JOIN review_rounditem ri ON ri.revision_id = i.current_id AND ri.verifies"
_ITEMS = f"annotation_item i {_ENTRY}"
_WAITS = "i.project_id = %(project)s AND i.status = %(status)s AND NOT i.held"

# The order of the queue

# Higher priority; then begun rounds, repairs and new items; then by random id. The index `item_queue` has this order.
_ORDER = "i.priority DESC, i.queue_place, i.scenario_id"
# The first two terms of that order as one number. A round ranks as its best item does.
_RANK = f"(i.queue_place - {len(QueuePlace)} * i.priority)"
_SEARCH_LIMIT = 24
# Not by `queue_place`, which no longer says so once the repair's round has begun.
_IS_REPAIR = "i.current_id <> i.id || '.1'"
_IS_URGENT = f"(i.priority > 0 OR (i.priority = 0 AND {_IS_REPAIR}))"
# Items that rank above the member's best unexposed round, where they have seen a key in the family but not this one.
# Each half reads one stretch of the index `item_queue`, so the ordinary rounds cost nothing. One MAX, because every
# claim asks this and PostgreSQL is slow to plan an EXISTS with a NOT EXISTS.
_URGENT_AND_EXPOSED = " UNION ALL ".join(
    f"""SELECT i.id FROM annotation_item i WHERE {_WAITS} AND {ranks_above}
          AND (SELECT MAX(CASE WHEN e.revision_id = i.current_id THEN 1 ELSE 0 END) FROM annotation_exposure e
            WHERE e.family_id = i.family_id AND e.user_id = %(user)s) = 0"""
    for ranks_above in (
        "i.priority > %(priority)s",
        f"%(repairs)s AND i.priority = %(priority)s AND i.queue_place < {QueuePlace.NEW.value} AND {_IS_REPAIR}",
    )
)
# Every claim asks about one story, which is quick. Listing all that a person has skipped reads all their seats.
_HAS_SKIPPED = """
    SELECT 1 FROM annotation_scenariorevision s JOIN review_round r ON r.scenario_revision_id = s.id
    WHERE s.scenario_id = {} AND EXISTS (
      SELECT 1 FROM review_assignment a WHERE a.round_id = r.id AND a.member_id = %(member)s AND a.state = 'skipped')"""
_SKIPPED = """
    SELECT s.scenario_id FROM review_assignment a JOIN review_round r ON r.id = a.round_id
      JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
    WHERE a.member_id = %(member)s AND a.state = 'skipped'"""
_ABOUT_THE_BEST = f"""
    SELECT EXISTS ({_HAS_SKIPPED.format("%(scenario)s")}), %(allow_exposed)s AND EXISTS ({_URGENT_AND_EXPOSED})"""


class Offer(NamedTuple):
    item_id: str
    scenario_id: str
    family_id: str
    round_id: str | None
    priority: int
    is_repair: bool
    is_later_turn: bool
    last_resort: bool  # the member has seen a key in the family


def find_offers(member: Member, role: str) -> list[Offer]:
    """The member's best few rounds, one per family.

    Unexposed rounds come before exposed ones, but for a repair or a raised priority that ranks above them all.
    `claiming.claim_next` puts a person's unfinished seats and the exercises before these.
    """
    if not (offers := _search(member, role, last_resort=False) or _search(member, role, last_resort=True)):
        return []
    best = offers[0]
    asked = {"member": member.pk, "scenario": best.scenario_id, **_ranking(member, best)}
    [(skipped, outranked)] = ask(_ABOUT_THE_BEST, member.project, role, **asked)
    # Otherwise someone who skips a story of many rounds would have to skip each of them.
    if skipped:
        offers = _search(member, role, best.last_resort, f"{_WAITS} AND i.scenario_id NOT IN ({_SKIPPED})") or offers
    if (outranked or skipped) and not best.last_resort:
        among = f"i.id IN ({_URGENT_AND_EXPOSED}) AND NOT EXISTS ({_HAS_SKIPPED.format('i.scenario_id')})"
        return _search(member, role, True, among, **_ranking(member, offers[0])) or offers
    return offers


def _ranking(member: Member, best: Offer) -> dict[str, Any]:
    """What an exposed round has to beat: a higher priority does, and so does a repair of the same, if this is none."""
    return {
        "user": member.user_id,
        "priority": max(best.priority, 0),
        "repairs": best.priority < 0 or not best.is_repair,
    }


def _search(member: Member, role: str, last_resort: bool, among: str = _WAITS, **more: Any) -> list[Offer]:
    """One offer for each family. Turns that must wait are rare, and too slow to rule out in the search itself."""
    too_early: set[str] = set()
    while True:
        listed, ids = placeholders(sorted(too_early))
        left = f"{among} AND i.id NOT IN ({listed})" if too_early else among
        offers = _candidates(member, role, last_resort, left, **more, **ids)
        if not (found := _after_earlier_turns(member, role, [each.item_id for each in offers if each.is_later_turn])):
            break
        too_early |= found
    by_family: dict[str, Offer] = {}
    for offer in offers:
        by_family.setdefault(offer.family_id, offer)
    return list(by_family.values())


def _after_earlier_turns(member: Member, role: str, item_ids: Sequence[str]) -> set[str]:
    if not item_ids:
        return set()
    listed, ids = placeholders(item_ids)
    sql = f"""SELECT i.id FROM {_ITEMS} JOIN accounts_member m ON m.id = %(member)s
        WHERE i.id IN ({listed}) AND {rule.after_earlier_turn("m")}"""
    return {pk for (pk,) in ask(sql, member.project, role, member=member.pk, **ids)}


def _candidates(member: Member, role: str, last_resort: bool, among: str, **more: Any) -> list[Offer]:
    """An exposed member is offered a round only if its free seats outnumber the unexposed, active members for it."""
    # The member is read in a subquery so that the queue's index, already in order, drives the search.
    the_member = "SELECT 1 FROM accounts_member m WHERE m.id = %(member)s"
    # Left out for everyone else, since PostgreSQL would take time to plan it.
    not_kept = f"AND NOT {rule.kept_to_adjudicate('m')}" if role == Role.REVIEWER and member.is_adjudicator else ""
    if last_resort:
        may = f"{rule.exposed('m')} AND {rule.could_take('m')} AND {rule.no_open_seat('m')}"
        offered = f"EXISTS ({the_member} AND {may} AND {rule.TOO_FEW_UNEXPOSED} {not_kept})"
        rounds = f"{_waiting_rounds(among)} WHERE {offered} ORDER BY w.place, i.scenario_id"
    else:
        may = f"{rule.on_duty('m')} AND {rule.first_choice('m')} AND {rule.FREE_SEATS} > 0"
        rounds = f"{_ITEMS} WHERE {among} AND EXISTS ({the_member} AND {may} {not_kept}) ORDER BY {_ORDER}"
    columns = f"i.id, i.scenario_id, i.family_id, ri.round_id, i.priority, {_IS_REPAIR}, {rule.IS_LATER_TURN}"
    sql = f"SELECT {columns} FROM {rounds} LIMIT {_SEARCH_LIMIT}"
    run = ask_without_jit if last_resort or not_kept else ask
    return [Offer._make((*row, last_resort)) for row in run(sql, member.project, role, member=member.pk, **more)]


# Taking a seat. To act on one of these answers, ask under the family's lock.


class RoundEntry(NamedTuple):
    item_id: str
    revision_id: str
    type: str
    scenario_revision_id: str
    has_story: bool
    turn: int | None


class SeatStatus(NamedTuple):
    stage: str
    state: str
    on_duty: bool
    blindness_lost: bool
    exposed: bool
    turns_answered: int


def confirm_offer(member: Member, role: str, offer: Offer) -> Offer | None:
    """The offer as it is now, since its round may have opened meanwhile. None if it no longer holds."""
    found = _search(member, role, offer.last_resort, f"{_WAITS} AND i.id = %(item)s", item=offer.item_id)
    return found[0] if found else None


def entries_of(offer: Offer, role: str) -> list[RoundEntry]:
    """The items that still wait in the offer's round, or those that a new round would hold."""
    sql = f"""
        SELECT i.id, i.current_id, r.type, r.scenario_revision_id, s.story <> '', r.turn
        FROM {_ITEMS} JOIN annotation_itemrevision r ON r.id = i.current_id
          JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
        WHERE i.scenario_id = %(scenario)s AND i.status = %(status)s
          AND (ri.round_id = %(round)s OR (%(round)s = '' AND ri.round_id IS NULL AND NOT i.held))"""
    if not offer.round_id:
        # By random id, as the order of writing could hint at the keys. The rest wait for a later round.
        sql += f" ORDER BY {_RANK}, i.id LIMIT {MAX_ROUND_ITEMS}"
    parameters = {"scenario": offer.scenario_id, "status": str(WAITS_IN[role]), "round": offer.round_id or ""}
    return [RoundEntry(*row) for row in query(sql, parameters)]


def carried_seat_id(member: Member, role: str) -> str | None:
    """A seat that the upgrade from 0.1.0 copied when it split a large round, if its round still has an empty seat."""
    sql = f"""
        SELECT own.id FROM review_assignment own JOIN accounts_member m ON m.id = own.member_id
        WHERE own.member_id = %(member)s AND own.role = %(role)s AND {rule.carried("own")}
          AND {rule.on_duty("m")} AND {rule.no_open_seat("m", "own.family_id")}
          AND EXISTS (
            SELECT 1 FROM review_rounditem ri
              JOIN annotation_item i ON i.id = ri.item_id AND i.current_id = ri.revision_id
            WHERE ri.round_id = own.round_id AND i.status = %(status)s AND NOT i.held
              AND {rule.seats_without("a.state IN ('open', 'done')")} > 0)
        ORDER BY own.id LIMIT 1"""
    found = ask(sql, member.project, role, member=member.pk)
    return found[0][0] if found else None


def seat_status(assignment: Assignment) -> SeatStatus:
    sql = f"""
        SELECT a.stage, a.state, {rule.on_duty("m")}, {rule.blindness_lost("a", "m")},
          {rule.exposed("m", "a.family_id", but="a")}, a.turns_answered
        FROM review_assignment a JOIN accounts_member m ON m.id = a.member_id WHERE a.id = %(assignment)s"""
    return SeatStatus(*ask(sql, assignment.member.project, assignment.role, assignment=assignment.pk)[0])


def holders_of(project: Project, role: str, round_ids: Sequence[str]) -> list[Any]:
    """The open and finished assignments, the longest idle first. Each also has `keeps_seat` and `blindness_lost`."""
    listed, ids = placeholders(round_ids)
    sql = f"""
        SELECT a.*, {rule.keeps_seat("a", "m")} AS keeps_seat, {rule.blindness_lost("a", "m")} AS blindness_lost
        FROM review_assignment a JOIN accounts_member m ON m.id = a.member_id
        WHERE a.round_id IN ({listed}) AND a.role = %(role)s AND a.state IN ('open', 'done') ORDER BY a.touched_at"""
    return list(Assignment.objects.raw(sql, parameters_of(project, role) | ids))


# For the lead's pages. A round is named by one of its items, since it may not have opened yet.


def list_waiting(
    project: Project, role: str, item: Item | None = None
) -> list[tuple[str, str | None, int, bool, bool, int]]:
    """(item id, round id, number of items, stuck, urgent, priority) of each round in order, or of `item`'s."""
    if item is None:
        return ask(_waiting_list(), project, role)
    only = f"""AND i.scenario_id = %(scenario)s AND COALESCE(ri.round_id, '') IN (
        SELECT COALESCE(ri.round_id, '') FROM {_ITEMS} WHERE i.id = %(item)s AND {_WAITS})"""
    return ask(_waiting_list(only), project, role, scenario=item.scenario_id, item=item.pk)


def count_stuck_rounds(project: Project, role: str) -> int:
    return int(ask(f"SELECT COUNT(*) FROM ({_waiting_list()}) waits WHERE stuck", project, role)[0][0])


def who_could_take(project: Project, role: str, item_ids: Sequence[str]) -> list[tuple[str, int, str]]:
    """(item id, member id, answer) for the whole team.

    The answer is "unexposed" or "last_resort", or else why not: "kept" to adjudicate it, "after_earlier_turn",
    "paused", the state of their seat, or "exposed".
    """
    listed, ids = placeholders(item_ids)
    sql = f"""
        SELECT i.id, m.id, CASE
            WHEN {rule.could_take("m")} THEN CASE
              WHEN {rule.FREE_SEATS} > 0 AND {rule.kept_to_adjudicate("m")} THEN 'kept'
              WHEN {rule.after_earlier_turn("m")} THEN 'after_earlier_turn'
              WHEN {rule.exposed("m")} THEN 'last_resort' ELSE 'unexposed' END
            WHEN m.paused THEN 'paused' ELSE COALESCE(seat.state, 'exposed') END
        FROM {_ITEMS} JOIN accounts_member m ON m.project_id = i.project_id
          LEFT JOIN review_assignment seat ON seat.round_id = ri.round_id AND seat.member_id = m.id
        WHERE i.id IN ({listed}) ORDER BY m.id"""
    return ask_without_jit(sql, project, role, **ids)


def _waiting_list(only: str = "") -> str:
    # An idle holder may still come back, so their seat doesn't make a round stuck.
    occupied = f"""(a.state = 'done' OR ((a.state = 'open' OR {rule.carried("a")})
        AND {rule.on_duty("holder")} AND NOT {rule.blindness_lost("a", "holder")}))"""
    # Counting stops at two, which is all the seats that a round has.
    takers = f"(SELECT COUNT(*) FROM (SELECT 1 FROM accounts_member m WHERE {rule.could_take('m')} LIMIT 2) takers)"
    return f"""SELECT i.id, ri.round_id, w.items, {rule.seats_without(occupied)} > {takers} AS stuck,
          w.urgent, w.priority
        FROM {_waiting_rounds(f"{_WAITS} {only}")} ORDER BY w.place, i.scenario_id, i.id"""


def _waiting_rounds(among: str) -> str:
    """A row `w` for each round, or scenario where one could open, with one of its items as `i`.

    The conditions are the same for all of a round's items. Some read the whole round, so asking them of each item
    would cost the square of its size.
    """
    return f"""(
        SELECT MIN(i.id) AS item_id, COUNT(*) AS items, MIN({_RANK}) AS place, MAX(i.priority) AS priority,
          COUNT(CASE WHEN {_IS_URGENT} THEN 1 END) > 0 AS urgent
        FROM {_ITEMS} WHERE {among} GROUP BY i.scenario_id, ri.round_id
    ) w JOIN annotation_item i ON i.id = w.item_id {_ENTRY}"""
