"""What people said of an item's revisions, and which of it counts. All of this is key: reveal the revisions first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from accounts.models import Member
from annotation.models import Item
from annotation.vocabulary import Status
from review.models import Assignment, Outcome, Review, RoundItem
from review.presenting import unnamed
from review.vocabulary import SeatState


class Weight(models.TextChoices):
    COUNTED = "counted", _("Counted")
    WAITING = "waiting", _("Waiting for the second review")
    LATE = "late", _("Not counted: the seat had been taken over")
    OUTDATED = "outdated", _("Not counted: the item changed first")


@dataclass
class Said:
    """Of one revision."""

    reviews: list[dict[str, Any]] = field(default_factory=list)
    unfinished: list[Assignment] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    withheld: bool = False


def said_of(*, viewer: Member, item: Item, revision_ids: Sequence[str]) -> dict[str, Said]:
    said: dict[str, Said] = defaultdict(Said)
    round_of = dict(RoundItem.objects.filter(revision_id__in=revision_ids).values_list("revision_id", "round_id"))
    seats = list(
        Assignment.objects.filter(round_id__in=round_of.values()).select_related("member__user").order_by("claimed_at")
    )
    # A lead or editor who has yet to give their own verdict in a round mustn't read the others' first.
    undecided = {seat.round_id for seat in seats if seat.member_id == viewer.pk and seat.can_submit}
    for revision_id, round_id in round_of.items():
        said[revision_id].withheld = round_id in undecided
        said[revision_id].unfinished = [
            seat for seat in seats if revision_id in seat.revision_ids and not seat.finished_at
        ]
    shown = [revision_id for revision_id in round_of if not said[revision_id].withheld]
    counted = set()
    for outcome in Outcome.objects.filter(revision_id__in=shown).order_by("pk"):
        said[outcome.revision_id].outcomes.append(outcome)
        counted.update(outcome.review_ids)
    reviews = Review.objects.filter(answer__revision_id__in=shown).select_related("answer__assignment__member__user")
    for review in reviews.order_by("answer__assignment__finished_at"):
        seat = review.answer.assignment
        if review.pk in counted:
            weight = Weight.COUNTED
        elif seat.state != SeatState.DONE:
            weight = Weight.LATE
        else:
            waits = review.answer.revision_id == item.current_id and item.status == Status.IN_REVIEW
            weight = Weight.WAITING if waits else Weight.OUTDATED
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
