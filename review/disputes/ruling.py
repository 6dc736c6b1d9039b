"""Turning an adjudicator's verdict on a disputed item into a ruling, and acting on it in the bank."""

from django.db.models import Max

from accounts import audit
from accounts.audit import Action
from annotation.enums import Status
from annotation.models import Discard, Item
from annotation.status import Decided, change_status
from review.enums import Ending, Verdict
from review.models import Assignment, Exercise, ExerciseScenario, Review, Ruling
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
    # An item that has been edited since is left alone: it has reviews of its own.
    same = Item.objects.filter(
        pk=revision.item_id, current__fingerprint=revision.fingerprint, current__reference=revision.reference
    )
    if ending in _NEW_STATUS and (item := same.exclude(status=Status.DISCARDED).first()):
        change_status([Decided(_NEW_STATUS[ending], item.current_id)])
        if ending == Ending.WITHDRAWN:
            Discard.objects.create(revision_id=item.current_id, author=seat.member.user, note=review.note)
