"""One model's attempt at one item, outside any run: hardening probes with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from evaluation.asking.judging import judge_answer
from evaluation.asking.prompts import prompt_for
from evaluation.asking.rubric import DEFAULT_THRESHOLD, Rubric
from evaluation.asking.scoring import judged, matched, read_reply
from evaluation.enums import AnswerOutcome
from gateway.calls import ask
from gateway.errors import CallFailed, Refused
from gateway.models import Endpoint
from jobs.enums import Cause
from jobs.models import Unit


@dataclass(frozen=True)
class Attempt:
    outcome: str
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
    read = read_reply(
        call.text, finish_reason=call.finish_reason, refused=False, item_type=record["type"], prompt=prompt
    )
    if isinstance(read, AnswerOutcome):
        return attempt(read.value)
    if isinstance(read, list):
        return attempt(matched(read, record["answer"]).value, read)
    marks = judge_answer(judges=judges, unit=unit, step=step, record=record, answer=read, seed=seed, rubric=rubric)
    outcome = judged(marks.totals, threshold).value
    return attempt(outcome, read, call_ids=[call.pk, *marks.call_ids], score=marks.score, cause=marks.cause)
