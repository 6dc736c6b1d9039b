"""One unit's dealings with the writer: ask, check, ask for a bounded repair, and keep what came of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.utils import translation
from pydantic import BaseModel

from accounts.models import Project
from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from annotation.models import Family, Item, ItemRevision, TaxonomyRevision
from annotation.records import RECORD_RELATIONS, Record, unrecorded_full_record
from annotation.taxonomy.tree import paradigm_ids
from gateway.errors import Unusable
from gateway.models import Endpoint
from gateway.structured import ask_for
from generation import prompts
from generation.faults import Fault, wording
from generation.models import Candidate, Fate, PromptVersion
from generation.needs import need_of
from generation.similarity import StoryIndex, index_for
from generation.variety import derive
from jobs.models import Unit
from jobs.units import finish
from sombench_core.db import Insert, lock_rows
from sombench_core.ids import new_id, owner_of
from sombench_core.text import printable

T = TypeVar("T", bound=BaseModel)
MENDS = 2
# The first try and each repair may be asked again for its form alone.
MOST_CALLS = (1 + MENDS) * 3


class NearDuplicate(Exception):
    pass


class FewerParents(Exception):
    """Some were discarded while the writer worked. These revisions are left."""

    def __init__(self, revision_ids: list[str]) -> None:
        super().__init__(revision_ids)
        self.revision_ids = revision_ids


def records_of(revision_ids: Sequence[str]) -> list[Record]:
    """For a prompt. Whoever later reads that prompt is recorded then."""
    found = ItemRevision.objects.select_related(*RECORD_RELATIONS).in_bulk(revision_ids)
    return [unrecorded_full_record(found[revision_id]) for revision_id in revision_ids]


# None of these changes in a way that matters to a job, so a worker reads each once.
@lru_cache(maxsize=256)
def paradigm_text(revision_id: str | None) -> dict[str, Any] | None:
    return TaxonomyRevision.objects.get(pk=revision_id).text if revision_id else None


@lru_cache(maxsize=64)
def _prompt(job_id: str, prompt_id: str) -> PromptVersion:
    return PromptVersion.objects.get(pk=prompt_id)


@lru_cache(maxsize=16)
def _paradigms(job_id: str, project_id: int) -> dict[str, str]:
    return paradigm_ids(project_id)


@dataclass
class WriterReply(Generic[T]):
    """One reply. `written` is None if it never had the right form."""

    written: T | None
    faults: list[Fault]


class Writer:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.job, self.payload = unit, unit.job, unit.payload
        self.need = need_of(unit)
        self.parent_ids = self.need.take_on()
        self.endpoint = Endpoint.objects.get(pk=self.job.params["writer"])
        self.prompt = _prompt(self.job.pk, self.payload["prompt"])
        self.seed = self.payload["seed"]
        self.call_ids: list[str] = []
        self.model = self.endpoint.model

    @property
    def index(self) -> StoryIndex:
        return index_for(self.job.project_id, self.job.pk)

    def drafts(
        self, shape: type[T], prompt: str, check: Callable[[T], list[Fault]], *, step: str = "write"
    ) -> Iterator[WriterReply[T]]:
        """Yields each checked reply. If the caller goes on, the writer is sent that draft's faults to mend."""
        locale = "zh-hans" if self.prompt.language == "zh" else "en"
        opening = {"role": "user", "content": prompt}
        messages = [opening]
        draft: WriterReply[T] = WriterReply(None, [])
        for turn in range(1 + MENDS):
            if turn:
                self.need.check()
            try:
                written, calls = ask_for(
                    shape,
                    endpoint=self.endpoint,
                    unit=self.unit,
                    step=f"{step}.{turn}",
                    messages=messages,
                    seed=derive(self.seed, step, turn),
                )
            except Unusable as unusable:
                self._note(unusable.calls)
                yield WriterReply(None, [*draft.faults, Fault("unreadable", printable(unusable.detail, 300))])
                return
            self._note(calls)
            with translation.override(locale):
                draft = WriterReply(written, check(written))
            yield draft
            with translation.override(locale):
                request = [
                    prompts.shipped(self.prompt.language)["words"]["mend"],
                    *(f"- {wording(each)}" for each in draft.faults),
                ]
            messages = [
                opening,
                {"role": "assistant", "content": written.model_dump_json()},
                {"role": "user", "content": "\n".join(request)},
            ]

    def _note(self, calls: Sequence[Any]) -> None:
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
            paradigm_revision_id=self.payload.get("paradigm_revision"),
            prompt_id=self.prompt.pk,
            writer=self.endpoint.name,
            model=self.model,
            seed=self.seed,
            call_ids=list(self.call_ids),
        )

    def conclude(self, outcome: str, *tables: Sequence[Any], if_wanted: bool = False) -> None:
        """End the unit with nothing added to the bank. `if_wanted` is for what a person would go on to use."""
        inserts = [Insert(rows) for rows in tables]
        with transaction.atomic():
            if if_wanted:
                lock_rows(Project, self.job.project_id)
                self.need.check()
            finish(self.unit, {"outcome": outcome})
            for insert in inserts:
                insert.run()

    def admit(
        self,
        candidate: Candidate,
        outcome: str,
        *,
        variant: str = "original",
        parents: Sequence[Record] = (),
        also: Callable[[list[Item]], Sequence[Sequence[Any]]] = lambda items: (),
    ) -> None:
        """Add the candidate to the bank and end the unit, in one transaction. `parents`: a record for each item."""
        parent_ids = [f"{parent['id']}.{parent['revision']}" for parent in parents]
        origin = {
            "kind": "model",
            "model": self.model,
            "writer": self.endpoint.name,
            "prompt": self.prompt.name,
            "prompt_version": self.prompt.number,
            "seed": self.seed,
            "job": self.job.pk,
        }
        family_id = parents[0]["family_id"] if parents else ""
        changes = Changeset(project=self.job.project, author=None)
        changes.paradigms = _paradigms(self.job.pk, self.job.project_id)
        story = clean_scenario(candidate.content)
        scenario = changes.add_scenario(
            story, origin=origin, family_id=family_id, variant=variant, parent_id=self.payload.get("scenario_revision")
        )
        for number, values in enumerate(candidate.content["items"]):
            changes.add_item(
                scenario,
                clean_item(values if story.story else values | {"evidence": []}, language=story.language),
                origin=origin,
                draft=self.job.params["draft"],
                model_written=True,
                batch_id=self.job.params["batch"],
                parent_id=parent_ids[number] if parents else None,
            )
        candidate.scenario_id = scenario.pk
        inserts = [Insert(rows) for rows in ([candidate], *also(changes.items))]
        index = self.index

        def under_the_lock() -> None:
            if family_id:
                lock_rows(Family, family_id)  # as a discard does
            wanted = self.need.check()
            if not set(parent_ids) <= set(wanted):
                raise FewerParents(wanted)
            # Here, because another unit may have stored the same story a moment ago.
            if story.story and variant == "original" and index.has_near_duplicate(story.story):
                raise NearDuplicate
            result = {"outcome": outcome, "revisions": [item.current_id for item in changes.items]}
            left_out = [owner_of(each) for each in self.payload.get("revisions", []) if each not in parent_ids]
            finish(self.unit, result | ({"left_out": left_out} if left_out else {}))
            for insert in inserts:
                insert.run()

        changes.store(check=under_the_lock)

    def copies_another_family(self, story: str, parent: Record) -> bool:
        """A parent may itself resemble other families, as imported sets often do. That is no fault of its variant."""
        family_id = parent["family_id"]
        return self.index.has_near_duplicate(story, family_id=family_id) and not self.index.has_near_duplicate(
            parent["story"], family_id=family_id
        )
