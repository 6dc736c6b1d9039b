"""What people said of an item's revisions, and which of it counts. All of this is key: reveal the revisions first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from accounts.models import Member
from annotation.enums import Status
from annotation.models import Item
from review.enums import Purpose, SeatState
from review.models import Assignment, Outcome, Review, RoundItem, VoidedRevision
from review.workbench.records import unnamed


class Weight(models.TextChoices):
    COUNTED = "counted", _("Counted")
    WAITING = "waiting", _("Waiting for the second review")
    LATE = "late", _("Not counted: the seat had been taken over")
    OUTDATED = "outdated", _("Not counted: the item changed first")
    VOIDED = "voided", _("Not counted: a lead voided it")
    OUTCOME_VOIDED = "outcome_voided", _("Not counted: its result rested on a voided review")
    CALIBRATION = "calibration", _("A calibration, which verifies nothing")
    AUDIT = "audit", _("An audit, which verifies nothing")
    DISPUTE = "dispute", _("On a dispute, after the release")


@dataclass
class RevisionHistory:
    """Of one revision."""

    reviews: list[dict[str, Any]] = field(default_factory=list)
    unfinished: list[Assignment] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    withheld: bool = False


def why_uncounted(*, state: str, purpose: str, named: bool, voided: bool, waits: bool) -> str:
    """Empty if a review counts.

    `named`: by an outcome. `voided`: that outcome is. `waits`: the revision is its item's current one, and in review.
    """
    if state == SeatState.VOIDED:
        return "voided"
    if purpose != Purpose.REVIEW:
        return "exercise"
    if named:
        return "outcome_voided" if voided else ""
    if state != SeatState.DONE:
        return "late"
    return "waiting" if waits else "outdated"


def _weight(review: Review, item: Item, *, named: bool, voided: bool) -> Weight:
    seat = review.answer.assignment
    waits = review.answer.revision_id == item.current_id and item.status == Status.IN_REVIEW
    why = why_uncounted(state=seat.state, purpose=seat.purpose, named=named, voided=voided, waits=waits)
    return Weight(seat.purpose if why == "exercise" else why or Weight.COUNTED)


def review_history(*, viewer: Member, item: Item, revision_ids: Sequence[str]) -> dict[str, RevisionHistory]:
    said: dict[str, RevisionHistory] = defaultdict(RevisionHistory)
    entries = list(RoundItem.objects.filter(revision_id__in=revision_ids).values_list("revision_id", "round_id"))
    in_rounds = Assignment.objects.filter(round_id__in=[round_id for _revision, round_id in entries])
    seats = list(in_rounds.select_related("member__user").order_by("claimed_at"))
    # A lead or editor who has yet to give their own verdict in a round mustn't read the others' first.
    undecided = {seat.round_id for seat in seats if seat.member_id == viewer.pk and seat.can_submit}
    for revision_id, round_id in entries:
        said[revision_id].withheld |= round_id in undecided
        said[revision_id].unfinished = [
            seat
            for seat in seats
            if revision_id in seat.revision_ids and not seat.finished_at and seat.purpose == Purpose.REVIEW
        ]
    shown = [revision_id for revision_id, each in said.items() if not each.withheld]
    named = set()
    for outcome in Outcome.objects.filter(revision_id__in=shown).order_by("pk"):
        said[outcome.revision_id].outcomes.append(outcome)
        named.update(outcome.review_ids)
    voided = set(VoidedRevision.objects.filter(revision__in=shown).values_list("revision", flat=True))
    reviews = Review.objects.filter(answer__revision_id__in=shown).select_related("answer__assignment__member__user")
    for review in reviews.order_by("answer__assignment__finished_at"):
        seat = review.answer.assignment
        weight = _weight(review, item, named=review.pk in named, voided=review.answer.revision_id in voided)
        said[review.answer.revision_id].reviews.append(
            unnamed(review)
            | {
                "weight": weight,
                "exposed": seat.exposed,
                "scripted": seat.member.user.is_scripted,
                "at": seat.finished_at,
            }
            | ({"name": seat.member.user.username} if viewer.is_lead else {})
        )
    return said
