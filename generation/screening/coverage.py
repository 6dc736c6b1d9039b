"""Which screenings still speak of an item as it is now. A reopened item has a new revision, but the same content."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotation.enums import Change, Status
from annotation.models import ItemRevision, Screening
from jobs.enums import UnitOutcome


def _edited_after(item: str, number: str) -> Exists:
    edits = ItemRevision.objects.filter(change__in=[Change.EDITED, Change.STORY, Change.EARLIER_TURN])
    return Exists(edits.filter(item=OuterRef(item), number__gt=OuterRef(number)))


def current_screenings() -> QuerySet[Screening]:
    return Screening.objects.filter(~_edited_after("revision__item", "revision__number"))


def lapsed_revisions(revision_ids: Sequence[str]) -> dict[str, UnitOutcome]:
    """Why each of these is no longer worth screening. Any edit counts, since a screener reads the rationale too."""
    revisions = ItemRevision.objects.filter(pk__in=revision_ids).annotate(edited=_edited_after("item", "number"))
    lapsed = {}
    for pk, edited, status, set_aside in revisions.values_list("pk", "edited", "item__status", "item__set_aside"):
        if status == Status.DISCARDED or set_aside:
            lapsed[pk] = UnitOutcome.PARENT_DISCARDED
        elif edited:
            lapsed[pk] = UnitOutcome.PARENT_CHANGED
    return lapsed
