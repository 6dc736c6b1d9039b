"""Revisions as plain data: the item record, and the part of it that gives nothing away."""

from typing import Any

from annotation.content import ITEM_FIELDS, SCENARIO_FIELDS, ItemContent, ScenarioContent
from annotation.item_types import type_rules
from annotation.models import ItemRevision, ScenarioRevision
from sombench_core.ids import owner_of

Record = dict[str, Any]
RECORD_RELATIONS = ("item__scenario", "scenario_revision", "paradigm")


def scenario_content(revision: ScenarioRevision) -> ScenarioContent:
    return ScenarioContent(**{name: getattr(revision, name) for name in SCENARIO_FIELDS})


def item_content(revision: ItemRevision) -> ItemContent:
    values = {name: getattr(revision, name) for name in ITEM_FIELDS if name != "paradigm"}
    return ItemContent(**values, paradigm=revision.paradigm.code if revision.paradigm else "")


def question_of(revision: ItemRevision) -> Record:
    """All that a person solving the item may see."""
    fields = type_rules(revision.type).public_fields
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


def unrecorded_full_record(revision: ItemRevision) -> Record:
    """The record with its key. For a reader, call `exposure.reveal`; this is for files that stay on the server."""
    item = revision.item
    return {
        **keyless_record(revision),
        "answer": revision.answer,
        "reference": revision.reference,
        "rationale": revision.rationale,
        "evidence": revision.evidence,
        "option_reasons": revision.option_reasons,
        "knowledge": revision.scenario_revision.knowledge,
        "paradigm": revision.paradigm.code if revision.paradigm else None,
        "variant": item.scenario.variant,
        "source_id": item.source_id or None,
        "family_id": item.family_id,
        "parent_id": owner_of(item.parent_id) if item.parent_id else None,
        "origin": {**revision.origin, "model_written": revision.model_written},
        "meta": item.meta,
    }
