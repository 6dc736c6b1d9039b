"""Episodes in the bank: what their turns must keep to, and finding a turn's others. An episode is a scenario."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db.models import Q
from django.utils.translation import gettext as _

from annotation.content import ItemContent
from annotation.enums import Status
from annotation.models import Item, ItemRevision, Scenario
from annotation.turns import order_fault
from sombench_core.db import chunks
from sombench_core.errors import Invalid

# The items that someone may see without a key. A later turn, and that it exists, is part of the first turn's key.
NOT_A_LATER_TURN = Q(current__turn=None) | Q(current__turn=1)


def check_fit(scenario: Scenario, content: ItemContent) -> None:
    if scenario.is_episode != (content.turn is not None):
        raise Invalid({"turn": _("A scenario holds either the turns of an episode or plain items, never both.")})
    if scenario.is_episode and not scenario.current.story:
        raise Invalid({"story": _("An episode needs a story, which says who the solver is and what they know.")})


def in_order(turns: Collection[Item]) -> list[Item]:
    """An episode's live turns as they will be stored. Raises on a gap or a repeat."""
    if fault := order_fault(item.current.turn or 0 for item in turns):
        raise Invalid({"turn": fault[1]})
    return sorted(turns, key=lambda item: item.current.turn or 0)


def join_episode(new: Item, other: Item) -> None:
    """An episode is a draft, on hold or ahead in the queue as a whole, so a new turn is like the others."""
    new.held, new.priority = other.held, other.priority
    new.status = Status.DRAFT if other.status == Status.DRAFT else Status.IN_REVIEW


def live_turns(scenario_ids: Iterable[str]) -> dict[str, list[Item]]:
    """The turns that aren't discarded, by scenario and in order. Other scenarios get an empty list."""
    found: dict[str, list[Item]] = defaultdict(list)
    turns = Item.objects.exclude(status=Status.DISCARDED).filter(scenario__is_episode=True)
    for chunk in chunks(sorted(set(scenario_ids))):
        for item in turns.filter(scenario__in=chunk).select_related("current__paradigm").order_by("current__turn"):
            found[item.scenario_id].append(item)
    return found


def with_other_turns(item_ids: Sequence[str]) -> list[str]:
    """These items, and then the other live turns of those that are live turns."""
    found = dict.fromkeys(item_ids)
    live = Item.objects.exclude(status=Status.DISCARDED)
    for chunk in chunks(item_ids):
        scenarios = live.filter(pk__in=chunk, scenario__is_episode=True).values("scenario")
        found |= dict.fromkeys(live.filter(scenario__in=scenarios).values_list("pk", flat=True))
    return list(found)


def paths_to(revision_ids: Sequence[str]) -> dict[str, list[str]]:
    """For each revision, those of the turns before it as they stood when it was made, from turn 1."""
    before: dict[str, str | None] = {}
    wanted = set(revision_ids)
    while wanted:
        for chunk in chunks(sorted(wanted)):
            before.update(ItemRevision.objects.filter(pk__in=chunk).values_list("pk", "previous"))
        wanted = {each for each in before.values() if each} - before.keys()
    paths: dict[str, list[str]] = {}
    for revision_id in revision_ids:
        paths[revision_id], step = [], before.get(revision_id)
        while step:
            paths[revision_id].insert(0, step)
            step = before[step]
    return paths


def earlier_revisions(revision_ids: Sequence[str]) -> list[str]:
    """What a sight of these turns hints at: their paths, and for a current one the earlier turns as they stand."""
    found = {each for path in paths_to(revision_ids).values() for each in path}
    reached: dict[str, int] = {}
    for chunk in chunks(revision_ids):
        current = Item.objects.filter(current__in=chunk, scenario__is_episode=True).exclude(status=Status.DISCARDED)
        for scenario_id, turn in current.values_list("scenario", "current__turn"):
            reached[scenario_id] = max(turn or 0, reached.get(scenario_id, 0))
    for scenario_id, turns in live_turns(reached).items():
        found.update(item.current_id for item in turns[: reached[scenario_id] - 1])
    return sorted(found - set(revision_ids))


def discarded_with(revision_ids: Sequence[str]) -> list[Item]:
    """The turns that are discarded only because one of these revisions was."""
    fallen = Item.objects.filter(status=Status.DISCARDED).select_related("current__paradigm")
    return [item for chunk in chunks(revision_ids) for item in fallen.filter(discarded_with__in=chunk)]


def restorable(items: Sequence[Item]) -> list[Item]:
    """These items, less the discarded turns that would still follow a gap, or whose place another turn has taken."""
    wanted = [item for item in items if item.status == Status.DISCARDED and item.current.turn]
    live = live_turns(item.scenario_id for item in wanted)
    fallen = discarded_with([item.current_id for item in wanted])
    back: set[str] = set()
    for item in sorted([*wanted, *fallen], key=lambda each: each.current.turn or 0):
        comes = item in wanted or item.discarded_with_id in back
        if comes and item.current.turn == len(live[item.scenario_id]) + 1:
            live[item.scenario_id].append(item)
            back.add(item.current_id)
    return [item for item in items if item not in wanted or item.current_id in back]
