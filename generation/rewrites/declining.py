"""A writer's refusal to make a rewrite that the story doesn't allow."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from pydantic import ConfigDict, Field, model_validator

from annotation.turns import MOST_TURNS
from generation.writing.faults import Fault
from generation.writing.reply_schemas import Line, RewrittenScenario, RewrittenTurn, Shape
from jobs.enums import Kind, UnitOutcome
from jobs.models import Unit

_NO_REWRITE = {"story": "", "cast": [], "knowledge": [], "change": "", "items": []}
# In bytes: 7 Chinese characters, or about 4 English words.
_SHORTEST_REASON = 21


class _Reason(Shape):
    declined: Line = Field(
        default_factory=str,
        description="Empty if you rewrite. If the story allows no sound rewrite of this kind, say why here, "
        "in the story's language, and leave every other field empty.",
    )


# In this order of bases `declined` is the first field, so a model decides before it starts on a story.
class RewriteReply(RewrittenScenario, _Reason):
    model_config = ConfigDict(title="RewrittenScenario")

    @model_validator(mode="before")
    @classmethod
    def _reason_is_enough(cls, value: Any) -> Any:
        """A server that enforces no schema may send the reason alone, or null for a field that is empty."""
        if not isinstance(value, dict):
            return value
        if not value.get("declined"):
            return value | {"declined": ""}
        return _NO_REWRITE | {name: each for name, each in value.items() if each is not None}


class EpisodeRewriteReply(RewriteReply):
    model_config = ConfigDict(title="RewrittenEpisode")

    items: list[RewrittenTurn] = Field(max_length=MOST_TURNS)  # type: ignore[assignment]


class Declined(Exception):
    """Its argument is the writer's reason."""


def raise_if_declined(written: RewriteReply) -> None:
    if written.declined and not (written.story and written.items):
        raise Declined(written.declined)


def declining_faults(written: RewriteReply) -> list[Fault]:
    """Beside a whole rewrite, a word or two is a model's way to leave the field empty. More may mean either."""
    return [Fault("declined_too", written.declined)] if len(written.declined.encode()) >= _SHORTEST_REASON else []


def declined_units(project_id: int, labels: Sequence[str]) -> QuerySet[Unit]:
    rewrites = Unit.objects.filter(job__project=project_id, job__kind=Kind.REWRITE)
    return rewrites.filter(label__in=labels, outcome=UnitOutcome.DECLINED)
