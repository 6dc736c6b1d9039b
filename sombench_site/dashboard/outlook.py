"""Whether the weekly targets, and the recent pace, settle the items in review by the deadline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Status
from review.enums import SEATS
from review.models import Tally
from sombench_core.db import query
from sombench_core.tables import Column, Table
from sombench_site.dashboard.forecast import IN_THE_PIPELINE, Forecast, forecast
from sombench_site.dashboard.progress import days_of
from sombench_site.dashboard.targets import Targets, deadline_of

_REVIEWS = SEATS[Role.REVIEWER]
# With fewer settled items, one early dispute would swing the estimate.
LEAST_SETTLED = 30
_FIRST_REVIEWS = """
    SELECT COUNT(*) FROM annotation_item i JOIN review_answer n ON n.revision_id = i.current_id
      JOIN review_assignment a ON a.id = n.assignment_id
    WHERE i.project_id = %(project)s AND i.status = 'in_review' AND NOT i.held
      AND a.state = 'done' AND a.purpose = 'review'"""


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
        return words.get(self.reaches) or self.forecast.why_unknown


@dataclass(frozen=True)
class Outlook:
    pace: Pace
    verdicts_per_item: float
    rate_is_measured: bool
    verdicts_needed: int
    weekly_targets: int  # of the whole team, now

    @property
    def needed_per_week(self) -> int | None:
        return math.ceil(self.verdicts_needed * 7 / self.pace.days_left) if self.pace.days_left else None

    @property
    def targets_reach(self) -> bool | None:
        if not (self.pace.deadline and self.weekly_targets and self.verdicts_needed):
            return None
        return self.needed_per_week is not None and self.weekly_targets >= self.needed_per_week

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
        }
        return Table("outlook", _("Will we meet the deadline?"), [Column(key) for key in row], [row])


def _verdicts_per_item(project: Project) -> float | None:
    """What a settled item has cost so far, with the adjudications and the revisions that failed."""
    sums = Tally.objects.filter(project_id=project.pk).aggregate(
        revisions=Count("pk"),
        adjudications=Count("adjudicator"),
        settled=Count("pk", filter=Q(result__in=[Status.VERIFIED, Status.DISCARDED])),
        unfinished=Count("pk", filter=Q(result=Status.IN_ADJUDICATION)),
    )
    if sums["settled"] < LEAST_SETTLED:
        return None
    return float((_REVIEWS * (sums["revisions"] - sums["unfinished"]) + sums["adjudications"]) / sums["settled"])


def outlook_for(project: Project, team: Sequence[Member]) -> Outlook:
    moving = project.items.filter(status__in=IN_THE_PIPELINE, held=False)
    counts = dict(moving.values_list("status").annotate(Count("pk")).order_by())
    remaining, disputed = sum(counts.values()), counts.get(Status.IN_ADJUDICATION, 0)
    measured = _verdicts_per_item(project)
    rate = measured or _REVIEWS
    [(given,)] = query(_FIRST_REVIEWS, {"project": project.pk})
    needed = math.ceil(round((remaining - disputed) * rate, 6)) - given + disputed
    targets = Targets(project)
    return Outlook(
        pace=Pace(deadline_of(project), forecast(remaining, days_of(project))),
        verdicts_per_item=rate,
        rate_is_measured=measured is not None,
        verdicts_needed=needed,
        weekly_targets=sum(targets.now(member) or 0 for member in team),
    )
