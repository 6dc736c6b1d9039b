"""A pilot: read its drafts, send or discard them, and write the same cells again."""

import html
import re

import pytest

from annotation.models import Item, Scenario
from jobs.models import Job
from jobs.runner import work_here
from tests.support import writer
from tests.support.lists import confirm, form_of

CELLS = {"paradigm": ["1.1.1"], "length": "short"}
pytestmark = pytest.mark.slow


def statuses():
    rows = Item.objects.order_by("position").values_list("scenario", "status")
    return [status for _scenario, status in dict.fromkeys(rows)]


def results():
    return f"/jobs/{Job.objects.latest('number').pk}/results"


def start_in_the_browser(lead, address="/p/som/generate", **typed):
    """Sends the form as it opens, but for what is typed."""
    sent = {"writer": "writer"} | form_of(lead.page(address), "/generate")[1] | typed
    preview = lead.browser.post("/p/som/generate", sent).text
    [signature] = re.findall('name="start" value="(.+?)"', preview)
    lead.browser.post("/p/som/generate", sent | {"start": signature})
    work_here(Job.objects.latest("number"))
    return preview


def test_a_second_pilot_of_the_same_cells_works_with_the_form_as_it_opens(cast, model):
    model(writer.scenario)
    for _pilot in range(2):
        start_in_the_browser(cast.lead, **CELLS, draft="on", batch="试点")
    assert statuses() == ["draft"] * 4
    assert sorted(cast.project.batches.values_list("name", flat=True)) == ["试点", "试点 (2)"]
    sent = form_of(cast.lead.page("/p/som/generate"), "/generate")[1] | CELLS | {"writer": "writer"}
    for no_pilot in ({}, {"draft": "on", "only_empty": "on"}):
        assert "There is nothing to do" in cast.lead.browser.post("/p/som/generate", sent | no_pilot).text


def test_a_discarded_pilot_is_no_duplicate_of_the_next_unless_a_reviewer_has_its_keys(cast, model, run):
    model(lambda body: writer.scenario(body | {"seed": 1}))

    def pilot():
        [unit] = run("generations", **CELLS, perspective="third_person", draft=True)
        return unit["outcome"]

    for _time in range(2):
        assert pilot() == "accepted"
        cast.lead.post("projects/som/items/bulk", action="discard", filter={}, note="再试。")
    assert [pilot(), pilot()] == ["accepted", "rejected"]
    cast.lead.post("projects/som/items/bulk", action="send", filter={})
    cast.ann.review()
    cast.lead.post("projects/som/items/bulk", action="discard", filter={}, note="再试。")
    assert pilot() == "rejected"


def test_a_seed_that_was_used_for_the_same_cells_is_warned_of(cast, model, run):
    model(writer.scenario)
    run("generations", **CELLS, draft=True)
    plans = [cast.lead.post("projects/som/generations", writer="writer", seed=n, dry_run=True, **CELLS) for n in (1, 2)]
    assert ["same seed" in " ".join(plan.json()["warnings"]) for plan in plans] == [True, False]
    assert [unit["outcome"] for unit in run("generations", **CELLS, draft=True)] == ["accepted"] * 2


def test_the_results_page_sends_or_discards_one_scenario_the_ticked_or_all(cast, model, run):
    model(writer.scenario)
    cast.load({"question": "别的？", "reference": "是。"}, draft=True)
    run("generations", paradigm=["1.1.1"], draft=True)
    _other, first, second, *_rest = dict.fromkeys(Item.objects.order_by("position").values_list("scenario", flat=True))
    address, sent = form_of(cast.lead.page(results()), "/items/bulk")
    post = cast.lead.browser.post
    one = post(address, sent | {"one": f"send {first}", "scenario": second, "scope": "matching"})
    assert one.url == f"{results()}#{first}"
    assert statuses() == ["draft", "in_review", "draft", "draft", "draft"]
    confirm(cast.lead, address, sent | {"action": "discard", "scenario": second}, note="不好。")
    assert statuses() == ["draft", "in_review", "discarded", "draft", "draft"]
    page = cast.lead.page(results())
    assert f"send {first}" not in page and f"discard {first}" in page and f"discard {second}" not in page
    assert confirm(cast.lead, address, sent | {"action": "send", "scope": "matching"}).url == results()
    assert statuses() == ["draft", "in_review", "discarded", "in_review", "in_review"]


def test_the_results_page_offers_the_same_cells_again(cast, model, run):
    model(writer.scenario)
    run("generations", **CELLS, draft=True)
    [again] = re.findall(r'href="(/p/som/generate\?.+?)"', cast.lead.page(results()))
    start_in_the_browser(cast.lead, html.unescape(again))
    assert statuses() == ["draft"] * 4
    assert set(Scenario.objects.values_list("current__length", flat=True)) == {"short"}


def test_a_repeated_pilot_keeps_its_batch_name(cast, model):
    model(writer.scenario)
    start_in_the_browser(cast.lead, **CELLS, draft="on", batch="试写")
    for _repeat in range(2):
        [again] = re.findall(r'href="(/p/som/generate\?.+?)"', cast.lead.page(results()))
        start_in_the_browser(cast.lead, html.unescape(again))
    assert sorted(cast.project.batches.values_list("name", flat=True)) == ["试写", "试写 (2)", "试写 (3)"]


def test_a_confirmation_and_the_warning_before_the_keys_name_the_job(cast, model, run):
    model(writer.scenario)
    run("generations", **CELLS, draft=True)
    address, sent = form_of(cast.lead.page(results()), "/items/bulk")
    page = cast.lead.browser.post(address, sent | {"action": "send", "scope": "matching"}).text
    assert re.search("<dt>Job</dt><dd>.+? #1</dd>", page)
    warning = cast.add("pat", "lead", "reviewer").page(results())
    assert "Open these keys?" in warning and "results of job #1" in warning and "this key" not in warning
