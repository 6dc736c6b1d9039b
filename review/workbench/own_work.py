"""A person's own rounds. Nothing here rests on anyone else's work, or gives away a catch or an audit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from accounts.models import Member
from review.enums import SeatState, Verdict
from review.models import Assignment, Review
from review.workbench.records import shown_purpose
from review.workbench.uncounted import came_second, changed_items
from sombench_core.db import query

_HEADING = """
    SELECT
      (SELECT COUNT(*) FROM review_assignment WHERE member_id = %(member)s AND finished_at >= %(since)s
        AND state = 'done'),
      (SELECT guidelines_version FROM review_assignment WHERE member_id = %(member)s AND finished_at IS NOT NULL
        ORDER BY finished_at DESC LIMIT 1),
      (SELECT id FROM review_assignment WHERE member_id = %(member)s AND finished_at IS NOT NULL
        ORDER BY finished_at DESC LIMIT 1),
      (SELECT MAX(version) FROM review_guidelines WHERE project_id = %(project)s)"""


def _midnight() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)


def heading_figures(member: Member) -> dict[str, Any]:
    """The rounds finished today, the last round, and whether the guidelines have changed since it."""
    asked = {"member": member.pk, "project": member.project_id, "since": _midnight()}
    [(today, then, last_round, now)] = query(_HEADING, asked)
    return {"rounds_today": today, "last_round": last_round, "guidelines_changed": then not in (None, now or 0)}


def progress_of(member: Member) -> dict[str, dict[str, int]]:
    """Finished rounds and their items: today, in the last seven days, and in all."""
    midnight = _midnight()
    periods = {"today": Q(finished_at__gte=midnight), "week": Q(finished_at__gte=midnight - timedelta(days=6))}
    done = member.assignments.filter(state=SeatState.DONE)
    return {
        name: done.filter(period).aggregate(rounds=Count("pk", distinct=True), items=Count("answers"))
        for name, period in (periods | {"total": Q()}).items()
    }


def rounds_of(member: Member) -> QuerySet[Assignment]:
    return member.assignments.select_related("round__scenario_revision").order_by("-claimed_at", "pk")


def round_summaries(assignments: Sequence[Assignment]) -> list[dict[str, Any]]:
    given: dict[str, Counter[str]] = defaultdict(Counter)
    reviews = Review.objects.filter(answer__assignment__in=assignments)
    for assignment_id, verdict in reviews.values_list("answer__assignment_id", "verdict"):
        given[assignment_id][verdict] += 1
    changed, late = changed_items(assignments), came_second(assignments)
    return [
        {
            "id": each.pk,
            "role": each.role,
            "purpose": shown_purpose(each),
            "stage": each.stage,
            "state": each.state,
            "story": each.round.scenario_revision.story,
            "verdicts": {verdict: given[each.pk][verdict] for verdict in Verdict.values},
            "uncounted": len(each.revision_ids if each.pk in late else changed[each.pk]),
            "guidelines_version": each.guidelines_version,
            "at": each.finished_at or each.claimed_at,
        }
        for each in assignments
    ]
