"""The items that variants are made from: choosing them, and telling which have changed or have a variant."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status, Variant
from annotation.filters import ItemFilter, check_filter
from annotation.flags.lineage import SHAPES_A_VARIANT
from annotation.lineage import stale_variants
from annotation.models import Item, ItemRevision
from generation.models import Candidate
from generation.plans import JobRequest
from jobs.enums import UnitOutcome
from sombench_core.db import chunks
from sombench_core.errors import Invalid

_NO_LIMIT = 2**31 - 1


def chosen_items(job_request: JobRequest, wanted: ItemFilter) -> QuerySet[Item]:
    """Originals, unless the filter names a variant kind; and in the project's language, as the prompts are."""
    project, blind = job_request.project, job_request.takes_seats
    check_filter(wanted, keys=not blind)
    if blind and wanted.q:
        # Whether one item is counted would tell whether it is a variant.
        raise Invalid({"q": _("You take seats in this project, and this filter would tell you part of a key.")})
    wanted = replace(wanted, variant=wanted.variant or Variant.ORIGINAL)
    items = wanted.apply(project.items.all(), search_keys=not blind)
    return items.filter(current__scenario_revision__language=project.language).exclude(status=Status.DISCARDED)


def checked_limit(limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise Invalid({"limit": _("Give a whole number, at least 1.")})
    return min(limit or _NO_LIMIT, _NO_LIMIT)


def paradigm_revision_of(item: Item) -> str | None:
    return item.current.paradigm.current_id if item.current.paradigm else None


def unverified_warning(count: int) -> list[str]:
    message = _("Parents that aren't verified yet: %(count)d. If one is repaired later, its variants go stale.")
    return [message % {"count": count}] if count else []


def current_variants(parents: QuerySet[Item]) -> QuerySet[Item]:
    """The variants of these items that aren't discarded, and whose scenario has no stale item."""
    revisions = ItemRevision.objects.filter(item__in=parents.values("pk")).values("pk")
    live = Item.objects.filter(parent__in=revisions).exclude(status=Status.DISCARDED)
    return live.exclude(scenario__in=stale_variants(live).values("scenario"))


def lapsed_parents(revision_ids: Sequence[str]) -> dict[str, UnitOutcome]:
    """Why each of these revisions can no longer be a parent. Changed means that a new variant would be stale."""
    # A variant would give a catch item away, so one that is set aside counts as discarded.
    gone = Q(item__status=Status.DISCARDED) | Q(item__set_aside=True)
    same = Q(**{name: F(f"item__current__{name}") for name in SHAPES_A_VARIANT})
    lapsed = ItemRevision.objects.filter(gone | ~same).annotate(is_gone=gone)
    return {
        pk: UnitOutcome.PARENT_DISCARDED if is_gone else UnitOutcome.PARENT_CHANGED
        for chunk in chunks(revision_ids)
        for pk, is_gone in lapsed.filter(pk__in=chunk).values_list("pk", "is_gone")
    }


def claimed_change(item_id: str, scenario_id: str) -> str:
    """What a variant's writer said that it changed.

    A person's edit has an origin of its own. Version 0.1.0 kept the claim with the candidate alone.
    """
    origins = ItemRevision.objects.filter(item=item_id).order_by("-number").values_list("origin")
    notes = Candidate.objects.filter(scenario=scenario_id).values_list("notes")
    claims = (each.get("change") or each.get("aim") for [each] in (*origins, *notes))
    return next((claim for claim in claims if claim and isinstance(claim, str)), "")
