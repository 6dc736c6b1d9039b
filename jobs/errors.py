"""How a handler ends a unit without a result."""

from jobs.enums import Cause, label_of
from sombench_core.text import storable

_DETAIL_LENGTH = 2000


def short_detail(detail: object) -> str:
    return storable(str(detail)[:_DETAIL_LENGTH])


class _WithCause(Exception):
    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause = str(cause)
        self.detail = detail

    def __str__(self) -> str:
        label = label_of(Cause, self.cause)
        return f"{label}: {self.detail}" if self.detail else label


class UnitFailed(_WithCause):
    """Fails this unit alone."""


class PauseJob(_WithCause):
    """No unit can succeed until a person acts. The job pauses, and this unit waits again."""


class PassedOver(Exception):
    """The unit's work is no longer wanted. It ends as done, with this outcome."""

    def __init__(self, outcome: str) -> None:
        super().__init__(outcome)
        self.outcome = str(outcome)


class Stopped(Exception):
    """The job no longer runs, or this process is ending. The unit waits again."""


class LeaseLost(Stopped):
    """This worker no longer holds the unit, so what it did must not be kept."""
