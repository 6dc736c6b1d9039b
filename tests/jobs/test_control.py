"""Following and steering a job, through the API and its page."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import AuditEvent
from jobs import units
from jobs.models import Worker
from jobs.runner import work_here, work_unit
from tests.jobs.handlers import start, worked


def record(cast, job):
    return cast.lead.get(f"jobs/{job.pk}").json()


def page(cast, job):
    return cast.lead.page(f"/jobs/{job.pk}")


def test_a_job_stops_at_its_budget_and_goes_on_only_with_a_higher_one(cast):
    job = start(cast.project, *[{"tokens": 60}] * 4, token_budget=100)
    work_here(job)
    now = record(cast, job)
    assert (now["state"], now["cause"], now["tokens"]) == ("paused", "budget", 120)
    assert now["units"] == {"waiting": 2, "running": 0, "done": 2, "failed": 0}
    for body in ({}, {"token_budget": 120}, {"token_budget": "lots"}, {"token_budget": 10**30}):
        refused = cast.lead.post(f"jobs/{job.pk}/resume", **body)
        assert (refused.status_code, list(refused.json())) == (400, ["token_budget"])
    assert cast.lead.post(f"jobs/{job.pk}/resume", token_budget=240).json()["state"] == "running"
    work_here(job)
    assert (job.state, worked()) == ("done", [1, 2, 3, 4])


def test_the_page_keeps_a_budget_that_it_refuses_and_resumes_with_a_good_one(cast):
    job = start(cast.project, {"tokens": 60}, {}, token_budget=50)
    work_here(job)
    assert "The token budget is spent" in page(cast, job)
    refused = cast.lead.browser.post(f"/jobs/{job.pk}", {"token_budget": "55"})
    assert refused.status_code == 400
    assert 'value="55"' in refused.text
    assert "has used 60 tokens" in refused.text
    cast.lead.browser.post(f"/jobs/{job.pk}", {"token_budget": "500"})
    assert (record(cast, job)["state"], record(cast, job)["token_budget"]) == ("running", 500)


def test_a_paused_job_says_why_and_loses_no_unit(cast, monkeypatch):
    job = start(cast.project, {}, {"pause": "no_key"}, {})
    work_here(job)
    assert "API key isn’t set" in page(cast, job)
    assert "TEST_API_KEY" in page(cast, job)
    monkeypatch.setenv("TEST_API_KEY", "set")
    assert cast.lead.post(f"jobs/{job.pk}/resume").json()["cause"] == ""
    work_here(job)
    assert worked() == [1, 2, 3]
    assert cast.lead.post(f"jobs/{job.pk}/resume").status_code == 409
    assert cast.lead.post(f"jobs/{job.pk}/cancel").status_code == 409


def test_a_cancelled_job_keeps_what_is_done_spends_no_more_and_can_be_resumed(cast):
    job = start(cast.project, {}, {}, {})
    first, second = units.claim(most=2)
    work_unit(first)
    cast.lead.browser.post(f"/jobs/{job.pk}/cancel")
    assert cast.lead.post(f"jobs/{job.pk}/cancel").json()["state"] == "cancelled"
    work_unit(second)
    work_here(job)
    assert (job.state, worked()) == ("cancelled", [1])
    cast.lead.post(f"jobs/{job.pk}/resume")
    work_here(job)
    assert worked() == [1, 2, 3]
    events = AuditEvent.objects.filter(target=job.pk).order_by("pk").values_list("action", flat=True)
    assert list(events) == ["job.started", "job.cancelled", "job.resumed"]


@pytest.mark.parametrize("way", ["api", "page"])
def test_retry_sends_back_only_the_failed_units(cast, way):
    job = start(cast.project, {"outcome": "rejected"}, {"fail": "timeout", "detail": "<b>60 s</b>\x00"})
    work_here(job)
    assert record(cast, job)["failures"] == {"timeout": 1}
    assert cast.lead.get(f"jobs/{job.pk}/failures").json()["results"] == [
        {"number": 2, "label": "cell 2", "cause": "timeout", "detail": "<b>60 s</b>\ufffd", "retries": 0}
    ]
    assert "took too long" in page(cast, job)
    assert "&lt;b&gt;60 s" in page(cast, job)
    if way == "api":
        cast.lead.post(f"jobs/{job.pk}/retry")
    else:
        cast.lead.browser.post(f"/jobs/{job.pk}", {"retry": ""})
    work_here(job)
    assert worked() == [1, 2]
    assert record(cast, job)["outcomes"] == {"accepted": 1, "rejected": 1}
    assert "Rejected: 1" in page(cast, job)
    assert cast.lead.post(f"jobs/{job.pk}/retry").status_code == 409


@pytest.mark.parametrize(
    ("payloads", "cost", "said"),
    [
        ([{"tokens": 5}], None, "No prices are set"),
        ([{"tokens": 5, "cost": "0.1"}, {"tokens": 7}], 0.1, "Without 7 tokens that have no price"),
        ([{"tokens": 5, "cost": "0.1"}, {"tokens": 5, "cost": "0.2"}, {}], 0.3, "<dd>0.3000"),
    ],
)
def test_the_cost_says_what_it_leaves_out(cast, payloads, cost, said):
    job = start(cast.project, *payloads)
    work_here(job)
    assert record(cast, job)["cost"] == cost
    assert said in page(cast, job)


def test_the_page_says_when_no_worker_runs(cast):
    job = start(cast.project, {})
    assert "sombench worker" in page(cast, job)
    assert record(cast, job)["waits_for_worker"]
    assert not record(cast, start(cast.project, {}, wake=False))["waits_for_worker"]
    Worker.objects.create(id="worker", alive_until=units.lease_end())
    assert "sombench worker" not in page(cast, job)


def test_the_page_polls_until_the_job_has_finished(cast):
    job = start(cast.project, {})
    poll = f"/jobs/{job.pk}/progress?state=running"
    assert poll in page(cast, job)
    assert poll in cast.lead.page(poll)
    work_here(job)
    assert cast.lead.browser.get(poll)["HX-Redirect"] == f"/jobs/{job.pk}"
    assert "hx-get" not in page(cast, job)


def test_nothing_that_may_hold_a_key_is_shown(cast):
    reply = {"fail": "bad_reply", "detail": "SECRET"}
    job = start(cast.project, {"text": "SECRET"}, reply, {"fail": "bad_request", "detail": "ECHO"}, note="SECRET")
    work_here(job)

    def shown(person):
        calls = (f"jobs/{job.pk}", f"jobs/{job.pk}/failures", "projects/som/jobs")
        return person.page(f"/jobs/{job.pk}") + person.page("/p/som/jobs") + "".join(person.get(c).text for c in calls)

    assert "SECRET" not in shown(cast.lead)
    assert "ECHO" in shown(cast.lead)
    assert "ECHO" not in shown(cast.add("both", "lead", "reviewer"))


def test_only_the_projects_leads_reach_a_job(cast):
    job = start(cast.project, {})
    for person, status in ((cast.ann, 403), (cast.outsider, 404)):
        for path in ("projects/som/jobs", f"jobs/{job.pk}", f"jobs/{job.pk}/failures"):
            assert person.get(path).status_code == status
        for action in ("cancel", "resume", "retry"):
            assert person.post(f"jobs/{job.pk}/{action}").status_code == status
        for path in ("/p/som/jobs", f"/jobs/{job.pk}", f"/jobs/{job.pk}/progress"):
            person.page(path, status)
        assert person.browser.post(f"/jobs/{job.pk}/cancel").status_code == status
    assert cast.lead.get("jobs/job_absent").status_code == 404


def test_the_list_makes_as_many_queries_for_three_jobs_as_for_one(cast):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert "Generation" in cast.lead.page("/p/som/jobs")
        return len(made)

    assert "There is no job yet" in cast.lead.page("/p/som/jobs")
    start(cast.project, {})
    for_one = queries()
    start(cast.project, {}), start(cast.project, {})
    assert queries() == for_one
    first = cast.lead.get("projects/som/jobs", limit=2).json()
    assert [job["number"] for job in first["results"]] == [1, 2]
    assert [job["number"] for job in cast.lead.api.get(first["next"]).json()["results"]] == [3]
