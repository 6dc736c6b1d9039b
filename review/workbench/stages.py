"""Submitting the three stages, and skipping. A stage is stored once; sending the same again changes nothing."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import pause_notice
from accounts.team import mark_active
from annotation.enums import Via
from annotation.episodes import earlier_revisions
from annotation.exposure import exposures
from annotation.item_types import type_rules
from annotation.models import Family, ItemRevision
from review.discussion.posting import tell_leads, tell_of_comments
from review.disputes.rulings import record_ruling
from review.enums import Purpose, SeatState, Stage, Topic, Verdict
from review.exercises.catches import planted_keys
from review.models import Answer, Assignment, Review
from review.rounds import seats
from review.rounds.doubts import Objection, raise_doubts
from review.rounds.queue import SeatStatus, seat_status
from review.rounds.settling import settle
from review.workbench import validation
from review.workbench.drafts import drop_draft
from review.workbench.guidelines import version_in_force
from review.workbench.later_turns import later_turns
from review.workbench.uncounted import came_second, stage_closed
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Conflict, Forbidden, Invalid
from sombench_core.ids import new_id, owner_of
from sombench_core.raw_sql import Select
from sombench_core.text import clean_note

_ANSWERS = Select(Answer)
_WITH_SCENARIO = Select(ItemRevision, "item__scenario")


def revisions_of(assignment: Assignment) -> list[ItemRevision]:
    return [assignment.shown_revisions[each] for each in assignment.revision_ids]


def reached_revisions(assignment: Assignment) -> list[ItemRevision]:
    return [assignment.shown_revisions[each] for each in assignment.reached_ids]


def open_revisions(assignment: Assignment) -> list[ItemRevision]:
    return [assignment.shown_revisions[each] for each in assignment.open_ids]


def answers_of(assignment: Assignment) -> list[Answer]:
    return _ANSWERS.where("t.assignment_id = %(seat)s", {"seat": assignment.pk})


def check_reached(assignment: Assignment, stage: Stage) -> None:
    if Stage.values.index(assignment.stage) < Stage.values.index(stage):
        raise Conflict(_("This round is still at an earlier stage."))


def submit_step(
    assignment: Assignment,
    stage: Stage,
    store: Callable[[SeatStatus], None],
    same: Callable[[], bool],
    *,
    turns_before: int | None = None,
) -> None:
    """A step is a stage, or the turn that follows `turns_before` others.

    `store` runs under the lock if the step is open. Otherwise `same` tells whether this repeats what is stored.
    """
    mark_active(assignment.member)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        status = seat_status(assignment)
        if not status.on_duty:
            raise Forbidden(pause_notice(assignment.member))
        assignment.state, assignment.stage = status.state, status.stage
        is_next = status.stage == stage and turns_before in (None, status.turns_answered)
        if is_next and assignment.can_submit:
            if not status.blindness_lost:
                store(status)
                drop_draft(assignment)
                return
            seats.update(assignment, state=SeatState.SAW_KEY)
    if is_next:
        raise stage_closed(assignment.state)
    assignment.refresh_from_db()
    if not same():
        raise stage_closed(assignment.state, of_turn=turns_before is not None)


def submit_scenario_check(
    *, assignment: Assignment, coherent: object, boundaries_clear: object, note: object = ""
) -> None:
    check = validation.clean_check(coherent, boundaries_clear, note)
    if assignment.stage != Stage.SCENARIO and assignment.checked_at is None:
        raise Conflict(_("This item stands alone, with no story."))

    def store(status: SeatStatus) -> None:
        now = timezone.now()
        seats.update(assignment, **check, stage=Stage.SOLVE, checked_at=now, touched_at=now)

    def same() -> bool:
        return all(getattr(assignment, name) == value for name, value in check.items())

    submit_step(assignment, Stage.SCENARIO, store, same)


def _open_later_turns(assignment: Assignment) -> None:
    later, left_out = later_turns(assignment)
    if later or left_out:
        assignment.later_ids, assignment.later_left_out = later, left_out
        assignment.save(update_fields=["later_ids", "later_left_out"])
        seen = [*later, *earlier_revisions(later)]
        exposures(assignment.member.user, ((pk, assignment.family_id) for pk in seen), Via.INSPECT).run()


def prepare_answers(
    assignment: Assignment,
    revisions: Sequence[ItemRevision],
    given: Mapping[str, list[str] | str],
    confidences: Mapping[str, int | None],
    **values: Any,
) -> Callable[[SeatStatus], None]:
    """Builds the blind answers. Call the result under the lock: it stores them and `values`, and opens stage 3."""
    keys = {each.pk: each.answer for each in revisions} | planted_keys(assignment)
    rows = Insert(
        [
            Answer(
                id=new_id("an"),
                assignment_id=assignment.pk,
                revision_id=each.pk,
                given=given[each.pk],
                confidence=confidences[each.pk],
                matched=type_rules(each.type).matches(given[each.pk], keys[each.pk]),
            )
            for each in revisions
        ]
    )
    # From this commit on the person may fetch the keys, so the queue must know at once.
    sights = exposures(assignment.member.user, ((pk, assignment.family_id) for pk in assignment.shown_ids), Via.INSPECT)

    def store(status: SeatStatus) -> None:
        now, exposed = timezone.now(), bool(status.exposed)
        seats.update(assignment, stage=Stage.INSPECT, exposed=exposed, answered_at=now, touched_at=now, **values)
        rows.run()
        sights.run()
        _open_later_turns(assignment)

    return store


def submit_answers(*, assignment: Assignment, answers: object, confidence: object = None) -> None:
    if assignment.is_episode:
        raise Conflict(_("This round is an episode. Answer it one turn at a time."))
    check_reached(assignment, Stage.SOLVE)
    revisions = revisions_of(assignment)
    given = validation.clean_answers(answers, revisions)
    confidences = validation.clean_confidence(confidence, revisions)
    store = prepare_answers(assignment, revisions, given, confidences)

    def same() -> bool:
        stored = answers_of(assignment)
        return all(
            (each.given, each.confidence) == (given[each.revision_id], confidences[each.revision_id]) for each in stored
        )

    submit_step(assignment, Stage.SOLVE, store, same)


def cleaned_verdicts(
    assignment: Assignment, verdicts: object, *, only_those_sent: bool = False
) -> dict[str, dict[str, Any]]:
    """By revision id."""
    revision_ids = assignment.revision_ids
    replayed = {owner_of(each) for each in assignment.shown_ids if each not in revision_ids}
    if isinstance(verdicts, Mapping) and not replayed.isdisjoint(verdicts):
        raise Invalid({"verdicts": _("A replayed turn takes no verdict. If you doubt it, ask the lead.")})
    if only_those_sent and isinstance(verdicts, Mapping):
        revision_ids = [each for each in revision_ids if owner_of(each) in verdicts]
    return validation.clean_verdicts(
        verdicts,
        _WITH_SCENARIO.in_order(revision_ids),
        adjudicating=assignment.adjudicates,
        may_contest=assignment.purpose == Purpose.DISPUTE,
        shown_key=lambda revision: planted_keys(assignment).get(revision.pk, revision.answer),
    )


def submit_verdicts(*, assignment: Assignment, verdicts: object) -> None:
    check_reached(assignment, Stage.INSPECT)
    given = cleaned_verdicts(assignment, verdicts)
    reviews = {
        answer.pk: given[answer.revision_id] | ({} if answer.matched is None else {"matched": answer.matched})
        for answer in answers_of(assignment)
    }
    rows = Insert([Review(answer_id=answer_id, **values) for answer_id, values in reviews.items()])
    version = version_in_force(assignment.member.project_id)
    # A calibration is practice, and a catch shows a planted key.
    objections = [
        Objection(revision_id, assignment.member.user, each["note"])
        for revision_id, each in given.items()
        if each["verdict"] != Verdict.PASS and assignment.purpose not in (Purpose.CALIBRATION, Purpose.CATCH)
    ]

    def store(status: SeatStatus) -> None:
        now = timezone.now()
        seat: int | None = assignment.seat
        if status.state == SeatState.TAKEN_OVER:
            # A late review is always kept. It counts only if a seat has come free again.
            seat = seats.find_seat(assignment.member.project, assignment.role, assignment.round_id)
        seated = {"state": SeatState.DONE, "seat": seat} if seat else {}
        seats.update(
            assignment, stage=Stage.DONE, finished_at=now, touched_at=now, guidelines_version=version, **seated
        )
        rows.run()
        counted: Container[str] = ()
        if seat and assignment.purpose == Purpose.REVIEW:
            counted = settle(assignment)
        elif seat:
            if assignment.purpose == Purpose.DISPUTE:
                record_ruling(assignment)
            counted = given if not objections or not came_second([assignment]) else ()
        raise_doubts([each for each in objections if each.revision_id not in counted])
        tell_of_comments(assignment)

    def same() -> bool:
        stored = Review.objects.filter(answer__assignment=assignment).values("pk", *validation.VERDICT_FIELDS)
        return {values.pop("pk"): values for values in stored} == reviews

    submit_step(assignment, Stage.INSPECT, store, same)


def skip(*, assignment: Assignment, reason: object) -> None:
    text = clean_note(reason, "reason", required=True)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        status = seat_status(assignment)
        if status.state == SeatState.VOIDED:
            raise stage_closed(status.state)
        if status.stage in (Stage.INSPECT, Stage.DONE):
            raise Conflict(_("You have seen this round's keys, so it can't be skipped any more."))
        if status.state in (SeatState.OPEN, SeatState.TAKEN_OVER):
            seats.update(assignment, state=SeatState.SKIPPED, skip_reason=text, touched_at=timezone.now())
            drop_draft(assignment)
            tell_leads(assignment, Topic.SKIP, text)
