"""One unit's exchange with the writer model: ask, parse, check, admit, and send the faults back a few times."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from django.db import transaction
from django.utils import translation
from pydantic import BaseModel

from accounts.models import Project
from annotation.unrecorded import unrecorded_records
from gateway.errors import Unusable
from gateway.models import Call, Endpoint
from gateway.structured import ask_for
from generation import prompts
from generation.enums import Fate
from generation.models import Candidate, PromptVersion
from generation.plans import MOST_REPLIES
from generation.writing import first_schemas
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
# A reply and its faults. The reply is None if no call gave JSON that fits the schema.
CheckedReply = tuple[Parsed | None, list[Fault]]


@lru_cache(maxsize=64)
def _prompt(job_id: str, prompt_id: str) -> PromptVersion:
    return PromptVersion.objects.get(pk=prompt_id)


class Writer:
    def __init__(self, goal: UnitGoal) -> None:
        self.goal, self.unit = goal, goal.unit
        self.parent_ids = goal.check_at_start()
        self.parents = unrecorded_records(self.parent_ids)
        self.endpoint = Endpoint.objects.get(pk=self.unit.job.params["writer"])
        self.prompt = _prompt(self.unit.job_id, self.unit.payload["prompt"])
        # Faults are worded in the prompt's language, since the writer reads them.
        self.locale = "zh-hans" if self.prompt.language == "zh" else "en"
        self.seed = self.unit.payload["seed"]
        self.calls: list[Call] = []

    def write(
        self,
        schema: type[Written],
        prompt_values: dict[str, str],
        *,
        parse: Callable[[Written], Parsed],
        check: Callable[[Parsed], list[Fault]],
        admit: Callable[[Parsed], list[Fault]],
        step: str = "write",
    ) -> list[CheckedReply[Parsed]]:
        """Asks until a reply has no faults, or the tries run out. Returns every reply.

        `admit` gets a reply that passed `check`. It stores it, or returns the faults that show only under the lock.
        """
        opening = {"role": "user", "content": prompts.fill(self.prompt.text, prompt_values)}
        messages = [opening]
        job = self.unit.job
        asked_with = schema if "reply_form" in job.params else first_schemas.BY_KIND[job.kind]
        replies: list[CheckedReply[Parsed]] = []
        faults: list[Fault] = []
        for turn in range(MOST_REPLIES):
            if turn:
                self.goal.check()
            try:
                written, calls = ask_for(
                    asked_with,
                    endpoint=self.endpoint,
                    unit=self.unit,
                    step=f"{step}.{turn}",
                    messages=messages,
                    seed=derive_seed(self.seed, step, turn),
                )
            except Unusable as unusable:
                self.calls += unusable.calls
                return [*replies, (None, [*faults, Fault("unreadable", printable(unusable.detail, 300))])]
            self.calls += calls
            with translation.override(self.locale):
                parsed = parse(schema.model_validate(written.model_dump(exclude_unset=True)))
                faults = check(parsed)
            faults = faults or admit(parsed)
            replies.append((parsed, faults))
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

    def candidate(
        self, fate: Fate, content: dict[str, Any], *, faults: Sequence[Fault] = (), **notes: Any
    ) -> Candidate:
        served = (call.served_model for call in reversed(self.calls) if call.served_model)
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
            model=next(served, self.endpoint.model)[:200],
            seed=self.seed,
            call_ids=[call.pk for call in self.calls],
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

    def reject_unless_admitted(self, replies: Sequence[CheckedReply[ParsedScenario[Any]]]) -> None:
        """Keeps the last scenario that could be read, with the last reply's faults."""
        _parsed, faults = replies[-1]
        if faults:
            last = next((parsed for parsed, _faults in reversed(replies) if parsed), None)
            content, notes = (last.content, last.notes) if last else ({}, {})
            self.finish_without_items("rejected", [self.candidate(Fate.REJECTED, content, faults=faults, **notes)])
