"""How many candidates there are, and what became of them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When

from annotation.enums import Change, Status
from annotation.models import Item, ItemRevision
from review.models import Outcome

FUNNEL_FIGURES = ("candidates", "first_pass", "revised", "verified", "discarded", "pending")


def with_review_history(items: QuerySet[Item]) -> QuerySet[Any]:
    """An item whose earlier revision had any outcome, even one that was never adjudicated, didn't pass first time.

    An outcome that rested on voided work doesn't count, unless the item, its story or an earlier turn was edited since.
    """
    edits = ItemRevision.objects.filter(
        item=OuterRef("revision__item"),
        number__gt=OuterRef("revision__number"),
        change__in=[Change.EDITED, Change.EARLIER_TURN],
    )
    same_story = Q(revision__scenario_revision=OuterRef("current__scenario_revision"))
    outcomes = Outcome.objects.filter(revision__item=OuterRef("pk")).exclude(revision=OuterRef("current"))
    earlier = Exists(outcomes.filter(Q(revision__voided=None) | Exists(edits) | ~same_story))
    # Most items are at their first revision, as its id shows, and need no search.
    return items.annotate(reviewed_before=Case(When(current__pk__endswith=".1", then=False), default=earlier))


def funnel_from_groups(groups: Iterable[tuple[str, bool, int]]) -> dict[str, int]:
    """From (status, reviewed before, count) groups."""
    counts: Counter[str] = Counter()
    for status, reviewed_before, count in groups:
        counts["candidates"] += count
        counts[status if status in (Status.VERIFIED, Status.DISCARDED) else "pending"] += count
        if status == Status.VERIFIED:
            counts["revised" if reviewed_before else "first_pass"] += count
    return {name: counts[name] for name in FUNNEL_FIGURES}


def status_groups(items: QuerySet[Item]) -> list[tuple[str, bool, bool, int]]:
    """(status, reviewed before, held, count), from one query so that they add up."""
    return list(
        with_review_history(items).order_by().values_list("status", "reviewed_before", "held").annotate(Count("pk"))
    )


def funnel_of(items: QuerySet[Item]) -> dict[str, int]:
    return funnel_from_groups((status, before, count) for status, before, _held, count in status_groups(items))


def by_status(items: QuerySet[Item]) -> dict[str, int]:
    counts = dict(items.order_by().values_list("status").annotate(Count("pk")))
    return {status: counts.get(status, 0) for status in Status.values}


def model_and_script_counts(items: QuerySet[Item]) -> dict[str, int]:
    """How much of the funnel is the work of models and scripts, not people."""
    outcomes = Outcome.objects.filter(revision=OuterRef("current"), result=Status.VERIFIED)
    scripted = Q()
    for review in ("first", "second", "adjudication"):
        scripted |= Q(**{f"{review}__answer__assignment__member__user__is_scripted": True})
    return {
        "model_written": items.filter(current__model_written=True).count(),
        "verified_by_scripts": items.filter(Exists(outcomes.filter(scripted)), status=Status.VERIFIED).count(),
    }
