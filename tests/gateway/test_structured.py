"""JSON replies, and learning what a server takes."""

import pydantic
import pytest

from gateway.errors import CallFailed, Unusable
from gateway.models import Endpoint
from tests.support.model_server import Fault


class Person(pydantic.BaseModel):
    name: str
    default: bool = False


class Scene(pydantic.BaseModel):
    cast: list[Person]


SCENE = {"cast": [{"name": "小明"}]}


def modes(bench):
    return [body.get("response_format", {}).get("type") for body in bench.requests]


def test_the_schema_is_sent_in_strict_form_and_in_the_prompt(bench):
    bench.script(SCENE)
    scene, calls = bench.ask_for(Scene)
    assert (scene.cast[0].name, len(calls)) == ("小明", 1)
    [body] = bench.requests
    sent = body["response_format"]["json_schema"]
    person = sent["schema"]["$defs"]["Person"]
    assert (sent["strict"], person["required"], person["additionalProperties"]) == (True, ["name", "default"], False)
    assert "default" not in person["properties"]["default"]
    assert "只输出一个 json" in body["messages"][-1]["content"]
    assert '"cast"' in body["messages"][-1]["content"]


@pytest.mark.parametrize(
    "reply",
    [
        '好的 {见下}：\n```json\n{"cast": [{"name": "小明"}]}\n```\n完。',
        '<think>{"cast": []}</think>{"cast": [{"name": "小明"}]}',
        '草稿 {"cast": []} 定稿 {"cast": [{"name": "小明"}]}',
    ],
)
def test_json_is_found_inside_fences_and_prose(bench, reply):
    bench.script(reply)
    assert bench.ask_for(Scene)[0].cast[0].name == "小明"


def test_escaped_nul_inside_the_json_is_replaced(bench):
    bench.script(r'{"name": "甲\u0000\ud800"}')
    assert bench.ask_for(Person)[0].name == "甲\ufffd\ufffd"


def test_a_whole_part_of_a_cut_off_object_is_not_the_reply(bench):
    bench.script(Fault.cut_off('{"name": "甲", "friend": {"name": "乙"}, "x'), {"name": "甲"})
    assert bench.ask_for(Person)[0].name == "甲"
    [message] = bench.requests[1]["messages"]
    assert "cut off" in message["content"]


def test_a_wrong_shape_or_empty_content_is_asked_again_with_the_reason(bench):
    bench.script({"cast": [{}]}, "", SCENE)
    assert len(bench.ask_for(Scene, seed=5)[1]) == 3
    *_, echo, complaint = bench.requests[1]["messages"]
    assert echo == {"role": "assistant", "content": '{"cast": [{}]}'}
    assert "cast.0.name: Field required" in complaint["content"]
    assert [body["seed"] for body in bench.requests] == [5, 6, 7]


def test_re_asking_is_bounded_and_only_retry_failed_earns_more(bench):
    bench.script({"cast": "答案是甲"})
    for retries, requests in ((0, 3), (0, 3), (1, 6), (1, 6)):
        bench.unit.retries = retries
        with pytest.raises(Unusable) as unusable:
            bench.ask_for(Scene)
        assert len(unusable.value.calls) == len(bench.requests) == requests
    assert "答案" not in unusable.value.detail


def test_refused_formats_fall_back_one_by_one_and_are_remembered(bench):
    refusal = Fault.error(400, "This response_format type is unavailable now")
    bench.server.reply = lambda body: refusal if "response_format" in body else SCENE
    bench.ask_for(Scene)
    bench.ask_for(Scene, "next")
    assert modes(bench) == ["json_schema", "json_object", None, None]
    assert Endpoint.objects.get().quirks == ["no_json_object", "no_json_schema"]
    bench.set(model="m-2")
    bench.ask_for(Scene, "another model")
    assert modes(bench)[4] == "json_schema"


def test_a_format_that_is_always_ignored_is_given_up_but_one_slip_changes_nothing(bench):
    bench.script('```json\n{"name": "甲"}\n```', "随便说说")
    bench.ask_for(Person, "fenced")
    for step in "abcd":
        with pytest.raises(Unusable):
            bench.ask_for(Scene, step)
    assert modes(bench) == ["json_schema"] * 10 + ["json_object"] * 3


def test_json_mode_always_has_the_word_json_in_its_prompt(bench):
    bench.set(json_mode="json_object")
    bench.ask(schema={"type": "object"})
    assert "json" in bench.requests[0]["messages"][-1]["content"]


def test_a_reasoning_models_complaints_are_met_without_spending_retries(bench):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.7 with this model.",
        "seed": 'Unknown name "seed": Cannot find field.',
        "stream_options": "Extra inputs are not permitted: stream_options",
    }
    bench.server.reply = lambda body: next((Fault.error(400, complaints[k]) for k in complaints if k in body), "好。")
    bench.set(max_tokens=99, temperature=0.7, max_retries=0, stream=True)
    bench.ask(seed=1)
    bench.ask("next", seed=1)
    assert len(bench.requests) == 6
    assert set(bench.requests[-1]) == {"model", "messages", "stream", "max_completion_tokens"}


def test_thinking_is_switched_off_where_qwen_demands_it(bench):
    complaint = Fault.error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    bench.server.reply = lambda body: "好。" if body.get("enable_thinking") is False else complaint
    assert bench.ask().text == "好。"


def test_a_guess_that_did_not_help_is_not_remembered(bench):
    bench.set(max_tokens=99_999)
    bench.script(Fault.error(400, "'max_tokens' or 'max_completion_tokens' is too large"))
    with pytest.raises(CallFailed, match="too large"):
        bench.ask()
    assert (Endpoint.objects.get().quirks, len(bench.requests)) == ([], 2)
