"""How the team answered a calibration. A person sees a scenario here only once they can no longer take it."""

from collections import Counter, defaultdict
from typing import Any

from accounts.models import Member
from annotation.content import LETTERS
from annotation.enums import Via
from annotation.keys import has_seen, reveal
from annotation.records import Record
from annotation.turns import TURN_FIELDS
from review.enums import SeatState, Stage, Verdict
from review.models import Assignment, Exercise, ExerciseScenario, Review
from review.rounds.history import anonymous_review
from review.rounds.seats import unfinished_seats

_ITEM_FIELDS = (
    "id", "type", "question", "options", "answer", "reference", "points", "rationale", "evidence", "option_reasons",
)  # fmt: skip


def _readable(viewer: Member, exercise: Exercise, scenarios: list[ExerciseScenario]) -> list[ExerciseScenario]:
    if viewer.is_lead and not viewer.takes_seats:
        return scenarios
    own = viewer.assignments.filter(round__exercise_scenario__exercise=exercise).select_related("round")
    seats = {seat.round.exercise_scenario_id: seat for seat in own}
    solving = set(unfinished_seats(viewer).exclude(stage=Stage.INSPECT).values_list("family", flat=True))

    def is_readable(scenario: ExerciseScenario) -> bool:
        seat = seats.get(scenario.pk)
        if seat and seat.state != SeatState.SKIPPED:
            return seat.state == SeatState.DONE
        # Skipped, or closed before they came to it. It stays hidden while they are solving blind in its family.
        if (seat or (seats and exercise.closed_at)) and scenario.family_id not in solving:
            return True
        return viewer.is_lead and has_seen(viewer.user, scenario.revision_ids)

    return [each for each in scenarios if is_readable(each)]


def _review_record(viewer: Member, review: Review) -> Record:
    seat = review.answer.assignment
    own = seat.member_id == viewer.pk
    # Colleagues stay unnamed, so that a miss is easy to own up to. A team knows who reviewed a scenario before,
    # so the mark of an exposed review would name them too.
    name = {"name": seat.member.user.username, "role": seat.role} if viewer.is_lead else {}
    exposed = seat.exposed if own or viewer.is_lead else None
    marks = {"own": own, "scripted": seat.member.user.is_scripted, "exposed": exposed}
    return anonymous_review(review) | name | marks | {"confidence": review.answer.confidence}


def _item_record(record: Record, reviews: list[Record]) -> Record:
    letters = Counter(letter for each in reviews if record["options"] for letter in each["answer"])
    verdicts = Counter(each["verdict"] for each in reviews)
    return {name: record[name] for name in (*_ITEM_FIELDS, *(TURN_FIELDS if record["turn"] else ()))} | {
        "chosen": {letter: letters[letter] for letter in LETTERS[: len(record["options"])]},
        "matched": sum(each["matched"] for each in reviews),
        "verdicts": {verdict: verdicts[verdict] for verdict in Verdict.values},
        "split": len(verdicts) > 1,
        "reviews": reviews,
    }


def debrief(*, viewer: Member, exercise: Exercise) -> dict[str, Any]:
    scenarios = list(exercise.scenarios.order_by("position"))
    readable = _readable(viewer, exercise, scenarios)
    revision_ids = [revision_id for each in readable for revision_id in each.revision_ids]
    records = dict(zip(revision_ids, reveal(viewer=viewer.user, revision_ids=revision_ids, via=Via.PAGE), strict=True))
    finished = Assignment.objects.filter(round__exercise_scenario__exercise=exercise, state=SeatState.DONE)
    reviews = Review.objects.filter(answer__assignment__in=finished, answer__revision__in=revision_ids)
    by_revision: dict[str, list[Record]] = defaultdict(list)
    for review in reviews.select_related("answer__assignment__member__user").order_by("verdict", "pk"):
        by_revision[review.answer.revision_id].append(_review_record(viewer, review))
    whole = len(readable) == len(scenarios)
    return {
        "id": exercise.pk,
        "name": exercise.name,
        "closed": exercise.closed_at is not None,
        # The conclusions may give away any of the scenarios.
        "conclusions": exercise.conclusions if whole else None,
        "hidden_scenarios": len(scenarios) - len(readable),
        "scenarios": [
            {name: records[each.revision_ids[0]][name] for name in ("story", "language", "knowledge")}
            | {
                "items": [
                    _item_record(records[revision_id], by_revision[revision_id]) for revision_id in each.revision_ids
                ]
            }
            for each in readable
        ],
    }
