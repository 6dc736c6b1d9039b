"""When the items that are now verified or discarded became so."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import Project
from annotation.enums import Status
from sombench_core.charts import ACCENT, GOOD, MUTED, Line, line_chart
from sombench_core.db import query
from sombench_core.tables import Column, Table

# The revision whose outcome or discard settled the item. For a turn that was taken along, it is the earlier turn's.
# `discarded_with` stays set when a turn comes back, so a later discard of its own goes first.
_CAUSE = """CASE WHEN i.discarded_with_id IS NULL OR i.status = 'verified'
      OR EXISTS (SELECT 1 FROM annotation_discard WHERE revision_id = i.current_id)
      OR EXISTS (SELECT 1 FROM review_outcome WHERE revision_id = i.current_id AND result = 'discarded')
    THEN i.current_id ELSE i.discarded_with_id END"""
# Grouped by the start of the time in UTC, which both databases do quickly. Python then finds each group's local day.
_SETTLED = """
    SELECT SUBSTR(CAST(COALESCE(d.at, o.at) AS TEXT), 1, {width}), i.status, COUNT(*), COUNT(d.id),
      COUNT(CASE WHEN d.id IS NOT NULL AND {withdrawn} THEN 1 END),
      COUNT(CASE WHEN d.id IS NULL AND {by_scripts} THEN 1 END)
    FROM annotation_item i LEFT JOIN annotation_discard d ON d.revision_id = {cause}
      LEFT JOIN review_outcome o ON o.revision_id = {cause} AND NOT (o.result = 'in_adjudication')
    WHERE i.project_id = %(project)s AND i.status IN ('verified', 'discarded') AND NOT i.set_aside
    GROUP BY 1, 2"""
# A ruling that withdraws an item leaves a discard too, in the adjudicator's name and with their reason.
_WITHDRAWN = """EXISTS (
    SELECT 1 FROM annotation_itemrevision c JOIN annotation_itemrevision v ON v.item_id = c.item_id
      JOIN review_ruling u ON u.revision_id = v.id
      JOIN review_review r ON r.answer_id = u.review_id JOIN review_answer n ON n.id = r.answer_id
      JOIN review_assignment a ON a.id = n.assignment_id JOIN accounts_member m ON m.id = a.member_id
    WHERE c.id = d.revision_id AND u.ending = 'withdrawn' AND m.user_id = d.author_id AND r.note = d.note)"""
_BY_SCRIPTS = """(
    SELECT t.first_member IN ({0}) OR t.second_member IN ({0}) OR t.adjudicator IN ({0})
    FROM review_tally t WHERE t.revision_id = o.revision_id)"""


@dataclass
class Day:
    date: date
    verified: int = 0
    discarded: int = 0
    discarded_by_leads: int = 0
    verified_by_scripts: int = 0
    discarded_by_scripts: int = 0
    withdrawn: int = 0  # among the discarded: by a ruling on a dispute

    @property
    def settled_by_review(self) -> int:
        return self.verified + self.discarded - self.discarded_by_leads - self.withdrawn


def _settled(project: Project) -> list[tuple[Any, ...]]:
    scripted = ", ".join(map(str, project.members.filter(user__is_scripted=True).values_list("pk", flat=True)))
    # An hour lies within one local day, except where clocks are off by half an hour, in summer or in winter.
    seasons = (timezone.localtime(timezone.now() - timedelta(days=ago)) for ago in (0, 182))
    whole_hours = all(each.minute == each.astimezone(UTC).minute for each in seasons)
    sql = _SETTLED.format(
        width=len("2000-01-01 00" if whole_hours else "2000-01-01 00:00"),
        cause=_CAUSE,
        withdrawn=_WITHDRAWN,
        by_scripts=_BY_SCRIPTS.format(scripted) if scripted else "FALSE",
    )
    return query(sql, {"project": project.pk})


def days_of(project: Project) -> list[Day]:
    """Every day from the first result until today. An item that was reopened since counts on none."""
    zone, today = timezone.get_current_timezone(), timezone.localdate()
    days: dict[date, Day] = {}
    for start, status, count, by_one_person, withdrawn, by_scripts in _settled(project):
        when = min(today, datetime.fromisoformat(start).replace(tzinfo=UTC).astimezone(zone).date())
        day = days.setdefault(when, Day(when))
        if status == Status.VERIFIED:
            day.verified += count
            day.verified_by_scripts += by_scripts
        else:
            day.discarded += count
            day.discarded_by_leads += by_one_person - withdrawn
            day.withdrawn += withdrawn
            day.discarded_by_scripts += by_scripts
    if not days:
        return []
    dates = (today - timedelta(days=ago) for ago in range((today - min(days)).days, -1, -1))
    return [days.get(when) or Day(when) for when in dates]


def progress_table(days: list[Day]) -> Table:
    rows, verified, discarded = [], 0, 0
    for day in days:
        verified, discarded = verified + day.verified, discarded + day.discarded
        rows.append({**vars(day), "verified_so_far": verified, "discarded_so_far": discarded})
    columns = [
        Column("date", _("Day")),
        Column("verified", _("Verified"), "count"),
        Column("discarded", _("Discarded"), "count"),
        Column("verified_so_far", _("Verified so far"), "count"),
        Column("discarded_so_far", _("Discarded so far"), "count"),
        Column("verified_by_scripts", _("Verified with a scripted account’s review"), "count"),
        Column("discarded_by_scripts"),
        Column("discarded_by_leads"),
        Column("withdrawn"),
    ]
    note = _("Each item that is verified or discarded now counts on the day when it became so.")
    return Table("progress", _("Progress by day"), columns, rows, note)


def progress_chart(progress: Table, candidates: int) -> str:
    if not progress.rows:
        return ""
    eve = {"date": progress.rows[0]["date"] - timedelta(days=1), "verified_so_far": 0, "discarded_so_far": 0}
    rows = [eve, *progress.rows]
    lines = [
        Line(_("Verified"), [row["verified_so_far"] for row in rows], GOOD),
        Line(_("Verified or discarded"), [row["verified_so_far"] + row["discarded_so_far"] for row in rows], ACCENT),
        Line(_("Candidates today"), [candidates] * len(rows), MUTED),
    ]
    return line_chart(progress.title, [row["date"] for row in rows], lines)
