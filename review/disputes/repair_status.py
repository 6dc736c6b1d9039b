"""What became of an item after a ruling sent it for repair."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.models import ItemRevision
from review.enums import Ending
from review.models import Outcome, Ruling


def same_content(one: ItemRevision, other: ItemRevision) -> bool:
    """The same story, question, options and key, whatever the rationale, the paradigm or the number."""
    return (one.fingerprint, one.reference) == (other.fingerprint, other.reference)


def _repair_of(ruling: Ruling, verified: list[Outcome]) -> dict[str, Any]:
    """`verified` are the unvoided outcomes that verified the item, latest revision first."""
    if verified and (revision := verified[0].revision).number > ruling.revision.number:
        if not same_content(revision, ruling.revision):
            return {"state": "verified", "revision": revision.number}
        # A ruling covers the same content under a later number too, unless that was reviewed after it.
        if verified[0].at > ruling.at:
            return {"state": "unchanged", "revision": revision.number}
    return {"state": "discarded" if ruling.revision.item.status == Status.DISCARDED else "pending", "revision": None}


def repairs_of(rulings: Iterable[Ruling]) -> dict[str, dict[str, Any]]:
    """By case, for the rulings that ask for one. A repair ends only when a later revision has been through review."""
    asked = [ruling for ruling in rulings if ruling.ending == Ending.REPAIRED]
    outcomes = Outcome.objects.filter(
        revision__item__in={ruling.revision.item_id for ruling in asked}, result=Status.VERIFIED, revision__voided=None
    )
    verified: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes.select_related("revision").order_by("-revision__number"):
        verified[outcome.revision.item_id].append(outcome)
    return {ruling.case_id: _repair_of(ruling, verified[ruling.revision.item_id]) for ruling in asked}


def ending_label(ending: str | None, repair: dict[str, Any] | None) -> str:
    if ending is None:
        return _("Waits for an adjudicator")
    ended = {
        "verified": _("Repaired, and verified again"),
        "unchanged": _("Verified again, with the same question and key"),
        "discarded": _("Discarded instead of repaired"),
    }
    return ended.get(repair["state"] if repair else "", str(Ending(ending).label))
