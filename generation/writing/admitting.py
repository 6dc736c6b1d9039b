"""Adding a checked scenario to the bank, in the transaction that ends its unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from django.db import transaction

from accounts.models import Project
from annotation.changeset import Changeset
from annotation.content import ItemContent, ScenarioContent
from annotation.enums import Variant
from annotation.flags.raising import raise_flags
from annotation.models import Family, Flag, Item
from annotation.taxonomy.tree import paradigm_ids
from generation.models import Candidate
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.replacing import discard_replaced
from generation.writing.similarity import scenario_copy_faults
from generation.writing.writer import Writer
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver
from jobs.units import finish
from sombench_core.db import Insert, lock_rows
from sombench_core.ids import owner_of


@lru_cache(maxsize=16)
def _paradigms(job_id: str, project_id: int) -> dict[str, str]:
    return paradigm_ids(project_id)


def _changeset(
    writer: Writer, scenario: ParsedScenario[Any], model: str, variant: str, order: list[int], held: bool
) -> Changeset:
    job = writer.unit.job
    origin = {
        "kind": "model",
        "model": model,
        "writer": writer.endpoint.name,
        "prompt": writer.prompt.name,
        "prompt_version": writer.prompt.number,
        "seed": writer.seed,
        "job": job.pk,
    }
    if change := scenario.notes.get("change"):
        origin["change"] = change
    changes = Changeset(project=job.project, author=None)
    changes.paradigms = _paradigms(job.pk, job.project_id)
    added = changes.add_scenario(
        cast(ScenarioContent, scenario.cleaned_story),
        origin=origin,
        family_id=writer.parents[0]["family_id"] if writer.parents else "",
        variant=variant,
        parent_id=writer.unit.payload.get("scenario_revision"),
    )
    for at in order:
        content = cast(ItemContent, scenario.cleaned_items[at])
        parent_id = writer.parent_ids[scenario.sources[at]] if writer.parents else None
        declared = scenario.notes.get("declared", {}).get(owner_of(parent_id or ""))
        changes.add_item(
            added,
            content if scenario.story else replace(content, evidence=[]),
            origin=origin | ({"key": declared} if declared else {}),
            draft=job.params["draft"] or held,
            model_written=True,
            batch_id=job.params["batch"],
            parent_id=parent_id,
        )
    return changes


def add_to_bank(
    writer: Writer,
    scenario: ParsedScenario[Any],
    candidate: Candidate,
    *,
    outcome: str = "accepted",
    variant: str = Variant.ORIGINAL,
    order: Sequence[int] = (),
    other_tables: Callable[[list[Item]], Sequence[Sequence[Any]]] = lambda items: (),
    other_flags: Callable[[list[Item]], Sequence[Flag]] = lambda items: (),
) -> list[Fault]:
    """Returns no faults if the scenario went in. `order` has its items' indexes, if they are to be reordered."""
    unit, screened = writer.unit, scenario.screened
    order = list(order or range(len(scenario.items)))
    remaining = writer.parent_ids
    while order:
        held = screened.outcome(order) if screened else ""
        changes = _changeset(writer, scenario, candidate.model, variant, order, bool(held))
        [added] = changes.scenarios
        candidate.scenario_id = added.pk
        candidate.content = scenario.content | {"items": [scenario.items[at] for at in order]}
        parent_ids = {item.parent_id for item in changes.items if item.parent_id}
        revision_ids = [item.current_id for item in changes.items]
        screenings, flags = screened.rows(dict(zip(order, revision_ids, strict=True))) if screened else ([], [])
        flags += other_flags(changes.items)
        result = {"outcome": held or outcome, "revisions": revision_ids}
        left_out = [owner_of(each) for each in unit.payload.get("revisions", []) if each not in remaining]
        inserts = [Insert([candidate]), Insert(screenings), *map(Insert, other_tables(changes.items))]
        write_changes = changes.prepare()
        with transaction.atomic():
            lock_rows(Project, unit.job.project_id)
            if parent_ids:
                lock_rows(Family, added.family_id)  # as a discard does
            remaining = writer.goal.check()
            if parent_ids.issubset(remaining):
                # Under the lock, because another unit may have stored the same story a moment ago.
                if faults := scenario_copy_faults(unit.job, added.current.story, scenario.items, writer.parents):
                    candidate.scenario_id = None
                    return faults
                finish(unit, result | ({"left_out": left_out} if left_out else {}))
                for insert in inserts:
                    insert.run()
                write_changes()
                raise_flags(flags)
                discard_replaced(unit, writer.locale)
                return []
        # Some parents were discarded while the writer worked. Try again without their variants.
        order = [at for at in order if writer.parent_ids[scenario.sources[at]] in remaining]
    raise PassedOver(UnitOutcome.PARENT_DISCARDED)
