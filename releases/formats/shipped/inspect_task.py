"""Inspect tasks for the datasets beside this file. Add `-T split=dev` for the dev split."""

from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, accuracy, model_graded_qa, scorer, stderr
from inspect_ai.solver import generate, multiple_choice, solver

from sombench_core.reading.answers import read_answer, read_open_answer

HERE = Path(__file__).resolve().parent
# A reply that was cut off or refused has no answer, whatever it holds.
UNFINISHED = ("max_tokens", "model_length", "content_filter")


def samples_in(name: str, what: str) -> Any:
    if not (HERE / name).exists():
        raise ValueError(f"This release has no {what}. Its README.md lists its tasks.")
    return json_dataset(str(HERE / name))


def _items(split: str, *, is_open: bool) -> Any:
    everything = samples_in(f"{split}.jsonl", f"single-turn items in the {split} split")
    return everything.filter(lambda sample: (sample.metadata["type"] == "open") == is_open)


def _metrics() -> list[Any]:
    # Items of one family share a story, and aren't independent.
    return [accuracy(), stderr(cluster="family_id")]


@solver
def choose_by_type() -> Any:
    one, several = multiple_choice(), multiple_choice(multiple_correct=True)

    async def solve(state: Any, generate: Any) -> Any:
        return await (several if state.metadata["type"] == "multi" else one)(state, generate)

    return solve


def finished_reply(state: Any) -> str:
    output = state.output
    return "" if not output.choices or output.stop_reason in UNFINISHED else output.completion


@scorer(metrics=_metrics())
def choice() -> Any:
    """Reads a reply as `sombench evaluate` does. One that can't be read counts as wrong."""

    async def score(state: Any, target: Any) -> Any:
        options = [each.value for each in state.choices]
        letters = read_answer(finished_reply(state), item_type=state.metadata["type"], options=options)
        value = NOANSWER if letters is None else CORRECT if letters == sorted(target.target) else INCORRECT
        return Score(value=value, answer=", ".join(letters or []), explanation=state.output.completion)

    return score


@solver
def drop_reasoning() -> Any:
    async def solve(state: Any, generate: Any) -> Any:
        state.output.completion = read_open_answer(finished_reply(state)) or "(no answer)"
        return state

    return solve


def criterion(reference: str, points: list[str]) -> str:
    return "\n- ".join([f"{reference}\n\nA full answer makes each of these points:", *points]) if points else reference


@task
def closed_items(split: str = "test") -> Any:
    """Single choice, multi-select and judgment."""
    return Task(dataset=_items(split, is_open=False), solver=choose_by_type(), scorer=choice(), metrics=_metrics())


@task
def open_items(split: str = "test") -> Any:
    """Graded against the reference and scoring points by Inspect's own prompt. Give `--model-role grader=MODEL`."""
    items, steps = _items(split, is_open=True), [generate(), drop_reasoning()]
    for sample in items:
        sample.target = criterion(sample.target, sample.metadata["points"])
    return Task(dataset=items, solver=steps, scorer=model_graded_qa(), metrics=_metrics())
