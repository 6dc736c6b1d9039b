import json
import re

import pytest

from evaluation.asking.ask import Respondent, ask_about
from evaluation.asking.prompts import prompt_for
from evaluation.asking.rubric import general_rubric
from gateway.endpoints import add_endpoint
from gateway.models import Call
from jobs.control import start_job
from jobs.errors import PauseJob
from jobs.runner import work_here
from tests.support import rows
from tests.support.model_server import SERVED_MODEL, Fault, ModelServer

SINGLE, OPEN = rows.single(language="zh"), rows.open_item(language="zh")


def marks(*scores):
    return {"reasons": "理由", "scores": list(scores)}


def call_ids(transcript):
    return [call.pk for exchange in transcript.exchanges for call in exchange.calls]


def handler(unit):
    unit_work.pop()(unit)


unit_work = []


class Panel:
    """Scripted models behind one server, and an attempt made inside a real job."""

    def __init__(self, project, server, replies):
        self.project, self.server, self.replies, self.endpoints = project, server, replies, {}

    def model(self, name, reply):
        self.replies[name] = reply
        if name not in self.endpoints:
            self.endpoints[name] = add_endpoint(name=name, base_url=self.server.url, model=name, actor=None)
        return self.endpoints[name]

    def attempt(self, record, reply, *judge_replies, prompt=None, **settings):
        model = Respondent.at(self.model("probe-x", reply), "probe")
        judges = [Respondent.at(self.model(f"judge{n}", each), f"judge{n}") for n, each in enumerate(judge_replies)]
        prompt = prompt or prompt_for(record)
        made = []

        def work(unit):
            try:
                made.append(ask_about(record, prompt, unit=unit, seed=1, model=model, judges=judges, **settings))
            except PauseJob as pause:
                made.append(pause)

        unit_work.append(work)
        job = start_job(
            project=self.project,
            actor=None,
            kind="harden",
            handler=f"{__name__}.handler",
            params={},
            units=[("one", {})],
            width=1,
            token_budget=None,
            wake=False,
        )
        work_here(job)
        return made[0]


@pytest.fixture
def panel(cast):
    replies = {}

    def reply(body):
        scripted = replies[body["model"]]
        return scripted(body) if callable(scripted) else scripted

    with ModelServer(reply) as server:
        yield Panel(cast.project, server, replies)


@pytest.mark.parametrize(
    ("reply", "outcome", "answer"),
    [
        ("\\boxed{A}", "correct", ["A"]),
        ("\\boxed{B}", "wrong", ["B"]),
        ("我不知道\x00", "unreadable", None),
        (Fault.refusal(), "refused", None),
        (Fault.cut_off("\\boxed{A}，不过"), "cut_off", None),
        (Fault.bad_request(), "unscored", None),
    ],
)
def test_only_a_failed_call_is_unscored_and_every_call_is_named(panel, reply, outcome, answer):
    attempt = panel.attempt(SINGLE, reply)
    assert (attempt.outcome, attempt.answer) == (outcome, answer)
    assert (attempt.scored, attempt.is_wrong) == (outcome != "unscored", outcome not in ("correct", "unscored"))
    assert call_ids(attempt) == [Call.objects.get().pk]


def test_a_multi_select_needs_the_whole_set(panel):
    outcomes = [panel.attempt(rows.multi(language="zh"), f"\\boxed{{{each}}}").outcome for each in ("CA", "A", "ABC")]
    assert outcomes == ["correct", "wrong", "wrong"]


def test_a_shuffled_answer_is_scored_in_the_stored_order(panel):
    def knows(body):
        return re.search(r"([A-D])\. 前台的抽屉", body["messages"][0]["content"])[1]

    attempts = [
        panel.attempt(SINGLE, knows, prompt=prompt_for(SINGLE, shuffle_seed=seed, with_story=False))
        for seed in range(4)
    ]
    assert {(each.outcome, *each.answer, each.reply.served_model) for each in attempts} == {
        ("correct", "A", SERVED_MODEL)
    }
    assert len({each.reply.text for each in attempts}) > 1
    assert "周一早上" not in str(panel.server.requests)


def test_an_open_answer_passes_when_the_judges_mean_reaches_the_threshold(panel):
    eight, six, five = marks(2, 2, 2, 2, 0), marks(2, 2, 2, 0, 0), marks(1, 1, 1, 1, 1)
    attempt = panel.attempt(OPEN, "她会意外。", eight, six)
    assert (attempt.outcome, attempt.score, attempt.answer, len(call_ids(attempt))) == ("correct", 7, "她会意外。", 3)
    assert panel.attempt(OPEN, "她会意外。", eight, five).outcome == "wrong"
    assert panel.attempt(OPEN, "她会意外。", eight, five, threshold=6.5).outcome == "correct"


def test_a_judge_sees_the_reference_and_the_rubric_but_not_the_models_name_or_reasoning(panel):
    rubric = [{**criterion, "name": "专用标准"} for criterion in general_rubric("zh")]
    panel.attempt(OPEN, "<think>私下的想法</think>她会意外。", marks(0, 0, 0, 0, 0), rubric=rubric)
    asked, judged = (json.dumps(body, ensure_ascii=False) for body in panel.server.requests)
    assert OPEN["reference"] not in asked
    assert all(part in judged for part in (OPEN["story"], OPEN["question"], OPEN["reference"], "专用标准"))
    assert not any(part in judged for part in ("probe-x", SERVED_MODEL, "私下的想法"))


@pytest.mark.parametrize(
    "broken",
    [marks(2, 2, 2, 2), marks(2, 2, 2, 2, 3), marks(2, 2, 2, 2, True), "满分", Fault.refusal(), Fault.bad_request()],
)
def test_one_judge_never_stands_for_two(panel, broken):
    attempt = panel.attempt(OPEN, "她会意外。", broken, marks(2, 2, 2, 2, 2))
    assert (attempt.outcome, attempt.score, attempt.is_wrong) == ("unscored", None, False)
    assert attempt.exchanges[1].failure.cause
    assert sorted(call_ids(attempt)) == sorted(Call.objects.values_list("pk", flat=True))


def test_nothing_is_spent_on_what_cannot_be_scored(panel):
    assert panel.attempt(OPEN, "她会意外。").outcome == "unscored"
    assert panel.server.requests == []
    assert panel.attempt(OPEN, "……", marks(2, 2, 2, 2, 2)).outcome == "unreadable"
    assert len(panel.server.requests) == 1


def test_a_judge_with_no_credit_pauses_the_job(panel):
    assert isinstance(panel.attempt(OPEN, "她会意外。", Fault.no_credit()), PauseJob)
