"""Revisions as plain data: their content, to edit or compare, and the part of a record that holds no key."""

from typing import Any

from annotation.content import ITEM_FIELDS, SCENARIO_FIELDS, ItemContent, ScenarioContent
from annotation.item_types import type_rules
from annotation.models import ItemRevision, ScenarioRevision

Record = dict[str, Any]


def scenario_content(revision: ScenarioRevision) -> ScenarioContent:
    return ScenarioContent(**{name: getattr(revision, name) for name in SCENARIO_FIELDS})


def item_content(revision: ItemRevision) -> ItemContent:
    values = {name: getattr(revision, name) for name in ITEM_FIELDS if name != "paradigm"}
    return ItemContent(**values, paradigm=revision.paradigm.code if revision.paradigm else "")


def question_of(revision: ItemRevision) -> Record:
    """All that a person solving the item may see. Of a turn, only once they have answered the turn before."""
    fields = (*type_rules(revision.type).public_fields, *(("turn", "event") if revision.turn else ()))
    return {"id": revision.item_id} | {name: getattr(revision, name) for name in fields}


def keyless_record(revision: ItemRevision) -> Record:
    scenario = revision.scenario_revision
    return {
        "id": revision.item_id,
        "revision": revision.number,
        "scenario_id": scenario.scenario_id,
        "story": scenario.story,
        **question_of(revision),
        "language": scenario.language,
        "perspective": scenario.perspective or None,
        "length": scenario.length or None,
    }
