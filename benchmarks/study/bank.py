"""The made-up study's bank. Its text is the demo's clauses in random order: nonsense, of a real item's size."""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from importlib.resources import files
from itertools import product
from typing import Any

from accounts.models import Project, User
from annotation.content import LETTERS, ItemContent, fingerprint, story_hash
from annotation.enums import Change, Length, Perspective, Status, Variant
from annotation.item_types import type_rules
from annotation.models import Batch, Family, Item, ItemRevision, Scenario, ScenarioRevision
from benchmarks.study.rows import Rows
from gateway.models import Endpoint
from generation.scenarios.working import ITEM_SET
from generation.writing.checks import LENGTH_BANDS
from jobs.enums import JobState, Kind, UnitOutcome, UnitState
from jobs.models import Job, Unit
from sombench_core.ids import new_id

JOB_SIZE = 250
# How often each writer's items have a flaw, with the first prompt.
WRITERS = {"writer-a": 0.07, "writer-b": 0.11, "writer-c": 0.18}
_TYPES = [item_type for item_type, count in ITEM_SET.items() for _each in range(count)]
_REWRITES = [Variant.SURFACE, Variant.DISTRACTOR, Variant.KNOWLEDGE, Variant.POWER]


@dataclass
class Written:
    scenario: Scenario
    items: list[Item]
    flaw_rate: float


class Bank:
    def __init__(self, project: Project, lead: User, rows: Rows) -> None:
        self.project, self.lead, self.rows, self.random = project, lead, rows, rows.random
        demo = (files("sombench_site.operations.demo") / "scenarios").iterdir()
        stories = "".join(sorted(json.loads(file.read_bytes())["story"] for file in demo))
        clauses = re.findall("[^，。]+[，。]", stories)
        self.prose = "".join(self.random.choices(clauses, k=20_000))
        nodes = project.taxonomy.order_by("code")
        paradigms = [node.pk for node in nodes if node.is_paradigm]
        # Some cells stay empty, as they do in a real study.
        self.cells = [
            cell for cell in product(paradigms, Perspective.values, Length.values) if self.random.random() < 0.93
        ]
        self.endpoints = [
            Endpoint.objects.create(name=name, model=name, base_url="http://writer.invalid/v1") for name in WRITERS
        ]
        self.count = 0

    def text(self, size: int) -> str:
        start = self.random.randrange(len(self.prose) - size)
        return self.prose[start : start + size].strip()

    def write(self, items: int) -> list[Written]:
        """In jobs, of which every fourth rewrites earlier scenarios."""
        sizes = [min(len(_TYPES), items - done) for done in range(0, items, len(_TYPES))]
        written: list[Written] = []
        for number, first in enumerate(range(0, len(sizes), JOB_SIZE), 1):
            at = self.rows.start + (self.rows.now - self.rows.start) * 0.8 * first / len(sizes) - timedelta(hours=1)
            originals = [each for each in written if each.scenario.variant == Variant.ORIGINAL]
            job, endpoint = self._job(number, at), self.endpoints[number % len(WRITERS)]
            version = 1 + 3 * first // len(sizes)
            for unit, size in enumerate(sizes[first : first + JOB_SIZE]):
                parent = self.random.choice(originals) if job.kind == Kind.REWRITE else None
                variant = self.random.choice(_REWRITES).value if parent else Variant.ORIGINAL.value
                origin = {
                    "kind": "model",
                    "model": endpoint.model,
                    "writer": endpoint.name,
                    "prompt": variant if parent else "scenario",
                    "prompt_version": 1 if parent else version,
                    "seed": unit,
                    "job": job.pk,
                }
                scenario, made = self._scenario(job, origin, size, variant, parent)
                written.append(Written(scenario, made, WRITERS[endpoint.name] * 0.85 ** (version - 1)))
                result = {"outcome": UnitOutcome.ACCEPTED, "revisions": [item.current_id for item in made]}
                done = {"state": UnitState.DONE, "outcome": UnitOutcome.ACCEPTED, "result": result}
                self.rows.add(Unit(id=new_id("unit"), job=job, number=unit + 1, label=scenario.pk, **done))
        return written

    def _job(self, number: int, at: datetime) -> Job:
        kind = Kind.GENERATE if number % 4 else Kind.REWRITE
        common: dict[str, Any] = {"project": self.project, "kind": kind, "created_by": self.lead, "created_at": at}
        batch = self.rows.add(Batch(id=new_id("ba"), name=f"{kind} {number}", **common))
        params = {"batch": batch.pk, "writer": self.endpoints[number % len(WRITERS)].pk, "draft": False}
        handler = (
            "generation.scenarios.write_scenario" if kind == Kind.GENERATE else "generation.rewrites.write_rewrite"
        )
        done = {"state": JobState.DONE, "finished_at": at}
        return self.rows.add(Job(id=new_id("job"), number=number, handler=handler, params=params, **done, **common))

    def _scenario(
        self, job: Job, origin: dict[str, Any], size: int, variant: str, parent: Written | None
    ) -> tuple[Scenario, list[Item]]:
        paradigm_id, perspective, length = self.random.choice(self.cells)
        if parent:
            told = parent.scenario.current
            paradigm_id, perspective, length = str(parent.items[0].current.paradigm_id), told.perspective, told.length
        family_id = parent.scenario.family_id if parent else self.rows.add(Family(new_id("fa"), self.project.pk)).pk
        lineage = {"variant": variant, "parent_id": parent and parent.scenario.current_id}
        scenario = self.rows.add(Scenario(id=new_id("sc"), project=self.project, family_id=family_id, **lineage))
        story = self.text(self.random.randint(*LENGTH_BANDS["zh"][length]))
        stamp = {"number": 1, "origin": origin, "created_at": job.created_at}
        scenario.current = self.rows.add(
            ScenarioRevision(
                id=f"{scenario.pk}.1",
                scenario_id=scenario.pk,
                story=story,
                story_hash=story_hash(story),
                language="zh",
                perspective=perspective,
                length=length,
                knowledge=[{"who": self.text(3), "knows": self.text(28), "how": self.text(20)} for _each in range(3)],
                **stamp,
            )
        )
        items = []
        for index, item_type in enumerate(_TYPES[:size]):
            self.count += 1
            item = Item(
                id=new_id("it"),
                project_id=self.project.pk,
                position=self.count,
                scenario_id=scenario.pk,
                family_id=family_id,
                batch_id=job.params["batch"],
                parent_id=f"{parent.items[index].pk}.1" if parent else None,
                status=Status.IN_REVIEW,
            )
            content = self._content(item_type, story)
            self._revise(item, scenario.current, content, paradigm_id, change=Change.CREATED, **stamp)
            items.append(self.rows.add(item))
        return scenario, items

    def _content(self, item_type: str, story: str) -> ItemContent:
        rules = type_rules(item_type)
        count = {"single": 4, "multi": 5, "judgment": 3, "open": 0}[item_type]
        right = {"multi": self.random.randint(2, 3), "open": 0}.get(item_type, 1)
        return ItemContent(
            type=item_type,
            question=f"{self.text(self.random.randint(20, 45))}？",
            options=rules.fixed_options.get("zh") or [self.text(14) for _ in range(count)],
            answer=sorted(self.random.sample(LETTERS[:count], right)),
            reference=self.text(90) if rules.is_judged else "",
            rationale=self.text(70),
            evidence=[story[start : start + 16] for start in self.random.sample(range(len(story) - 16), 2)],
            option_reasons=[self.text(24) for _each in range(count)],
        )

    def _revise(
        self, item: Item, told: ScenarioRevision, content: ItemContent, paradigm_id: str | None, **stamp: Any
    ) -> None:
        item.current = self.rows.add(
            ItemRevision(
                id=f"{item.pk}.{stamp['number']}",
                item_id=item.pk,
                scenario_revision=told,
                model_written=True,
                paradigm_id=paradigm_id,
                fingerprint=fingerprint(told.story, content),
                **{name: value for name, value in vars(content).items() if name != "paradigm"},
                **stamp,
            )
        )

    def repair(self, item: Item, editor: User, at: datetime) -> None:
        old = item.current
        content = replace(self._content(old.type, old.scenario_revision.story), options=old.options)
        stamp = {"number": old.number + 1, "origin": {"kind": "person"}, "author": editor, "created_at": at}
        self._revise(
            item, old.scenario_revision, content, old.paradigm_id, change=Change.EDITED, note=self.text(15), **stamp
        )
