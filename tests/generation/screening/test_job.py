"""The screening job: its preview, and what happens to it and to its items meanwhile."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.filters import ItemFilter
from annotation.models import Exposure, Screening
from evaluation.runs.item_sets import of_filter
from gateway import provider_errors
from gateway.models import Endpoint
from generation.results import reveal_units
from generation.screening import screener as screening
from jobs.models import Unit
from tests.support import rows
from tests.support.cast import PASS
from tests.support.model_server import Fault
from tests.support.screener import finding

SINGLE = rows.single()["question"]
FOUND = {SINGLE: [finding("随后去了仓库", reason="她也可能先去仓库。")]}


def command(*arguments):
    out = io.StringIO()
    call_command("screen", "som", "--screener", "a", "--json", *arguments, stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


@pytest.fixture
def during_the_critique(monkeypatch):
    """Does something once, between a critique and the commit."""

    def arrange(action):
        real, waiting = screening.criticise, [action]

        def criticise(*args, **options):
            verdicts = real(*args, **options)
            while waiting:
                waiting.pop()()
            return verdicts

        monkeypatch.setattr(screening, "criticise", criticise)

    return arrange


def test_the_command_screens_what_its_filter_chooses_with_the_siblings_as_context(cast, lab):
    cast.load(*rows.scenario())
    screener = lab.screener(FOUND)
    assert command("--type", "single", "--dry-run")["calls"] == 4
    assert not screener.server.requests
    done = command("--type", "single")
    assert (done["items"], done["flagged"]) == (1, 1)
    assert rows.multi()["question"] in screener.criticised[0]


@pytest.mark.slow
def test_what_a_screener_has_read_is_left_out_until_it_is_edited_or_asked_for(cast, lab):
    single, multi, *_others = cast.verified(*rows.scenario())
    lab.screener(FOUND)
    lab.screen()
    assert cast.lead.post(f"items/{multi.pk}/reopen", note="再看看。").status_code in (200, 201)
    assert (lab.ask().status_code, lab.preview(again=True)["items"]) == (409, 4)
    lab.screen(again=True)
    assert (Screening.objects.count(), len(lab.flags())) == (8, 1)
    cast.lead.edit(single, rationale="新的解析。")
    assert lab.preview()["items"] == 1


def test_the_preview_prices_the_job_and_warns_of_the_writer(cast, lab):
    cast.load(rows.single(origin={"model": "Model-B"}))
    lab.screener(), lab.screener()
    assert (lab.preview(screener=["a"])["warnings"], lab.preview()["cost"]) == ([], None)
    Endpoint.objects.update(price_in=10, price_out=10)
    preview = lab.preview()
    assert preview["cost"] == pytest.approx(preview["tokens"] / 100_000, abs=1e-4)
    [warning] = preview["warnings"]
    assert "b" in warning.rpartition("：" if "：" in warning else ":")[2]


@pytest.mark.parametrize("body", [{"screener": []}, {"screener": ["nobody"]}, {"limit": 0}, {"filter": {"type": "x"}}])
def test_bad_input_starts_nothing(cast, lab, body):
    cast.load(rows.single())
    lab.screener()
    assert (lab.ask(**body).status_code, cast.project.jobs.count()) == (400, 0)


def test_a_job_that_spends_its_budget_resumes_without_asking_twice(cast, lab):
    cast.load(*rows.scenario())
    screener = lab.screener(FOUND)
    job = lab.screen(token_budget=400)
    assert (job["state"], job["cause"], lab.flags()) == ("paused", "budget", [])
    assert lab.preview()["items"] == 0
    assert lab.work(lab.act(job["id"], "resume", token_budget=10**6))["outcomes"] == {"screened": 1}
    assert (len(screener.server.requests), len(lab.flags())) == (11, 1)


def test_a_screener_that_is_down_pauses_the_job_and_the_other_is_not_paid_again(cast, lab, monkeypatch):
    monkeypatch.setattr(provider_errors, "FIRST_WAIT", 0.0001)
    cast.load(rows.single())
    first, second = lab.screener(FOUND), lab.screener()
    second.server.reply = lambda body: Fault.error(503, "No backend is up.")
    job = lab.screen()
    assert job["state"] == "paused"
    second.server.reply = second
    assert lab.work(lab.act(job["id"], "resume"))["outcomes"] == {"screened": 1}
    assert (len(first.server.requests), Screening.objects.count()) == (3, 2)


def test_cancelling_for_a_dead_screener_keeps_what_the_other_found(cast, lab):
    cast.load(rows.single())
    lab.screener(FOUND)
    lab.screener().server.reply = lambda body: Fault.no_credit()
    lab.act(lab.screen()["id"], "cancel")
    assert (len(lab.flags()), lab.preview(screener=["a"])["calls"]) == (1, 0)


def test_a_screener_that_refuses_fails_the_unit_and_the_others_findings_are_kept(cast, lab):
    cast.load(rows.single())
    lab.screener().before_critique = Fault.refusal
    lab.screener(FOUND)
    assert lab.screen()["failures"] == {"refused": 1}
    assert ([each.screener for each in Screening.objects.all()], len(lab.flags())) == (["b"], 1)


def test_a_cancelled_job_does_not_repeat_what_another_has_done_since(cast, lab):
    cast.load(rows.single())
    screener, first = lab.screener(FOUND), lab.start()
    lab.act(first.pk, "cancel")
    lab.screen()
    assert lab.work(lab.act(first.pk, "resume"))["outcomes"] == {"already_made": 1}
    assert len(screener.server.requests) == 3


def test_two_jobs_that_read_an_item_at_once_store_one_screening(cast, lab, during_the_critique):
    cast.load(rows.single())
    lab.screener(FOUND)
    first = lab.start()
    lab.act(first.pk, "cancel")
    second = lab.start()
    during_the_critique(lambda: lab.work(lab.act(first.pk, "resume")))
    assert lab.work(second)["outcomes"] == {"already_made": 1}
    assert (Screening.objects.count(), len(lab.flags())) == (1, 1)


@pytest.mark.parametrize("when", ["waiting", "calling"])
@pytest.mark.parametrize("action", ["edit", "discard"])
def test_an_item_that_changes_meanwhile_is_left_out(cast, lab, during_the_critique, action, when):
    single, multi = cast.load(rows.single(), rows.multi())
    lab.screener(FOUND)
    job = lab.start()
    change = {
        "edit": lambda: cast.lead.edit(single, answer=["B"]),
        "discard": lambda: cast.lead.post(f"items/{single.pk}/discard", note="不要了。"),
    }[action]
    change() if when == "waiting" else during_the_critique(change)
    lab.work(job)
    [unit] = cast.lead.get(f"jobs/{job.pk}/results").json()["results"]
    assert (unit["left_out_ids"], [each["item_id"] for each in unit["screened"]]) == ([single.pk], [multi.pk])
    assert (lab.flags(), lab.preview()["items"]) == ([], action == "edit")


def test_a_unit_whose_story_was_edited_is_passed_over_unpaid(cast, lab):
    single, _multi = cast.load(rows.single(), rows.multi())
    screener, job = lab.screener(), lab.start()
    cast.lead.edit(single, story=rows.STORY + "她回来了。")
    assert lab.preview()["items"] == 2
    assert (lab.work(job)["outcomes"], screener.server.requests) == ({"parent_changed": 1}, [])


def test_the_results_and_the_items_page_say_who_found_what(cast, lab):
    [item] = cast.load(rows.single())
    lab.screener(FOUND), lab.screener()
    job = lab.screen()
    for path in (f"/jobs/{job['id']}/results", f"/jobs/{job['id']}/results?flagged", f"/items/{item.pk}"):
        page = cast.lead.page(path)
        assert all(each in page for each in (">a (", ">b (", "她也可能先去仓库。", ">随后去了仓库<"))
    assert "story_analysis" in cast.lead.page(f"/jobs/{job['id']}/results/1")


@pytest.mark.slow
def test_the_preview_and_the_results_make_as_many_queries_for_three_scenarios_as_for_one(cast, lab):
    lab.screener(FOUND)
    counts = []
    for stories in ("一", "二", "三四五"):  # The first round fills the caches.
        cast.load(*(rows.single(story=each + rows.STORY) for each in stories))
        with CaptureQueriesContext(connection) as planning:
            lab.preview()
        count, job = len(planning), lab.screen()
        cast.lead.page(f"/jobs/{job['id']}/results")  # The first sight is recorded.
        with CaptureQueriesContext(connection) as reading:
            cast.lead.page(f"/jobs/{job['id']}/results")
        counts.append((count, len(reading)))
    assert counts[1] == counts[2]


def test_the_operator_who_is_no_member_can_read_a_screened_unit(cast, lab):
    cast.load(rows.single())
    lab.screener(FOUND)
    lab.screen()
    [unit] = reveal_units(viewer=None, units=list(Unit.objects.all()), via="export")
    assert unit["screened"][0]["screenings"][0]["findings"][0]["quote"] == "随后去了仓库"


def test_a_lead_who_takes_seats_learns_nothing_from_the_counts_and_stays_unexposed(cast, lab):
    [item] = cast.load(rows.single())
    both = cast.add("both", "lead", "reviewer")
    lab.screener(FOUND)
    assert lab.preview(by=both)["sample_prompt"] == ""
    for wanted in ({"q": item.pk}, {"variant": "original"}, {"flag": "any"}):
        assert lab.ask(by=both, filter=wanted).status_code == 400
    done = command("--as", "both")
    assert ("flagged" in done, done["outcomes"]) == (False, {"screened": 1})
    assert "她也可能" not in both.page(f"/jobs/{done['job']}/results")
    assert not Exposure.objects.filter(user=both.user).exists()


def test_findings_are_withheld_from_a_lead_whose_verdict_is_still_to_come(cast, lab):
    cast.load(rows.single())
    both = cast.add("both", "lead", "reviewer")
    lab.screener(FOUND)
    job, seat = lab.screen(), both.solve(both.take())

    def shown():
        return "她也可能" in both.get(f"jobs/{job['id']}/results", keys="true").content.decode()

    assert not shown()
    both.page(f"/jobs/{job['id']}/results/1", status=409)
    both.judge(seat, PASS)
    assert shown()


def test_a_screener_is_marked_among_the_makers_of_the_items_that_it_read(cast, lab):
    cast.load(rows.single(), rows.multi())
    lab.screener()
    lab.screen(filter={"type": "single"})
    makers = of_filter(cast.project, ItemFilter()).makers
    assert makers["a"] == makers["model-a"] == ["screened"]
    assert of_filter(cast.project, ItemFilter(type="multi")).makers == {}
