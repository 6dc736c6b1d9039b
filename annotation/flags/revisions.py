"""Running the checks by code on items' current revisions, whether or not those are stored yet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.content import clean_item, clean_scenario, story_hash
from annotation.enums import FlagKind, FlagSource
from annotation.flags.checks import Doubt, doubts, texts_read
from annotation.flags.paths import EpisodeTexts
from annotation.flags.raising import keep_earned, new_flag
from annotation.item_types import inferred_type
from annotation.models import Flag, Item, ItemRevision, Scenario, ScenarioRevision
from sombench_core.db import chunks
from sombench_core.ids import owner_of

KINDS = (FlagKind.EVIDENCE, FlagKind.ABSENT_NAME)
# The cause of a turn's flag begins with this.
OF_A_TURN = "turn:"


def doubts_of(items: Sequence[Item]) -> dict[str, list[Doubt]]:
    """By item id, for those that have any. An item's `current` and its `scenario_revision` must be loaded."""
    return _doubts_of(items, EpisodeTexts.of(items))


def _doubts_of(items: Sequence[Item], episodes: EpisodeTexts) -> dict[str, list[Doubt]]:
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
        turn = item.current.turn
        earlier = [*stories.get(item.scenario_id, []), *episodes.ever_read(item.scenario_id, turn)]
        if item.parent_id:
            parent = scenario_of[owner_of(item.parent_id)]
            earlier = [*earlier, *stories.get(parent, []), *([vars(given[parent])] if parent in given else [])]
            earlier += episodes.ever_read(parent, turn)
        path = episodes.path(item.scenario_id, turn)
        if earned := doubts(vars(item.current.scenario_revision), vars(item.current), earlier=earlier, path=path):
            found[item.pk] = earned
    return found


def _cause(item: Item, episodes: EpisodeTexts) -> str:
    story, turn = item.current.scenario_revision, item.current.turn
    if not turn:
        return story.story_hash
    texts = texts_read(vars(story), vars(item.current), episodes.path(item.scenario_id, turn))
    return OF_A_TURN + story_hash("\n".join(texts))


def earned_flags(items: Sequence[Item]) -> list[Flag]:
    """Not yet stored. The cause is the story, since what a lead excused in one story may be a fault in the next."""
    episodes = EpisodeTexts.of(items)
    found = _doubts_of(items, episodes)
    return [
        new_flag(item.current_id, doubt.kind, FlagSource.CODE, quote=doubt.quote, cause=_cause(item, episodes))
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
    path = EpisodeTexts([scenario.pk]).path(scenario.pk, item.turn) if scenario and item.turn else []
    return doubts(vars(story), vars(item), earlier=earlier, path=path)
