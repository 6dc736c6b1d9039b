"""For the lead: whom each round waits for, and which rounds are stuck because too few people may take them."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.episodes import live_turns
from annotation.models import Exposure, Item
from review.enums import SEATS, WAITS_IN
from review.rounds import queue
from sombench_core.db import chunks
from sombench_core.tables import Column, Table


@dataclass
class WaitingRound:
    """A round, or all of a scenario's rounds that have yet to open. `item_id` is one of its items."""

    role: str
    item_id: str
    round_id: str | None
    item_count: int
    stuck: bool
    urgent: bool  # a repair or a raised priority, which the exposed are offered before ordinary rounds
    priority: int  # the highest of its items'
    length_hidden: bool = False  # by `hide_later_turns`
    holders: list[Any] = field(default_factory=list)  # from `queue.holders_of`
    unexposed: list[Member] = field(default_factory=list)
    last_resort: list[Member] = field(default_factory=list)
    kept_to_adjudicate: list[Member] = field(default_factory=list)
    after_earlier_turn: list[Member] = field(default_factory=list)
    # Of a stuck round: the others who have the role, by why they may not take it.
    ruled_out: dict[str, list[Member]] = field(default_factory=dict)

    @property
    def free_seats(self) -> int:
        return SEATS[self.role] - sum(seat.keeps_seat for seat in self.holders)

    def record(self) -> dict[str, Any]:
        return {
            "item": self.item_id,
            "round": self.round_id,
            "role": str(self.role),
            "items": self.item_count,
            "stuck": self.stuck,
            "free_seats": self.free_seats,
            "holders": [seat.member.user.username for seat in self.holders],
            "can_take": [member.user.username for member in self.unexposed],
            "last_resort": [member.user.username for member in self.last_resort],
            "urgent": self.urgent,
            "kept_to_adjudicate": [member.user.username for member in self.kept_to_adjudicate],
            "priority": self.priority,
            "length_hidden": self.length_hidden,
            "after_earlier_turn": [member.user.username for member in self.after_earlier_turn],
        }


def waiting_rounds(project: Project, role: str, *, item: Item | None = None) -> list[WaitingRound]:
    """All of them in the queue's order, or the one that `item` is in. `add_people` fills in the rest."""
    rows = queue.list_waiting(project, role, item)
    return [
        WaitingRound(role, item_id, round_id, count, bool(stuck), bool(urgent), priority)
        for item_id, round_id, count, stuck, urgent, priority in rows
    ]


def whole_queue(project: Project) -> list[WaitingRound]:
    """The stuck rounds first. Then as they are handed out: by priority, and those that have begun before the rest."""
    waits = [*waiting_rounds(project, Role.ADJUDICATOR), *waiting_rounds(project, Role.REVIEWER)]
    return sorted(waits, key=lambda wait: (not wait.stuck, -wait.priority, not wait.round_id))


def add_people(project: Project, waits: list[WaitingRound]) -> list[WaitingRound]:
    members = project.members.select_related("user").in_bulk()
    for role in {wait.role for wait in waits}:
        for chunk in chunks([wait for wait in waits if wait.role == role]):
            _add_people(project, role, {wait.item_id: wait for wait in chunk}, members)
    return waits


def _add_people(project: Project, role: str, by_item: dict[str, WaitingRound], members: dict[int, Member]) -> None:
    reasons = {
        "paused": _("Paused:"),
        "skipped": _("Skipped it:"),
        "exposed": _("Wrote it, or saw a key in its family:"),
    }
    by_round = {wait.round_id: wait for wait in by_item.values() if wait.round_id}
    for seat in sorted(queue.holders_of(project, role, list(by_round)), key=lambda each: each.seat):
        if not seat.blindness_lost:
            seat.member = members[seat.member_id]
            by_round[seat.round_id].holders.append(seat)
    for item_id, member_id, answer in queue.who_could_take(project, role, list(by_item)):
        wait, member = by_item[item_id], members.get(member_id)
        if member is None or not member.has(role):
            continue
        if answer == "unexposed":
            wait.unexposed.append(member)
        elif answer == "last_resort":
            wait.last_resort.append(member)
        elif answer == "kept":
            wait.kept_to_adjudicate.append(member)
        elif answer == "after_earlier_turn":
            wait.after_earlier_turn.append(member)
        elif wait.stuck and all(seat.member != member for seat in wait.holders):
            wait.ruled_out.setdefault(reasons.get(answer) or _("Already had a seat in it:"), []).append(member)


def hide_later_turns(viewer: Member, waits: list[WaitingRound]) -> list[WaitingRound]:
    """To someone who may yet play it, an episode is one item: its first turn. Call it after `add_people`."""
    if not viewer.takes_seats:
        return waits
    turns = Item.objects.filter(project=viewer.project_id, scenario__is_episode=True, status__in=WAITS_IN.values())
    episode_of = dict(turns.values_list("pk", "scenario"))
    live = live_turns(episode_of[wait.item_id] for wait in waits if wait.item_id in episode_of)
    for wait in waits:
        if found := live.get(episode_of.get(wait.item_id, "")):
            wait.item_id, wait.item_count, wait.length_hidden = found[0].pk, 1, True
    return waits


def queue_table(project: Project, viewer: Member | None = None) -> Table:
    waits = add_people(project, whole_queue(project))
    rows = [
        {name: " ".join(value) if isinstance(value, list) else value for name, value in wait.record().items()}
        for wait in (hide_later_turns(viewer, waits) if viewer else waits)
    ]
    names = ("item", "round", "role", "items", "stuck", "free_seats", "holders", "can_take", "last_resort")
    columns = [Column(name) for name in (*names, "urgent", "kept_to_adjudicate", "priority", "after_earlier_turn")]
    return Table("queue", _("Queue"), columns, rows)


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
