"""A run's unit: one item, asked once, read, and judged if it is open."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from django.db import transaction

from evaluation.asking import scoring
from evaluation.asking.judge_replies import usable_marks
from evaluation.asking.rubric import GENERAL, Marks, judge_messages, total_of, without_model_names
from evaluation.enums import AnswerOutcome
from evaluation.models import Reply, Result, Run
from evaluation.runs import corrections, item_sets, reuse
from evaluation.runs.changes import ANSWER, judge_role, step_of
from evaluation.runs.protocol import Caller, Protocol
from gateway.calls import ask
from gateway.errors import CallFailed, Refused, Unusable
from gateway.models import Call, Endpoint
from gateway.structured import ask_for
from jobs import units
from jobs.enums import Cause, UnitOutcome
from jobs.errors import LeaseLost, PauseJob, UnitFailed
from jobs.models import Unit
from sombench_core.db import Insert, query
from sombench_core.ids import new_id

_ENDPOINT_SECONDS = 1.0
_SENT = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed")
_CORRECTIONS = "SELECT corrections FROM evaluation_run WHERE job_id = %(job)s"
_reading = threading.Lock()

# For `jobs.hooks`, which looks beside the handler.
before_resume, resume_notes = corrections.before_resume, corrections.resume_notes


class _Setup:
    """What all the units of a run share. Only the endpoints' addresses and keys change: a correction gets a new one."""

    def __init__(self, job_id: str, _corrections: int) -> None:
        self.run = Run.objects.select_related("item_set", "job").get(job_id=job_id)
        self.params, self.protocol = self.run.job.params, Protocol.of(self.run.manifest)
        self.reader = self.run.manifest["reader"]
        self.model = Caller(**self.params["model"]) if self.params["model"] else None
        self.judges = [Caller(**each) for each in self.params["judges"]]
        self._endpoints: dict[int, tuple[float, Endpoint]] = {}

    def endpoint(self, caller: Caller) -> Endpoint:
        until, endpoint = self._endpoints.get(id(caller), (0.0, None))
        if endpoint is None or time.monotonic() > until:
            endpoint = caller.endpoint()
            self._endpoints[id(caller)] = time.monotonic() + _ENDPOINT_SECONDS, endpoint
        return endpoint

    def forget_endpoints(self) -> None:
        self._endpoints.clear()


_cached_setup = lru_cache(maxsize=64)(_Setup)


def _reply_of(call: Call, reuse_key: str) -> Reply:
    sent = {name.replace("_completion", ""): call.parameters[name] for name in _SENT if name in call.parameters}
    said = {name: getattr(call, name) for name in ("text", "reasoning", "finish_reason", "served_model")}
    return Reply(
        id=new_id("rp"), reuse_key=reuse_key, call=call, refused=call.cause == Cause.REFUSED, sent=sent, **said
    )


class _Work:
    def __init__(self, unit: Unit) -> None:
        [[corrected]] = query(_CORRECTIONS, {"job": unit.job_id})
        with _reading:
            self.setup = setup = _cached_setup(unit.job_id, corrected)
        self.unit, self.project_id = unit, setup.run.project_id
        self.item = setup.run.item_set.items[unit.payload["position"]]
        [self.text] = item_sets.unrecorded_texts([item_sets.revision_id(self.item)]).values()
        self.prompt = setup.protocol.prompt(self.text, unit.payload["repeat"])
        self.seed = setup.protocol.seed_of(unit.payload["repeat"])
        self.new_replies: list[Reply] = []
        self.failure: UnitFailed | None = None

    def _keep(self, call: Call, reuse_key: str) -> Reply:
        self.new_replies.append(_reply_of(call, reuse_key))
        return self.new_replies[-1]

    def _reuse_key(self, caller: Caller, messages: list[dict[str, str]]) -> str:
        """Under the address that is called, which may have been mended since the run began."""
        called = replace(caller, base_url=self.setup.endpoint(caller).base_url)
        return called.reuse_key(self.project_id, messages, self.seed)

    def _paid_elsewhere(self, step: str, key: str) -> Reply | None:
        return None if self.setup.params["fresh"] else reuse.paid_elsewhere(self.unit, step, key)

    def answer(self) -> tuple[Reply, bool]:
        """The reply, and whether it is another run's."""
        if self.unit.payload["reply"]:
            return Reply.objects.get(pk=self.unit.payload["reply"]), not self.setup.params["imported"]
        model, messages = self.setup.model, self.prompt.messages
        assert model is not None
        step, key = step_of(self.setup.params, ANSWER), self._reuse_key(model, messages)
        if reply := self._paid_elsewhere(step, key):
            return reply, True
        try:
            call = ask(
                endpoint=self.setup.endpoint(model), unit=self.unit, step=step, messages=messages, seed=self.seed
            )
        except Refused as refusal:
            call = refusal.call
        return self._keep(call, key), False

    def judgments(self, answer: str, reply: Reply) -> list[dict[str, Any]]:
        run = self.setup.run
        rubric = run.rubrics[self.item["paradigm"] or GENERAL][self.item["language"]]
        read = partial(usable_marks, answer=answer, reader=self.setup.reader)
        answer = without_model_names(answer, [run.manifest["model"]["requested"], reply.served_model], self.text)
        messages = judge_messages(self.text, answer=answer, rubric=rubric)
        return [self._judgment(place, judge, messages, read) for place, judge in enumerate(self.setup.judges)]

    def _judgment(
        self, place: int, judge: Caller, messages: list[dict[str, str]], read: Callable[[str], Marks]
    ) -> dict[str, Any]:
        step, key = step_of(self.setup.params, judge_role(place)), self._reuse_key(judge, messages)
        reply = self._paid_elsewhere(step, key)
        marks = None
        with suppress(ValueError):
            marks = read(reply.text) if reply else None
        reused = bool(marks)
        if not (reply and marks):
            endpoint = self.setup.endpoint(judge)
            try:
                marks, calls = ask_for(
                    Marks, endpoint=endpoint, unit=self.unit, step=step, messages=messages, seed=self.seed, read=read
                )
                reply = self._keep(calls[-1], key)
            except (CallFailed, Unusable) as failure:
                self.failure = self.failure or UnitFailed(failure.cause, f"{judge.name}: {failure.detail}")
                reply = self._keep(failure.calls[-1] if isinstance(failure, Unusable) else failure.call, "")
        scores = marks.scores if marks else None
        return {"reply": reply.pk, "scores": scores, "reused": reused, "served_model": reply.served_model}

    def result(self) -> Result:
        payload, (reply, reused), text = self.unit.payload, self.answer(), self.text
        result = Result(
            run=self.setup.run,
            position=payload["position"],
            repeat=payload["repeat"],
            order=self.prompt.shuffled_order,
            reply=reply,
            reused=reused,
            served_model=reply.served_model,
        )
        read = scoring.read_reply(
            reply.text,
            finish_reason=reply.finish_reason,
            refused=reply.refused,
            item_type=text["type"],
            prompt=self.prompt,
            reader=self.setup.reader,
        )
        if isinstance(read, AnswerOutcome):
            result.outcome = read
        elif isinstance(read, list):
            result.outcome, result.letters = scoring.matched(read, text["answer"]), "".join(read)
        else:
            result.judgments = self.judgments(read, reply)
            result.outcome = scoring.judged(list(map(total_of, result.judgments)), self.setup.protocol.threshold)
        return result


def run(unit: Unit) -> None:
    work = _Work(unit)
    try:
        result = work.result()
    except PauseJob:
        # A script may mend the address and resume within the second.
        work.setup.forget_endpoints()
        raise
    replies, row = Insert(work.new_replies), Insert([result], skip_existing=True)
    with transaction.atomic():
        # An answer whose judge failed is stored unscored, so that its reply can be read and judged by others.
        if work.failure:
            units.fail(unit, cause=work.failure.cause, detail=work.failure.detail)
            # That raises nothing if a correction took the unit back, and this result has the old settings.
            if query(_CORRECTIONS, {"job": unit.job_id})[0][0] != result.run.corrections:
                raise LeaseLost
        else:
            units.finish(unit, {"outcome": UnitOutcome.REUSED if result.reused else UnitOutcome.ANSWERED})
        replies.run()
        if result.judgments:
            place = {"run": result.run, "position": result.position, "repeat": result.repeat}
            again = {"outcome": result.outcome, "judgments": result.judgments, "reply": result.reply}
            Result.objects.filter(**place, outcome=AnswerOutcome.UNSCORED).update(**again)
        row.run()
    if work.failure:
        raise work.failure
