"""Weekly targets and the deadline."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.enums import Action
from sombench_site.dashboard import outlook
from sombench_site.dashboard.forecast import Forecast
from tests.review.helpers import bulk
from tests.sombench_site.repeats.forms import forms_in
from tests.support import rows
from tests.support.cast import REVISE

PAGE = "/p/som/targets"


def change(person, **body):
    return person.api.patch("/api/v1/projects/som/targets", body)


def tables(person):
    return person.get("projects/som/targets").json()["tables"]


def weeks(person, name):
    return [(row["items"], row["target"], row["met"]) for row in tables(person)["weeks"] if row["person"] == name]


def stories(cast, count):
    return cast.load(*(rows.single(story=f"{number}：{rows.STORY}") for number in range(count)))


def in_days(count):
    return (timezone.localdate() + timedelta(days=count)).isoformat()


def form_of(cast):
    return next(form.fields for form in forms_in(cast.lead.page(PAGE), PAGE) if "deadline" in form.fields)


def test_the_default_is_for_reviewers_and_a_person_can_have_their_own_or_none(cast):
    def targets():
        return {row["person"]: row["target"] for row in tables(cast.lead)["weeks"]}

    change(cast.lead, default=50)
    assert targets() == {"adjudicator": None, "ann": 50, "ben": 50}
    assert change(cast.lead, people={"ann": 20, "ben": 0, "adjudicator": 5}).json()["default"] == 50
    assert targets() == {"adjudicator": 5, "ann": 20, "ben": None}
    assert change(cast.lead, people={"ann": None}).json()["people"] == {"adjudicator": 5, "ben": 0}
    assert targets()["ann"] == 50


def test_no_later_target_pause_or_role_rewrites_a_week(cast, clock):
    stories(cast, 2)
    change(cast.lead, default=1)
    cast.ann.review()
    clock.wait(days=6, hours=11, minutes=59)
    cast.ann.review()
    clock.wait(minutes=2)
    change(cast.lead, default=3)
    assert weeks(cast.lead, "ann") == [(0, 3, False), (2, 1, True)]
    cast.pause(cast.ben)
    cast.add("late", "reviewer")
    clock.wait(weeks=1)
    cast.pause(cast.ben, False)
    assert cast.lead.api.patch(f"/api/v1/projects/som/members/{cast.ann.member.pk}", {"roles": ["editor"]}).json()
    assert weeks(cast.lead, "ben") == [(0, 3, False), (0, 1, False)]
    assert all(words in cast.lead.page(PAGE) for words in ("2 / 1", "0 / 1", "Target missed"))
    assert weeks(cast.lead, "late") == [(0, 3, False)] * 2
    assert weeks(cast.lead, "ann") == [(0, 3, False), (2, 1, True)]


def test_a_reviewer_sees_only_their_own_and_changes_nothing(cast):
    stories(cast, 1)
    change(cast.lead, default=4, people={"ben": 77}, deadline=in_days(3))
    cast.ann.review()
    reply, page = cast.ann.get("projects/som/targets"), cast.ann.page(PAGE)
    assert (list(reply.json()["tables"]), weeks(cast.ann, "ann")) == (["weeks"], [(1, 4, False)])
    assert ("1 / 4" in page, "3 to go" in page, in_days(3) in page) == (True, True, True)
    assert not [
        text
        for text in (reply.text, page, cast.ann.page(f"{PAGE}?csv=weeks"))
        if ">ben" in text or 'ben"' in text or "ben," in text
    ]
    assert (change(cast.ann, default=1).status_code, cast.ann.browser.post(PAGE).status_code) == (403, 403)


def test_an_audit_counts_as_a_review_does(cast):
    cast.verified(rows.single())
    assert cast.lead.post("projects/som/audits", size=1).status_code == 201
    carl = cast.add("carl", "reviewer")
    carl.review()
    assert weeks(carl, "carl") == weeks(cast.ann, "ann") == [(1, None, None)]


def test_saving_an_old_page_keeps_what_was_changed_meanwhile(cast):
    change(cast.lead, default=10, deadline=in_days(5))
    old = form_of(cast)
    change(cast.lead, default=20, deadline=in_days(9), people={"ben": 3})
    assert cast.lead.browser.post(PAGE, old | {f"person-{cast.ann.member.pk}": "7"}).status_code == 302
    now = cast.lead.get("projects/som/targets").json()
    assert (now["default"], now["deadline"], now["people"]) == (20, in_days(9), {"ann": 7, "ben": 3})
    cast.lead.browser.post(PAGE, form_of(cast) | {"deadline": "", "default": ""})
    now = cast.lead.get("projects/som/targets").json()
    assert (now["default"], now["deadline"]) == (None, None)


def test_only_a_change_is_logged(cast):
    for _ in range(2):
        change(cast.lead, default=10, deadline=in_days(5), people={"ann": None})
    logged = cast.project.events.filter(action=Action.TARGETS_SET).order_by("pk")
    assert [event.detail for event in logged] == [{"deadline": in_days(5)}, {"weekly_target": 10}]


def test_bad_input_changes_nothing(cast):
    bad = [{"deadline": in_days(-1)}, {"deadline": "9999-12-31"}, {"people": {"editor": 1}}, {"people": {"ann": -1}}]
    for body in bad:
        refusal = change(cast.lead, **{"default": 5, "deadline": in_days(1)} | body)
        assert (refusal.status_code, list(refusal.json())) == (400, list(body))
    page = cast.lead.browser.post(PAGE, form_of(cast) | {"deadline": in_days(-1), "default": "55"})
    assert (page.status_code, 'value="55"' in page.text) == (400, True)
    assert not cast.project.events.filter(action=Action.TARGETS_SET).exists()


def test_the_targets_are_held_against_the_verdicts_still_needed(cast):
    held, *_rest = stories(cast, 5)
    bulk(cast, held, "hold")
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.ann.review()
    [row] = change(cast.lead, default=2, deadline=in_days(6)).json()["tables"]["outlook"]
    # An adjudication, a second review, and two items that nobody has begun.
    assert (row["remaining"], row["verdicts_needed"], row["needed_per_week"]) == (4, 6, 6)
    assert (row["weekly_targets"], row["targets_reach"], row["pace_reaches"]) == (4, False, "unknown")
    assert "The targets miss the deadline." in cast.lead.page(PAGE)
    change(cast.lead, default=3)
    assert "The targets meet the deadline." in cast.lead.page(PAGE)


def test_what_settled_items_have_cost_raises_the_estimate(cast, monkeypatch):
    monkeypatch.setattr(outlook, "LEAST_SETTLED", 1)
    stories(cast, 3)
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.adjudicator.adjudicate()
    [row] = tables(cast.lead)["outlook"]
    assert (row["verdicts_per_item"], row["verdicts_needed"]) == (3, 6)


def test_a_deadline_that_has_passed_is_said_and_blocks_no_other_change(cast, clock):
    stories(cast, 1)
    change(cast.lead, deadline=in_days(0), default=100)
    clock.wait(days=1)
    assert cast.lead.browser.post(PAGE, form_of(cast) | {"default": "9"}).status_code == 302
    assert "The deadline has passed" in cast.lead.page(PAGE)
    assert tables(cast.lead)["outlook"][0]["targets_reach"] is False


@pytest.mark.parametrize(("days", "answer"), [(9, "no"), (10, "unlikely"), (20, "probably"), (30, "yes")])
def test_the_pace_is_judged_by_the_forecasts_range(days, answer):
    earliest, expected, latest, deadline = (timezone.localdate() + timedelta(days=each) for each in (10, 20, 30, days))
    assert outlook.Pace(deadline, Forecast(5, None, expected, earliest, latest)).reaches == answer


def test_the_home_pages_and_my_work_carry_the_target_and_the_deadline(cast):
    stories(cast, 1)
    change(cast.lead, default=4, deadline=in_days(3))
    assert all("0 / 4" in cast.ann.page(reverse(route, args=["som"])) for route in ("project", "my-work"))
    assert f"deadline is {in_days(3)}" in cast.lead.page("/p/som")


def reach(cast, **people):
    [row] = change(cast.lead, deadline=in_days(6), people=people).json()["tables"]["outlook"]
    return row["targets_reach"], row["reviews_possible"], row["reviews_needed"]


def test_one_huge_target_does_not_stand_in_for_the_second_reviewer(cast):
    stories(cast, 3)
    assert reach(cast, ann=5000, ben=0) == (False, 3, 6)
    assert "these targets give only 3 of the 6 reviews" in cast.lead.page(PAGE)
    assert reach(cast, ben=2, adjudicator=5000) == (False, 5, 6)
    assert reach(cast, ben=3) == (True, 6, 6)
    cast.ann.review()
    assert reach(cast, ben=2) == (False, 4, 5)


def test_an_authors_target_does_not_count_for_their_own_items(cast):
    [item] = stories(cast, 1)
    cast.add("lin", "lead", "reviewer").edit(item, question="那么，为什么？")
    assert reach(cast, ann=9, lin=9) == (False, 1, 2)


def test_a_missing_forecast_is_said_to_be_of_the_recent_pace(cast):
    stories(cast, 1)
    change(cast.lead, deadline=in_days(6), default=5)
    page = cast.lead.page(PAGE)
    assert "The targets meet the deadline." in page and "The recent pace gives no forecast yet." in page
