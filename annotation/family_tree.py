"""A family's scenarios as a tree, and how each differs from its parent. All of it is part of a key."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Min, Q

from accounts.models import Member
from annotation.content import ITEM_FIELDS, SCENARIO_FIELDS
from annotation.diff import diff_records
from annotation.enums import Status, Via
from annotation.episodes import NOT_A_LATER_TURN
from annotation.keys import has_seen, reveal, reveal_matches
from annotation.models import Item, Scenario
from annotation.records import Record
from annotation.scenario_listing import status_counts
from sombench_core.ids import owner_of

# Of each scenario in the tree, and of an item's variants. The rest are a link away.
MOST_COMPARED = 10
MOST_VARIANTS = 20


class TreeNode(NamedTuple):
    number: int  # its place in the tree, from 1
    scenario_id: str
    depth: int
    parent_id: str | None
    parent_number: int | None


def family_tree(family_id: str) -> list[TreeNode]:
    """Each scenario comes before its variants, and siblings in the order of creation."""
    items = Item.objects.filter(family=family_id).values_list("scenario", "scenario__parent__scenario")
    parents = {pk: parent for pk, parent, _first in items.annotate(first=Min("position")).order_by("first")}
    children = defaultdict(list)
    for pk, parent in parents.items():
        children[parent].append(pk)
    nodes: dict[str, TreeNode] = {}
    # An import can make two scenarios each other's parent, so that neither is a root.
    for root in sorted(parents, key=lambda pk: parents[pk] in parents):
        waiting: list[tuple[str, TreeNode | None]] = [(root, None)]
        while waiting:
            pk, above = waiting.pop()
            if pk not in nodes:
                place = (above.depth + 1, above.scenario_id, above.number) if above else (0, None, None)
                nodes[pk] = TreeNode(len(nodes) + 1, pk, *place)
                waiting += [(child, nodes[pk]) for child in reversed(children[pk])]
    return list(nodes.values())


class Branches:
    """Some of a tree's nodes. `revision_ids` are those whose keys `rows` gives away, for a warning."""

    def __init__(self, nodes: Sequence[TreeNode]) -> None:
        self.nodes = nodes
        self._ids = [node.scenario_id for node in nodes]
        found = Item.objects.filter(scenario__in=self._ids).order_by("current__turn", "position")
        # A discarded item keeps the story that it had, so it comes last.
        items = sorted(
            found.values_list("scenario", "current", "parent", "status"), key=lambda row: row[3] == Status.DISCARDED
        )
        self._first: dict[str, str] = {}
        self._pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for scenario_id, current, parent, _status in items:
            self._first.setdefault(scenario_id, current)
            if parent:
                self._pairs[scenario_id].append((parent, current))
        self._compared = {pk for pairs in self._pairs.values() for pair in pairs[:MOST_COMPARED] for pk in pair}
        self.revision_ids = sorted(self._compared | {row[1] for row in items})

    def _left_out(self) -> dict[str, list[tuple[str, str]]]:
        """By scenario, the ids and questions of its parent's items from which none of its own was made."""
        items = Item.objects.filter(scenario__in={node.parent_id for node in self.nodes} - {None})
        # A parent on another page of the tree isn't opened, so its later turns aren't named.
        items = items.filter(NOT_A_LATER_TURN | Q(scenario__in=self._ids))
        items = items.exclude(status=Status.DISCARDED).order_by("current__turn", "position")
        of_parent = defaultdict(list)
        for scenario_id, pk, question in items.values_list("scenario", "pk", "current__question"):
            of_parent[scenario_id].append((pk, question))
        found = {}
        for node in self.nodes:
            kept = {owner_of(parent) for parent, _current in self._pairs[node.scenario_id]}
            found[node.scenario_id] = [each for each in of_parent[node.parent_id or ""] if each[0] not in kept]
        return found

    def rows(self, member: Member, via: Via) -> list[dict[str, Any]]:
        reveal_matches(viewer=member.user, items=Item.objects.filter(scenario__in=self._ids), via=via)
        wanted = sorted(self._compared | set(self._first.values()))
        records = dict(zip(wanted, reveal(viewer=member.user, revision_ids=wanted, via=via), strict=True))
        statuses, left_out = status_counts(self._ids), self._left_out()
        rows = []
        for node in self.nodes:
            pairs = self._pairs[node.scenario_id]
            compared = [(records[parent], records[current]) for parent, current in pairs[:MOST_COMPARED]]
            rows.append(
                {
                    "node": node,
                    "record": records[self._first[node.scenario_id]],
                    "statuses": statuses[node.scenario_id],
                    "has_parent": bool(pairs),
                    "story_diff": diff_records(*compared[0], SCENARIO_FIELDS) if compared else [],
                    "item_diffs": _item_diffs(compared),
                    "not_compared": len(pairs) - len(compared),
                    "left_out": left_out[node.scenario_id][:MOST_COMPARED],
                    "left_out_count": len(left_out[node.scenario_id]),
                }
            )
        return rows


def _item_diffs(pairs: list[tuple[Record, Record]]) -> list[dict[str, Any]]:
    diffs = [{"record": variant, "diff": diff_records(parent, variant, ITEM_FIELDS)} for parent, variant in pairs]
    return [each for each in diffs if each["diff"]]


def family_records(member: Member, scenario: Scenario, via: Via) -> list[Record]:
    """The whole tree, without differences."""
    reveal_matches(viewer=member.user, items=Item.objects.filter(family=scenario.family_id), via=via)
    variants = dict(Scenario.objects.filter(family=scenario.family_id).values_list("pk", "variant"))
    return [
        {
            "id": node.scenario_id,
            "parent_id": node.parent_id,
            "depth": node.depth,
            "variant": variants[node.scenario_id],
        }
        for node in family_tree(scenario.family_id)
    ]


def variants_of(member: Member, item: Item) -> dict[str, Any]:
    """For an item's page. Naming a variant gives away part of its key, so someone who takes seats may get a count."""
    variants = Item.objects.filter(parent__item=item).select_related("scenario", "current").order_by("position")
    listed = list(variants[:MOST_VARIANTS])
    if member.takes_seats and not has_seen(member.user, [each.current_id for each in listed]):
        listed = []
    reveal_matches(viewer=member.user, items=Item.objects.filter(pk__in=[each.pk for each in listed]), via=Via.PAGE)
    return {"count": variants.count(), "listed": listed}
