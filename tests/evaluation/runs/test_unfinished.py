"""Asking again for a run that never finished."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.models import Run
from evaluation.runs import starting
from jobs import units
from jobs.models import Job
from jobs.runner import work_unit
from tests.evaluation.helpers import A, finished, signature, singles, work
from tests.support import rows
from tests.support.model_server import ModelServer

ORDER = {"version": "1.0", "models": ["m"]}


def killed(lab, answered=2, **order):
    """As a command leaves its job when it is killed: running, under a lease that has run out."""
    [run] = lab.cast.lead.post("projects/som/runs", **ORDER | order).json()["runs"]
    for _ in range(answered):
        work_unit(*units.claim(job_id=run["job"]))
    Job.objects.filter(pk=run["job"]).update(attended_until=timezone.now() - timedelta(seconds=1))
    return run


@pytest.fixture
def server(lab):
    lab.release(*singles(5))
    return lab.model("m", A)


@pytest.mark.parametrize("fresh", [False, True])
def test_the_command_carries_the_run_on_and_pays_for_each_answer_once(lab, server, fresh):
    run, flags = killed(lab, fresh=fresh), ["--fresh"] * fresh
    preview = lab.evaluate("--dry-run", *flags)
    assert (preview["models"][0]["calls"], preview["unfinished"][0]["scored"]) == (3, 2)
    assert lab.evaluate(*flags)["run"] == run["id"] and "carried on" in lab.warnings
    work()
    assert (len(server.requests), Run.objects.count(), lab.file("report.json")["complete"]) == (5, 1, True)


def test_a_new_run_cancels_the_unfinished_one_which_then_resumes_at_no_cost(lab, server):
    run = killed(lab)
    assert lab.evaluate("--new-run")["run"] != run["id"]
    assert Job.objects.get(pk=run["job"]).state == "cancelled"
    assert lab.command("job", "resume", run["job"])["outcomes"] == {"answered": 2, "reused": 3}
    assert len(server.requests) == 5


@pytest.mark.slow
def test_a_resumed_run_reuses_the_marks_that_a_later_run_paid_for(lab):
    lab.release(*(rows.open_item(story=f"故事{number}。") for number in range(3)))
    model, judge = lab.model("m", "她会意外。"), lab.judge("j", 8)
    run = killed(lab, answered=1, judges=["j"])
    lab.command("job", "cancel", run["job"])
    assert lab.evaluate("--judge", "j")["run"] != run["id"]
    lab.command("job", "resume", run["job"])
    assert (len(model.requests), len(judge.requests)) == (3, 3)


def test_other_settings_make_another_run_and_the_killed_one_is_named(lab, server):
    run = killed(lab)
    assert lab.evaluate("--style", "steps")["run"] != run["id"]
    assert f"unless job {run['job']} is cancelled" in lab.warnings


def test_a_spent_budget_starts_again_as_it_would_for_a_new_run(lab, server):
    first = lab.evaluate("--token-budget", "200", ok=False)
    second = lab.evaluate("--token-budget", "200", ok=False)
    assert (second["run"], first["overall"]["scored"], second["overall"]["scored"]) == (first["run"], 2, 4)


def test_the_api_answers_with_the_unfinished_run_unless_a_second_sample_is_wanted(lab, server):
    [run] = lab.cast.lead.post("projects/som/runs", **ORDER).json()["runs"]
    again = lab.cast.lead.post("projects/som/runs", **ORDER).json()
    assert ([each["id"] for each in again["runs"]], again["unfinished"][0]["carried_on"]) == ([run["id"]], True)
    assert finished(lab, **ORDER, fresh=True) != [run["id"]]
    assert len(server.requests) == 10


def test_a_trial_is_carried_on_only_while_its_items_are_the_same(lab):
    items = lab.cast.load(*singles(3))
    lab.model("m", A)
    run = lab.evaluate("--trial", "--token-budget", "1", version=None, ok=False)["run"]
    assert lab.evaluate("--trial", "--dry-run", version=None)["unfinished"][0]["run"] == run
    lab.cast.lead.edit(items[2], question="改过的问题？")
    assert lab.evaluate("--trial", version=None)["run"] != run


@pytest.mark.parametrize(("button", "states"), [("start", ["done"]), ("new_run", ["cancelled", "done"])])
def test_the_page_offers_both_though_the_run_moves_on_after_the_preview(lab, server, button, states):
    run, browser = killed(lab), lab.cast.lead.browser
    preview = browser.post("/p/som/runs/new", ORDER)
    assert "2 of 5 answers are scored" in preview.text and "Cancel it, and start a new run" in preview.text
    work_unit(*units.claim(job_id=run["job"]))
    assert browser.post("/p/som/runs/new", ORDER | {button: signature(preview)}).status_code == 302
    work()
    assert [job.state for job in Job.objects.order_by("number")] == states and len(server.requests) == 5


@pytest.mark.slow
def test_after_kill_9_the_same_command_repeats_only_the_call_in_flight(site):
    site.environment["SOMBENCH_LEASE_SECONDS"] = "2"
    site.team({"lead": ["lead"]})
    site.load(singles(6))
    in_flight, ended = threading.Event(), threading.Event()

    def reply(body):
        if len(server.requests) == 4:
            in_flight.set()
            ended.wait(60)
        return A

    with ModelServer(reply) as server:
        site.run("endpoint", "add", "m", "--base-url", server.url, "--model", "m", "--concurrency", 1)
        command = ["evaluate", "som", "--trial", "--model", "m", "--fresh"]
        first = site.start(*command)
        assert in_flight.wait(60), site.log.read_text()
        # The third reply may still be on its way to the database.
        while site.json("job", "list", "som")["jobs"][0]["units"]["done"] < 3:
            pass
        first.kill(), first.wait(), ended.set()
        assert site.json(*command)["complete"]
        assert [job["state"] for job in site.json("job", "list", "som")["jobs"]] == ["done"]
        assert len(server.requests) == 6 + 1


def test_a_run_under_earlier_reading_rules_is_replaced_at_no_cost_and_its_board_says_why(lab, server, monkeypatch):
    monkeypatch.setattr(starting, "READER_VERSION", 1)
    run = killed(lab)
    monkeypatch.undo()
    assert lab.evaluate()["run"] != run["id"]
    assert (Job.objects.get(pk=run["job"]).state, len(server.requests)) == ("cancelled", 5)
    assert "An earlier version read these replies" in lab.cast.lead.page("/p/som/releases/1.0/leaderboard")
