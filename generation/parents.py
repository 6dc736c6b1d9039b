"""Choosing the items that rewrites and hardening start from."""

from dataclasses import replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status, Variant
from annotation.filters import ItemFilter
from annotation.listing import check_filter
from annotation.models import Item
from generation.plans import JobRequest
from sombench_core.errors import Invalid

_NO_LIMIT = 2**31 - 1


def chosen_items(order: JobRequest, wanted: ItemFilter) -> QuerySet[Item]:
    """Originals, unless the filter names a variant kind; and in the project's language, as the prompts are."""
    blind = order.stays_blind
    check_filter(wanted, keys=not blind)
    if blind and wanted.q:
        # Whether one item is counted would tell whether it is a variant.
        raise Invalid({"q": _("You take seats in this project, and this filter would tell you part of a key.")})
    items = replace(wanted, variant=wanted.variant or Variant.ORIGINAL).apply(
        order.project.items.all(), search_keys=not blind
    )
    return items.filter(current__scenario_revision__language=order.project.language).exclude(status=Status.DISCARDED)


def checked_limit(limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise Invalid({"limit": _("Give a whole number, at least 1.")})
    return min(limit or _NO_LIMIT, _NO_LIMIT)


def paradigm_revision_of(item: Item) -> str | None:
    return item.current.paradigm.current_id if item.current.paradigm else None


def unverified_warning(count: int) -> list[str]:
    message = _("Parents that aren't verified yet: %(count)d. If one is repaired later, its variants go stale.")
    return [message % {"count": count}] if count else []
