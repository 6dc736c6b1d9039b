"""Which items need a repair, and what the writer is told is wrong with them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import translation

from annotation.enums import Status
from annotation.flags.raising import open_flags
from annotation.flags.wording import detail
from annotation.models import Flag, Item
from annotation.records import Record
from review.enums import Ending
from review.models import Outcome, Review, Ruling
from review.rounds.history import anonymous_review


def in_need(items: QuerySet[Item]) -> QuerySet[Item]:
    flagged = Q(pk__in=open_flags().values("item"))
    return items.filter(Q(status=Status.NEEDS_REVISION) | flagged).exclude(status=Status.DISCARDED)


def _reviews_behind(record: Record, *, needs_revision: bool) -> list[Review]:
    """The reviews that asked for the repair: the revision's own, or else the ruling on a dispute of the item."""
    revision_id = f"{record['id']}.{record['revision']}"
    rulings = Ruling.objects.filter(revision__item=record["id"], ending=Ending.REPAIRED).order_by("-number")
    if outcome := Outcome.objects.filter(revision_id=revision_id, result=Status.NEEDS_REVISION).first():
        review_ids = outcome.review_ids
    else:
        review_ids = list(rulings.values_list("review_id", flat=True)[:1]) if needs_revision else []
    reviews = Review.objects.select_related("answer__assignment").in_bulk(review_ids)
    return [reviews[review_id] for review_id in review_ids]


def problems_of(payload: dict[str, Any], records: Sequence[Record]) -> list[list[dict[str, Any]]]:
    """Each item's reviews, then its flags. They are as the plan found them, so a resumed job asks the same again."""
    flags = list(Flag.objects.filter(pk__in=payload.get("flags", [])).order_by("raised_at", "pk"))
    # A job of 0.1.0 names none: its one item needed revision.
    to_revise = payload.get("to_revise", [records[0]["id"]])
    with translation.override("zh-hans" if records[0]["language"] == "zh" else "en"):
        return [
            [anonymous_review(each) for each in _reviews_behind(record, needs_revision=record["id"] in to_revise)]
            + [{"flag": flag.kind, "note": detail(flag)} for flag in flags if flag.item_id == record["id"]]
            for record in records
        ]
