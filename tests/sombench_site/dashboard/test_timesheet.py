"""Active hours by person and week."""

import csv
import json
import re
from datetime import UTC, date, datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from review.models import WorkPeriod
from tests.review.helpers import OTHER_STORY, last_active, skip
from tests.support import rows
from tests.support.cast import REVISE


def sheet(person, table="timesheet", **query):
    return person.get("projects/som/timesheet", **query).json()["tables"][table]


def minutes(cast, name="ann", **query):
    return [row["seconds"] / 60 for row in sheet(cast.lead, **query) if row["person"] == name]


def work(clock, person, *waits):
    """A round, with these minutes before each of its stages."""
    seat = person.take()
    for wait, step in zip(waits, (person.check, person.solve, person.judge), strict=False):
        clock.wait(minutes=wait)
        seat = step(seat)
    return seat


def autosave(person, seat, text):
    body = {"stage": "scenario", "changes": json.dumps({"note": {"values": [text]}})}
    assert person.browser.post(f"/assignments/{seat['id']}/draft", body).status_code == 200


def test_the_time_of_rounds_and_of_a_short_pause_between_them_counts(cast, clock):
    cast.load(rows.single(), rows.single(story=OTHER_STORY))
    work(clock, cast.ann, 2, 3, 4)
    clock.wait(minutes=10)
    work(clock, cast.ann, 3, 4, 4)
    [row] = sheet(cast.lead)
    assert (row["week"], row["hours"], row["rounds"], row["items"]) == (clock.now.date().isoformat(), 0.5, 2, 2)
    [line] = csv.DictReader(cast.lead.page("/p/som/timesheet?csv=timesheet").lstrip("\ufeff").splitlines())
    assert (line["person"], line["hours"], line["seconds"]) == ("ann", "0.5", "1800")
    assert "at most 10 minutes" in cast.lead.page("/p/som/timesheet")


def test_a_tab_left_open_overnight_is_not_paid(cast, clock):
    cast.load(rows.single())
    work(clock, cast.ann, 2, 14 * 60, 3)
    assert minutes(cast) == [5]


def test_asking_for_work_when_there_is_none_is_not_paid(cast, clock):
    for _ in range(3):
        assert cast.ann.take() is None
        clock.wait(minutes=5)
    assert sheet(cast.lead) == []
    assert "No work is recorded yet" in cast.lead.page("/p/som/timesheet")


def test_typing_keeps_a_long_stage_counting_even_if_the_round_is_then_skipped(cast, clock):
    cast.load(rows.single())
    seat = cast.ann.take()
    for text in "一二三":
        clock.wait(minutes=8)
        autosave(cast.ann, seat, text)
    clock.wait(minutes=1)
    skip(cast.ann, seat)
    assert minutes(cast) == [25]


def test_work_in_two_roles_at_once_counts_once(cast, clock):
    both = cast.add("both", "reviewer", "adjudicator")
    cast.load(rows.single())
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.load(rows.single(story=OTHER_STORY))
    last_active(cast.adjudicator, hours_ago=0)
    seats = [both.take(), both.take("adjudications")]
    clock.wait(minutes=6)
    for seat in seats:
        both.judge(both.solve(seat))
    assert minutes(cast, "both") == [6]


def test_periods_that_two_requests_began_together_count_once(cast, clock):
    for start, end in ((0, 6), (0, 2), (5, 9)):
        times = {"started_at": clock.now + timedelta(minutes=start), "ended_at": clock.now + timedelta(minutes=end)}
        WorkPeriod.objects.create(member=cast.ann.member, **times)
    assert minutes(cast) == [9]


def test_time_is_split_at_local_midnight_between_weeks_and_chosen_days(cast, clock):
    cast.load(rows.single())
    monday = clock.now.date() + timedelta(weeks=1)
    clock.wait(days=6, hours=11, minutes=55)
    work(clock, cast.ann, 3, 4, 5)
    assert minutes(cast) == [7, 5]
    assert (minutes(cast, since=monday), minutes(cast, until=monday - timedelta(days=1))) == ([7], [5])
    assert minutes(cast, table="totals", since=date.min, until=date.max) == [12]


def test_a_change_of_the_clocks_adds_no_hour(cast, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    start = datetime(2026, 3, 28, 22, tzinfo=UTC)
    WorkPeriod.objects.create(member=cast.ann.member, started_at=start, ended_at=start + timedelta(hours=26))
    assert minutes(cast) == [2 * 60, 24 * 60]


def test_voided_work_and_a_paused_person_stay_on_the_sheet(cast, clock):
    cast.load(rows.single())
    work(clock, cast.ann, 1, 2, 3)
    assert cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="太草率。").status_code < 300
    assert minutes(cast) == [6]


def test_an_editor_is_paid_for_the_time_between_repairs(cast, clock):
    items = cast.load(rows.single(), rows.single(story=OTHER_STORY))
    for person in (cast.ann, cast.ben) * 2:
        person.review(REVISE)
    for item in items:
        clock.wait(minutes=7)
        cast.editor.edit(item, question="那么，为什么？")
    [row] = sheet(cast.editor)
    assert (row["seconds"], row["edits"]) == (7 * 60, 2)


def test_a_person_sees_only_their_own_hours(cast, clock):
    cast.load(rows.single())
    work(clock, cast.ann, 1, 1, 1)
    work(clock, cast.ben, 2, 2, 2)
    assert [(row["person"], row["hours"]) for row in sheet(cast.ben)] == [("ben", 0.1)]
    for path in ("/p/som/timesheet", "/p/som/timesheet?csv=totals"):
        assert [bool(re.search(r"\bben\b", person.page(path))) for person in (cast.ann, cast.lead)] == [False, True]


@pytest.mark.parametrize("days", [{"since": "soon"}, {"since": "2026-02-02", "until": "2026-02-01"}])
def test_bad_days_are_refused(cast, days):
    assert cast.lead.get("projects/som/timesheet", **days).status_code == 400
    assert 'class="fault"' in cast.lead.browser.get("/p/som/timesheet", days).text


def test_the_upgrade_finds_the_periods_in_the_times_of_earlier_seats(cast, clock):
    cast.load(rows.single())
    work(clock, cast.ann, 2, 11, 3)
    WorkPeriod.objects.all().delete()
    import_module("review.migrations.0011_targets_and_work_periods").periods_from_seats(apps, None)
    assert minutes(cast) == [5]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["timesheet", "targets"])
def test_more_people_and_weeks_make_no_more_queries(cast, clock, page):
    def grow(names):
        for name in names:
            cast.load(rows.single(story=name + rows.STORY))
            work(clock, cast.add(name, "reviewer"), 1, 1, 1)
            clock.wait(days=4)
        cast.lead.page(f"/p/som/{page}")
        with CaptureQueriesContext(connection) as queries:
            cast.lead.page(f"/p/som/{page}")
        return len(queries)

    assert grow(["one"]) == grow(["two", "three"])


def test_a_repair_is_timed_from_opening_the_editor(cast, clock):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    cast.editor.page(reverse("edit", args=[item.pk]))
    clock.wait(minutes=6)
    cast.editor.edit(item, question="那么，为什么？")
    assert minutes(cast, "editor") == [6]
    assert "0.10" in cast.editor.page("/p/som")


def test_typing_in_a_seat_that_was_taken_over_counts(cast, clock):
    cast.load(rows.single())
    seat = cast.ann.take()
    clock.wait(hours=3)
    assert cast.ben.take() and cast.add("carl", "reviewer").take()
    for text in "一二":
        clock.wait(minutes=4)
        autosave(cast.ann, seat, text)
    assert minutes(cast) == [4]


def test_typing_keeps_a_long_repair_counting_until_it_stops(cast, clock):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    cast.editor.page(reverse("edit", args=[item.pk]))
    for wait in (8, 8, 8, 90):
        clock.wait(minutes=wait)
        assert cast.editor.browser.post("/p/som/typing").status_code == 204
    clock.wait(minutes=1)
    cast.editor.edit(item, question="那么，为什么？")
    assert minutes(cast, "editor") == [25]


def test_only_those_who_write_items_report_typing(cast):
    people = (cast.lead, cast.ann, cast.outsider)
    assert [person.browser.post("/p/som/typing").status_code for person in people] == [204, 403, 404]
    assert [period.member for period in WorkPeriod.objects.all()] == [cast.lead.member]
