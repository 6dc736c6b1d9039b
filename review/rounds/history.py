"""The reviews and outcomes of an item's revisions. They are part of the key, so reveal the revisions first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Status
from annotation.proposers import proposers
from annotation.records import Record
from review.enums import CountStatus, Purpose, SeatState
from review.models import Assignment, Correction, Outcome, Review, RoundItem
from review.rounds.seats import turns_in_hand
from sombench_core.ids import owner_of


@dataclass
class RevisionHistory:
    reviews: list[dict[str, Any]] = field(default_factory=list)
    unfinished: list[Assignment] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    withheld: bool = False
    proposers: list[str] = field(default_factory=list)  # by name, for a lead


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


def correction_record(correction: Correction) -> Record:
    names = ("verdict", "problems", "note", "matched", "proposal", "earlier", "reason", "applied", "at")
    return {name: getattr(correction, name) for name in names}


def count_finished_reviews(revisions: Iterable[object]) -> int:
    """How many reviews a change to these revisions would throw away. `revisions` is a list of ids, or a subquery."""
    seat = {"answer__assignment__state": SeatState.DONE, "answer__assignment__purpose": Purpose.REVIEW}
    return Review.objects.filter(answer__revision__in=revisions, **seat).count()


def with_why_uncounted(reviews: QuerySet[Review]) -> QuerySet[Any]:
    """Adds `why_uncounted`, which is empty if the review counts: an outcome names it, and wasn't voided."""
    names_it = Q(first=OuterRef("pk")) | Q(second=OuterRef("pk")) | Q(adjudication=OuterRef("pk"))
    named = Exists(Outcome.objects.filter(names_it, revision=OuterRef("answer__revision")))
    is_current = Q(answer__revision__item__current=F("answer__revision"))
    why = Case(
        When(answer__assignment__state=SeatState.VOIDED, then=Value("voided")),
        When(~Q(answer__assignment__purpose=Purpose.REVIEW), then=Value("exercise")),
        When(named, answer__revision__voided=None, then=Value("")),
        When(named, then=Value("outcome_voided")),
        When(~Q(answer__assignment__state=SeatState.DONE), then=Value("late")),
        When(is_current, answer__revision__item__status=Status.IN_REVIEW, then=Value("waiting")),
        default=Value("outdated"),
    )
    return reviews.annotate(why_uncounted=why)


def review_history(*, viewer: Member, revision_ids: Sequence[str]) -> dict[str, RevisionHistory]:
    history: dict[str, RevisionHistory] = defaultdict(RevisionHistory)
    entries = list(RoundItem.objects.filter(revision_id__in=revision_ids).values_list("revision_id", "round_id"))
    in_rounds = Assignment.objects.filter(round_id__in=[round_id for _revision, round_id in entries])
    seats = list(in_rounds.select_related("member__user").order_by("claimed_at"))
    # A lead or editor who has yet to give their own verdict in a round mustn't read the others' first.
    undecided = {seat.round_id for seat in seats if seat.member_id == viewer.pk and seat.can_submit}
    in_play = turns_in_hand(viewer)
    for revision_id, round_id in entries:
        history[revision_id].withheld |= round_id in undecided or owner_of(revision_id) in in_play
        history[revision_id].unfinished = [
            seat
            for seat in seats
            if revision_id in seat.revision_ids and not seat.finished_at and seat.purpose == Purpose.REVIEW
        ]
    shown = [revision_id for revision_id, each in history.items() if not each.withheld]
    if viewer.is_lead:
        for revision_id, name in (
            proposers().filter(revision__in=revision_ids).values_list("revision", "user__username")
        ):
            history[revision_id].proposers.append(name)
    for outcome in Outcome.objects.filter(revision_id__in=shown).order_by("pk"):
        history[outcome.revision_id].outcomes.append(outcome)
    reviews = Review.objects.filter(answer__revision_id__in=shown).select_related("answer__assignment__member__user")
    for review in with_why_uncounted(reviews.prefetch_related("corrections")).order_by(
        "answer__assignment__finished_at"
    ):
        seat, why = review.answer.assignment, review.why_uncounted
        history[review.answer.revision_id].reviews.append(
            anonymous_review(review)
            | {
                "count_status": CountStatus(seat.purpose if why == "exercise" else why or CountStatus.COUNTED),
                "exposed": seat.exposed,
                "scripted": seat.member.user.is_scripted,
                "at": seat.finished_at,
                "proposal": review.proposal,
                "corrections": [correction_record(each) for each in review.corrections.all()],
            }
            | ({"name": seat.member.user.username} if viewer.is_lead else {})
        )
    return history
