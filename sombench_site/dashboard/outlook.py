"""Whether the weekly targets, and the recent pace, settle the items in review by the deadline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.models import Exposure, Item
from review.enums import SEATS
from review.models import Tally
from sombench_core.db import query
from sombench_core.tables import Column, Table
from sombench_site.dashboard.forecast import IN_THE_PIPELINE, LEAST_DAYS, STALLED_AFTER, Forecast, forecast
from sombench_site.dashboard.progress import days_of
from sombench_site.dashboard.targets import Targets, deadline_of

_REVIEWS = SEATS[Role.REVIEWER]
# With fewer settled items, one early dispute would swing the estimate.
LEAST_SETTLED = 30
_FIRST_REVIEWS = """
    SELECT a.member_id, COUNT(*) FROM annotation_item i JOIN review_answer n ON n.revision_id = i.current_id
      JOIN review_assignment a ON a.id = n.assignment_id
    WHERE i.project_id = %(project)s AND i.status = 'in_review' AND NOT i.held
      AND a.state = 'done' AND a.purpose = 'review' GROUP BY a.member_id"""


@dataclass(frozen=True)
class Pace:
    """The forecast, held against the deadline."""

    deadline: date | None
    forecast: Forecast

    @property
    def days_left(self) -> int | None:
        """Today and the deadline's own day both count."""
        return max(0, (self.deadline - timezone.localdate()).days + 1) if self.deadline else None

    @property
    def reaches(self) -> str:
        ahead = self.forecast
        if self.deadline is None or not ahead.remaining:
            return "unknown"
        if not self.days_left or ahead.unknown_because == "too_slow":
            return "no"
        if ahead.expected is None:
            return "unknown"
        days = {"yes": ahead.latest, "probably": ahead.expected, "unlikely": ahead.earliest}
        return next((answer for answer, day in days.items() if day and day <= self.deadline), "no")

    @property
    def is_late(self) -> bool:
        return self.reaches in ("unlikely", "no")

    @property
    def in_words(self) -> str:
        if self.days_left == 0 and self.forecast.remaining:
            return _("The deadline has passed, and items are still in review.")
        words = {
            "yes": _("The recent pace meets the deadline."),
            "probably": _("The recent pace probably meets the deadline, but may miss it."),
            "unlikely": _("The recent pace probably misses the deadline."),
            "no": _("The recent pace misses the deadline."),
        }
        unknown = {
            "too_early": _(
                "The recent pace gives no forecast yet. That needs %(days)d full days since the first result."
            )
            % {"days": LEAST_DAYS},
            "stalled": _("The recent pace gives no forecast: reviews have settled nothing in %(days)d full days.")
            % {"days": STALLED_AFTER},
        }
        return words.get(self.reaches) or unknown.get(self.forecast.unknown_because or "", self.forecast.why_unknown)


@dataclass(frozen=True)
class Outlook:
    pace: Pace
    verdicts_per_item: float
    rate_is_measured: bool
    verdicts_needed: int
    weekly_targets: int  # of the whole team, now
    reviews_needed: int  # the verdicts without the adjudications
    reviews_possible: int  # by the deadline, if each reviewer keeps to their target while there is work for them

    @property
    def needed_per_week(self) -> int | None:
        return math.ceil(self.verdicts_needed * 7 / self.pace.days_left) if self.pace.days_left else None

    @property
    def targets_add_up(self) -> bool:
        return self.needed_per_week is not None and self.weekly_targets >= self.needed_per_week

    @property
    def targets_reach(self) -> bool | None:
        if not (self.pace.deadline and self.weekly_targets and self.verdicts_needed):
            return None
        return self.targets_add_up and self.reviews_possible >= self.reviews_needed

    def table(self) -> Table:
        """For the CSV and the JSON. The page says it in sentences."""
        pace, ahead = self.pace, self.pace.forecast
        row = {
            "deadline": pace.deadline,
            "days_left": pace.days_left,
            "remaining": ahead.remaining,
            "verdicts_per_item": self.verdicts_per_item,
            "verdicts_needed": self.verdicts_needed,
            "needed_per_week": self.needed_per_week,
            "weekly_targets": self.weekly_targets,
            "targets_reach": self.targets_reach,
            "expected": ahead.expected,
            "earliest": ahead.earliest,
            "latest": ahead.latest,
            "pace_reaches": pace.reaches,
            "reviews_needed": self.reviews_needed,
            "reviews_possible": self.reviews_possible if pace.deadline else None,
        }
        return Table("outlook", _("Will we meet the deadline?"), [Column(key) for key in row], [row])


class Cost(NamedTuple):
    """Of settling one item."""

    revisions: Fraction = Fraction(1)
    adjudications: Fraction = Fraction(0)

    @property
    def verdicts(self) -> Fraction:
        return _REVIEWS * self.revisions + self.adjudications


def _cost_so_far(project: Project) -> Cost | None:
    """With the revisions that failed."""
    sums = Tally.objects.filter(project_id=project.pk).aggregate(
        revisions=Count("pk"),
        adjudications=Count("adjudicator"),
        settled=Count("pk", filter=Q(result__in=[Status.VERIFIED, Status.DISCARDED])),
        unfinished=Count("pk", filter=Q(result=Status.IN_ADJUDICATION)),
    )
    if (settled := sums["settled"]) < LEAST_SETTLED:
        return None
    return Cost(Fraction(sums["revisions"] - sums["unfinished"], settled), Fraction(sums["adjudications"], settled))


def _written(items: QuerySet[Item]) -> dict[int, int]:
    """By user, how many of these items they wrote, imported or edited, and so may not review."""
    wrote = Exposure.objects.filter(via=Via.WROTE, item__in=items)
    return dict(wrote.values_list("user_id").annotate(Count("item", distinct=True)).order_by())


def outlook_for(project: Project, team: Sequence[Member]) -> Outlook:
    moving = project.items.filter(status__in=IN_THE_PIPELINE, held=False)
    counts = dict(moving.values_list("status").annotate(Count("pk")).order_by())
    remaining, disputed = sum(counts.values()), counts.get(Status.IN_ADJUDICATION, 0)
    pace, to_review = Pace(deadline_of(project), forecast(remaining, days_of(project))), remaining - disputed
    measured = _cost_so_far(project)
    cost = measured or Cost()
    given: dict[int, int] = dict(query(_FIRST_REVIEWS, {"project": project.pk}))
    targets, written = Targets(project), _written(moving.exclude(status=Status.IN_ADJUDICATION))

    def reviews_by(member: Member) -> Fraction:
        """However high their target, a person reviews a revision once."""
        open_to_them = (to_review - written.get(member.user_id, 0)) * cost.revisions - given.get(member.pk, 0)
        planned = Fraction((targets.now(member) or 0) * (pace.days_left or 0), 7)
        return min(planned, max(open_to_them, Fraction(0)))

    return Outlook(
        pace=pace,
        verdicts_per_item=float(cost.verdicts),
        rate_is_measured=measured is not None,
        verdicts_needed=math.ceil(to_review * cost.verdicts) - sum(given.values()) + disputed,
        weekly_targets=sum(targets.now(member) or 0 for member in team),
        reviews_needed=math.floor(to_review * cost.revisions * _REVIEWS) - sum(given.values()),
        reviews_possible=math.floor(sum(reviews_by(member) for member in team if member.is_reviewer)),
    )
