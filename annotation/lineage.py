"""Variants and their parents."""

from collections.abc import Sequence

from django.db.models import F, Q, QuerySet

from annotation.models import Item


def stale_variants(items: QuerySet[Item]) -> QuerySet[Item]:
    """The variants whose parent's story, question or key has changed since. A mere reopening doesn't count."""
    same = Q(
        parent__fingerprint=F("parent__item__current__fingerprint"),
        parent__reference=F("parent__item__current__reference"),
    )
    return items.filter(parent__isnull=False).exclude(same)


def stale_ids(item_ids: Sequence[str]) -> set[str]:
    return set(stale_variants(Item.objects.filter(pk__in=item_ids)).values_list("pk", flat=True))
