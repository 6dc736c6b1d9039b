"""The review queue: what waits, in what order, and who may take which seat. These functions only read.

It is SQL because the ORM takes longer to build such nested conditions than the database takes to run them, and
part of that would happen under the write lock. Only this module's own constants are ever put into the text.

In the SQL, `i` is a waiting item and `ri` its entry in a review round, which is NULL until the round opens. `s` is
an exercise's scenario. The arguments `who` and `seat` are aliases of a member's row and an assignment's row.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import QueuePlace
from annotation.models import Item
from review.enums import SEATS, WAITS_IN, Purpose
from review.models import Assignment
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
# Every claim asks about one story, which is quick. Listing all that a person has skipped reads all their seats.
_HAS_SKIPPED = """
    SELECT 1 FROM annotation_scenariorevision s JOIN review_round r ON r.scenario_revision_id = s.id
    WHERE s.scenario_id = %(scenario)s AND EXISTS (
      SELECT 1 FROM review_assignment a WHERE a.round_id = r.id AND a.member_id = %(member)s AND a.state = 'skipped')
    LIMIT 1"""
_SKIPPED = """
    SELECT s.scenario_id FROM review_assignment a JOIN review_round r ON r.id = a.round_id
      JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
    WHERE a.member_id = %(member)s AND a.state = 'skipped'"""


class Offer(NamedTuple):
    item_id: str
    scenario_id: str
    family_id: str
    round_id: str | None
    last_resort: bool  # the member has seen a key in the family


def find_offers(member: Member, role: str) -> list[Offer]:
    """The member's best few rounds, one per family. Every unexposed round comes before any exposed one.

    `claiming.claim_next` puts a person's unfinished seats and the exercises before these.
    """
    for last_resort in (False, True):
        if offers := _search(member, role, last_resort):
            # Otherwise someone who skips a story of many rounds would have to skip each of them.
            if query(_HAS_SKIPPED, {"member": member.pk, "scenario": offers[0].scenario_id}):
                offers = _search(member, role, last_resort, f"AND i.scenario_id NOT IN ({_SKIPPED})") or offers
            return offers
    return []


def _search(member: Member, role: str, last_resort: bool, only: str = "", **more: str) -> list[Offer]:
    """An exposed member is offered a round only if its free seats outnumber the unexposed, active members for it."""
    # The member is read in a subquery so that the queue's index, already in order, drives the search.
    the_member = "SELECT 1 FROM accounts_member m WHERE m.id = %(member)s"
    if last_resort:
        others = f"(SELECT COUNT(*) FROM accounts_member other WHERE {_active('other')} AND {_first_choice('other')})"
        offered = f"{_exposed('m')} AND {_could_take('m')} AND {_no_open_seat('m')} AND {_FREE_SEATS} > {others}"
        rounds = f"{_waiting_rounds(only)} WHERE EXISTS ({the_member} AND {offered}) ORDER BY w.place, i.scenario_id"
    else:
        offered = f"{_on_duty('m')} AND {_first_choice('m')} AND {_FREE_SEATS} > 0"
        rounds = f"{_ITEMS} WHERE {_WAITS} {only} AND EXISTS ({the_member} AND {offered}) ORDER BY {_ORDER}"
    sql = f"SELECT i.id, i.scenario_id, i.family_id, ri.round_id FROM {rounds} LIMIT {_SEARCH_LIMIT}"
    by_family: dict[str, Offer] = {}
    for row in _ask(sql, member.project, role, member=member.pk, **more):
        offer = Offer._make((*row, last_resort))
        by_family.setdefault(offer.family_id, offer)
    return list(by_family.values())


# Taking a seat. To act on one of these answers, ask under the family's lock.


class RoundEntry(NamedTuple):
    item_id: str
    revision_id: str
    type: str
    scenario_revision_id: str
    has_story: bool


class SeatStatus(NamedTuple):
    stage: str
    state: str
    on_duty: bool
    blindness_lost: bool
    exposed: bool


def confirm_offer(member: Member, role: str, offer: Offer) -> Offer | None:
    """The offer as it is now, since its round may have opened meanwhile. None if it no longer holds."""
    found = _search(member, role, offer.last_resort, "AND i.id = %(item)s", item=offer.item_id)
    return found[0] if found else None


def entries_of(offer: Offer, role: str) -> list[RoundEntry]:
    """The items that still wait in the offer's round, or those that a new round would hold."""
    sql = f"""
        SELECT i.id, i.current_id, r.type, r.scenario_revision_id, s.story <> ''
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
        WHERE own.member_id = %(member)s AND own.role = %(role)s AND {_carried("own")}
          AND {_on_duty("m")} AND {_no_open_seat("m", "own.family_id")}
          AND EXISTS (
            SELECT 1 FROM review_rounditem ri
              JOIN annotation_item i ON i.id = ri.item_id AND i.current_id = ri.revision_id
            WHERE ri.round_id = own.round_id AND i.status = %(status)s AND NOT i.held
              AND {_seats_without("a.state IN ('open', 'done')")} > 0)
        ORDER BY own.id LIMIT 1"""
    found = _ask(sql, member.project, role, member=member.pk)
    return found[0][0] if found else None


def seat_status(assignment: Assignment) -> SeatStatus:
    sql = f"""
        SELECT a.stage, a.state, {_on_duty("m")}, {_blindness_lost("a", "m")}, {_exposed("m", "a.family_id")}
        FROM review_assignment a JOIN accounts_member m ON m.id = a.member_id WHERE a.id = %(assignment)s"""
    return SeatStatus(*_ask(sql, assignment.member.project, assignment.role, assignment=assignment.pk)[0])


def holders_of(project: Project, role: str, round_ids: Sequence[str]) -> list[Any]:
    """The open and finished assignments, the longest idle first. Each also has `keeps_seat` and `blindness_lost`."""
    listed, ids = placeholders(round_ids)
    sql = f"""
        SELECT a.*, {_keeps_seat("a", "m")} AS keeps_seat, {_blindness_lost("a", "m")} AS blindness_lost
        FROM review_assignment a JOIN accounts_member m ON m.id = a.member_id
        WHERE a.round_id IN ({listed}) AND a.role = %(role)s AND a.state IN ('open', 'done') ORDER BY a.touched_at"""
    return list(Assignment.objects.raw(sql, _parameters(project, role) | ids))


# Exercises and disputes

_SCENARIOS = "review_exercise x JOIN review_exercisescenario s ON s.exercise_id = x.id"
_IS_OPEN = "x.project_id = %(project)s AND x.closed_at IS NULL"


class ExerciseOffer(NamedTuple):
    purpose: str
    scenario_id: str
    family_id: str


def find_exercise_offer(member: Member, role: str, purpose: str, scenario_id: str = "") -> ExerciseOffer | None:
    """The member's next scenario of this purpose. With `scenario_id`, that one if they may still take it."""
    sql = f"""
        SELECT s.id, s.family_id FROM {_SCENARIOS} JOIN accounts_member m ON m.id = %(member)s
        WHERE {_IS_OPEN} AND x.purpose = '{Purpose(purpose)}' AND (%(scenario)s = '' OR s.id = %(scenario)s)
          AND {_on_duty("m")} AND {_no_open_seat("m", "s.family_id")} AND {_MAY_TAKE[purpose]}
        ORDER BY x.created_at, {"RANDOM()" if purpose == Purpose.CATCH else "s.position"} LIMIT 1"""
    found = _ask(sql, member.project, role, member=member.pk, scenario=scenario_id)
    return ExerciseOffer(purpose, *found[0]) if found else None


def stuck_cases(project: Project) -> set[str]:
    """The ids of the open cases that no adjudicator on the team may take."""
    return _stuck_scenarios(project, Role.ADJUDICATOR, f"x.purpose = 'dispute' AND {_CASE_WAITS}", _impartial("m"))


def stuck_audit_scenarios(project: Project) -> set[str]:
    """The ids of those in the open audit that still wait, and for which no reviewer is fresh."""
    return _stuck_scenarios(project, Role.REVIEWER, f"x.purpose = 'audit' AND {_NOBODY_KEEPS_IT}", _fresh("m"))


def _stuck_scenarios(project: Project, role: str, waits: str, may_take: str) -> set[str]:
    sql = f"""
        SELECT s.id FROM {_SCENARIOS} WHERE {_IS_OPEN} AND {waits}
          AND NOT EXISTS (SELECT 1 FROM accounts_member m WHERE {_on_duty("m")} AND {may_take})"""
    return {pk for (pk,) in _ask(sql, project, role)}


# For the lead's pages. A round is named by one of its items, since it may not have opened yet.


def list_waiting(project: Project, role: str, item: Item | None = None) -> list[tuple[str, str | None, int, bool]]:
    """(item id, round id, number of items, stuck) of each round in the queue's order, or of the one with `item`."""
    if item is None:
        return _ask(_waiting_list(), project, role)
    only = f"""AND i.scenario_id = %(scenario)s AND COALESCE(ri.round_id, '') IN (
        SELECT COALESCE(ri.round_id, '') FROM {_ITEMS} WHERE i.id = %(item)s AND {_WAITS})"""
    return _ask(_waiting_list(only), project, role, scenario=item.scenario_id, item=item.pk)


def count_stuck_rounds(project: Project, role: str) -> int:
    return int(_ask(f"SELECT COUNT(*) FROM ({_waiting_list()}) waits WHERE stuck", project, role)[0][0])


def who_could_take(project: Project, role: str, item_ids: Sequence[str]) -> list[tuple[str, int, str]]:
    """(item id, member id, answer) for the whole team.

    The answer is "unexposed" or "last_resort", or else why not: "paused", the state of their seat, or "exposed".
    """
    listed, ids = placeholders(item_ids)
    sql = f"""
        SELECT i.id, m.id, CASE
            WHEN {_could_take("m")} THEN CASE WHEN {_exposed("m")} THEN 'last_resort' ELSE 'unexposed' END
            WHEN m.paused THEN 'paused' ELSE COALESCE(seat.state, 'exposed') END
        FROM {_ITEMS} JOIN accounts_member m ON m.project_id = i.project_id
          LEFT JOIN review_assignment seat ON seat.round_id = ri.round_id AND seat.member_id = m.id
        WHERE i.id IN ({listed}) ORDER BY m.id"""
    return _ask(sql, project, role, **ids)


def _waiting_list(only: str = "") -> str:
    # An idle holder may still come back, so their seat doesn't make a round stuck.
    occupied = f"""(a.state = 'done' OR ((a.state = 'open' OR {_carried("a")})
        AND {_on_duty("holder")} AND NOT {_blindness_lost("a", "holder")}))"""
    # Counting stops at two, which is all the seats that a round has.
    takers = f"(SELECT COUNT(*) FROM (SELECT 1 FROM accounts_member m WHERE {_could_take('m')} LIMIT 2) takers)"
    return f"""SELECT i.id, ri.round_id, w.items, {_seats_without(occupied)} > {takers} AS stuck
        FROM {_waiting_rounds(only)} ORDER BY w.place, i.scenario_id, i.id"""


# Who may take a seat: the conditions of the queries above


def _parameters(project: Project, role: str) -> dict[str, Any]:
    now = timezone.now()
    return {
        "project": project.pk,
        "role": str(role),
        "status": str(WAITS_IN[role]),
        "seats": SEATS[role],
        "allow_exposed": project.allow_exposed,
        "idle_before": now - timedelta(minutes=project.lease_minutes),
        "active_after": now - timedelta(hours=project.active_hours),
    }


def _ask(sql: str, project: Project, role: str, /, **more: Any) -> list[Any]:
    return query(sql, _parameters(project, role) | more)


def _waiting_rounds(only: str = "") -> str:
    """A row `w` for each round, or scenario where one could open, with one of its items as `i`.

    The conditions are the same for all of a round's items. Some read the whole round, so asking them of each item
    would cost the square of its size.
    """
    return f"""(
        SELECT MIN(i.id) AS item_id, COUNT(*) AS items, MIN({_RANK}) AS place FROM {_ITEMS}
        WHERE {_WAITS} {only} GROUP BY i.scenario_id, ri.round_id
    ) w JOIN annotation_item i ON i.id = w.item_id {_ENTRY}"""


def _first_choice(who: str) -> str:
    return f"(NOT {_exposed(who)} AND {_new_to_round(who)} AND {_no_open_seat(who)})"


def _could_take(who: str) -> str:
    """Now or later, even if only as a last resort."""
    return f"""({_on_duty(who)} AND {_new_to_round(who)}
        AND (NOT {_exposed(who)} OR (%(allow_exposed)s AND NOT {_barred(who)})))"""


def _on_duty(who: str) -> str:
    has_role = f"CASE WHEN %(role)s = 'reviewer' THEN {who}.is_reviewer ELSE {who}.is_adjudicator END"
    return f"({who}.project_id = %(project)s AND NOT {who}.paused AND {has_role})"


def _active(who: str) -> str:
    return f"({_on_duty(who)} AND {who}.active_at > %(active_after)s)"


def _new_to_round(who: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM review_assignment a WHERE a.round_id = ri.round_id AND a.member_id = {who}.id)"


def _no_open_seat(who: str, family: str = "i.family_id") -> str:
    return f"""NOT EXISTS (
        SELECT 1 FROM review_assignment a
        WHERE a.member_id = {who}.id AND a.family_id = {family} AND a.state = 'open')"""


def _exposed(who: str, family: str = "i.family_id") -> str:
    """Has seen some key in the family."""
    return f"EXISTS (SELECT 1 FROM annotation_exposure e WHERE e.family_id = {family} AND e.user_id = {who}.user_id)"


def _barred_from_round(who: str, round_id: str) -> str:
    """Has seen the key of a revision in the round, or wrote any revision of one of its items."""
    return f"""EXISTS (
        SELECT 1 FROM review_rounditem r JOIN annotation_exposure e ON e.item_id = r.item_id
        WHERE r.round_id = {round_id} AND e.user_id = {who}.user_id
          AND (e.via = 'wrote' OR e.revision_id = r.revision_id))"""


def _barred(who: str) -> str:
    # Any waiting item of the scenario may enter a new round. The search starts from them, as a family can be large.
    from_new_round = f"""EXISTS (
        SELECT 1 FROM annotation_item s JOIN annotation_exposure e ON e.item_id = s.id
        WHERE e.user_id = {who}.user_id AND (e.via = 'wrote' OR e.revision_id = s.current_id)
          AND s.scenario_id = i.scenario_id AND s.status = 'in_review' AND s.queue_place > 0 AND NOT s.held)"""
    return f"CASE WHEN ri.round_id IS NULL THEN {from_new_round} ELSE {_barred_from_round(who, 'ri.round_id')} END"


def _blindness_lost(seat: str, who: str) -> str:
    """The holder has seen what they mustn't, before giving their blind answers. Anyone may take a calibration."""
    return f"""({seat}.stage IN ('scenario', 'solve') AND {seat}.purpose <> 'calibration'
      AND ({_barred_from_round(who, f"{seat}.round_id")}
        OR (NOT %(allow_exposed)s AND {_exposed(who, f"{seat}.family_id")})))"""


def _keeps_seat(seat: str, who: str) -> str:
    """The assignment has its seat, and nobody may take it over."""
    leased = f"{seat}.touched_at > %(idle_before)s AND {_on_duty(who)} AND NOT {_blindness_lost(seat, who)}"
    return f"({seat}.state = 'done' OR ({seat}.state = 'open' AND {leased}))"


def _carried(seat: str) -> str:
    """Waits for its holder in a part of a round that the upgrade split. No other seat is older than its round."""
    return f"""({seat}.state = 'taken_over' AND {seat}.stage <> 'done'
      AND {seat}.claimed_at < (SELECT part.opened_at FROM review_round part WHERE part.id = {seat}.round_id))"""


def _seats_without(condition: str) -> str:
    """How many of the round's seats have no assignment `a`, of a member `holder`, that meets the condition."""
    return f"""(%(seats)s - (
        SELECT COUNT(*) FROM review_assignment a JOIN accounts_member holder ON holder.id = a.member_id
        WHERE a.round_id = ri.round_id AND a.role = %(role)s AND {condition}))"""


_FREE_SEATS = _seats_without(_keeps_seat("a", "holder"))

# Who may take an exercise's scenario. Each person who takes it has a round of their own.


def _no_seat_on_scenario(condition: str) -> str:
    return f"""NOT EXISTS (SELECT 1 FROM review_round r JOIN review_assignment a ON a.round_id = r.id
        JOIN accounts_member holder ON holder.id = a.member_id WHERE r.exercise_scenario_id = s.id AND {condition})"""


def _new_to_scenario(who: str) -> str:
    return _no_seat_on_scenario(f"a.member_id = {who}.id")


def _fresh(who: str) -> str:
    return f"(NOT {_exposed(who, 's.family_id')} AND {_new_to_scenario(who)})"


def _impartial(who: str) -> str:
    """Didn't raise the case, never had a seat on its item, and has seen the key of none of its revisions."""
    return f"""({_new_to_scenario(who)} AND (%(allow_exposed)s OR NOT {_exposed(who, "s.family_id")}) AND NOT EXISTS (
        SELECT 1 FROM review_dispute d JOIN annotation_itemrevision disputed ON disputed.id = d.revision_id
        WHERE d.case_id = s.id AND (d.entered_by_id = {who}.user_id
          OR EXISTS (
            SELECT 1 FROM annotation_exposure e WHERE e.item_id = disputed.item_id AND e.user_id = {who}.user_id)
          OR EXISTS (
            SELECT 1 FROM annotation_itemrevision v JOIN review_rounditem entry ON entry.revision_id = v.id
              JOIN review_assignment seat ON seat.round_id = entry.round_id
            WHERE v.item_id = disputed.item_id AND seat.member_id = {who}.id))))"""


_NOBODY_KEEPS_IT = _no_seat_on_scenario(_keeps_seat("a", "holder"))
_CASE_WAITS = f"(NOT EXISTS (SELECT 1 FROM review_ruling u WHERE u.case_id = s.id) AND {_NOBODY_KEEPS_IT})"
_MAY_TAKE: dict[str, str] = {
    Purpose.CALIBRATION: _new_to_scenario("m"),
    Purpose.AUDIT: f"{_fresh('m')} AND {_NOBODY_KEEPS_IT}",
    Purpose.CATCH: f"NOT s.withdrawn AND {_fresh('m')}",
    # An adjudicator who has seen another key in the family gets a case only if every active one has too.
    Purpose.DISPUTE: f"""{_CASE_WAITS} AND {_impartial("m")} AND (NOT {_exposed("m", "s.family_id")} OR NOT EXISTS (
        SELECT 1 FROM accounts_member other
        WHERE {_active("other")} AND NOT {_exposed("other", "s.family_id")} AND {_impartial("other")}))""",
}
