"""Each person's items by week, against the target that they had then.

Every kind of round counts alike, so that no figure tells a catch or an audit from a review.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import Func, IntegerField, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.enums import Action, Role
from accounts.models import Member, Project
from review.enums import SeatState
from review.models import Answer, Assignment
from sombench_core.tables import Column, Table, Word
from sombench_site.dashboard.targets import Targets
from sombench_site.dashboard.weeks import WEEK, person_cell, person_column, start_of, this_week, week_cell, week_of


class PersonWeek(NamedTuple):
    member: Member
    week: date
    items: int
    target: int | None

    @property
    def met(self) -> bool | None:
        return None if self.target is None else self.items >= self.target


def finished_rounds(seats: QuerySet[Assignment]) -> list[tuple[int, date, int]]:
    """(member id, local day, items) of each of these seats whose verdicts are in."""
    answers = Answer.objects.filter(assignment=OuterRef("pk")).values(count=Func("assignment", function="COUNT"))
    rows = seats.filter(finished_at__isnull=False).values_list(
        "member_id", "finished_at", Subquery(answers, output_field=IntegerField())
    )
    zone = timezone.get_current_timezone()
    return [(member_id, at.astimezone(zone).date(), items) for member_id, at, items in rows]


def _items_by_week(people: Sequence[Member], since: date | None = None) -> Counter[tuple[int, date]]:
    seats = Assignment.objects.filter(member__in=people, state=SeatState.DONE)
    counts: Counter[tuple[int, date]] = Counter()
    for member_id, day, items in finished_rounds(seats.filter(finished_at__gte=start_of(since)) if since else seats):
        counts[member_id, week_of(day)] += items
    return counts


class _Memberships:
    """People's roles and pauses in the past, from the audit log, so that changing them rewrites no week."""

    def __init__(self, project: Project) -> None:
        self._events: dict[str, list[tuple[datetime, str, dict[str, Any]]]] = defaultdict(list)
        events = project.events.filter(action__in=[Action.JOINED, Action.MEMBER_CHANGED]).order_by("pk")
        for name, at, action, detail in events.values_list("target", "at", "action", "detail"):
            self._events[name].append((at, action, detail))

    def before(self, member: Member, moment: datetime) -> dict[str, bool]:
        roles: set[str] = set()
        paused = False
        for at, action, detail in self._events[member.user.username]:
            if at < moment:
                # Joining again adds roles.
                roles = set(detail["roles"]) | (roles if action == Action.JOINED else set())
                paused = detail.get("paused", paused)
        return {"reviews": Role.REVIEWER in roles, "adjudicates": Role.ADJUDICATOR in roles, "paused": paused}


def current_week(member: Member) -> PersonWeek:
    week = this_week()
    return PersonWeek(
        member, week, _items_by_week([member], week)[member.pk, week], Targets(member.project).now(member)
    )


def weekly_progress(project: Project, people: Sequence[Member]) -> list[PersonWeek]:
    """The latest week first. An earlier week has a row for whoever had a target at its end, or finished a round."""
    targets, memberships, done, week = Targets(project), _Memberships(project), _items_by_week(people), this_week()
    rows = [
        PersonWeek(member, week, done[member.pk, week], targets.now(member))
        for member in people
        if member.takes_seats or done[member.pk, week]
    ]
    first = min([week_of(timezone.localdate(project.created_at)), *(each for _member, each in done)])
    while (week := week - WEEK) >= first:
        end = start_of(week + WEEK)
        for member in people:
            target = targets.of(member.pk, week, **memberships.before(member, end))
            if target or done[member.pk, week]:
                rows.append(PersonWeek(member, week, done[member.pk, week], target))
    return rows


def recent_weeks(progress: Sequence[PersonWeek], count: int = 4) -> tuple[list[date], dict[Member, list[Any]]]:
    """The last weeks that are over, and each person's row in each of them, or None."""
    weeks = sorted({row.week for row in progress} - {this_week()}, reverse=True)[:count]
    found = {(row.member, row.week): row for row in progress if row.week in weeks}
    people = sorted({member for member, _week in found}, key=lambda member: member.user.username)
    return weeks, {member: [found.get((member, week)) for week in weeks] for member in people}


def _standing(row: PersonWeek) -> Word:
    if row.target is None:
        return Word(None, _("No target"))
    if row.met:
        return Word(True, _("Target met"))
    words = _("%(count)d to go") if row.week == this_week() else _("%(count)d short")
    return Word(False, words % {"count": row.target - row.items})


def weeks_table(progress: Sequence[PersonWeek]) -> Table:
    rows = [
        {
            "week": week_cell(row.week),
            "person": person_cell(row.member),
            "items": row.items,
            "target": Word(row.target, None if row.target else "–"),
            "met": _standing(row),
            "scripted": row.member.user.is_scripted,
        }
        for row in progress
    ]
    columns = [
        Column("week", _("Week from Monday")),
        person_column({row.member for row in progress}),
        Column("items", _("Items judged"), "count"),
        Column("target", _("Weekly target"), "count"),
        Column("met", _("Against the target")),
        Column("scripted"),
    ]
    note = _(
        "An item counts in the week when its round was finished, in any kind of round. "
        "Rounds that were voided, skipped or taken over don’t count."
    )
    return Table("weeks", _("Progress by week"), columns, rows, note)
