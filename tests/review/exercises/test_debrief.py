import re

import pytest

from tests.blindness.world import seen_by
from tests.review.exercises.test_calibrations import calibrate
from tests.support import rows


@pytest.fixture
def items(cast):
    return cast.verified(rows.single(rationale="第一条理由"), rows.single(story="另一个故事。", rationale="第二条理由"))


@pytest.fixture
def path(cast, items):
    return f"projects/som/calibrations/{calibrate(cast, *items).json()['id']}"


def page_at(path):
    return path.replace("projects/", "/p/")


def base_in(page):
    return re.search(r'name="base" value="(\w+)"', page)[1]


def test_nothing_but_what_they_said_tells_colleagues_apart(cast, path):
    cast.ann.review()
    cast.ben.review()
    cast.adjudicator.adjudicate()

    def reviews(person):
        return person.get(path).json()["scenarios"][0]["items"][0]["reviews"]

    one, other = [each for each in reviews(cast.ann) if not each["own"]]
    assert one == other
    page = cast.ann.page(page_at(path))
    assert "Adjudicator" not in page and page.count(">Exposed<") == 1
    marks = {each["name"]: (each["role"], each["exposed"]) for each in reviews(cast.lead)}
    assert marks == {"ann": ("reviewer", True), "ben": ("reviewer", True), "adjudicator": ("adjudicator", False)}


def test_a_skipped_scenario_opens_in_the_debrief_and_is_not_left_to_do(cast, items, path):
    cast.lead.api.patch(f"/api/v1/{path}", {"conclusions": "都选A"})
    cai = cast.add("cai", "reviewer")
    cai.step(cai.take(), "skip", reason="读不懂")
    assert "Calibration debriefs (1)" in cai.page("/p/som")
    assert cai.get(path).json()["hidden_scenarios"] == 1 and seen_by(cai) == {items[0].current_id}
    cai.review()
    assert "都选A" in cai.page(page_at(path))
    [row] = [each for each in cast.lead.get(path).json()["tables"]["team"] if each["member"] == "cai"]
    assert (row["finished"], row["skipped"], row["left"]) == (1, 1, 0)


def test_closing_opens_the_rest_to_those_who_took_part(cast, path):
    cai, dan = cast.add("cai", "reviewer"), cast.add("dan", "reviewer")
    cai.review()
    cast.lead.api.patch(f"/api/v1/{path}", {"closed": True})
    assert [each.get(path).json()["hidden_scenarios"] for each in (cai, dan)] == [0, 2]


def test_a_skipped_scenario_stays_shut_while_a_relative_is_solved_blind(cast):
    [item] = cast.verified(rows.single())
    path = f"projects/som/calibrations/{calibrate(cast, item).json()['id']}"
    cai = cast.add("cai", "reviewer")
    cai.step(cai.take(), "skip", reason="读不懂")
    cast.load(rows.multi())
    seat = cai.take()
    assert (cai.get(path).json()["hidden_scenarios"], seen_by(cai)) == (1, set())
    cai.solve(seat)
    assert cai.get(path).json()["hidden_scenarios"] == 0


def test_a_lead_replaces_only_conclusions_that_they_have_seen(cast, path):
    def post(text, base, **more):
        return cast.lead.browser.post(page_at(path), {"conclusions": text, "base": base, **more}, follow=True)

    def stored():
        shown = cast.lead.get(path).json()
        return shown["conclusions"], shown["closed"]

    base = base_in(cast.lead.page(page_at(path)))
    cast.lead.api.patch(f"/api/v1/{path}", {"conclusions": "别人的结论"})
    assert "The calibration is closed." in post("", base, closed="yes").text
    outrun = post("我的结论", base, closed="no")
    assert (outrun.status_code, stored()) == (409, ("别人的结论", True))
    assert "别人的结论" in outrun.text and "我的结论</textarea>" in outrun.text
    too_long = post("长" * 5001, base_in(outrun.text))
    assert too_long.status_code == 400 and "长" * 5001 in too_long.text
    post("我的结论", base_in(outrun.text), closed="no")
    assert stored() == ("我的结论", False)
