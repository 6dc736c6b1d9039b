"""Adding a checked scenario to the bank, in the transaction that ends its unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any, cast

from django.db import transaction

from accounts.models import Project
from annotation.changeset import Changeset
from annotation.content import ItemContent, clean_scenario
from annotation.enums import Variant
from annotation.models import Family, Item
from annotation.records import Record
from annotation.taxonomy.tree import paradigm_ids
from generation.models import Candidate
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.similarity import index_for
from generation.writing.writer import Writer
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver
from jobs.units import finish
from sombench_core.db import Insert, lock_rows
from sombench_core.ids import owner_of


@lru_cache(maxsize=16)
def _paradigms(job_id: str, project_id: int) -> dict[str, str]:
    return paradigm_ids(project_id)


def _changeset(writer: Writer, scenario: ParsedScenario[Any], variant: str, parents: Sequence[Record]) -> Changeset:
    job = writer.unit.job
    origin = {
        "kind": "model",
        "model": writer.model,
        "writer": writer.endpoint.name,
        "prompt": writer.prompt.name,
        "prompt_version": writer.prompt.number,
        "seed": writer.seed,
        "job": job.pk,
    }
    changes = Changeset(project=job.project, author=None)
    changes.paradigms = _paradigms(job.pk, job.project_id)
    added = changes.add_scenario(
        clean_scenario(scenario.content),
        origin=origin,
        family_id=parents[0]["family_id"] if parents else "",
        variant=variant,
        parent_id=writer.unit.payload.get("scenario_revision"),
    )
    for item, parent in zip_longest(scenario.items, parents):
        content = cast(ItemContent, item.cleaned)
        changes.add_item(
            added,
            content if scenario.story else replace(content, evidence=[]),
            origin=origin,
            draft=job.params["draft"],
            model_written=True,
            batch_id=job.params["batch"],
            parent_id=parent and f"{parent['id']}.{parent['revision']}",
        )
    return changes


def add_to_bank(
    writer: Writer,
    scenario: ParsedScenario[Any],
    candidate: Candidate,
    *,
    outcome: str = "accepted",
    variant: str = Variant.ORIGINAL,
    parents: Sequence[Record] = (),
    other_tables: Callable[[list[Item]], Sequence[Sequence[Any]]] = lambda items: (),
) -> list[Fault]:
    """Returns no faults if the scenario went in. `parents` has a record for each of a variant's items."""
    unit, index = writer.unit, index_for(writer.unit.job)
    while True:
        changes = _changeset(writer, scenario, variant, parents)
        [added] = changes.scenarios
        candidate.scenario_id, candidate.content = added.pk, scenario.content
        parent_ids = [item.parent_id for item in changes.items if item.parent_id]
        result = {"outcome": outcome, "revisions": [item.current_id for item in changes.items]}
        left_out = [owner_of(each) for each in unit.payload.get("revisions", []) if each not in parent_ids]
        inserts = [Insert(rows) for rows in ([candidate], *other_tables(changes.items))]
        write_changes = changes.prepare()
        with transaction.atomic():
            lock_rows(Project, unit.job.project_id)
            if parents:
                lock_rows(Family, added.family_id)  # as a discard does
            remaining = writer.goal.check()
            if set(parent_ids) <= set(remaining):
                # Under the lock, because another unit may have stored the same story a moment ago.
                if not parents and index.has_near_duplicate(added.current.story):
                    return [Fault("duplicate")]
                finish(unit, result | ({"left_out": left_out} if left_out else {}))
                for insert in inserts:
                    insert.run()
                write_changes()
                return []
        # Some parents were discarded while the writer worked. Try again without their variants.
        kept = [at for at, parent in enumerate(parents) if parent["id"] in map(owner_of, remaining)]
        if not kept:
            raise PassedOver(UnitOutcome.PARENT_DISCARDED)
        scenario, parents = scenario.with_items([scenario.items[at] for at in kept]), [parents[at] for at in kept]
