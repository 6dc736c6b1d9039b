"""What comes back with a 200."""

from decimal import Decimal

import pytest

from gateway import transport
from gateway.errors import CallFailed, Refused
from gateway.models import Call
from jobs.runner import work_here
from tests.gateway.harness import PROMPT
from tests.support.model_server import SERVED_MODEL, Fault, delta


def test_a_call_is_kept_with_its_prompt_reply_model_tokens_and_cost(bench):
    bench.set(price_in="2", price_out="8", temperature=0.7, top_p=0.9, max_tokens=500, extra_body={"top_k": 20})
    call = Call.objects.get(pk=bench.ask(seed=7).pk)
    assert (call.messages, call.text, call.served_model, call.finish_reason) == (PROMPT, "好。", SERVED_MODEL, "stop")
    assert (call.prompt_tokens, call.completion_tokens, call.tokens_estimated) == (100, 50, False)
    bench.unit.job.refresh_from_db()
    assert (call.cost, bench.unit.job.cost, bench.unit.job.tokens) == (Decimal("0.0006"), Decimal("0.0006"), 150)
    sampling = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 500, "seed": 7, "top_k": 20}
    assert call.parameters == {"model": "m-1", "stream": False, **sampling}
    assert bench.requests == [{**call.parameters, "messages": PROMPT}]


def test_the_same_question_is_never_asked_again_but_another_step_seed_or_prompt_is(bench):
    first = bench.ask()
    assert bench.ask() == first
    bench.unit.retries += 1
    assert bench.ask() == first
    others = [bench.ask("judge"), bench.ask(seed=1), bench.ask(messages=[{"role": "user", "content": "别的"}])]
    assert len({first, *others}) == len(bench.requests) == 4


def test_a_refusal_stands_until_the_unit_is_retried(bench):
    bench.script(Fault.refusal(), "好。")
    for _ in range(2):
        with pytest.raises(Refused) as refused:
            bench.ask()
    assert (refused.value.call.text, len(bench.requests)) == ("I can't help with that.", 1)
    bench.unit.retries += 1
    assert bench.ask().text == "好。"


@pytest.mark.parametrize(
    "fault",
    [
        Fault(200, {"choices": []}),
        Fault(200, {"choices": None, "usage": None}),
        Fault(200, {"choices": [None], "usage": "many", "model": 3}),
        Fault.reply(None),
        Fault(200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
        Fault(200, '{"choices": [{"mess'),
        Fault(200, b"\xff\x00\xfe"),
        Fault(200, "[" * 100_000),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_200_without_an_answer_is_tried_three_times_and_each_try_is_kept(bench, fault, stream):
    bench.set(stream=stream)
    bench.script(*[fault] * 3, "OK")
    with pytest.raises(CallFailed):
        bench.ask()
    assert [call.cause for call in bench.unit.calls.filter(step="write")] == ["bad_reply"] * 3


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": -1}])
def test_missing_usage_is_estimated_so_that_a_budget_still_stops_the_job(bench, usage):
    bench.script(Fault.reply("字" * 100, usage=usage))
    job = bench.job(5, token_budget=200)
    work_here(job)
    assert (job.state, job.cause) == ("paused", "budget")
    assert [(call.tokens_estimated, call.completion_tokens) for call in Call.objects.all()] == [(True, 100)] * 2


@pytest.mark.parametrize(
    "fault",
    [
        Fault.reply("答", reasoning_content="想"),
        Fault.reply("答", reasoning="想"),
        Fault.reply("答", reasoning="想", reasoning_content="想"),
        Fault.reply("<think>\n想\n</think>\n\n答"),
        Fault.reply("想</think>答"),
        Fault.reply([{"type": "thinking", "thinking": [{"text": "想"}]}, {"type": "text", "text": "答"}]),
    ],
)
def test_reasoning_is_kept_apart_from_the_answer(bench, fault):
    bench.script(fault)
    call = bench.ask()
    assert (call.text, call.reasoning) == ("答", "想")


@pytest.mark.parametrize(("content", "text"), [("他说", "他说"), ("<think>答案是 A，不过", ""), (None, "")])
def test_a_cut_off_reply_is_returned_without_its_unfinished_reasoning(bench, content, text):
    bench.script(Fault.cut_off(content))
    call = bench.ask()
    assert (call.text, call.finish_reason, len(bench.requests)) == (text, "length", 1)


def test_nul_and_lone_surrogates_are_replaced_in_both_directions(bench):
    bench.script(Fault.reply("甲\x00乙\ud800丙😀", reasoning="\x00"))
    call = Call.objects.get(pk=bench.ask(messages=[{"role": "user", "content": "问\x00\udfff"}]).pk)
    assert (call.text, call.reasoning, call.messages[0]["content"]) == (
        "甲\ufffd乙\ufffd丙😀",
        "\ufffd",
        "问\ufffd\ufffd",
    )


def test_an_endless_reply_is_cut_short(bench, monkeypatch):
    monkeypatch.setattr(transport, "MOST_BYTES", 10_000)
    bench.script(*["字" * 10_000] * 3, "OK")
    with pytest.raises(CallFailed, match="longer than"):
        bench.ask()


def test_a_stream_is_put_together_with_its_reasoning_and_usage(bench):
    bench.set(stream=True)
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    pieces = [delta(reasoning_content="想"), delta(content="答\ud83d"), delta(content="\ude00"), delta("stop"), usage]
    bench.script(Fault.events(*pieces))
    call = bench.ask()
    assert (call.text, call.reasoning, call.completion_tokens, call.served_model) == ("答😀", "想", 4, SERVED_MODEL)
    assert bench.requests[0]["stream"] is True


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.events(delta(content="半"), done=False), "bad_reply"),
        (Fault.events(delta(content="半"), '{"choi'), "bad_reply"),
        (Fault.events(delta(content="半"), {"error": {"message": "Overloaded"}}), "server_error"),
        (Fault.events(delta(content="半"), {"error": {"code": "data_inspection_failed"}}), "refused"),
        (Fault.events(delta(refusal="No."), delta("stop")), "refused"),
    ],
)
def test_half_a_stream_is_never_taken_for_a_reply(bench, fault, cause):
    bench.set(stream=True, max_retries=0)
    bench.script(fault, "OK")
    with pytest.raises(CallFailed) as failed:
        bench.ask()
    assert failed.value.cause == cause
