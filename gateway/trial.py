"""The connection test: one small call, made as a job would make it, but with no retry and little patience."""

import time
from dataclasses import dataclass

from django.utils.translation import gettext as _

from gateway.asking import Question, put
from gateway.models import Call, Endpoint
from jobs.errors import PauseJob
from jobs.vocabulary import Cause, label_of
from sombench_core.errors import Conflict

QUEUE_SECONDS = 20.0
REPLY_SECONDS = 60.0
_MESSAGES = [{"role": "user", "content": 'Reply with this json object and nothing else: {"ok": true}'}]
_SCHEMA = {"title": "ConnectionTest", "type": "object", "properties": {"ok": {"type": "boolean"}}}


@dataclass(frozen=True)
class Trial:
    cause: str
    detail: str
    call: Call | None = None

    @property
    def ok(self) -> bool:
        return not self.cause

    @property
    def summary(self) -> str:
        if self.call is None or self.cause:
            return f"{label_of(Cause, self.cause)}: {self.detail}"
        return _("The connection works: %(model)s replied in %(seconds).1f s.") % {
            "model": self.call.served_model or self.call.endpoint.model,
            "seconds": self.call.seconds,
        }


def try_endpoint(*, endpoint: Endpoint) -> Trial:
    give_up_at = time.monotonic() + QUEUE_SECONDS

    def check() -> None:
        if time.monotonic() > give_up_at:
            raise Conflict(_("The endpoint is busy, or is waiting out a rate limit. Test it again later."))

    question = Question(endpoint, unit=None, step="test", messages=_MESSAGES, seed=1, schema=_SCHEMA)
    try:
        call = put(question, check=check, max_retries=0, timeout=min(endpoint.timeout, REPLY_SECONDS))
    except PauseJob as pause:
        return Trial(pause.cause, pause.detail)
    return Trial(call.cause, call.detail, call)
