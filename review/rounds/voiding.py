"""Voiding a person's work: their seats are given up, and whatever rested on their reviews is reviewed again."""

from datetime import date, datetime, time
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.enums import Action
from accounts.models import Member, Project
from accounts.team import change_member
from annotation.changeset import Changeset
from annotation.editing import plan_sending_back
from annotation.enums import Change, FlagClosure, FlagKind, Status
from annotation.episodes import discarded_with, restorable
from annotation.flags.lineage import flag_variants
from annotation.flags.raising import close_flags, raise_again
from annotation.flags.revisions import check_stored
from annotation.models import Family, Flag, Item
from review.enums import Purpose, SeatState, Verdict
from review.models import Assignment, Outcome, Review, VoidedRevision, Voiding
from review.rounds.doubts import Objection, raise_doubts
from sombench_core.db import Insert, chunks, lock_rows
from sombench_core.text import clean_note


class VoidingImpact(NamedTuple):
    rounds: int
    reviews: int
    reopened: int
    verified: int  # among the reopened


def _seats(member: Member, since: date | None) -> QuerySet[Assignment]:
    """Not calibrations, on which nothing rests. Not rulings either: an erratum is undone only by a new dispute."""
    seats = member.assignments.filter(state__in=[SeatState.OPEN, SeatState.DONE, SeatState.TAKEN_OVER])
    if since:
        seats = seats.filter(touched_at__gte=timezone.make_aware(datetime.combine(since, time.min)))
    return seats.exclude(purpose=Purpose.CALIBRATION).exclude(purpose=Purpose.DISPUTE, state=SeatState.DONE)


def _resting_on(seats: QuerySet[Assignment]) -> QuerySet[Outcome, str]:
    """The revisions with an outcome that names one of these seats' reviews."""
    reviews = Review.objects.filter(answer__assignment__in=seats)
    named = Q(first__in=reviews) | Q(second__in=reviews) | Q(adjudication__in=reviews)
    outcomes = Outcome.objects.filter(named, revision__in=reviews.values("answer__revision"), revision__voided=None)
    return outcomes.values_list("revision", flat=True).distinct()


def _to_reopen(seats: QuerySet[Assignment]) -> QuerySet[Item]:
    """A lead's own discard rests on no review, and stays. A turn that a discard took along follows that discard."""
    by_review = Exists(Outcome.objects.filter(revision=OuterRef("current"), result=Status.DISCARDED))
    return Item.objects.filter(~Q(status=Status.DISCARDED) | by_review, current__in=_resting_on(seats))


def _others_objections(member: Member, seats: QuerySet[Assignment]) -> list[Objection]:
    """Those that stop counting with the outcomes, through no fault of their authors. Not overruled ones."""
    reviews = Review.objects.filter(
        answer__revision__in=_resting_on(seats),
        answer__assignment__state=SeatState.DONE,
        answer__assignment__purpose=Purpose.REVIEW,
    )
    upheld = Outcome.objects.filter(revision=OuterRef("answer__revision"), result=Status.VERIFIED)
    # An adjudicator's pass overruled them, unless that pass is what is voided.
    overruled = Exists(upheld.exclude(adjudication__answer__assignment__in=seats))
    objections = reviews.filter(~overruled).exclude(verdict=Verdict.PASS).exclude(answer__assignment__member=member)
    return [
        Objection(each.answer.revision_id, each.answer.assignment.member.user, each.note)
        for each in objections.select_related("answer__assignment__member__user")
    ]


def _own_doubts(member: Member, seats: QuerySet[Assignment]) -> QuerySet[Flag]:
    items = Review.objects.filter(answer__assignment__in=seats).values("answer__revision__item")
    return Flag.objects.filter(kind=FlagKind.REVIEWER_DOUBT, author=member.user, item__in=items)


def _undo_dismissals(member: Member, seats: QuerySet[Assignment]) -> None:
    """An adjudicator's pass dismissed the flags that they saw, and it no longer counts."""
    shown = sorted({pk for each in seats.values_list("flags_shown", flat=True) for pk in each or ()})
    passed = Flag.objects.filter(closure=FlagClosure.ADJUDICATED, closed_by=member.user)
    flags = [flag for chunk in chunks(shown) for flag in passed.filter(pk__in=chunk)]
    raise_again(flags, overruled=[FlagClosure.DISMISSED])
    item_ids = sorted({flag.item_id for flag in flags})
    check_stored(item_ids)
    flag_variants(among=item_ids)


def impact_of(member: Member, since: date | None = None) -> VoidingImpact:
    seats = _seats(member, since)
    statuses = list(_to_reopen(seats).exclude(status=Status.DISCARDED).values_list("status", flat=True))
    restored = restorable(list(_to_reopen(seats).filter(status=Status.DISCARDED).select_related("current")))
    reopened = len(statuses) + len(restored) + len(discarded_with([item.current_id for item in restored]))
    reviews = Review.objects.filter(answer__assignment__in=seats).count()
    return VoidingImpact(seats.count(), reviews, reopened, statuses.count(Status.VERIFIED))


@transaction.atomic
def void_work(
    *, lead: Member, member: Member, reason: str, since: date | None = None, pause: bool = True
) -> VoidingImpact:
    """All under the lock, or a second review could arrive meanwhile and verify an item with a voided first."""
    reason = clean_note(reason, "reason", required=True)
    seats = _seats(member, since)
    lock_rows(Project, lead.project_id)
    locked = list(seats.values_list("pk", "family_id"))
    lock_rows(Family, *{family_id for _seat, family_id in locked})
    impact = impact_of(member, since)
    # Stored even if there are no seats: the voiding also covers their marks in a check of the judges.
    voiding = Voiding.objects.create(
        member=member, lead=lead.user, reason=reason, since=since, reviews=impact.reviews, reopened=impact.reopened
    )
    changes = Changeset(project=lead.project, author=lead.user, saw_keys=False)
    for item in restorable(list(_to_reopen(seats).select_related("current__paradigm", "scenario__current"))):
        plan_sending_back(changes, item, Change.RESTORED if item.status == Status.DISCARDED else Change.VOIDED)
    doubts = _others_objections(member, seats)
    Insert([VoidedRevision(revision_id=each, voiding=voiding) for each in _resting_on(seats)]).run()
    changes.store()
    raise_doubts(doubts)
    _undo_dismissals(member, seats)
    close_flags(_own_doubts(member, seats), FlagClosure.DISMISSED, by=lead.user, note=reason)
    for chunk in chunks([seat_id for seat_id, _family in locked]):
        Assignment.objects.filter(pk__in=chunk).update(state=SeatState.VOIDED)
    if pause:
        change_member(project=lead.project, member_id=member.pk, actor=lead.user, paused=True)
    audit.record(
        Action.VOIDED,
        actor=lead.user,
        project=lead.project,
        target=member.user.username,
        reviews=impact.reviews,
        reopened=impact.reopened,
    )
    return impact
