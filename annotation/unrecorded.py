"""The one builder of an item's record with its key. It records no sight: for a person, call `keys.reveal`.

A contract in pyproject.toml lists the modules that may import this one.
"""

import json
from collections.abc import Sequence

from annotation.records import Record
from sombench_core.db import chunks, placeholders, query

# In the record's order. It is SQL because every review step runs it, and building models would slow a large freeze.
_COLUMNS = {
    "id": "r.item_id",
    "revision": "r.number",
    "scenario_id": "story.scenario_id",
    "story": "story.story",
    "type": "r.type",
    "question": "r.question",
    "options": "r.options",
    "language": "story.language",
    "perspective": "NULLIF(story.perspective, '')",
    "length": "NULLIF(story.length, '')",
    "answer": "r.answer",
    "reference": "r.reference",
    "points": "r.points",
    "rationale": "r.rationale",
    "evidence": "r.evidence",
    "option_reasons": "r.option_reasons",
    "knowledge": "story.knowledge",
    "paradigm": "paradigm.code",
    "variant": "s.variant",
    "source_id": "NULLIF(i.source_id, '')",
    "family_id": "i.family_id",
    "parent_id": "parent.item_id",
    "origin": "r.origin",
    "meta": "i.meta",
    "turn": "r.turn",
    "event": "r.event",
    "reactions": "r.reactions",
    "skill": "NULLIF(r.skill, '')",
    "moves": "r.moves",
}
_JSON = (
    "options",
    "answer",
    "points",
    "evidence",
    "option_reasons",
    "knowledge",
    "origin",
    "meta",
    "reactions",
    "moves",
)
_SELECT = f"""
    SELECT r.id, r.model_written, {", ".join(_COLUMNS.values())}
    FROM annotation_itemrevision r JOIN annotation_scenariorevision story ON story.id = r.scenario_revision_id
      JOIN annotation_item i ON i.id = r.item_id JOIN annotation_scenario s ON s.id = i.scenario_id
      LEFT JOIN annotation_taxonomynode paradigm ON paradigm.id = r.paradigm_id
      LEFT JOIN annotation_itemrevision parent ON parent.id = i.parent_id
    WHERE r.id IN ({{}})"""


def unrecorded_records(revision_ids: Sequence[str]) -> list[Record]:
    """In the order asked."""
    records = {}
    for chunk in chunks(revision_ids):
        listed, params = placeholders(chunk)
        for revision_id, model_written, *values in query(_SELECT.format(listed), params):
            records[revision_id] = record = dict(zip(_COLUMNS, values, strict=True))
            for name in _JSON:
                record[name] = json.loads(record[name])
            record["origin"]["model_written"] = bool(model_written)
    return [records[revision_id] for revision_id in revision_ids]
