"""Who may take which seat, as SQL conditions. The queue, each submission and the lead's view all use these.

It is SQL because the ORM takes longer to build such nested conditions than the database takes to run them, and
part of that would happen under the write lock. Only this module's own constants are ever put into the text.

The conditions speak of a waiting item `i` and its entry `ri` in a review round, which is NULL until the round opens.
`who` is the alias of a row of accounts_member.
"""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from accounts.models import Project
from annotation.enums import QueuePlace
from review.enums import SEATS, WAITS_IN

# In a round. A page of many more can't be sent, and nobody could work through it.
MAX_ROUND_ITEMS = 100
_ENTRY = "LEFT JOIN review_rounditem ri ON ri.revision_id = i.current_id AND ri.verifies"
ITEMS = f"annotation_item i {_ENTRY}"
WAITS = "i.project_id = %(project)s AND i.status = %(status)s AND NOT i.held"
QUEUE_ORDER = "i.priority DESC, i.queue_place, i.scenario_id"
# The first two terms of that order as one number, for finding the item that brings its round up.
QUEUE_RANK = f"(i.queue_place - {len(QueuePlace)} * i.priority)"


def rounds_that_wait(only: str = "") -> str:
    """A row `w` for each round, or scenario where one could open, with one of its items as `i`.

    The conditions below are alike for all of a round's items. Asked of each item, those that read the whole round
    would cost the square of its size.
    """
    return f"""(
        SELECT MIN(i.id) AS item_id, COUNT(*) AS items, MIN({QUEUE_RANK}) AS place FROM {ITEMS}
        WHERE {WAITS} {only} GROUP BY i.scenario_id, ri.round_id
    ) w JOIN annotation_item i ON i.id = w.item_id {_ENTRY}"""


def parameters(project: Project, role: str) -> dict[str, Any]:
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


def serves(who: str) -> str:
    has_role = f"CASE WHEN %(role)s = 'reviewer' THEN {who}.is_reviewer ELSE {who}.is_adjudicator END"
    return f"({who}.project_id = %(project)s AND NOT {who}.paused AND {has_role})"


def exposed(who: str, family: str = "i.family_id") -> str:
    """Has seen some key in the family."""
    return f"EXISTS (SELECT 1 FROM annotation_exposure e WHERE e.family_id = {family} AND e.user_id = {who}.user_id)"


def barred_from_round(who: str, round_id: str) -> str:
    """Has seen the key of a revision in the round, or wrote any revision of one of its items."""
    return f"""EXISTS (
        SELECT 1 FROM review_rounditem r JOIN annotation_exposure e ON e.item_id = r.item_id
        WHERE r.round_id = {round_id} AND e.user_id = {who}.user_id
          AND (e.via = 'wrote' OR e.revision_id = r.revision_id))"""


def _barred(who: str) -> str:
    # Any of the scenario's waiting items may enter it. The search starts from them, since a family can be far larger.
    from_unopened_round = f"""EXISTS (
        SELECT 1 FROM annotation_item s JOIN annotation_exposure e ON e.item_id = s.id
        WHERE e.user_id = {who}.user_id
          AND (e.via = 'wrote' OR e.revision_id = s.current_id)
          AND s.scenario_id = i.scenario_id AND s.status = 'in_review' AND s.queue_place > 0 AND NOT s.held)"""
    return f"CASE WHEN ri.round_id IS NULL THEN {from_unopened_round} ELSE {barred_from_round(who, 'ri.round_id')} END"


def blindness_lost(seat: str, who: str) -> str:
    """The holder has seen what they mustn't, before giving their blind answers. Anyone may take a calibration."""
    return f"""({seat}.stage IN ('scenario', 'solve') AND {seat}.purpose <> 'calibration'
      AND ({barred_from_round(who, f"{seat}.round_id")}
        OR (NOT %(allow_exposed)s AND {exposed(who, f"{seat}.family_id")})))"""


def holds(seat: str, who: str) -> str:
    """The assignment has its seat, and nobody may take it over."""
    leased = f"{seat}.touched_at > %(idle_before)s AND {serves(who)} AND NOT {blindness_lost(seat, who)}"
    return f"({seat}.state = 'done' OR ({seat}.state = 'open' AND {leased}))"


def carried_over(seat: str) -> str:
    """Waits for its holder in a part of a round that was split. No other seat is older than its round."""
    return f"""({seat}.state = 'taken_over' AND {seat}.stage <> 'done'
      AND {seat}.claimed_at < (SELECT part.opened_at FROM review_round part WHERE part.id = {seat}.round_id))"""


def seats_without(condition: str) -> str:
    """How many of the round's seats have no assignment `a`, of a member `holder`, that meets the condition."""
    return f"""(%(seats)s - (
        SELECT COUNT(*) FROM review_assignment a JOIN accounts_member holder ON holder.id = a.member_id
        WHERE a.round_id = ri.round_id AND a.role = %(role)s AND {condition}))"""


FREE_SEATS = seats_without(holds("a", "holder"))


def _new_to_round(who: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM review_assignment a WHERE a.round_id = ri.round_id AND a.member_id = {who}.id)"


def unseated_in_family(who: str, family: str = "i.family_id") -> str:
    return f"""NOT EXISTS (
        SELECT 1 FROM review_assignment a
        WHERE a.member_id = {who}.id AND a.family_id = {family} AND a.state = 'open')"""


def could_take(who: str) -> str:
    """Now or later, as a last resort included."""
    return f"""({serves(who)} AND {_new_to_round(who)}
        AND (NOT {exposed(who)} OR (%(allow_exposed)s AND NOT {_barred(who)})))"""


def offered_unexposed(who: str) -> str:
    return f"(NOT {exposed(who)} AND {_new_to_round(who)} AND {unseated_in_family(who)} AND {FREE_SEATS} > 0)"


def offered_as_last_resort(who: str) -> str:
    """Only when the free seats outnumber the unexposed, active members who could take them."""
    better = f"""(
        SELECT COUNT(*) FROM accounts_member other
        WHERE {serves("other")} AND other.active_at > %(active_after)s
          AND NOT {exposed("other")} AND {_new_to_round("other")} AND {unseated_in_family("other")})"""
    return f"({exposed(who)} AND {could_take(who)} AND {unseated_in_family(who)} AND {FREE_SEATS} > {better})"
