"""Stage 2 of an episode: one turn at a time, each locked before the next is shown."""

from collections.abc import Callable

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import ItemRevision
from annotation.records import Record, question_of
from annotation.turns import reaction_to
from review.enums import Stage
from review.models import Assignment, TurnAnswer
from review.rounds import seats
from review.rounds.queue import SeatStatus
from review.workbench import stages, validation
from sombench_core.db import Insert
from sombench_core.errors import Conflict
from sombench_core.raw_sql import Select

_TURN_ANSWERS = Select(TurnAnswer)


def turn_answers_of(assignment: Assignment) -> dict[str, TurnAnswer]:
    """By revision id."""
    found = _TURN_ANSWERS.where("t.assignment_id = %(seat)s", {"seat": assignment.pk})
    return {each.revision_id: each for each in found}


def _turn_record(revision: ItemRevision, answer: TurnAnswer | None) -> Record:
    if answer is None:
        return question_of(revision)
    reaction = reaction_to({"type": revision.type, "reactions": revision.reactions}, answer.given)
    return question_of(revision) | {"own_answer": answer.given, "confidence": answer.confidence, "reaction": reaction}


def conversation_of(assignment: Assignment) -> list[Record]:
    """The turns reached, with no key. All but the last have the person's answer and the reaction to it."""
    *locked, open_turn = stages.reached_revisions(assignment)
    answers = turn_answers_of(assignment) if locked else {}
    return [*(_turn_record(each, answers[each.pk]) for each in locked), _turn_record(open_turn, None)]


def submit_turn(*, assignment: Assignment, item: object, answer: object, confidence: object = None) -> None:
    if not assignment.is_episode:
        raise Conflict(_("This round isn’t an episode. Send all its answers together."))
    stages.check_reached(assignment, Stage.SOLVE)
    reached = stages.reached_revisions(assignment)
    revision, given, sure = validation.clean_turn_answer(item, answer, confidence, reached)
    place = reached.index(revision)
    sent = TurnAnswer(assignment_id=assignment.pk, revision_id=revision.pk, given=given, confidence=sure)
    row = Insert([sent])
    finish: Callable[[SeatStatus], None] | None = None
    if place == assignment.turns_answered == len(assignment.shown_ids) - 1:
        played = turn_answers_of(assignment) | {revision.pk: sent}
        judged = [each for each in reached if each.pk in assignment.revision_ids]
        finish = stages.prepare_answers(
            assignment,
            judged,
            {pk: each.given for pk, each in played.items()},
            {pk: each.confidence for pk, each in played.items()},
            turns_answered=place + 1,
        )

    def store(status: SeatStatus) -> None:
        row.run()
        if finish:
            finish(status)
        else:
            seats.update(assignment, turns_answered=place + 1, touched_at=timezone.now())

    def same() -> bool:
        stored = turn_answers_of(assignment)[revision.pk]
        return (stored.given, stored.confidence) == (given, sure)

    stages.submit_step(assignment, Stage.SOLVE, store, same, turns_before=place)


def solve_by_script(assignment: Assignment, answer_to: Callable[[Record], object]) -> None:
    """Stage 2 of any round, for a scripted account. `answer_to` gets each question as a person would."""
    if not assignment.is_episode:
        answers = {each.item_id: answer_to(question_of(each)) for each in stages.revisions_of(assignment)}
        stages.submit_answers(assignment=assignment, answers=answers)
        return
    stages.check_reached(assignment, Stage.SOLVE)
    while assignment.stage == Stage.SOLVE:
        turn = conversation_of(assignment)[-1]
        submit_turn(assignment=assignment, item=turn["id"], answer=answer_to(turn))
