"""Which scenarios to rewrite, and in which ways: all that lack a rewrite, the first few, or an even sample."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Count, Min, QuerySet

from accounts.models import Project
from annotation.enums import Length, Perspective, Status, Variant
from annotation.item_types import type_rules
from annotation.models import Item, Scenario
from annotation.turns import FEWEST_TURNS
from generation.parent_items import current_variants, lapsed_parents
from generation.plans import pending_payloads
from generation.rewrites.declining import declined_units
from generation.variant_plans.bank import cell_columns, cell_from, count_by_cell, family_sizes
from generation.variant_plans.sampling import Cell, Choice, Sampler
from generation.writing.reply_schemas import LONGEST_LINE, LONGEST_PARAGRAPH, MOST_ITEMS
from jobs.enums import Kind, UnitOutcome
from sombench_core.ids import owner_of

_MOST_AT_ONCE = 500
_OPPOSITE = {one: other for pair in (Perspective.values, Length.values) for one, other in (pair, pair[::-1])}


def _after_rewrite(cell: Cell) -> Cell:
    """From the parent's labels to the variant's."""
    if cell.kind == Variant.PERSPECTIVE:
        return cell._replace(perspective=_OPPOSITE.get(cell.perspective, ""))
    return cell._replace(length=_OPPOSITE.get(cell.length, "")) if cell.kind == Variant.LENGTH else cell


class Rewrite(NamedTuple):
    kind: str
    parents: list[Item]
    # The revisions of an earlier rewrite, which are discarded when this one is stored.
    replaces: Sequence[str] = ()

    @property
    def prompt_name(self) -> str:
        return "episode_surface" if self.parents[0].current.turn else self.kind

    @property
    def choice(self) -> Choice:
        """A scenario counts under its first item's paradigm, which is the one that the writer is told."""
        first = self.parents[0].current
        story, paradigm = first.scenario_revision, first.paradigm and first.paradigm.code
        cell = cell_from([paradigm, self.kind, story.perspective, story.length])
        return Choice(self.parents[0].family_id, _after_rewrite(cell), len(self.parents))


@dataclass
class Selection:
    rewrites: list[Rewrite] = field(default_factory=list)
    declined: list[Rewrite] = field(default_factory=list)
    left_out: int = 0
    episodes_left_out: int = 0  # by a kind that takes none. They aren't in `left_out`
    existing: Counter[Cell] = field(default_factory=Counter)


def live_items(scenario_ids: Sequence[str]) -> dict[str, list[Item]]:
    live = Item.objects.filter(scenario__in=scenario_ids).exclude(status=Status.DISCARDED)
    items = defaultdict(list)
    for item in live.select_related("current__scenario_revision", "current__paradigm").order_by(
        "current__turn", "position"
    ):
        items[item.scenario_id].append(item)
    return items


def rewritable(kind: str, items: list[Item]) -> list[Item]:
    """Those of a scenario's items that this kind of rewrite takes."""
    revisions = [item.current for item in items]
    texts = [text for each in revisions for text in (each.question, *each.options, *each.reactions)]
    if not 0 < len(items) <= MOST_ITEMS or max(map(len, texts)) > LONGEST_LINE:
        return []
    if revisions[0].turn:
        fits = len(items) >= FEWEST_TURNS and all(len(each.event) <= LONGEST_PARAGRAPH for each in revisions)
        return items if fits and kind == Variant.SURFACE else []
    if kind == Variant.DISTRACTOR:
        return [item for item in items if type_rules(item.current.type).has_own_options]
    return items if items[0].current.scenario_revision.story else []


def _labels(scenario_ids: Sequence[str], kinds: Sequence[str]) -> list[str]:
    return [f"{pk} {kind}" for pk in scenario_ids for kind in kinds]


def _still_current(payloads: Sequence[dict[str, Any]]) -> Iterator[tuple[tuple[str, str], list[str]]]:
    """The (scenario, kind) and the live parents of each unit whose parents haven't changed since it was planned."""
    lapsed = lapsed_parents([pk for each in payloads for pk in each["revisions"]])
    for each in payloads:
        if UnitOutcome.PARENT_CHANGED not in map(lapsed.get, each["revisions"]):
            parents = [owner_of(pk) for pk in each["revisions"] if pk not in lapsed]
            yield (owner_of(each["scenario_revision"]), each["kind"]), parents


def planned_rewrites(
    project: Project, kinds: Sequence[str], scenario_ids: Sequence[str]
) -> dict[tuple[str, str], list[str]]:
    """The parent items of each (scenario, kind) that an unfinished job will write."""
    return dict(_still_current(pending_payloads(project, Kind.REWRITE, _labels(scenario_ids, kinds))))


def _declined(project: Project, kinds: Sequence[str], scenario_ids: Sequence[str]) -> set[tuple[str, frozenset[str]]]:
    """The kind and the parent items of each decline. Once an item is changed or added, it is new content."""
    payloads = list(declined_units(project.pk, _labels(scenario_ids, kinds)).values_list("payload", flat=True))
    return {(kind, frozenset(parents)) for (_scenario_id, kind), parents in _still_current(payloads)}


def _count_existing(variants: QuerySet[Item], planned: dict[tuple[str, str], list[str]]) -> Counter[Cell]:
    counts = count_by_cell(variants, "scenario__variant")
    parents = Item.objects.filter(scenario__in={scenario_id for scenario_id, _kind in planned})
    cells = {pk: cell_from(labels) for pk, *labels in parents.values_list("pk", *cell_columns("scenario__variant"))}
    for (_scenario_id, kind), item_ids in planned.items():
        counts.update(_after_rewrite(cells[pk]._replace(kind=kind)) for pk in item_ids)
    return counts


def missing_rewrites(
    project: Project, chosen: QuerySet[Item], kinds: list[str], *, limit: int, retry_declined: bool
) -> Selection:
    """What the first `limit` scenarios that lack any rewrite do lack. The counts cover the scenarios up to there."""
    live = Item.objects.exclude(status=Status.DISCARDED)
    scenarios = live.filter(scenario__in=chosen.values("scenario")).values_list("scenario")
    sizes = iter(scenarios.annotate(size=Count("pk")).alias(first=Min("position")).order_by("first"))
    selection, found = Selection(), 0
    # Items are loaded a few scenarios at a time, so that a small limit costs little in a large bank.
    at_once = min(limit, _MOST_AT_ONCE)
    while found < limit and (chunk := dict(islice(sizes, at_once))):
        at_once, ids = min(2 * at_once, _MOST_AT_ONCE), list(chunk)
        variants = current_variants(Item.objects.filter(scenario__in=ids)).filter(scenario__variant__in=kinds)
        made = set(variants.values_list("parent__item__scenario_id", "scenario__variant"))
        planned = {pair: parents for pair, parents in planned_rewrites(project, kinds, ids).items() if pair not in made}
        selection.existing += _count_existing(variants, planned)
        declined = set() if retry_declined else _declined(project, kinds, ids)
        covered = made | planned.keys()
        lacking = {pk: [each for each in kinds if (pk, each) not in covered] for pk in chunk}
        items = live_items([pk for pk, size in chunk.items() if lacking[pk] and size <= MOST_ITEMS])
        episodes = set(Scenario.objects.filter(pk__in=ids, is_episode=True).values_list("pk", flat=True))
        for pk in chunk:
            todo = [Rewrite(each, parents) for each in lacking[pk] if (parents := rewritable(each, items[pk]))]
            before = len(selection.rewrites)
            for each in todo:
                was_declined = (each.kind, frozenset(item.pk for item in each.parents)) in declined
                (selection.declined if was_declined else selection.rewrites).append(each)
            unfit = sum(each != Variant.SURFACE for each in kinds) if pk in episodes else 0
            selection.episodes_left_out += bool(unfit)
            selection.left_out += len(kinds) - unfit - len(todo)
            found += len(selection.rewrites) > before
            if found == limit:
                break
    return selection


def count_repeated(project: Project, rewrites: Sequence[Rewrite]) -> int:
    """How many of these were made before. That rewrite has a stale item, but its other items may be sound."""
    live = project.items.filter(parent__isnull=False).exclude(status=Status.DISCARDED)
    made = set(live.values_list("parent__item__scenario_id", "scenario__variant"))
    return sum((each.parents[0].scenario_id, each.kind) in made for each in rewrites)


def sample_rewrites(project: Project, selection: Selection, *, target: int, seed: int) -> list[Rewrite]:
    sampler = Sampler(
        target=target,
        seed=seed,
        existing=selection.existing,
        family_sizes=family_sizes(project),
        declined=[each.choice for each in selection.declined],
    )
    return [selection.rewrites[index] for index in sampler.draw([each.choice for each in selection.rewrites])]
