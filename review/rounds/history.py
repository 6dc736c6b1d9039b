"""The reviews and outcomes of an item's revisions. They are part of the key, so reveal the revisions first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Status
from annotation.models import Item
from annotation.records import Record
from review.enums import CountStatus, Purpose, SeatState
from review.models import Assignment, Outcome, Review, RoundItem, VoidedRevision


@dataclass
class RevisionHistory:
    reviews: list[dict[str, Any]] = field(default_factory=list)
    unfinished: list[Assignment] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    withheld: bool = False


def anonymous_review(review: Review) -> Record:
    seat = review.answer.assignment
    return {
        # Everyone does the same work in a calibration, and the role would identify a team's only adjudicator.
        "role": Role.REVIEWER.value if seat.purpose == Purpose.CALIBRATION else seat.role,
        "answer": review.answer.given,
        "matched": review.matched,
        "verdict": review.verdict,
        "problems": review.problems,
        "note": review.note,
        "coherent": seat.coherent,
        "boundaries_clear": seat.boundaries_clear,
        "scenario_note": seat.scenario_note,
    }


def count_finished_reviews(revisions: Iterable[object]) -> int:
    """How many reviews a change to these revisions would throw away. `revisions` is a list of ids, or a subquery."""
    seat = {"answer__assignment__state": SeatState.DONE, "answer__assignment__purpose": Purpose.REVIEW}
    return Review.objects.filter(answer__revision__in=revisions, **seat).count()


def why_uncounted(*, state: str, purpose: str, named: bool, voided: bool, waits: bool) -> str:
    """Empty if a review counts.

    `named`: an outcome names it. `voided`: that outcome was voided. `waits`: its revision is current, and in review.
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


def _count_status(review: Review, item: Item, *, named: bool, voided: bool) -> CountStatus:
    seat = review.answer.assignment
    waits = review.answer.revision_id == item.current_id and item.status == Status.IN_REVIEW
    why = why_uncounted(state=seat.state, purpose=seat.purpose, named=named, voided=voided, waits=waits)
    return CountStatus(seat.purpose if why == "exercise" else why or CountStatus.COUNTED)


def review_history(*, viewer: Member, item: Item, revision_ids: Sequence[str]) -> dict[str, RevisionHistory]:
    history: dict[str, RevisionHistory] = defaultdict(RevisionHistory)
    entries = list(RoundItem.objects.filter(revision_id__in=revision_ids).values_list("revision_id", "round_id"))
    in_rounds = Assignment.objects.filter(round_id__in=[round_id for _revision, round_id in entries])
    seats = list(in_rounds.select_related("member__user").order_by("claimed_at"))
    # A lead or editor who has yet to give their own verdict in a round mustn't read the others' first.
    undecided = {seat.round_id for seat in seats if seat.member_id == viewer.pk and seat.can_submit}
    for revision_id, round_id in entries:
        history[revision_id].withheld |= round_id in undecided
        history[revision_id].unfinished = [
            seat
            for seat in seats
            if revision_id in seat.revision_ids and not seat.finished_at and seat.purpose == Purpose.REVIEW
        ]
    shown = [revision_id for revision_id, each in history.items() if not each.withheld]
    named = set()
    for outcome in Outcome.objects.filter(revision_id__in=shown).order_by("pk"):
        history[outcome.revision_id].outcomes.append(outcome)
        named.update(outcome.review_ids)
    voided = set(VoidedRevision.objects.filter(revision__in=shown).values_list("revision", flat=True))
    reviews = Review.objects.filter(answer__revision_id__in=shown).select_related("answer__assignment__member__user")
    for review in reviews.order_by("answer__assignment__finished_at"):
        seat = review.answer.assignment
        count_status = _count_status(review, item, named=review.pk in named, voided=review.answer.revision_id in voided)
        history[review.answer.revision_id].reviews.append(
            anonymous_review(review)
            | {
                "count_status": count_status,
                "exposed": seat.exposed,
                "scripted": seat.member.user.is_scripted,
                "at": seat.finished_at,
            }
            | ({"name": seat.member.user.username} if viewer.is_lead else {})
        )
    return history
