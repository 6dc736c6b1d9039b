"""Variants and their parents."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q, QuerySet

from annotation.enums import KEY_MOVING_VARIANTS
from annotation.models import FormerParent, Item, ItemRevision
from sombench_core.db import chunks
from sombench_core.ids import owner_of


def stale_variants(items: QuerySet[Item]) -> QuerySet[Item]:
    """The variants whose parent's story, question or key has changed since. A mere reopening doesn't count."""
    same = Q(
        parent__fingerprint=F("parent__item__current__fingerprint"),
        parent__reference=F("parent__item__current__reference"),
        parent__points=F("parent__item__current__points"),
        parent__skill=F("parent__item__current__skill"),
        parent__moves=F("parent__item__current__moves"),
    )
    return items.filter(parent__isnull=False).exclude(same)


def stale_ids(item_ids: Sequence[str]) -> set[str]:
    return set(stale_variants(Item.objects.filter(pk__in=item_ids)).values_list("pk", flat=True))


def in_changed_situations(item_ids: Sequence[str]) -> set[str]:
    """Those that are a rewrite which moves keys, or descend from one through any number of variants."""
    changed: set[str] = set()
    seen: set[tuple[str, str]] = set()
    ancestors = {(pk, pk) for pk in item_ids}
    # An import can make two items each other's parent.
    while ancestors := ancestors - seen:
        seen |= ancestors
        found = (Item.with_set_aside.filter(pk__in=chunk) for chunk in chunks(list({pk for _, pk in ancestors})))
        rows = {pk: row for each in found for pk, *row in each.values_list("pk", "scenario__variant", "parent")}
        changed |= {item for item, pk in ancestors if rows[pk][0] in KEY_MOVING_VARIANTS}
        ancestors = {(item, owner_of(rows[pk][1])) for item, pk in ancestors if rows[pk][1] and item not in changed}
    return changed


def parent_revisions(revision_ids: Sequence[str]) -> dict[str, list[str]]:
    """For each revision of a variant, the revisions of its parent that it was made from or has followed."""
    found: dict[str, list[str]] = {}
    for chunk in chunks(revision_ids):
        moves: dict[str, list[list[Any]]] = defaultdict(list)
        formers = FormerParent.objects.filter(revision__item__in=[owner_of(pk) for pk in chunk]).order_by("at")
        for item_id, *move in formers.values_list("revision__item", "revision__number", "revised", "parent"):
            moves[item_id].append(move)
        variants = ItemRevision.objects.filter(pk__in=chunk, item__parent__isnull=False)
        for pk, number, latest in variants.values_list("pk", "number", "item__parent"):
            parents = found[pk] = []
            for moved_at, revised, former in moves[owner_of(pk)]:
                if moved_at >= number:
                    parents.append(former)
                    if moved_at > number or revised:
                        break
            else:
                parents.append(latest)
    return found
