"""How the team answered a calibration. A person sees a scenario here only once they can no longer take it."""

from collections import Counter, defaultdict
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.content import LETTERS
from annotation.enums import Via
from annotation.keys import has_seen, reveal
from annotation.records import Record
from review.enums import SeatState, Stage, Verdict
from review.exercises.calibration import finished_seats, skipped_seats
from review.figures.project_tallies import name_cell
from review.models import Exercise, ExerciseScenario, Review
from review.rounds.history import anonymous_review
from review.rounds.seats import unfinished_seats
from sombench_core.tables import Column, Table, Word

_SHOWN = ("id", "type", "question", "options", "answer", "reference", "rationale", "evidence", "option_reasons")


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
        # Skipped, or closed before they came to it. Its keys wait while they are solving a relative blind.
        if (seat or (seats and exercise.closed_at)) and scenario.family_id not in solving:
            return True
        return viewer.is_lead and has_seen(viewer.user, scenario.revision_ids)

    return [each for each in scenarios if is_readable(each)]


def _said(viewer: Member, review: Review) -> Record:
    seat = review.answer.assignment
    own = seat.member_id == viewer.pk
    # Colleagues stay unnamed, so that a miss is easy to own up to. A team knows who reviewed a scenario before,
    # so the mark of an exposed review would name them too.
    name = {"name": seat.member.user.username, "role": seat.role} if viewer.is_lead else {}
    exposed = seat.exposed if own or viewer.is_lead else None
    marks = {"own": own, "scripted": seat.member.user.is_scripted, "exposed": exposed}
    return anonymous_review(review) | name | marks | {"confidence": review.answer.confidence}


def _item(record: Record, reviews: list[Record]) -> Record:
    letters = Counter(letter for each in reviews if record["options"] for letter in each["answer"])
    verdicts = Counter(each["verdict"] for each in reviews)
    return {name: record[name] for name in _SHOWN} | {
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
    reviews = Review.objects.filter(answer__assignment__in=finished_seats(exercise), answer__revision__in=revision_ids)
    said: dict[str, list[Record]] = defaultdict(list)
    for review in reviews.select_related("answer__assignment__member__user").order_by("verdict", "pk"):
        said[review.answer.revision_id].append(_said(viewer, review))
    whole = len(readable) == len(scenarios)
    return {
        "id": exercise.pk,
        "name": exercise.name,
        "closed": exercise.closed_at is not None,
        # They may speak of any of the scenarios.
        "conclusions": exercise.conclusions if whole else None,
        "hidden_scenarios": len(scenarios) - len(readable),
        "scenarios": [
            {name: records[each.revision_ids[0]][name] for name in ("story", "language", "knowledge")}
            | {"items": [_item(records[revision_id], said[revision_id]) for revision_id in each.revision_ids]}
            for each in readable
        ],
    }


def _items_table(shown: dict[str, Any]) -> Table:
    columns = [
        Column("item"),
        Column("question", _("Question")),
        Column("people", _("People"), "count"),
        Column("matched", _("Solved blind"), "count"),
        *(Column(verdict, label, "count") for verdict, label in Verdict.choices),
        Column("scripted"),
    ]
    rows = [
        {
            "item": item["id"],
            "question": Word(item["question"], href=f"#{item['id']}", tags=[_("Split")] if item["split"] else []),
            "people": len(item["reviews"]),
            "matched": item["matched"],
            "scripted": sum(each["scripted"] for each in item["reviews"]),
            **item["verdicts"],
        }
        for scenario in shown["scenarios"]
        for item in scenario["items"]
    ]
    return Table("items", _("How the team answered"), columns, rows, _("A calibration verifies nothing."))


def _team_table(exercise: Exercise) -> Table:
    """For the lead: who has yet to finish."""
    done = Counter(finished_seats(exercise).values_list("member", flat=True))
    skipped = Counter(skipped_seats(exercise).values_list("member", flat=True))
    size = exercise.scenarios.count()
    members = exercise.project.members.select_related("user").order_by("user__username")
    rows = [
        {
            "member": name_cell(each.user),
            "scripted": each.user.is_scripted,
            "finished": done[each.pk],
            "left": size - done[each.pk] - skipped[each.pk],
            "skipped": skipped[each.pk],
        }
        for each in members
        if done[each.pk] or (each.takes_seats and not each.paused)
    ]
    columns = [
        Column("member", _("Member")),
        Column("scripted"),
        Column("finished", _("Scenarios finished"), "count"),
        Column("left", _("Scenarios left"), "count"),
        Column("skipped", _("Skipped"), "count"),
    ]
    return Table("team", _("Who has taken it"), columns, rows)


def tables_for(viewer: Member, exercise: Exercise, shown: dict[str, Any]) -> list[Table]:
    """`shown` is the viewer's debrief."""
    return [_items_table(shown), *([_team_table(exercise)] if viewer.is_lead else [])]
