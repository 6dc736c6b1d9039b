import json
from functools import partial

import pytest

from annotation.unrecorded import unrecorded_records
from evaluation.asking.ask import Respondent
from evaluation.asking.episodes import ask_episode
from evaluation.asking.prompts import prompt_for
from gateway.models import Endpoint
from jobs.control import start_job
from jobs.runner import work_here
from tests.support.episodes import add_episode, episode
from tests.support.model_server import Fault, in_turn

unit_work = []


def handler(unit):
    unit_work.pop()(unit)


def play(lab, rows, *judges, **options):
    turns = unrecorded_records([turn.current_id for turn in add_episode(lab.cast.project, rows)])
    model, *judges = (Respondent.at(Endpoint.objects.get(name=name), name) for name in ("m", *judges))
    made = []
    unit_work.append(
        lambda unit: made.extend(ask_episode(turns, unit=unit, seed=1, model=model, judges=judges, **options))
    )
    settings = {"params": {}, "units": [("one", {})], "width": 1, "token_budget": None, "wake": False}
    work_here(start_job(project=lab.cast.project, actor=None, kind="harden", handler=f"{__name__}.handler", **settings))
    return made


def test_the_conversation_holds_the_models_replies_and_the_reactions_to_what_it_chose(lab):
    rows = episode()

    def says_it_is_approved(body):
        line = next(each for each in body["messages"][0]["content"].splitlines() if each.endswith("说已经批了"))
        assert not line.startswith("A")
        return f"<think>私下的想法</think>\\boxed{{{line[0]}}}"

    replies = [says_it_is_approved, lambda _: "不好说", lambda _: Fault.refusal(), lambda _: "是我写错了。"]
    model = lab.model("m", lambda body: replies[len(body["messages"]) // 2](body))
    judge = lab.judge("j", 8)
    made = play(lab, rows, "j", prompt_of=partial(prompt_for, shuffle_seed=1))

    assert [each.outcome for each in made] == ["wrong", "unreadable", "refused", "correct"]
    last = model.requests[-1]["messages"]
    assert [each["role"] for each in last] == ["user", "assistant"] * 3 + ["user"]
    assert [each["messages"] for each in model.requests] == [last[:1], last[:3], last[:5], last]
    assert last[1]["content"].startswith("\\boxed") and last[3]["content"] == "不好说" and last[5]["content"]
    assert last[2]["content"].startswith(f"【反应】\n吴阿姨高兴地走了。\n\n【事件】\n{rows[1]['event']}")
    assert last[4]["content"].startswith("【事件】") and last[6]["content"].endswith("不要另作解释。")
    shown, _end = json.JSONDecoder().raw_decode(judge.requests[0]["messages"][1]["content"])
    assert [(each["answer"], each["reaction"]) for each in shown["earlier"]] == [
        ("说已经批了", "吴阿姨高兴地走了。"),
        ("", ""),
        ("", ""),
    ]
    assert (shown["event"], shown["points"]) == (rows[3]["event"], rows[3]["points"])


@pytest.mark.parametrize(
    ("third", "outcomes"),
    [
        ("\\boxed{A}", ["unscored", "correct", "correct", "unscored"]),
        (Fault.bad_request(), ["unscored", "correct", "unscored", "unscored"]),
    ],
)
def test_with_no_judge_only_an_open_turn_that_others_follow_is_asked(lab, third, outcomes):
    first, second, _, last = episode()
    rows = [
        row | {"turn": number} for number, row in enumerate([last, first, second, last | {"question": "再说？"}], 1)
    ]
    model = lab.model("m", in_turn("Sorry.", "\\boxed{B}", third))
    made = play(lab, rows, prompt_of=partial(prompt_for, language="en"))
    assert [each.outcome for each in made] == outcomes
    assert len(model.requests) == 3
    assert model.requests[1]["messages"][2]["content"].startswith("[Reaction]\n群里有人回复：知道了。\n\n[Event]")
