"""One fault in each provider's own words. The cases here and in provider-replies.jsonl are model-written."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from evaluation.runs.offline import read_replies
from gateway.errors import CallFailed, Refused
from gateway.models import Endpoint
from jobs.errors import PauseJob
from sombench_core.errors import Invalid
from tests.support.model_server import USAGE, Fault, completion, delta

CASES = [json.loads(line) for line in Path(__file__).with_name("provider-replies.jsonl").read_bytes().splitlines()]


def cases(right):
    found = [Fault(case["status"], case["body"]) for case in CASES if case["right"].startswith(right)]
    assert found
    return found


MODERATED = [
    *cases("refused"),
    Fault.error(400, "The request was rejected because it was considered high risk"),
    Fault.error(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", "1301"),
    Fault.error(400, "非常抱歉，根据相关法律法规，我们无法提供关于以下内容的答案", "10013"),
    Fault.error(451, "The content you provided is blocked."),
    Fault(200, {"choices": None, "base_resp": {"status_code": 1027, "status_msg": "output new_sensitive"}}),
    Fault(200, {"promptFeedback": {"blockReason": "SAFETY"}}),
    Fault(200, completion("") | {"input_sensitive": True}),
    Fault(200, {"choices": [{"finish_reason": "error", "native_finish_reason": "SAFETY"}]}),
    Fault.reply("A", finish_reason="guardrail_intervened"),
]


@pytest.mark.parametrize("fault", MODERATED)
def test_moderation_is_a_refusal_at_every_provider_and_in_a_batch_file(bench, fault):
    bench.script(fault)
    with pytest.raises(Refused):
        bench.ask(schema={"type": "object"})
    assert len(bench.requests) == 1
    line = json.dumps({"custom_id": "one", "response": {"status_code": fault.status, "body": fault.body}})
    assert read_replies(line.encode(), {"one"})["one"].refused


@pytest.mark.parametrize(
    "chunk",
    [
        {"error": {"code": "data_inspection_failed"}},
        {"choices": [{"finish_reason": "error", "error": {"message": "Output flagged by moderation"}}]},
        delta("content_filter: OTHER"),
    ],
)
def test_moderation_in_the_middle_of_a_stream_is_a_refusal(bench, chunk):
    bench.set(stream=True)
    bench.script(Fault.events(delta(content="答案是A"), chunk))
    with pytest.raises(Refused):
        bench.ask()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        *((fault, "throttled") for fault in cases("throttled")),
        (Fault.error(503, "The moderation service is unavailable."), "server_error"),
        (Fault.error(400, "Field names are case-sensitive."), "bad_request"),
        (Fault.error(400, 'Unknown name "safety_settings"'), "bad_request"),
        (Fault(422, {"detail": [{"loc": ["body"], "msg": "too long", "input": "敏感内容"}]}), "bad_request"),
    ],
)
def test_other_faults_are_no_refusals(bench, fault, cause):
    bench.set(max_retries=0)
    bench.script(fault, "OK")
    with pytest.raises(CallFailed) as failed:
        bench.ask()
    assert failed.value.cause == cause


@pytest.mark.parametrize("fault", cases("job pauses: no credit"))
def test_no_credit_pauses_the_job_at_once(bench, fault):
    bench.script(fault)
    with pytest.raises(PauseJob) as paused:
        bench.ask()
    assert (paused.value.cause, len(bench.requests)) == ("no_credit", 1)


def test_a_wrapped_complaint_about_the_schema_is_met(bench):
    bench.script(*cases("asked again without the schema"), "{}")
    bench.ask(schema={"type": "object"})
    assert [body["response_format"]["type"] for body in bench.requests] == ["json_schema", "json_object"]


def test_a_model_that_only_streams_is_streamed_from_then_on(bench):
    [complaint] = cases("asked again, streaming")
    bench.server.reply = lambda body: "好。" if body["stream"] else complaint
    assert [bench.ask(step).text for step in "ab"] == ["好。"] * 2
    assert ([body["stream"] for body in bench.requests], Endpoint.objects.get().quirks) == (
        [False, True, True],
        ["stream_only"],
    )


def test_reasoning_in_a_providers_own_marks_is_kept_apart(bench):
    bench.script(*cases("a judge is shown only"))
    call = bench.ask()
    assert (call.text, call.reasoning) == ("He wants to leave.", "maybe he is bored")


@pytest.mark.parametrize("story", ['{"story": "她在纸上写下 [/THINK]。"}', "她写下 <think> 就走了。"])
def test_such_a_mark_inside_a_story_stays_text(bench, story):
    bench.script(story)
    assert bench.ask().text == story


@pytest.mark.parametrize(
    "cached", [{"prompt_tokens_details": {"cached_tokens": 80}}, {"prompt_cache_hit_tokens": 80}, {"cached_tokens": 80}]
)
def test_cached_tokens_have_their_own_price_once_one_is_set(bench, cached):
    bench.script(Fault.reply("好。", usage=USAGE | cached))
    bench.set(price_in=2, price_out=8)
    assert bench.ask().cost == Decimal("0.0006")
    bench.set(price_cached="0.5")
    assert bench.ask("again").cost == Decimal("0.00048")
    bench.unit.job.refresh_from_db()
    assert (bench.unit.job.tokens, bench.unit.job.cost) == (300, Decimal("0.00108"))


def test_a_price_of_cached_tokens_needs_the_other_prices(bench):
    with pytest.raises(Invalid, match="other two prices"):
        bench.set(price_cached=1)


def test_usage_inside_a_streams_choice_is_counted(bench):
    bench.set(stream=True)
    last = {"choices": [{"delta": {}, "finish_reason": "stop", "usage": USAGE | {"cached_tokens": 10**4}}]}
    bench.script(Fault.events(delta(content="好。"), last))
    call = bench.ask()
    assert (call.prompt_tokens, call.completion_tokens, call.cached_tokens) == (100, 50, 100)
    assert not call.tokens_estimated
