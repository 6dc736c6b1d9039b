"""This release's Inspect tasks. The last, `episodes`, plays each episode as one conversation."""

import math
from collections import Counter
from string import ascii_uppercase
from typing import Any

from inspect_ai import Task, task
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput, get_model
from inspect_ai.scorer import CORRECT, INCORRECT, SampleScore, Score, Target, metric, model_graded_qa, scorer, stderr
from inspect_ai.solver import TaskState, solver

from releases.formats.shipped.inspect_task import criterion, finished_reply, samples_in
from releases.formats.shipped.words import WORDS
from sombench_core.reading.answers import read_answer, read_open_answer
from sombench_core.reading.reasoning import without_reasoning

# Laid over WORDS. They don't say how many turns there are, nor that any follows.
EPISODE_WORDS = {
    "zh": {
        "role": "你是下面这个情境中的“你”。请只根据你到目前为止知道的情况作答。",
        "story": "【情境】",
        "reaction": "【反应】",
        "event": "【事件】",
        "open": "请直接写出你此刻会说的话，不要另作解释。",
        "silent": "（没有作答）",
    },
    "en": {
        "role": "You are the “you” of the situation below. Answer only from what you know so far.",
        "story": "[Situation]",
        "reaction": "[Reaction]",
        "event": "[Event]",
        "open": "Write what you would say now, and nothing else.",
        "silent": "(No answer.)",
    },
}


def _turn_prompt(turn: dict[str, Any], words: dict[str, str], before: list[str]) -> str:
    parts = [*before, f"{words['event']}\n{turn['event']}"] if turn["event"] else [*before]
    parts.append(f"{words['question']}\n{turn['question']}")
    if turn["type"] == "open":
        return "\n\n".join([*parts, words["open"]])
    options = [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, turn["options"], strict=False)]
    return "\n\n".join([*parts, "\n".join([words["options"], *options]), f"{words[turn['type']]}\n{words['direct']}"])


@solver
def play_turns() -> Any:
    """Stores each turn's answer, which is None if it can't be read. Such a turn gets no reaction."""

    async def solve(state: Any, generate: Any) -> Any:
        language = state.metadata["language"]
        words = WORDS[language] | EPISODE_WORDS[language]
        before, answers = [words["role"], f"{words['story']}\n{state.input_text}"], []
        state.messages = [message for message in state.messages if message.role == "system"]
        for turn in state.metadata["turns"]:
            state.messages.append(ChatMessageUser(content=_turn_prompt(turn, words, before)))
            asked = list(state.messages)
            state = await generate(state)
            # The reasoning isn't sent back, and some servers refuse an empty message.
            said = without_reasoning(state.output.completion) or words["silent"]
            state.messages = [*asked, ChatMessageAssistant(content=said)]
            reply = finished_reply(state)
            if turn["type"] == "open":
                answer: Any = read_open_answer(reply)
            else:
                answer = read_answer(reply, item_type=turn["type"], options=turn["options"])
            chosen = ascii_uppercase.index(answer[0]) if answer and turn["type"] == "single" else 0
            before = [f"{words['reaction']}\n{turn['reactions'][chosen]}"] if answer else []
            answers.append(answer)
            state.store.set("answers", list(answers))
        return state

    return solve


def _values(scores: list[SampleScore], *, whole: bool, skill: str | None = None) -> list[SampleScore]:
    """A score for each episode, or for each turn. Those that a grader left without a grade are passed over."""
    found = []
    for each in scores:
        metadata = each.sample_metadata or {}
        turns = [f"turn_{turn['turn']}" for turn in metadata["turns"] if skill in (None, turn["skill"])]
        for name in ["whole"] if whole else turns:
            if not math.isnan(value := each.score.as_dict()[name]):
                found.append(SampleScore(score=Score(value=value), sample_metadata=metadata))
    return found


@metric
def episode_figures() -> Any:
    """The shares of turns and of whole episodes that are right, with errors clustered by family; and each skill's."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        skills = Counter(turn["skill"] for each in scores for turn in (each.sample_metadata or {})["turns"])
        groups = {"turns": _values(scores, whole=False), "whole": _values(scores, whole=True)}
        figures = {f"{name}_stderr": stderr(cluster="family_id")(group) for name, group in groups.items() if group}
        groups |= {f"skill_{skill}": _values(scores, whole=False, skill=skill) for skill in skills if skill}
        for name, group in groups.items():
            figures[name] = sum(each.score.as_float() for each in group) / len(group) if group else math.nan
        return dict(sorted(figures.items()))

    return compute


async def _graded(state: Any, turn: dict[str, Any], answer: str) -> float:
    """The grader gets the conversation up to this turn's question, and nothing that follows."""
    messages = [message for message in state.messages if message.role != "system"][: 2 * turn["turn"] - 1]
    so_far = "\n\n".join(f"{message.role}: {message.text}" for message in messages)
    output = ModelOutput.from_content(str(state.model), answer)
    asked = TaskState(state.model, state.sample_id, state.epoch, so_far, messages, output=output)
    grade = await model_graded_qa()(asked, Target(criterion(turn["reference"], turn["points"])))
    return {CORRECT: 1.0, INCORRECT: 0.0}.get(grade.value, math.nan)


@scorer(metrics=[episode_figures()])
def each_turn() -> Any:
    """A value for each turn, and `whole`. A turn that can't be read counts as wrong."""

    async def score(state: Any, target: Any) -> Any:
        values, details = {}, []
        # A limit, such as that on tokens, may have ended the conversation early.
        answers = [*state.store.get("answers", []), *[None] * len(state.metadata["turns"])]
        for turn, answer in zip(state.metadata["turns"], answers, strict=False):
            is_graded = answer and turn["type"] == "open"
            value = await _graded(state, turn, answer) if is_graded else float(answer == turn["answer"])
            values[f"turn_{turn['turn']}"] = value
            details.append({"id": turn["id"], "turn": turn["turn"], "skill": turn["skill"], "answer": answer})
        whole = 0.0 if 0.0 in values.values() else math.prod(values.values())
        return Score(value=values | {"whole": whole}, metadata={"turns": details})

    return score


@solver
def check_grader() -> Any:
    """Without this, Inspect would let the model grade its own open turns."""

    async def solve(state: Any, generate: Any) -> Any:
        if any(turn["type"] == "open" for turn in state.metadata["turns"]):
            get_model(role="grader", required=True)
        return state

    return solve


@task
def episodes(split: str = "test") -> Any:
    """If there are open turns, give `--model-role grader=MODEL`."""
    samples = samples_in(f"episodes-{split}.jsonl", f"episodes in the {split} split")
    return Task(dataset=samples, solver=[check_grader(), play_turns()], scorer=each_turn())
