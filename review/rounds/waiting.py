"""For the lead: whom each round waits for, and what nobody on the team can take."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Member, Project, Role
from annotation.enums import Status, Via
from annotation.models import Exposure, Item
from review.models import Assignment
from review.rounds import queue as rules
from sombench_core.db import chunks, placeholders, query

# Counting stops at two, which is all the seats that a round has.
_TAKERS = f"(SELECT COUNT(*) FROM (SELECT 1 FROM accounts_member m WHERE {rules.could_take('m')} LIMIT 2) takers)"
# An idle holder may still come back, so their seat doesn't make a round stuck.
_OCCUPIED = f"""(a.state = 'done' OR ((a.state = 'open' OR {rules.carried_over("a")})
    AND {rules.serves("holder")} AND NOT {rules.blindness_lost("a", "holder")}))"""
_STUCK = f"{rules.seats_without(_OCCUPIED)} > {_TAKERS}"
_WAITS, _WAIT_OF_ITEM = (
    f"""SELECT i.id, ri.round_id, w.items, {_STUCK} AS stuck FROM {rules.rounds_that_wait(only)}
        ORDER BY w.place, i.scenario_id, i.id"""
    for only in (
        "",
        f"""AND i.scenario_id = %(scenario)s AND COALESCE(ri.round_id, '') IN (
            SELECT COALESCE(ri.round_id, '') FROM {rules.ITEMS} WHERE i.id = %(item)s AND {rules.WAITS})""",
    )
)
_SEATED = f"""
    SELECT a.* FROM review_assignment a JOIN accounts_member holder ON holder.id = a.member_id
    WHERE a.round_id IN (SELECT ri.round_id FROM {rules.ITEMS} WHERE i.id IN ({{}})) AND a.role = %(role)s
      AND a.state IN ('open', 'done') AND NOT {rules.blindness_lost("a", "holder")}
    ORDER BY a.seat"""
_RULED_OUT = f"""
    SELECT i.id, m.id, CASE WHEN m.paused THEN 'paused' ELSE COALESCE(seat.state, 'exposed') END
    FROM {rules.ITEMS} JOIN accounts_member m ON m.project_id = i.project_id
      LEFT JOIN review_assignment seat ON seat.round_id = ri.round_id AND seat.member_id = m.id
    WHERE i.id IN ({{}}) AND NOT {rules.could_take("m")} ORDER BY m.id"""


@dataclass
class WaitingRound:
    """A round, or all that have yet to open on a scenario. `item_id` is one of its items."""

    role: str
    item_id: str
    round_id: str | None
    item_count: int
    stuck: bool
    holders: list[Assignment] = field(default_factory=list)
    free_seats: int = 0
    unexposed: list[Member] = field(default_factory=list)
    last_resort: list[Member] = field(default_factory=list)
    # Of a stuck round: the others who have the role, by why they may not take it.
    ruled_out: dict[str, list[Member]] = field(default_factory=dict)


def waiting_rounds(project: Project, role: str, *, item: Item | None = None) -> list[WaitingRound]:
    """All of them in the queue's order, or the one that `item` is in. `describe` fills in the people."""
    parameters = rules.parameters(project, role)
    if item:
        rows = query(_WAIT_OF_ITEM, parameters | {"scenario": item.scenario_id, "item": item.pk})
    else:
        rows = query(_WAITS, parameters)
    return [WaitingRound(role, item_id, round_id, count, bool(stuck)) for item_id, round_id, count, stuck in rows]


def whole_queue(project: Project) -> list[WaitingRound]:
    """The stuck rounds, then those that have begun, then the rest."""
    waits = [*waiting_rounds(project, Role.ADJUDICATOR), *waiting_rounds(project, Role.REVIEWER)]
    return sorted(waits, key=lambda wait: (not wait.stuck, not wait.round_id))


def stuck_rounds(project: Project, role: str) -> int:
    return int(query(f"SELECT COUNT(*) FROM ({_WAITS}) waits WHERE stuck", rules.parameters(project, role))[0][0])


def add_people(project: Project, waits: list[WaitingRound]) -> list[WaitingRound]:
    members = project.members.select_related("user").in_bulk()
    for role in {wait.role for wait in waits}:
        for chunk in chunks([wait for wait in waits if wait.role == role]):
            _name_people({wait.item_id: wait for wait in chunk}, members, rules.parameters(project, role))
    return waits


def _name_people(by_item: dict[str, WaitingRound], members: dict[int, Member], parameters: dict[str, Any]) -> None:
    listed, ids = placeholders(list(by_item))
    parameters = parameters | ids
    holders: dict[str | None, list[Assignment]] = defaultdict(list)
    for assignment in Assignment.objects.raw(_SEATED.format(listed), parameters):
        assignment.member = members[assignment.member_id]
        holders[assignment.round_id].append(assignment)
    for item_id, free_seats in query(
        f"SELECT i.id, {rules.FREE_SEATS} FROM {rules.ITEMS} WHERE i.id IN ({listed})", parameters
    ):
        wait = by_item[item_id]
        wait.free_seats, wait.holders = free_seats, holders[wait.round_id]
    takers = f"""
        SELECT i.id, m.id, {rules.exposed("m")}
        FROM {rules.ITEMS} LEFT JOIN accounts_member m ON {rules.could_take("m")}
        WHERE i.id IN ({listed}) ORDER BY m.id"""
    for item_id, member_id, exposed in query(takers, parameters):
        if member_id in members:
            (by_item[item_id].last_resort if exposed else by_item[item_id].unexposed).append(members[member_id])
    if any(wait.stuck for wait in by_item.values()):
        for item_id, member_id, why in query(_RULED_OUT.format(listed), parameters):
            wait, member = by_item[item_id], members.get(member_id)
            if wait.stuck and member and member.has(wait.role) and all(seat.member != member for seat in wait.holders):
                wait.ruled_out.setdefault(_reason(why), []).append(member)


def _reason(why: str) -> str:
    reasons = {
        "paused": _("Paused:"),
        "skipped": _("Skipped it:"),
        "exposed": _("Wrote it, or saw a key in its family:"),
    }
    return reasons.get(why) or _("Already had a seat in it:")


def _can_staff(members: list[Member]) -> bool:
    reviewers = {member.pk for member in members if member.is_reviewer}
    return any(len(reviewers - {member.pk}) >= 2 for member in members if member.is_adjudicator)


def team_warning(project: Project) -> str:
    """Empty if the team can take every pending item through review and adjudication."""
    team = [member for member in project.members.filter(paused=False).select_related("user") if member.takes_seats]
    if not _can_staff(team):
        return _("The team is too small. It needs two reviewers and, besides them, an adjudicator.")
    pending = Item.objects.filter(project=project).exclude(status__in=[Status.VERIFIED, Status.DISCARDED])
    wrote = Exposure.objects.filter(via=Via.WROTE, item__in=pending)
    author_ids = set(wrote.values_list("user_id", flat=True).distinct())
    if not _can_staff([member for member in team if member.user_id not in author_ids]):
        message = _(
            "The team may be too small. Nobody reviews what they wrote, imported or edited, "
            "and that is so of %(names)s. "
            "Each item needs two reviewers and an adjudicator who wrote none of it."
        )
        return message % {"names": ", ".join(member.user.username for member in team if member.user_id in author_ids)}
    return ""
