"""A run's unit: asking about one item once, and storing the result. Stored jobs name this module, so it can't move."""

import threading
import time
from dataclasses import replace
from functools import lru_cache, partial

from django.db import transaction

from annotation.item_types import JUDGED_TYPES
from annotation.unrecorded import unrecorded_records
from evaluation.asking.ask import Respondent, Transcript, ask_about
from evaluation.asking.points import rubric_in_run
from evaluation.asking.prompts import Messages
from evaluation.asking.shortcuts import shortcut_reply
from evaluation.enums import AnswerOutcome
from evaluation.models import Reply, Result, Run
from evaluation.runs import item_sets, resuming, reuse
from evaluation.runs.endpoint_changes import CalledModel, judges_of, model_of
from evaluation.runs.protocol import Protocol
from gateway.models import Endpoint
from jobs import units
from jobs.enums import UnitOutcome
from jobs.errors import LeaseLost, PauseJob, UnitFailed
from jobs.models import Unit
from sombench_core.db import Insert, query
from sombench_core.ids import new_id

_ENDPOINT_SECONDS = 1.0
_CORRECTIONS = "SELECT corrections FROM evaluation_run WHERE job_id = %(job)s"
_setup_lock = threading.Lock()

# For `jobs.hooks`, which looks beside the handler.
before_resume, resume_notes = resuming.before_resume, resuming.resume_notes


class _Setup:
    """What all the units of a run share. It is read again after a correction, whose count is in the cache's key."""

    def __init__(self, job_id: str, _corrections: int) -> None:
        self.run = Run.objects.select_related("item_set", "job").get(job_id=job_id)
        self.params, self.protocol = self.run.job.params, Protocol.of(self.run.manifest)
        self.model, self.judges = model_of(self.run), judges_of(self.run)
        self.endpoints: dict[str, tuple[float, Endpoint]] = {}

    def endpoint(self, called: CalledModel) -> Endpoint:
        """It is read again every second, since an admin may mend its address or key."""
        until, endpoint = self.endpoints.get(called.role, (0.0, None))
        if endpoint is None or time.monotonic() > until:
            endpoint = called.settings.endpoint()
            self.endpoints[called.role] = time.monotonic() + _ENDPOINT_SECONDS, endpoint
        return endpoint

    def respondent(self, called: CalledModel, unit: Unit, seed: int) -> Respondent:
        def paid_elsewhere(messages: Messages) -> tuple[str, Reply | None]:
            # The key holds the address that is called, which may have been mended since the run began.
            settings = replace(called.settings, base_url=self.endpoint(called).base_url)
            key = settings.reuse_key(self.run.project_id, messages, seed)
            return key, None if self.params["fresh"] else reuse.paid_elsewhere(unit, called.step, key)

        return Respondent(called.step, partial(self.endpoint, called), paid_elsewhere)


_cached_setup = lru_cache(maxsize=64)(_Setup)


def _corrections_of(unit: Unit) -> int:
    return query(_CORRECTIONS, {"job": unit.job_id})[0][0]


def _ask(setup: _Setup, unit: Unit) -> Transcript:
    run, repeat = setup.run, unit.payload["repeat"]
    item, seed = run.item_set.items[unit.payload["position"]], setup.protocol.seed_of(repeat)
    [record] = unrecorded_records([item_sets.revision_id(item)])
    prompt = setup.protocol.prompt(record, repeat)
    model: Respondent | Reply
    if run.shortcut:
        model = Reply(id=new_id("rp"), text=shortcut_reply(run.shortcut, record, prompt))
    elif setup.model and not unit.payload["reply"]:
        model = setup.respondent(setup.model, unit, seed)
    else:
        # A unit names its reply if that was imported, or if another run had it when this one was planned.
        model = Reply.objects.get(pk=unit.payload["reply"])
    return ask_about(
        record,
        prompt,
        unit=unit,
        seed=seed,
        model=model,
        judges=[setup.respondent(judge, unit, seed) for judge in setup.judges],
        rubric=rubric_in_run(item, record, run.rubrics) if item["type"] in JUDGED_TYPES else None,
        threshold=setup.protocol.threshold,
        hidden_name=run.manifest["model"]["requested"],
        reader=run.manifest["reader"],
    )


def _result(setup: _Setup, unit: Unit, transcript: Transcript) -> Result:
    asked, *judged = transcript.exchanges
    judgments = [
        {
            "reply": each.reply.pk,
            "scores": each.scores,
            "reused": not each.calls,
            "served_model": each.reply.served_model,
        }
        for each in judged
    ]
    return Result(
        run=setup.run,
        position=unit.payload["position"],
        repeat=unit.payload["repeat"],
        outcome=transcript.outcome,
        letters="".join(transcript.answer) if isinstance(transcript.answer, list) else "",
        order=transcript.prompt.shuffled_order,
        reply=asked.reply,
        reused=not (asked.calls or setup.params["imported"] or setup.run.shortcut),
        served_model=asked.reply.served_model,
        judgments=judgments or None,
    )


def _judge_failure(setup: _Setup, transcript: Transcript) -> UnitFailed | None:
    for judge, exchange in zip(setup.judges, transcript.exchanges[1:], strict=False):
        if exchange.failure:
            return UnitFailed(exchange.failure.cause, f"{judge.settings.name}: {exchange.failure.detail}")
    return None


def run(unit: Unit) -> None:
    corrected = _corrections_of(unit)
    with _setup_lock:
        setup = _cached_setup(unit.job_id, corrected)
    try:
        transcript = _ask(setup, unit)
    except PauseJob:
        # A script may mend the address and resume within the second.
        setup.endpoints.clear()
        raise
    if failure := transcript.exchanges[0].failure:
        raise failure
    result, failure = _result(setup, unit, transcript), _judge_failure(setup, transcript)
    new_replies = Insert([each.reply for each in transcript.exchanges if each.calls or setup.run.shortcut])
    row = Insert([result], skip_existing=True)
    with transaction.atomic():
        # An answer whose judge failed is stored unscored, so that its reply can be read and judged by others.
        if failure:
            units.fail(unit, cause=failure.cause, detail=failure.detail)
            # `fail` doesn't notice if a correction took the unit back. This result would then have the old settings.
            if _corrections_of(unit) != setup.run.corrections:
                raise LeaseLost
        else:
            units.finish(unit, {"outcome": UnitOutcome.REUSED if result.reused else UnitOutcome.ANSWERED})
        new_replies.run()
        if result.judgments:
            place = {"run": result.run, "position": result.position, "repeat": result.repeat}
            again = {"outcome": result.outcome, "judgments": result.judgments, "reply": result.reply}
            Result.objects.filter(**place, outcome=AnswerOutcome.UNSCORED).update(**again)
        row.run()
    if failure:
        raise failure
