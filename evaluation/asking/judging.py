"""Having judges score an open answer from 0 to 10."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from evaluation.asking.judge_replies import usable_marks
from evaluation.asking.rubric import Marks, Rubric, judge_messages, mean_score
from gateway.errors import CallFailed, Unusable
from gateway.models import Endpoint
from gateway.structured import ask_for
from jobs.models import Unit


@dataclass(frozen=True)
class Judgment:
    totals: list[int | None]  # by judge; None where one failed
    call_ids: list[str]
    cause: str = ""  # of the first failure

    @property
    def score(self) -> float | None:
        return mean_score(self.totals)


def judge_answer(
    *,
    judges: Sequence[Endpoint],
    unit: Unit,
    step: str,
    record: Mapping[str, Any],
    answer: str,
    seed: int,
    rubric: Rubric | None = None,
) -> Judgment:
    messages = judge_messages(record, answer=answer, rubric=rubric)
    read = partial(usable_marks, answer=answer)
    totals: list[int | None] = []
    call_ids: list[str] = []
    cause = ""
    # A judge named twice is still one judge.
    for number, judge in enumerate(dict.fromkeys(judges), 1):
        try:
            marks, calls = ask_for(
                Marks, endpoint=judge, unit=unit, step=f"{step}.judge{number}", messages=messages, seed=seed, read=read
            )
            totals.append(sum(marks.scores))
        except (CallFailed, Unusable) as failure:
            calls = failure.calls if isinstance(failure, Unusable) else [failure.call]
            totals.append(None)
            cause = cause or failure.cause
        call_ids.extend(call.pk for call in calls)
    return Judgment(totals, call_ids, cause)
