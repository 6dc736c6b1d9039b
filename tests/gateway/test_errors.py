"""Errors, and what each does to a call and to its job."""

from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone

from gateway import provider_errors
from gateway.errors import CallFailed
from gateway.limiter import limiter_of
from gateway.models import Endpoint, Lease
from gateway.replies import ProviderReply
from jobs import control
from jobs.errors import PauseJob, Stopped
from jobs.runner import work_here
from tests.support.model_server import Fault, ModelServer

QUOTA = Fault.error(429, "You exceeded your current quota.", "insufficient_quota")


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (Fault.bad_key(), "bad_key", 1),
        (Fault.error(403, "Country not supported"), "bad_key", 1),
        (Fault.no_credit(), "no_credit", 1),
        (Fault(400, {"code": "Arrearage", "message": "Access denied."}), "no_credit", 1),
        (QUOTA, "no_credit", 3),
        (Fault.error(404, "The model `m-1` does not exist.", "model_not_found"), "no_model", 1),
        (Fault.error(400, "Model Not Exist"), "no_model", 1),
        (Fault(404, {"detail": "Not Found"}), "bad_url", 1),
        (Fault.error(403, "Your account was suspended for violating our usage policies."), "bad_key", 1),
        (Fault.error(429, Retry_After=86400), "throttled", 1),
    ],
)
def test_what_would_fail_every_unit_pauses_the_job_and_resuming_asks_afresh(bench, fault, cause, requests):
    bench.script(fault)
    job = bench.job(2)
    work_here(job)
    assert (job.state, job.cause, len(bench.requests)) == ("paused", cause, requests)
    assert job.detail.startswith(f"writer: HTTP {fault.status}")
    assert job.tokens == 0
    bench.script("好。")
    control.resume(job=job, actor=None, wake=False)
    work_here(job)
    assert [unit.state for unit in job.units.all()] == ["done", "done"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.refusal(), "refused"),
        (Fault.reply("他", finish_reason="content_filter"), "refused"),
        (Fault.error(400, "Input data may contain inappropriate content.", "data_inspection_failed"), "refused"),
        (Fault(400, {"code": "DataInspectionFailed"}), "refused"),
        (Fault.error(400, "Content Exists Risk"), "refused"),
        (Fault.error(403, "Your input was flagged."), "refused"),
        (Fault.bad_request(), "bad_request"),
    ],
)
def test_a_refusal_or_an_overflow_fails_one_unit_at_once(bench, fault, cause):
    bench.script(fault, "好。")
    job = bench.job(2)
    work_here(job)
    assert [(unit.state, unit.cause) for unit in job.units.order_by("number")] == [("failed", cause), ("done", "")]
    assert len(bench.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.error(429), "throttled"),
        (Fault.error(500), "server_error"),
        (Fault(502, "<html>Bad Gateway</html>", {"Content-Type": "text/html"}), "server_error"),
        (Fault(200, {"error": {"message": "Slow down", "code": 429}}), "throttled"),
        (Fault.reply("", finish_reason="insufficient_system_resource"), "server_error"),
        (Fault(hang_up=True), "unreachable"),
    ],
)
def test_a_passing_fault_is_retried_as_often_as_the_endpoint_says_and_never_by_the_sdk(bench, fault, cause):
    bench.set(max_retries=3)
    bench.script(fault, fault, fault, "好。", *[fault] * 4, "OK")
    assert bench.ask().text == "好。"
    with pytest.raises(CallFailed) as failed:
        bench.ask("again")
    assert (failed.value.cause, len(bench.requests), bench.unit.calls.count()) == (cause, 9, 9)
    assert not Lease.objects.exists()


def test_a_quota_error_that_passes_was_throttling(bench):
    bench.script(QUOTA, "好。")
    assert bench.ask().text == "好。"


def test_qwen_gets_every_retry_before_its_quota_error_counts_as_no_credit():
    reply = provider_errors.read_error(QUOTA.status, QUOTA.body, {})
    assert provider_errors.retries_for(reply, most=5, base_url="https://dashscope.aliyuncs.com/compatible-mode/v1") == 5


def test_a_server_that_has_gone_is_unreachable(bench):
    with ModelServer(str) as gone:
        bench.set(base_url=gone.url, max_retries=1)
    with pytest.raises(PauseJob) as paused:
        bench.ask()
    assert paused.value.cause == "unreachable"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "fault",
    [Fault(drip="head"), Fault(drip="body", headers={"Content-Type": "text/event-stream"}), Fault(500, drip="body")],
)
def test_a_dripping_reply_cannot_outlast_the_timeout_even_on_a_reused_connection(bench, fault, stream):
    bench.script("好。", fault, "OK")
    bench.ask("warm up")
    bench.set(timeout=0.15, max_retries=0, stream=stream)
    with pytest.raises(CallFailed) as failed:
        bench.ask()
    assert (failed.value.cause, failed.value.call.tokens_estimated) == ("timeout", True)


def test_a_redirect_is_not_followed(bench):
    with ModelServer(lambda body: "别处") as elsewhere:
        bench.script(Fault(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(PauseJob, match="redirects are not followed"):
            bench.ask()
    assert not elsewhere.requests


def test_retry_after_silences_the_whole_endpoint_and_a_cancelled_job_stops_waiting(bench, monkeypatch):
    monkeypatch.setattr("gateway.limiter.CHECK_SECONDS", 0.01)
    bench.script(Fault.error(429, Retry_After=200))

    def check(unit):
        if unit.calls.exists():
            raise Stopped

    monkeypatch.setattr("jobs.budget.check", check)
    before = timezone.now()
    with pytest.raises(Stopped):
        bench.ask()
    assert Endpoint.objects.get().quiet_until >= before + timedelta(seconds=200)
    limiter = limiter_of(bench.endpoint)
    with pytest.raises(Stopped), limiter.in_use(), limiter.slot(lambda: check(bench.unit)):
        pytest.fail("another caller got through")
    assert len(bench.requests) == 1


def test_retry_after_is_read_in_each_of_its_forms():
    in_an_hour = format_datetime(timezone.now() + timedelta(hours=1), usegmt=True)
    assert 3000 < provider_errors.retry_after({"retry-after": in_an_hour}) <= 3600
    assert provider_errors.retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert [provider_errors.retry_after({"retry-after": text}) for text in ("7", "-1", "nan", "soon")] == [
        7,
        0,
        None,
        None,
    ]


def test_the_backoff_outlasts_a_minute_of_throttling_and_is_bounded():
    waits = [provider_errors.wait_after(ProviderReply(cause="throttled"), failures) for failures in range(11)]
    assert sum(waits[:5]) > 60
    assert max(waits) <= 75


def test_a_retired_endpoint_pauses_the_job_but_its_stored_replies_still_serve(bench):
    call = bench.ask()
    bench.set(retired=True)
    assert bench.ask() == call
    with pytest.raises(PauseJob, match="retired"):
        bench.ask("more")
