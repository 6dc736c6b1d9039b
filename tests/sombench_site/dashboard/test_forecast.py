"""The forecast's range, against simulated studies whose true end is known."""

import random
from datetime import date, timedelta

import pytest

from sombench_site.dashboard.forecast import forecast
from sombench_site.dashboard.progress import Day

TODAY = date(2025, 6, 1)


def days(*counts):
    return [Day(TODAY - timedelta(days=len(counts) - index), count) for index, count in enumerate([*counts, 0])]


@pytest.mark.parametrize("seen", [4, 14])
def test_about_19_studies_in_20_end_within_the_range(seen):
    chance, within = random.Random(seen), 0

    def day():
        return round(chance.gammavariate(6, 20))

    for _study in range(1000):
        found, left, end = forecast(6000, days(*(day() for _each in range(seen)))), 6000, TODAY
        while left > 0:
            left, end = left - day(), end + timedelta(days=1)
        within += found.earliest <= end <= (found.latest or date.max)
    assert 920 <= within <= 980


def test_only_the_last_two_weeks_set_the_pace_and_idle_days_count():
    found = forecast(100, days(5000, *[20, 0] * 7))
    assert (found.days, found.settled, found.expected) == (14, 140, TODAY + timedelta(days=10))


def test_a_leads_own_discards_set_no_pace():
    swept = [Day(day.date, discarded=50, discarded_by_leads=50) for day in days(0, 0, 0, 0)]
    assert forecast(100, swept).unknown_because == "too_early"


def test_a_crawl_gets_no_date():
    found = forecast(10_000, days(1, 0, 1))
    assert (found.unknown_because, found.expected, found.earliest) == ("too_slow", None, None)
