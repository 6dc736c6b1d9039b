"""Turning an adjudicator's verdict on a disputed item into a ruling, and following the repair that it asks for."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from accounts import audit, inbox
from accounts.enums import Action, InboxKind
from annotation.enums import Status
from annotation.models import Discard, Item, ItemRevision
from annotation.status import SetStatus, change_status
from review.enums import Ending, Verdict
from review.models import Assignment, Exercise, ExerciseScenario, Outcome, Review, Ruling
from review.rounds.settling import dismiss_flags_shown
from sombench_core.db import lock_rows

_NEW_STATUS = {Ending.REPAIRED: Status.NEEDS_REVISION, Ending.WITHDRAWN: Status.DISCARDED}


def _ending_of(review: Review) -> Ending:
    if review.verdict == Verdict.PASS:
        return Ending.CONTESTED if review.problems else Ending.UPHELD
    return Ending.REPAIRED if review.verdict == Verdict.REVISE else Ending.WITHDRAWN


def record_ruling(seat: Assignment) -> None:
    """Call under the family's lock. An idle adjudicator may finish after another: the first ruling stands."""
    case = ExerciseScenario.objects.get(rounds=seat.round_id)
    if Ruling.objects.filter(case=case).exists():
        return
    project = seat.member.project
    review = Review.objects.select_related("answer__revision").get(answer__assignment=seat)
    revision, ending = review.answer.revision, _ending_of(review)
    # All of a project's cases belong to this one row. Locking it keeps the rulings' numbers free of gaps.
    lock_rows(Exercise, case.exercise_id)
    number = 1 + (project.rulings.aggregate(last=Max("number"))["last"] or 0)
    Ruling.objects.create(case=case, project=project, number=number, revision=revision, ending=ending, review=review)
    audit.record(Action.DISPUTE_RULED, actor=seat.member.user, project=project, target=revision.item_id)
    raisers = project.members.filter(user__in=case.disputes.values("entered_by"))
    inbox.tell(raisers.values_list("pk", flat=True), InboxKind.DISPUTE, case.pk, ruled=True)
    # An item that has been edited since is left alone: it has reviews of its own.
    same = Item.objects.filter(current__in=revisions_with_same_content(revision))
    if ending == Ending.UPHELD and same.exists():
        dismiss_flags_shown(seat, [revision.item_id])
    if ending in _NEW_STATUS and (item := same.exclude(status=Status.DISCARDED).first()):
        change_status([SetStatus(_NEW_STATUS[ending], item.current_id)])
        if ending == Ending.WITHDRAWN:
            Discard.objects.create(revision_id=item.current_id, author=seat.member.user, note=review.note)
        else:
            inbox.tell_of_repairs(project.pk)


def same_content(one: ItemRevision, other: ItemRevision) -> bool:
    """The same story, question, options and key, whatever the rationale, the paradigm or the number.

    The turns before a turn are part of its story: a fault that a ruling found may be mended in one of them.
    """
    if (one.fingerprint, one.reference, one.points) != (other.fingerprint, other.reference, other.points):
        return False
    if one.previous_id == other.previous_id:
        return True
    return bool(one.previous and other.previous and same_content(one.previous, other.previous))


def revisions_with_same_content(revision: ItemRevision) -> QuerySet[ItemRevision]:
    """The item's revisions that one case covers."""
    alike = ItemRevision.objects.filter(
        item=revision.item_id, fingerprint=revision.fingerprint, reference=revision.reference, points=revision.points
    )
    if revision.previous_id:
        return alike.filter(pk__in=[each.pk for each in alike if same_content(each, revision)])
    return alike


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
