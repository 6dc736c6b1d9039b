"""Correcting one's own verdicts. Blind answers are never corrected, and every version of a verdict is kept."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from annotation.enums import FlagClosure, FlagKind, Status
from annotation.flags.raising import close_flags
from annotation.models import Family, Flag, Item
from review.activity import note_action
from review.discussion.posting import tell_leads
from review.discussion.reading import last_read
from review.enums import Purpose, SeatState, Stage, Topic, Verdict
from review.models import Assignment, Correction, Review
from review.rounds.doubts import Objection, raise_doubts
from review.rounds.history import correction_record
from review.workbench.stages import cleaned_verdicts
from review.workbench.uncounted import stage_closed
from review.workbench.validation import VERDICT_FIELDS
from sombench_core.db import lock_rows, query
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import owner_of
from sombench_core.text import clean_note

# Copied in the database, so that the trigger which compares the two rows finds the same JSON text.
_APPLY = f"""
    UPDATE review_review SET ({", ".join(VERDICT_FIELDS)}) = (
      SELECT {", ".join(VERDICT_FIELDS)} FROM review_correction WHERE id = %(correction)s)
    WHERE answer_id = %(review)s"""


def _values(version: Review | Correction) -> dict[str, Any]:
    return {name: getattr(version, name) for name in VERDICT_FIELDS}


def _without_outcome(assignment: Assignment) -> set[str]:
    """The revisions for which this seat's review waits for the second. Any other verdict has had its effect."""
    if (assignment.purpose, assignment.state) != (Purpose.REVIEW, SeatState.DONE):
        return set()
    waiting = Item.objects.filter(current__in=assignment.revision_ids, status=Status.IN_REVIEW, current__outcomes=None)
    return set(waiting.values_list("current_id", flat=True))


def _discussed(assignment: Assignment) -> set[str]:
    """The items whose discussion the person has read since their verdicts."""
    read_at = last_read(assignment.member, [assignment.family_id])
    return {item_id for item_id, at in read_at.items() if assignment.finished_at and at > assignment.finished_at}


def own_corrections(assignment: Assignment) -> dict[str, dict[str, Any]]:
    """By revision, for a finished round: its corrections, and whether it can have another."""
    made = list(
        Correction.objects.filter(review__answer__assignment=assignment).annotate(of=F("review__answer__revision"))
    )
    discussed = _discussed(assignment)
    return {
        revision_id: {
            "corrections": [correction_record(each) for each in made if each.of == revision_id],
            "correctable": assignment.state != SeatState.VOIDED and owner_of(revision_id) not in discussed,
        }
        for revision_id in assignment.revision_ids
    }


def _doubt(assignment: Assignment, correction: Correction) -> Objection:
    """A flag's reason is stored as text, so it is in the project's language."""
    with translation.override("zh-hans" if assignment.member.project.language == "zh" else "en"):
        words = {"verdict": Verdict(correction.verdict).label, "reason": correction.reason}
        said = _("Corrected too late to count, to “%(verdict)s”: %(reason)s") % words
    note = "" if correction.verdict == Verdict.PASS or correction.note == correction.reason else correction.note
    return Objection(correction.review.answer.revision_id, assignment.member.user, f"{said}\n{note}".strip())


def _flag(assignment: Assignment, correction: Correction) -> None:
    """A person has one doubt on a revision: their latest. Going back to a pass takes it away, and raises no other."""
    user = assignment.member.user
    own = Flag.objects.filter(kind=FlagKind.REVIEWER_DOUBT, author=user, revision=correction.review.answer.revision_id)
    withdrawn = close_flags(own, FlagClosure.WITHDRAWN, by=user, note=correction.reason)
    if not (withdrawn and correction.verdict == Verdict.PASS != correction.earlier["verdict"]):
        raise_doubts([_doubt(assignment, correction)])


def correct_verdicts(
    *, assignment: Assignment, verdicts: object, reason: object, base: int | None = None
) -> list[Correction]:
    """Takes any of the round's items. Returns the corrections that it made, which a repeat leaves empty.

    `base` is how many corrections of these verdicts the person's page showed.
    """
    if assignment.stage != Stage.DONE:
        raise Conflict(_("You can correct a verdict only after you have submitted it."))
    why = clean_note(reason, "reason", required=True)
    if isinstance(verdicts, Mapping) and not verdicts:
        raise Invalid({"verdicts": _("This can't be empty.")})
    given = cleaned_verdicts(assignment, verdicts, only_those_sent=True)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        assignment.refresh_from_db(fields=["state"])
        if assignment.state == SeatState.VOIDED:
            raise stage_closed(assignment.state)
        corrections = _changes(assignment, given, why)
        if not _discussed(assignment).isdisjoint(owner_of(each.review.answer.revision_id) for each in corrections):
            raise Conflict(_("You have read a reply or a discussion on this, so you can’t correct the verdict."))
        if base is not None and any(len(each.review.corrections.all()) != base for each in corrections):
            raise Conflict(_("You have corrected this verdict in another tab meanwhile. Saving again replaces that."))
        _store(assignment, corrections)
        if corrections:
            note_action(assignment.member_id, timezone.now())
    return corrections


def _changes(assignment: Assignment, given: dict[str, dict[str, Any]], reason: str) -> list[Correction]:
    reviews = Review.objects.filter(answer__assignment=assignment, answer__revision__in=given)
    waiting, changes, repeated = _without_outcome(assignment), [], False
    for review in reviews.select_related("answer").prefetch_related("corrections"):
        answer, made = review.answer, list(review.corrections.all())
        latest = made[-1] if made else review
        values = given[answer.revision_id] | ({} if answer.matched is None else {"matched": answer.matched})
        if values != _values(latest):
            applied = answer.revision_id in waiting
            changes.append(Correction(review=review, earlier=_values(latest), reason=reason, applied=applied, **values))
        repeated |= bool(made) and made[-1].reason == reason
    if not changes and not repeated:
        raise Invalid({"verdicts": _("This is what you gave before. Change the verdict, its problems or its note.")})
    return changes


def _store(assignment: Assignment, corrections: list[Correction]) -> None:
    member, late = assignment.member, [each for each in corrections if not each.applied]
    if late:
        item_id = owner_of(late[0].review.answer.revision_id) if len(late) == 1 else None
        thread = tell_leads(assignment, Topic.CORRECTION, late[0].reason, item_id)
    for correction in corrections:
        correction.thread = None if correction.applied else thread
        correction.save()
        if correction.applied:
            query(_APPLY, {"correction": correction.pk, "review": correction.review_id})
    # A calibration is practice, and a catch shows a planted key.
    if assignment.purpose not in (Purpose.CALIBRATION, Purpose.CATCH):
        for correction in late:
            _flag(assignment, correction)
    if corrections:
        # It names no item: a lead who has yet to review that item would learn that it is in doubt.
        audit.record(Action.VERDICTS_CORRECTED, actor=member.user, project=member.project, reviews=len(corrections))
