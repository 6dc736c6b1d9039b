"""The connection test: one small call, made as a job would make it, but with no retry and little patience."""

import time
from dataclasses import dataclass
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from gateway.calls import ModelRequest, call_with_retries
from gateway.models import Call, Endpoint
from gateway.structured import read_object, with_schema
from jobs.enums import Cause, label_of
from jobs.errors import PauseJob
from sombench_core.errors import Conflict

QUEUE_SECONDS = 20.0
REPLY_SECONDS = 60.0
_EXAMPLE = (
    '{"story": "OK", "items": [{"type": "single", "options": [{"text": "OK", "correct": true}]}], "scores": [0, 1, 2]}'
)
_MESSAGES = [{"role": "user", "content": f"This is a connection test. Send back: {_EXAMPLE}"}]


# With the nesting, choices and limits of a writer's and a judge's schemas, which some servers refuse.
class Option(BaseModel):
    text: str = Field(max_length=600)
    correct: bool


class Item(BaseModel):
    type: Literal["single", "multi", "judgment", "open"]
    options: list[Option] = Field(max_length=26)


class ConnectionTest(BaseModel):
    story: str = Field(max_length=1990)
    items: list[Item] = Field(max_length=12)
    scores: list[Annotated[int, Field(ge=0, le=2)]] = Field(min_length=3, max_length=3)


@dataclass(frozen=True)
class ConnectionResult:
    cause: str
    detail: str
    call: Call | None = None

    @property
    def ok(self) -> bool:
        return not self.cause

    @property
    def fits_schema(self) -> bool:
        return self.ok and self.call is not None and read_object(ConnectionTest, self.call.text) is not None

    @property
    def advice(self) -> str:
        """Which setting to look at."""
        check_url = _("Check the base URL, which usually ends in /v1.")
        advice: dict[str, str] = {
            Cause.NO_KEY: _("Add it to the file .env in the data folder. No restart is needed."),
            Cause.UNREADABLE_KEY: _("Edit the endpoint, and paste its key again."),
            Cause.BAD_KEY: _("Check the key. Edit the endpoint to paste another."),
            Cause.NO_MODEL: _("Check the model’s id."),
            Cause.BAD_URL: check_url,
            Cause.BAD_REPLY: check_url,
            Cause.UNREACHABLE: _("Check the base URL’s host and port, and that the server is running."),
        }
        return advice.get(self.cause, "")

    @property
    def summary(self) -> str:
        if self.call is None or self.cause:
            return f"{label_of(Cause, self.cause)}: {self.detail}\n{self.advice}".strip()
        works = _("The connection works: %(model)s replied in %(seconds).1f s.") % {
            "model": self.call.served_model or self.call.endpoint.model,
            "seconds": max(self.call.seconds, 0.1),
        }
        if self.fits_schema:
            return works
        caution = _("Its reply wasn’t in the form that was asked for, so it may fail as a writer or a judge.")
        return f"{works} {caution}"


def try_endpoint(*, endpoint: Endpoint) -> ConnectionResult:
    give_up_at = time.monotonic() + QUEUE_SECONDS

    def check() -> None:
        if time.monotonic() > give_up_at:
            raise Conflict(_("The endpoint is busy, or is waiting out a rate limit. Test it again later."))

    messages, schema = with_schema(ConnectionTest, _MESSAGES)
    request = ModelRequest(endpoint, unit=None, step="test", messages=messages, seed=1, schema=schema)
    try:
        call = call_with_retries(request, check=check, max_retries=0, timeout=min(endpoint.timeout, REPLY_SECONDS))
    except PauseJob as pause:
        return ConnectionResult(pause.cause, pause.detail)
    return ConnectionResult(call.cause, call.detail, call)
