"""When the items in the pipeline will be settled, at the recent pace."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.utils.translation import gettext as _

from annotation.enums import Status
from sombench_core.intervals import t_critical
from sombench_site.dashboard.progress import Day

IN_THE_PIPELINE = (Status.IN_REVIEW, Status.IN_ADJUDICATION, Status.NEEDS_REVISION)
WINDOW, LEAST_DAYS, STALLED_AFTER, HORIZON = 14, 3, 7, 730


@dataclass(frozen=True)
class Forecast:
    remaining: int
    unknown_because: str | None = None
    expected: date | None = None
    earliest: date | None = None
    latest: date | None = None  # None beside an expected day: the pace is too uneven to name one
    days: int = 0
    settled: int = 0
    settled_by_scripts: int = 0

    @property
    def per_day(self) -> str:
        return f"{self.settled / self.days:,.1f}"

    @property
    def why_unknown(self) -> str:
        reasons = {
            "nothing_waits": _("Nothing is in review, so there is nothing to forecast."),
            "too_early": _("It is too early to tell. A forecast needs %(days)d full days since the first result.")
            % {"days": LEAST_DAYS},
            "stalled": _("There is no telling: reviews have settled nothing in the last %(days)d full days.")
            % {"days": STALLED_AFTER},
            "too_slow": _("At the recent pace it would take more than two years."),
        }
        return reasons.get(self.unknown_because or "", "")


def _days_needed(remaining: int, daily: Sequence[int], side: int) -> int | None:
    """`side` picks the top (1), middle (0) or bottom (-1) of the 95% prediction interval for the coming days' sum.

    Its variance has two parts: days differ, and the mean of the few that were seen is itself uncertain.
    """
    mean, seen = statistics.fmean(daily), len(daily)
    # A few days may be alike by luck, so counts are never taken to vary less than chance alone makes them.
    spread = side * t_critical(seen - 1) * math.sqrt(max(statistics.variance(daily), mean))
    sums = ((days, days * mean + spread * math.sqrt(days + days * days / seen)) for days in range(1, HORIZON + 1))
    return next((days for days, settled in sums if settled >= remaining), None)


def forecast(remaining: int, days: Sequence[Day]) -> Forecast:
    """`days` end with today, which isn't over and so sets no pace. Days without work count."""
    first = next((index for index, day in enumerate(days) if day.settled_by_review), len(days))
    full = days[first:-1][-WINDOW:]
    daily = [day.settled_by_review for day in full]
    by_scripts = sum(day.verified_by_scripts + day.discarded_by_scripts for day in full)
    basis = Forecast(remaining, days=len(full), settled=sum(daily), settled_by_scripts=by_scripts)
    if not remaining:
        return replace(basis, unknown_because="nothing_waits")
    if len(daily) < LEAST_DAYS:
        return replace(basis, unknown_because="too_early")
    if not any(daily[-STALLED_AFTER:]):
        return replace(basis, unknown_because="stalled")
    needed = (_days_needed(remaining, daily, side) for side in (1, 0, -1))
    earliest, expected, latest = (days[-1].date + timedelta(days=count) if count else None for count in needed)
    if expected is None:
        return replace(basis, unknown_because="too_slow")
    return replace(basis, expected=expected, earliest=earliest, latest=latest)
