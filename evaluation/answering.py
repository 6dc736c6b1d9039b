"""One model's attempt at one item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from evaluation.judging import judge_answer
from evaluation.prompting import prompt_for
from evaluation.reading import read_answer, read_open_answer
from evaluation.rubric import DEFAULT_THRESHOLD, Rubric
from gateway.asking import ask
from gateway.errors import CallFailed, Refused
from gateway.models import Endpoint
from jobs.models import Unit
from jobs.vocabulary import Cause

Outcome = Literal["correct", "wrong", "unreadable", "refused", "cut_off", "unscored"]


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    answer: list[str] | str | None = None  # letters in the stored order, or the open answer
    reply: str = ""
    call_ids: list[str] = field(default_factory=list)  # the model's call, then the judges'
    served_model: str = ""
    score: float | None = None  # the judges' mean
    cause: str = ""  # why it is unscored

    @property
    def scored(self) -> bool:
        return self.outcome != "unscored"

    @property
    def is_wrong(self) -> bool:
        return self.scored and self.outcome != "correct"


def answer_item(
    *,
    endpoint: Endpoint,
    unit: Unit,
    step: str,
    record: Mapping[str, Any],
    seed: int,
    with_story: bool = True,
    judges: Sequence[Endpoint] = (),
    rubric: Rubric | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    language: str | None = None,
    step_by_step: bool = False,
    shuffle: bool = False,
) -> Attempt:
    """Each sample needs a `step` of its own, or it gets the stored reply. PauseJob and Stopped pass through."""
    is_open = record["type"] == "open"
    if is_open and not judges:
        # Nobody could score the reply, so it isn't paid for.
        return Attempt("unscored", cause=Cause.INCOMPLETE.value)
    prompt = prompt_for(
        record,
        language=language,
        step_by_step=step_by_step,
        with_story=with_story,
        shuffle_seed=seed if shuffle else None,
    )
    try:
        call = ask(endpoint=endpoint, unit=unit, step=step, messages=prompt.messages, seed=seed)
    except Refused as refusal:
        return Attempt("refused", None, refusal.call.text, [refusal.call.pk], refusal.call.served_model)
    except CallFailed as failure:
        return Attempt("unscored", call_ids=[failure.call.pk], cause=failure.cause)

    attempt = partial(Attempt, reply=call.text, call_ids=[call.pk], served_model=call.served_model)
    if call.finish_reason == "length":
        # Even with a box in it: the model hadn't finished, and might have changed its mind.
        return attempt("cut_off")
    if not is_open:
        shown = read_answer(call.text, item_type=record["type"], options=prompt.options)
        if shown is None:
            return attempt("unreadable")
        letters = prompt.stored_letters(shown)
        return attempt("correct" if letters == sorted(record["answer"]) else "wrong", letters)

    answer = read_open_answer(call.text)
    if answer is None:
        return attempt("unreadable")
    judged = judge_answer(judges=judges, unit=unit, step=step, record=record, answer=answer, seed=seed, rubric=rubric)
    outcome: Outcome = "unscored" if judged.score is None else "correct" if judged.score >= threshold else "wrong"
    return attempt(outcome, answer, call_ids=[call.pk, *judged.call_ids], score=judged.score, cause=judged.cause)
