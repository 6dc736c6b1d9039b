"""Which items to harden: all that lack a harder variant, the first few, or an even sample."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import Project
from annotation.enums import Status, Variant
from annotation.lineage import stale_variants
from annotation.models import Item
from generation.models import Measurement
from generation.plans import pending_payloads
from generation.variant_plans.bank import cell_columns, cell_from, count_by_cell, family_sizes
from generation.variant_plans.sampling import Cell, Choice, Sampler
from jobs.enums import Kind
from sombench_core.db import chunks

# Hardening has one kind, so a sample is even over the item types instead.
_KIND = "current__type"
_TRIED = Exists(Measurement.objects.filter(revision=OuterRef("current")))
_RELATED = ("current__paradigm", "current__scenario_revision")


def _hardened(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.exclude(status=Status.DISCARDED).filter(scenario__variant=Variant.HARDENED, parent__isnull=False)


def _current_variants(project: Project) -> QuerySet[Item]:
    made = _hardened(project.items.all())
    return made.exclude(pk__in=stale_variants(made).values("pk"))


def _pending(project: Project) -> list[str]:
    return [each["revisions"][0] for each in pending_payloads(project, Kind.HARDEN)]


def replaced_by_parent(project: Project, items: QuerySet[Item]) -> dict[str, list[str]]:
    """The current revisions of the hardened ones among these, by their parent item."""
    replaces = defaultdict(list)
    variants = _hardened(project.items.filter(pk__in=items.values("pk"))).order_by("position")
    for parent_id, revision_id in variants.values_list("parent__item_id", "current_id"):
        replaces[parent_id].append(revision_id)
    return dict(replaces)


def lacking_a_variant(project: Project, chosen: QuerySet[Item], replaces: Mapping[str, list[str]]) -> QuerySet[Item]:
    kept = _current_variants(project).exclude(current__in=[pk for each in replaces.values() for pk in each])
    found = chosen.exclude(current__scenario_revision__story="").exclude(pk__in=kept.values("parent__item"))
    return found.exclude(current__in=_pending(project))


def existing_variants(project: Project, chosen: QuerySet[Item]) -> Counter[Cell]:
    """The chosen items' current variants, and those that unfinished jobs will try to make."""
    made = _current_variants(project).filter(parent__item__in=chosen.values("pk"))
    pending = chosen.filter(current__in=_pending(project)).exclude(pk__in=made.values("parent__item"))
    return count_by_cell(made, _KIND) + count_by_cell(pending, _KIND)


def choice_of(item: Item) -> Choice:
    revision, story = item.current, item.current.scenario_revision
    labels = [revision.paradigm and revision.paradigm.code, revision.type, story.perspective, story.length]
    return Choice(item.family_id, cell_from(labels), 1)


def first_items(found: QuerySet[Item], limit: int) -> list[Item]:
    return list(found.order_by(_TRIED, "position").select_related(*_RELATED)[:limit])


def sample_items(
    project: Project, found: QuerySet[Item], existing: Mapping[Cell, int], *, target: int, seed: int
) -> list[Item]:
    """An item that a panel has answered before is taken only when no other is left."""
    sampler = Sampler(target=target, seed=seed, existing=existing, family_sizes=family_sizes(project))
    taken: list[str] = []
    for part in (found.filter(~_TRIED), found.filter(_TRIED)):
        rows = list(part.order_by("position").values_list("pk", "family_id", *cell_columns(_KIND)))
        choices = [Choice(family_id, cell_from(labels), 1) for _pk, family_id, *labels in rows]
        taken += [rows[index][0] for index in sampler.draw(choices)]
    loaded = Item.objects.select_related(*_RELATED)
    items = {item.pk: item for chunk in chunks(taken) for item in loaded.filter(pk__in=chunk)}
    return [items[pk] for pk in taken]
