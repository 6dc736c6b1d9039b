"""The lead's home page, and the same figures through the API."""

import csv
import html
import io
import re
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from django.utils import timezone

from accounts.models import Member
from annotation.models import Item
from gateway.models import Endpoint
from jobs.models import Job
from review.figures.funnel import model_and_script_counts
from review.rounds.voiding import void_work
from tests.review.helpers import OTHER_STORY, bulk, skip
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE

CELL = {"paradigm": "1.1.2", "perspective": "first_person", "length": "long"}


def tables(person):
    return person.get("projects/som/overview").json()["tables"]


def codes(cast, table):
    return [row["code"] for row in tables(cast.lead)[table]]


def cell(person):
    [found] = [row for row in tables(person)["coverage"] if CELL.items() <= row.items()]
    return found


def main_actions(person):
    return re.findall(r'class="(?:button )?main"[^>]*>([^<]+)', person.page("/p/som"))


def at(moment):
    """Rows are stamped by `timezone.now`, which their fields hold on to. It reads this clock."""

    class Like(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    return mock.patch("django.utils.timezone.datetime", Like("Clock", (datetime,), {"now": lambda tz: moment}))


def days_ago(count):
    return at(timezone.now() - timedelta(days=count))


def story(number, size=1, **fields):
    return [rows.single(story=f"第{number}个故事。", question=f"第{each}问？", **fields) for each in range(size)]


def test_only_a_lead_gets_the_figures(cast):
    people = (cast.lead, cast.ann, cast.adjudicator, cast.editor, cast.outsider)
    for route in ("overview", "queue"):
        assert [person.get(f"projects/som/{route}").status_code for person in people] == [200, 403, 403, 403, 404]
    assert "text/html" in cast.ann.browser.get("/p/som?csv=coverage")["Content-Type"]
    assert "Coverage" not in cast.ann.page("/p/som")


def test_everyone_has_one_main_action(cast):
    assert main_actions(cast.lead) == ["Import"]
    cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    cast.load(*story(1))
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.load(*story(2))
    assert main_actions(cast.lead) == main_actions(cast.editor) == ["Items to repair"]
    everything = cast.add("pat", "lead", "editor", "reviewer", "adjudicator")
    assert main_actions(cast.ann) == main_actions(everything) == ["Start a round"]
    assert {"/p/som/my-work", "/p/som/guidelines"} <= set(re.findall(r'href="([^"]+)"', cast.ann.page("/p/som")))


@pytest.mark.slow
@pytest.mark.postgres
def test_the_funnel_and_the_days_agree_with_the_status_route(cast):
    script = cast.add("script", "reviewer", scripted=True)
    [repaired] = cast.load(*story(1, origin={"kind": "model"}))
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    cast.editor.edit(repaired, question="改过的问题？")
    script.review()
    cast.pause(script)
    cast.ann.review()
    _kept, dropped, reopened = cast.verified(*story(2, 3))
    cast.load(*story(3))
    cast.ann.review(DISCARD)
    cast.ben.review(DISCARD)
    cast.lead.post(f"items/{dropped.pk}/discard", note="重复。")
    cast.lead.post(f"items/{reopened.pk}/reopen", note="再看看。")
    [catch] = cast.load(*story(4), draft=True)
    Item.objects.filter(pk=catch.pk).update(set_aside=True)

    found = tables(cast.lead)
    funnel = {"candidates": 5, "first_pass": 1, "revised": 1, "verified": 2, "discarded": 2, "pending": 1}
    marks = {"model_written": 1, "verified_by_scripts": 1}
    assert (cast.funnel(), model_and_script_counts(cast.project.items.all())) == (funnel, marks)
    assert found["totals"] == [funnel | marks]
    assert [row["items"] for row in found["funnel"]] == [1, 1, 2, 1, 0, 0, 0]
    last = found["progress"][-1]
    assert (last["verified_so_far"], last["discarded_so_far"]) == (2, 2)
    assert sum(day["discarded_by_leads"] for day in found["progress"]) == 1


def test_an_item_whose_first_outcome_was_voided_can_still_be_a_first_pass(cast):
    cast.verified(rows.single())
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="太快。")
    assert tables(cast.lead)["progress"] == []
    for name in ("cai", "dan"):
        cast.add(name, "reviewer").review()
    assert (cast.funnel()["first_pass"], cast.funnel()["revised"]) == (1, 0)


@pytest.mark.slow
@pytest.mark.postgres
@pytest.mark.parametrize("voided_first", [False, True])
@pytest.mark.parametrize("repair", [{"question": "改过的问题？"}, {"story": "改过的故事。"}])
def test_a_voiding_does_not_make_a_repaired_item_a_first_pass(cast, repair, voided_first):
    repaired, _sibling = cast.load(rows.single(), rows.multi())
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["type"] == "single" else PASS)
    if not voided_first:
        assert cast.editor.edit(repaired, **repair).status_code == 201
        cast.ann.review(), cast.ben.review()
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="太快。")
    if voided_first:
        assert cast.lead.edit(repaired, **repair).status_code == 201
    for person in (cast.add("cai", "reviewer"), cast.add("dan", "reviewer")):
        while person.take():
            person.review()
    at_once = 0 if "story" in repair else 1
    funnel = cast.lead.post("projects/som/releases", version="1.0").json()["manifest"]["funnel"]
    assert (funnel["first_pass"], funnel["revised"], funnel) == (at_once, 2 - at_once, cast.funnel())
    [overall] = cast.lead.get("projects/som/problems").json()["tables"]["overall"]
    assert (overall["decided"], overall["first_pass"]) == (2, at_once)


@pytest.mark.slow
@pytest.mark.postgres
def test_the_advice_to_freeze_stays_while_a_verified_item_is_in_no_release(cast):
    cast.verified(rows.single(), rows.multi())
    for version, kind, advised in (("1", "single", True), ("2", "multi", False)):
        cast.lead.post("projects/som/releases", version=version, type=kind)
        assert ("no release holds" in cast.lead.page("/p/som")) == advised


@pytest.mark.parametrize(("zone", "in_utc"), [("Asia/Shanghai", (16, 0)), ("Asia/Kathmandu", (18, 15))])
def test_a_result_counts_on_the_sites_own_day(cast, settings, zone, in_utc):
    settings.TIME_ZONE, midnight = zone, datetime(2024, 3, 1, *in_utc, tzinfo=UTC)
    for number, moment in enumerate((midnight - timedelta(seconds=1), midnight)):
        with at(moment):
            cast.verified(*story(number))
    with at(datetime(2024, 3, 3, tzinfo=UTC)):
        days = [(row["date"], row["verified"]) for row in tables(cast.lead)["progress"]]
    assert days == [("2024-03-01", 1), ("2024-03-02", 1), ("2024-03-03", 0)]


@pytest.mark.slow
@pytest.mark.postgres
def test_the_forecast_says_what_it_rests_on_and_what_it_leaves_out(cast):
    assert tables(cast.lead)["forecast"][0]["unknown_because"] == "nothing_waits"
    cast.ann.user.is_scripted = True
    cast.ann.user.save()
    for ago in (3, 2, 1):
        with days_ago(ago):
            cast.verified(*story(ago, 2))
    cast.load(*story(4, 7))
    cast.load(*story(5), draft=True)
    bulk(cast, *cast.load(*story(6)), "hold")
    [found] = tables(cast.lead)["forecast"]
    assert (found["remaining"], found["days"], found["settled"]) == (7, 3, 6)
    assert found["expected"] == str(timezone.localdate() + timedelta(days=4))
    page = cast.lead.page("/p/som")
    for words in ("6 items, 2.0 a day", "Scripted accounts reviewed 6", "left out: 2", "too uneven"):
        assert words in page
    with days_ago(2):
        assert tables(cast.lead)["forecast"][0]["unknown_because"] == "too_early"
    with days_ago(-7):
        assert "settled nothing in the last 7 full days" in cast.lead.page("/p/som")


@pytest.mark.slow
@pytest.mark.postgres
def test_an_empty_cell_opens_a_plan_for_that_cell_alone(cast):
    Endpoint.objects.create(name="writer", model="m", base_url="http://writer.invalid/v1")
    links = [html.unescape(each) for each in re.findall(r'class="empty"><a href="([^"]+)"', cast.lead.page("/p/som"))]
    assert len(links) == len(set(links)) == 284
    [link] = [each for each in links if all(f"{name}={value}" in each for name, value in CELL.items())]
    chosen = re.findall(r'value="([^"]+)"[^>]* (?:checked|selected)', cast.lead.page(link))
    assert sorted(chosen) == sorted([*CELL.values(), "unless_pilot"])
    assert "Ticked below: 1.1.2 " in cast.lead.page(link)
    assert "Ticked below" not in cast.lead.page("/p/som/generate?paradigm=9.9&length=<b>")

    cast.verified(*story(1, 2, **CELL), *story(2))
    _pending, dropped = cast.load(*story(3, 2, **CELL))
    cast.lead.post(f"items/{dropped.pk}/discard", note="重复。")
    assert (cell(cast.lead)["verified"], cell(cast.lead)["pending"]) == (2, 1)
    page = cast.lead.page("/p/som")
    assert html.escape(link) not in page
    assert "a perspective or a length: 1." in page
    plan = cast.lead.post("projects/som/generations", writer="writer", only_empty=True, dry_run=True).json()
    assert plan["scenarios"] == page.count('class="empty"') == 283


def test_a_lead_who_reviews_cannot_read_a_pending_items_paradigm_from_the_grid(cast):
    lin = cast.add("lin", "lead", "reviewer")
    before = tables(lin)["coverage"]
    cast.load(*story(1, **CELL))
    assert tables(lin)["coverage"] == before
    assert lin.page("/p/som").count('class="empty"') == 284
    cast.ann.review()
    cast.ben.review()
    assert (cell(lin)["verified"], cell(lin)["pending"]) == (1, None)


@pytest.mark.slow
@pytest.mark.postgres
def test_what_is_stuck_is_named_with_its_cause(cast):
    cast.load(rows.single())
    assert codes(cast, "obstacles") == []
    skip(cast.ann, cast.ann.take())
    assert codes(cast, "obstacles") == ["stuck_rounds"]
    assert "Skipped it: ann" in cast.lead.page("/p/som/queue")
    cai = cast.add("cai", "reviewer")
    with days_ago(4):
        cast.ben.review()
        cai.review(REVISE)
        cast.load(*story(1))
        cast.ben.review(REVISE)
        cai.review(REVISE)
    cast.load(*story(2))
    bulk(cast, *cast.load(*story(3)), "hold")
    Member.objects.update(active_at=timezone.now() - timedelta(hours=49))
    Job.objects.create(id="job_1", project=cast.project, number=1, state="paused", cause="budget")
    Job.objects.create(id="job_2", project=cast.project, number=2)
    assert codes(cast, "obstacles") == [
        *("job_paused", "no_worker", "reviewers_absent", "adjudicators_absent"),
        *("in_adjudication_overdue", "needs_revision_overdue", "held"),
    ]
    assert "Job 1 is paused. The token budget is spent." in cast.lead.page("/p/som")


@pytest.mark.slow
@pytest.mark.postgres
def test_the_next_steps_follow_the_study_and_each_leads_to_a_page(cast):
    def steps():
        found = tables(cast.lead)["next_steps"]
        assert {cast.lead.browser.get(step["url"]).status_code for step in found} == {200}
        return [step["code"] for step in found if step["code"] != "fill_cells"]

    assert steps() == ["import"]
    cast.load(*story(1, 30), draft=True)
    cast.pause(cast.ben)
    assert steps() == ["invite", "send_drafts"]
    cast.pause(cast.ben, False)
    cast.lead.post("projects/som/items/bulk", action="send", filter={})
    assert steps() == ["calibrate"]
    cast.ann.review()
    cast.ben.review()
    assert steps() == ["audit", "freeze"]
    assert cast.lead.post("projects/som/releases", version="1.0").status_code == 201
    assert steps() == ["audit"]
    cast.load(*story(2, 10))
    assert steps() == ["calibrate", "add_catches", "check_reviewers"]


@pytest.mark.slow
@pytest.mark.postgres
def test_each_table_comes_as_csv_with_the_same_figures(cast):
    cast.verified(*story(1, **CELL))
    for name, records in tables(cast.lead).items():
        file = csv.DictReader(io.StringIO(cast.lead.page(f"/p/som?csv={name}").removeprefix("\ufeff")))
        as_text = lambda value: "" if value is None else str(int(value) if isinstance(value, bool) else value)  # noqa: E731
        assert list(file) == [{key: as_text(value) for key, value in record.items()} for record in records]
    cast.lead.page("/p/som?csv=nothing", 404)


def test_a_wrong_name_of_a_table_or_a_prompt_is_answered_with_the_right_ones(cast):
    table, prompt = cast.lead.get("projects/som/overview", csv="funel"), cast.lead.get("projects/som/prompts/story")
    assert (table.status_code, prompt.status_code) == (404, 404)
    assert table.json() == {"detail": f"“funel” isn't one of: {', '.join(tables(cast.lead))}."}
    assert prompt.json()["detail"].startswith("“story” isn't one of: scenario, perspective, ")


def test_the_queue_comes_in_pages_through_the_api_and_whole_as_csv(cast):
    [begun] = cast.load(rows.single())
    cast.ann.take()
    cast.load(rows.single(story=OTHER_STORY))
    first = cast.lead.get("projects/som/queue", limit=1).json()
    [wait] = first["results"]
    assert (wait["item"], wait["holders"], wait["can_take"], wait["free_seats"]) == (begun.pk, ["ann"], ["ben"], 1)
    second = cast.lead.api.get(first["next"]).json()
    assert (second["results"][0]["round"], second["next"]) == (None, None)
    file = csv.DictReader(io.StringIO(cast.lead.page("/p/som/queue?csv=queue")))
    assert [row["can_take"] for row in file] == ["ben", "ann ben"]
