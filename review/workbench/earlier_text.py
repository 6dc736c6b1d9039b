"""What a round's texts were before: in an earlier revision, or else in the parent.

Only the story, the event, the question and the options are given. An earlier key would have to be recorded as seen,
which would bar the person from the parent's round. In a catch, it would also show the real key beside the planted one.
"""

from collections import defaultdict
from collections.abc import Sequence

from annotation.models import ItemRevision
from annotation.records import Record
from sombench_core.db import placeholders, query
from sombench_core.ids import owner_of
from sombench_core.raw_sql import Select

_WITH_PARENT = Select(ItemRevision, "item__parent")
_STORIES = """
    SELECT
      (SELECT earlier.story FROM annotation_scenariorevision earlier
        WHERE earlier.scenario_id = s.id AND earlier.number < shown.number AND earlier.story <> shown.story
        ORDER BY earlier.number DESC LIMIT 1),
      (SELECT p.story FROM annotation_scenariorevision p WHERE p.id = s.parent_id AND p.story <> shown.story)
    FROM review_round r JOIN annotation_scenariorevision shown ON shown.id = r.scenario_revision_id
      JOIN annotation_scenario s ON s.id = shown.scenario_id
    WHERE r.id = %(round)s"""


def earlier_story(round_id: str) -> Record | None:
    [stories] = query(_STORIES, {"round": round_id})
    found = zip(("revision", "parent"), stories, strict=True)
    return next(({"of": of, "story": story} for of, story in found if story is not None), None)


def lineages(revision_ids: Sequence[str]) -> list[list[ItemRevision]]:
    """For each revision: itself, and then its item's earlier ones, the newest first. They come with `item.parent`."""
    item_ids = [owner_of(revision_id) for revision_id in revision_ids]
    listed, params = placeholders(item_ids)
    history = defaultdict(list)
    for revision in _WITH_PARENT.where(f"t.item_id IN ({listed}) ORDER BY t.number DESC", params):
        history[revision.item_id].append(revision)
    return [
        history[item_id][[each.pk for each in history[item_id]].index(revision_id) :]
        for revision_id, item_id in zip(revision_ids, item_ids, strict=True)
    ]


def _wording(revision: ItemRevision) -> Record:
    event = {"event": revision.event} if revision.turn else {}
    return {**event, "question": revision.question, "options": revision.options}


def earlier_question(lineage: Sequence[ItemRevision]) -> Record | None:
    """None if the wording never differed."""
    now, *before = lineage
    for of, other in [*(("revision", each) for each in before), ("parent", now.item.parent)]:
        if other and _wording(other) != _wording(now):
            return {"of": of, **_wording(other)}
    return None
