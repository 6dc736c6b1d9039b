"""Active hours by person and week: the time between a person's actions, leaving out every long pause.

Hours are never split by the kind of work, which could tell a person that they had had a catch or an audit.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, tzinfo
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.enums import Action
from accounts.models import AuditEvent, Member
from evaluation.models import Marking
from review.activity import LONGEST_PAUSE
from review.models import Assignment, WorkPeriod
from sombench_core.errors import Invalid
from sombench_core.tables import Column, Table
from sombench_site.dashboard.weekly_progress import finished_rounds
from sombench_site.dashboard.weeks import DAY, person_cell, person_column, start_of, week_cell, week_of

Period = tuple[datetime, datetime]
# What a person did on a day, by the keys of `_COUNTS`.
Work = dict[tuple[int, date], Counter[str]]
_COUNTS = ("seconds", "rounds", "items", "marks", "edits")
_EDITS = (Action.ITEM_WRITTEN, Action.ITEM_REVISED, Action.ITEM_HANDED_BACK)


def joined(periods: Iterable[Period]) -> list[Period]:
    """Periods that overlap, or have only a short pause between them, become one. So no second counts twice."""
    result: list[Period] = []
    for start, end in sorted(periods):
        if result and start - result[-1][1] <= LONGEST_PAUSE:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        else:
            result.append((start, end))
    return result


def _by_day(start: datetime, end: datetime, zone: tzinfo) -> Iterator[tuple[date, int]]:
    """In whole seconds, so that any two tables of the same days add up to the same."""
    day, last = start.astimezone(zone).date(), end.astimezone(zone).date()
    while start < end:
        until = end if day == last else start_of(day + DAY)
        yield day, round(until.timestamp()) - round(start.timestamp())
        start, day = until, day + DAY


def _time_and_edits(people: Sequence[Member], since: date | None) -> Work:
    """`since` only spares reading: the day before it is read too, as a period may begin there."""
    work: Work = defaultdict(Counter)
    zone = timezone.get_current_timezone()
    periods: dict[int, list[Period]] = defaultdict(list)
    stored = WorkPeriod.objects.filter(member__in=people)
    markings = Marking.objects.filter(member__in=people)
    member_ids = {member.user_id: member.pk for member in people}
    edits = AuditEvent.objects.filter(project=people[0].project_id, action__in=_EDITS, actor__in=member_ids)
    if since:
        eve = start_of(since - DAY)
        stored, edits = stored.filter(ended_at__gte=eve), edits.filter(at__gte=eve)
        markings = markings.exclude(marked_at__lt=eve)
    for member_id, start, end in stored.values_list("member_id", "started_at", "ended_at"):
        periods[member_id].append((start, end))
    for member_id, claimed_at, marked_at in markings.values_list("member_id", "claimed_at", "marked_at"):
        periods[member_id].append((claimed_at, claimed_at))
        if marked_at:
            periods[member_id].append((marked_at, marked_at))
            work[member_id, marked_at.astimezone(zone).date()]["marks"] += 1
    for user_id, at in edits.values_list("actor_id", "at"):
        periods[member_ids[user_id]].append((at, at))
        work[member_ids[user_id], at.astimezone(zone).date()]["edits"] += 1
    for member_id, own in periods.items():
        for period in joined(own):
            for day, seconds in _by_day(*period, zone):
                work[member_id, day]["seconds"] += seconds
    return work


def _hours(seconds: int) -> float:
    return round(seconds / 3600, 2)


def hours_since(member: Member, since: date) -> float:
    work = _time_and_edits([member], since)
    return _hours(sum(counts["seconds"] for (_member, day), counts in work.items() if day >= since))


def method() -> str:
    message = _(
        "The time between two of a person’s actions counts if it is at most %(minutes)d minutes, and a longer pause "
        "counts as nothing; an action is taking a round, changing an answer or a note, submitting, skipping, "
        "marking a model’s answer, or writing or editing an item."
    )
    return message % {"minutes": LONGEST_PAUSE.total_seconds() // 60}


def _row(member: Member, counts: Counter[str]) -> dict[str, Any]:
    figures = {name: counts[name] for name in _COUNTS}
    hours = _hours(counts["seconds"])
    return {"person": person_cell(member), "hours": hours, **figures, "scripted": member.user.is_scripted}


def timesheet_tables(people: Sequence[Member], since: date | None = None, until: date | None = None) -> list[Table]:
    """`totals` and `timesheet`, for the days from `since` to `until`, both included."""
    if since and until and until < since:
        raise Invalid({"until": _("The last day can’t be before the first.")})
    work = _time_and_edits(people, None)
    for member_id, day, items in finished_rounds(Assignment.objects.filter(member__in=people)):
        work[member_id, day]["rounds"] += 1
        work[member_id, day]["items"] += items
    totals: dict[int, Counter[str]] = defaultdict(Counter)
    weeks: Work = defaultdict(Counter)
    for (member_id, day), counts in work.items():
        if (since or date.min) <= day <= (until or date.max):
            totals[member_id].update(counts)
            weeks[member_id, week_of(day)].update(counts)
    columns = [
        Column("hours", _("Active hours"), "number"),
        Column("rounds", _("Rounds finished"), "count"),
        Column("items", _("Items judged"), "count"),
        Column("marks", _("Models’ answers marked"), "count"),
        Column("edits", _("Items edited"), "count"),
        Column("seconds"),
        Column("scripted"),
    ]
    by_person = [
        _row(member, totals[member.pk]) | {"since": since, "until": until} for member in people if member.pk in totals
    ]
    by_week = [
        {"week": week_cell(week), **_row(member, weeks[member.pk, week])}
        for week in sorted({week for _member, week in weeks}, reverse=True)
        for member in people
        if (member.pk, week) in weeks
    ]
    note = _("Work counts here even if it was skipped, taken over or voided. Two tabs at once count once.")
    return [
        Table(
            "totals",
            _("Hours in all"),
            [Column("person", _("Member")), *columns, Column("since"), Column("until")],
            by_person,
            note,
        ),
        Table(
            "timesheet",
            _("Hours by week"),
            [Column("week", _("Week from Monday")), person_column(people), *columns],
            by_week,
        ),
    ]
