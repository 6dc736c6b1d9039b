"""Running the checks by code on items' current revisions, whether or not those are stored yet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.content import clean_item, clean_scenario
from annotation.enums import FlagKind, FlagSource
from annotation.flags.checks import Doubt, doubts
from annotation.flags.raising import keep_earned, new_flag
from annotation.item_types import inferred_type
from annotation.models import Flag, Item, ItemRevision, Scenario, ScenarioRevision
from sombench_core.db import chunks
from sombench_core.ids import owner_of

KINDS = (FlagKind.EVIDENCE, FlagKind.ABSENT_NAME)


def doubts_of(items: Sequence[Item]) -> dict[str, list[Doubt]]:
    """By item id, for those that have any. An item's `current` and its `scenario_revision` must be loaded."""
    scenario_of = {item.pk: item.scenario_id for item in items}
    parents = sorted(
        {item.parent_id for item in items if item.parent_id and owner_of(item.parent_id) not in scenario_of}
    )
    for chunk in chunks(parents):
        scenario_of.update(ItemRevision.objects.filter(pk__in=chunk).values_list("item", "item__scenario"))
    given = {item.scenario_id: item.current.scenario_revision for item in items}
    stories: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    # A scenario at its first revision has no past, which spares a large import the queries.
    unread = sorted({pk for pk in scenario_of.values() if pk not in given or given[pk].number > 1})
    for chunk in chunks(unread):
        for row in ScenarioRevision.objects.filter(scenario__in=chunk).values("scenario", "story", "knowledge"):
            stories[row["scenario"]].append(row)
    found = {}
    for item in items:
        earlier = stories.get(item.scenario_id, [])
        if item.parent_id:
            parent = scenario_of[owner_of(item.parent_id)]
            earlier = [*earlier, *stories.get(parent, []), *([vars(given[parent])] if parent in given else [])]
        if earned := doubts(vars(item.current.scenario_revision), vars(item.current), earlier=earlier):
            found[item.pk] = earned
    return found


def earned_flags(items: Sequence[Item]) -> list[Flag]:
    """Not yet stored. The cause is the story, since what a lead excused in one story may be a fault in the next."""
    found = doubts_of(items)
    return [
        new_flag(
            item.current_id,
            doubt.kind,
            FlagSource.CODE,
            quote=doubt.quote,
            cause=item.current.scenario_revision.story_hash,
        )
        for item in items
        for doubt in found.get(item.pk, ())
    ]


def check_stored(item_ids: Sequence[str]) -> None:
    """Raises the flags that these items earn as they stand."""
    for chunk in chunks(item_ids):
        items = Item.with_set_aside.filter(pk__in=chunk).select_related("current__scenario_revision")
        keep_earned(chunk, KINDS, earned_flags(list(items)))


def doubts_of_new(values: Mapping[str, Any], *, language: str, scenario: Scenario | None) -> list[Doubt]:
    """For an item that someone is about to write, on a new scenario unless one is given."""
    story = scenario.current if scenario else clean_scenario({"language": language, **values})
    item = clean_item({"type": inferred_type(values), **values}, language=story.language)
    earlier = list(scenario.revisions.values("story", "knowledge")) if scenario else []
    return doubts(vars(story), vars(item), earlier=earlier)
