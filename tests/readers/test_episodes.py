"""Inspect plays a release's episodes with a scripted model."""

import json

import pytest

from evaluation.asking.prompts import PlayedTurn, prompt_for
from tests.readers.test_scoring import text_of
from tests.support.model_server import ModelServer

LOG = """
import json, sys
from inspect_ai.log import list_eval_logs, read_eval_log
log = read_eval_log(list_eval_logs(sys.argv[1])[0])
scores = {each.id: each.scores["each_turn"].value for each in log.samples or () if each.scores}
figures = {name: each.value for name, each in log.results.scores[0].metrics.items()} if log.results else {}
print(json.dumps({"error": log.error and log.error.message, "scores": scores, **figures}))
"""
# By language and turn: what the model says, and the answer that is read from it.
SAID = {
    ("zh", 1): ("\\boxed{C}", ["C"]),
    ("zh", 2): ("说不好。", None),
    ("zh", 3): ("\\boxed{B}", ["B"]),
    ("zh", 4): ("对不起，是我写错了。", "对不起，是我写错了。"),
    ("en", 1): ("\\boxed{B}", ["B"]),
    ("en", 2): ("\\boxed{A}", ["A"]),
}


def reply(body):
    if body["model"] == "judge":
        return "GRADE: C" if "是我写错了" in text_of(body) and "给出正确的信息" in text_of(body) else "GRADE: I"
    language = "en" if "new secretary" in json.dumps(body["messages"][0]) else "zh"
    return "<think>先想一想。</think>" + SAID[language, len(body["messages"]) // 2 + 1][0]


def conversation(body):
    return [(each["role"], text_of({"messages": [each]})) for each in body["messages"]]


def play(reader, release, server, folder, *more):
    model = ("--model", "openai-api/scripted/m", "--model-base-url", server.url)
    reader("inspect", "eval", f"{release.folder}/inspect-ai/task.py@episodes", *model, "--display", "none", *more)
    return json.loads(reader("python", "-c", LOG, folder / "logs"))


def test_inspect_plays_each_episode_as_an_evaluation_does_and_scores_each_turn(release, reader, tmp_path):
    with ModelServer(reply) as server:
        grader = json.dumps({"model": "openai-api/scripted/judge", "model_args": {"base_url": server.url}})
        log = play(reader, release, server, tmp_path, "--model-role", f"grader={grader}")
    chinese, english = release.episodes
    assert log["scores"] == {
        chinese[0]["scenario_id"]: {"turn_1": 0, "turn_2": 0, "turn_3": 1, "turn_4": 1, "whole": 0},
        english[0]["scenario_id"]: {"turn_1": 1, "turn_2": 1, "whole": 1},
    }
    wanted = {"turns": 4 / 6, "whole": 1 / 2, "whole_stderr": 1 / 2, "skill_ask": 1 / 2, "skill_repair": 1}
    assert {name: log[name] for name in wanted} == pytest.approx(wanted)

    asked = [conversation(body) for body in server.requests if body["model"] == "m"]
    assert len(asked) == 6
    for turns in release.episodes:
        played = None
        for turn in turns:
            prompt = prompt_for(turn, after=played)
            assert [(each["role"], each["content"]) for each in prompt.messages] in asked
            played = PlayedTurn(turn, prompt, *SAID[turn["language"], turn["turn"]])
    for messages in asked:
        text, reached = "".join(text for _role, text in messages), len(messages) // 2 + 1
        turns = english if "new secretary" in text else chinese
        assert not any(turn[name] in text for turn in turns[reached:] for name in ("event", "question"))
    # The reaction to the wrong first answer, none to the unreadable second, and the one to any third.
    last = "".join(text for _role, text in max(asked, key=len))
    shown = [each for turn in chinese for each in turn["reactions"] if each in last]
    assert shown == [chinese[0]["reactions"][2], chinese[2]["reactions"][0]]


def test_inspect_doesnt_let_a_model_grade_its_own_open_turn(release, reader, tmp_path):
    with ModelServer(reply) as server:
        log = play(reader, release, server, tmp_path, "--sample-id", release.episodes[0][0]["scenario_id"])
    assert "grader" in log["error"]
    assert not server.requests
