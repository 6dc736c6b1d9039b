"""The ways a call fails one unit. What would fail every unit raises `jobs.errors.PauseJob` instead."""

from gateway.models import Call
from jobs.enums import Cause
from jobs.errors import UnitFailed


class CallFailed(UnitFailed):
    def __init__(self, call: Call) -> None:
        super().__init__(Cause(call.cause), call.detail)
        self.call = call


class Refused(CallFailed):
    """The model, or its provider's moderation, declined."""


class Unusable(UnitFailed):
    """No reply had the shape that was asked for."""

    def __init__(self, calls: list[Call], detail: str) -> None:
        super().__init__(Cause.BAD_REPLY, detail)
        self.calls = calls
