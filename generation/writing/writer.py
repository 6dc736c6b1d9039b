"""One unit's exchange with the writer model: ask, parse, check, admit, and send the faults back a few times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.utils import translation
from pydantic import BaseModel

from accounts.models import Project
from gateway.errors import Unusable
from gateway.models import Call, Endpoint
from gateway.structured import ask_for
from generation import prompts
from generation.enums import Fate
from generation.models import Candidate, PromptVersion
from generation.writing.faults import Fault, wording
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario
from generation.writing.seeds import derive_seed
from jobs.units import finish
from sombench_core.db import Insert, lock_rows
from sombench_core.ids import new_id
from sombench_core.text import printable

Written = TypeVar("Written", bound=BaseModel)
Parsed = TypeVar("Parsed")
# The first reply and two corrections. Each may take three calls, since malformed JSON is asked for again.
MOST_REPLIES = 3
MOST_CALLS = MOST_REPLIES * 3


@lru_cache(maxsize=64)
def _prompt(job_id: str, prompt_id: str) -> PromptVersion:
    return PromptVersion.objects.get(pk=prompt_id)


@dataclass(frozen=True)
class WriterReply(Generic[Parsed]):
    """`parsed` is None if no call gave JSON that fits the schema."""

    parsed: Parsed | None
    faults: list[Fault]


class Writer:
    def __init__(self, goal: UnitGoal) -> None:
        self.goal, self.unit = goal, goal.unit
        self.parent_ids = goal.check_at_start()
        self.endpoint = Endpoint.objects.get(pk=self.unit.job.params["writer"])
        self.prompt = _prompt(self.unit.job_id, self.unit.payload["prompt"])
        # Faults are worded in the prompt's language, since the writer reads them.
        self.locale = "zh-hans" if self.prompt.language == "zh" else "en"
        self.seed = self.unit.payload["seed"]
        self.call_ids: list[str] = []
        self.model = self.endpoint.model

    def write(
        self,
        schema: type[Written],
        prompt: str,
        *,
        parse: Callable[[Written], Parsed],
        check: Callable[[Parsed], list[Fault]],
        admit: Callable[[Parsed], list[Fault]],
        step: str = "write",
    ) -> list[WriterReply[Parsed]]:
        """Asks until a reply has no faults, or the tries run out. Returns every reply.

        `admit` gets a reply that passed `check`. It stores it, or returns the faults that show only under the lock.
        """
        opening = {"role": "user", "content": prompt}
        messages = [opening]
        replies: list[WriterReply[Parsed]] = []
        faults: list[Fault] = []
        for turn in range(MOST_REPLIES):
            if turn:
                self.goal.check()
            try:
                written, calls = ask_for(
                    schema,
                    endpoint=self.endpoint,
                    unit=self.unit,
                    step=f"{step}.{turn}",
                    messages=messages,
                    seed=derive_seed(self.seed, step, turn),
                )
            except Unusable as unusable:
                self._remember(unusable.calls)
                return [*replies, WriterReply(None, [*faults, Fault("unreadable", printable(unusable.detail, 300))])]
            self._remember(calls)
            with translation.override(self.locale):
                parsed = parse(written)
                faults = check(parsed)
            faults = faults or admit(parsed)
            replies.append(WriterReply(parsed, faults))
            if not faults:
                break
            messages = [
                opening,
                {"role": "assistant", "content": written.model_dump_json()},
                {"role": "user", "content": self._correction_request(faults)},
            ]
        return replies

    def _correction_request(self, faults: Sequence[Fault]) -> str:
        with translation.override(self.locale):
            lines = [f"- {wording(fault)}" for fault in faults]
        return "\n".join([prompts.shipped(self.prompt.language)["words"]["mend"], *lines])

    def _remember(self, calls: Sequence[Call]) -> None:
        self.call_ids += [call.pk for call in calls]
        self.model = next((call.served_model for call in reversed(calls) if call.served_model), self.model)[:200]

    def candidate(
        self, fate: Fate, content: dict[str, Any], *, faults: Sequence[Fault] = (), **notes: Any
    ) -> Candidate:
        return Candidate(
            id=new_id("ca"),
            unit_id=self.unit.pk,
            fate=fate,
            content=content,
            faults=[fault._asdict() for fault in faults],
            notes=notes,
            paradigm_revision_id=self.unit.payload.get("paradigm_revision"),
            prompt_id=self.prompt.pk,
            writer=self.endpoint.name,
            model=self.model,
            seed=self.seed,
            call_ids=list(self.call_ids),
        )

    def finish_without_items(self, outcome: str, *tables: Sequence[Any], only_if_wanted: bool = False) -> None:
        """Stores these rows, and adds nothing to the bank. `only_if_wanted` is for what a person would go on to use."""
        inserts = [Insert(rows) for rows in tables]
        with transaction.atomic():
            if only_if_wanted:
                lock_rows(Project, self.unit.job.project_id)
                self.goal.check()
            finish(self.unit, {"outcome": outcome})
            for insert in inserts:
                insert.run()

    def reject_unless_admitted(self, replies: Sequence[WriterReply[ParsedScenario[Any]]]) -> None:
        """Keeps the last scenario that could be read, with the last reply's faults."""
        if faults := replies[-1].faults:
            last = next((reply.parsed for reply in reversed(replies) if reply.parsed), None)
            content, notes = (last.content, last.notes) if last else ({}, {})
            self.finish_without_items("rejected", [self.candidate(Fate.REJECTED, content, faults=faults, **notes)])
