"""The variants that a changeset would leave stale, before it is stored."""

from annotation.changeset import Changeset
from annotation.enums import Status
from annotation.flags.lineage import SHAPES_A_VARIANT, descendants
from annotation.models import Item, ItemRevision
from sombench_core.db import chunks


def count_variants_flagged(changes: Changeset) -> int:
    """The variants, and their variants, whose parent these revisions change."""
    left_behind: set[str] = set()
    for chunk in chunks(changes.revised_items):
        new = {item.pk: [getattr(item.current, name) for name in SHAPES_A_VARIANT] for item, _old in chunk}
        old = ItemRevision.objects.filter(pk__in=[old for _item, old in chunk]).values_list("item", *SHAPES_A_VARIANT)
        changed = [pk for pk, *content in old if content != new[pk]]
        followed = ("pk", "parent__item", *(f"parent__{name}" for name in SHAPES_A_VARIANT))
        variants = Item.objects.filter(parent__item__in=changed).values_list(*followed)
        # An edit that undoes an earlier one brings its variants back in line.
        left_behind.update(pk for pk, parent, *content in variants if content != new[parent])
    live = Item.objects.exclude(status=Status.DISCARDED)
    return sum(live.filter(pk__in=chunk).count() for chunk in chunks(sorted(left_behind | descendants(left_behind))))
