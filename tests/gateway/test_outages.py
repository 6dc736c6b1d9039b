"""A dead endpoint pauses the job. One prompt's fault doesn't."""

import pytest

from jobs import control
from jobs.runner import work_here
from tests.gateway.harness import PROMPT
from tests.support.model_server import Fault, ModelServer

OUTAGES = [
    (Fault(hang_up=True), "unreachable"),
    (Fault(502, "<html>Bad Gateway</html>"), "server_error"),
    (Fault(drip="head"), "timeout"),
    (Fault.error(429), "throttled"),
    (Fault(200, "<html>Sign in</html>"), "bad_reply"),
]


def states(job):
    return [unit.state for unit in job.units.order_by("number")]


@pytest.mark.parametrize(("fault", "cause"), OUTAGES)
def test_an_endpoint_that_dies_pauses_the_job_each_time_and_no_unit_is_lost(bench, fault, cause):
    bench.set(max_retries=0, timeout=0.5 if cause == "timeout" else 60)
    bench.script("好。", fault)
    job = bench.job(3)
    for _time in range(2):
        work_here(job)
        assert (job.state, job.cause, states(job)) == ("paused", cause, ["done", "waiting", "waiting"])
        assert job.detail.startswith("writer: ")
        control.resume(job=job, actor=None, wake=False)
    bench.script("好。")
    work_here(job)
    assert (job.state, states(job)) == ("done", ["done"] * 3)


def test_a_job_goes_on_at_the_corrected_address(bench):
    with ModelServer(str) as gone:
        bench.set(base_url=gone.url)
    job = bench.job(2)
    work_here(job)
    assert (job.state, job.cause) == ("paused", "unreachable")
    bench.set(base_url=bench.server.url)
    control.resume(job=job, actor=None, wake=False)
    work_here(job)
    assert states(job) == ["done"] * 2


@pytest.mark.parametrize("fault", [Fault(hang_up=True), Fault.error(500)])
def test_a_prompt_that_breaks_a_live_server_fails_alone(bench, fault):
    bench.set(max_retries=1)
    bench.server.reply = lambda body: fault if body["messages"] == PROMPT else "OK"
    job = bench.job()
    work_here(job)
    assert (job.state, states(job), bench.requests[-1]["max_tokens"]) == ("done", ["failed"], 16)
    assert job.tokens == 150
