"""Calibrations: everyone takes the same scenarios, so that the team can compare its answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Member, Project
from annotation.enums import QueuePlace, Status
from annotation.episodes import NOT_A_LATER_TURN
from annotation.filters import ItemFilter
from annotation.models import Family, Item
from annotation.triage import set_hold
from review.enums import Purpose, SeatState
from review.exercises.creating import new_exercise, new_scenarios
from review.models import Assignment, Exercise, ExerciseScenario
from review.rounds.queue import MAX_ROUND_ITEMS
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Invalid
from sombench_core.text import clean_note, clean_text

MAX_SCENARIOS = 30
_MID_ROUND = Q(status=Status.IN_ADJUDICATION) | Q(status=Status.IN_REVIEW, queue_place=QueuePlace.IN_ROUND)


def _pickable(project: Project) -> QuerySet[Item]:
    """Leaves out rounds that are under way: showing their keys would cost the holders their seats."""
    playable = project.items.exclude(scenario__is_episode=True, status=Status.DISCARDED)
    return playable.exclude(scenario__in=project.items.filter(_MID_ROUND).values("scenario"))


def scenario_choices(project: Project, wanted: ItemFilter, picked: Sequence[str], limit: int) -> list[dict[str, Any]]:
    """Scenarios to pick from, without keys: those already picked, then the first that match."""
    # A match in a later turn would tell what happens there.
    matching = (
        wanted.apply(_pickable(project).filter(NOT_A_LATER_TURN))
        .order_by("position")
        .values_list("scenario", flat=True)
    )
    found = list(dict.fromkeys(matching[: 10 * limit]))[:limit]
    ids = list(dict.fromkeys([*picked[:MAX_SCENARIOS], *found]))
    shown = project.items.filter(NOT_A_LATER_TURN, scenario__in=ids)
    items = shown.select_related("current", "scenario__current").order_by("position")
    rows: dict[str, dict[str, Any]] = {}
    for item in items:
        story = item.scenario.current
        row = {"id": item.scenario_id, "text": story.story or item.current.question, "language": story.language}
        statuses = rows.setdefault(item.scenario_id, row | {"picked": row["id"] in picked, "statuses": []})["statuses"]
        statuses += [] if item.status in statuses else [item.status]
    return [rows[pk] for pk in ids if pk in rows]


def open_calibration(*, member: Member, name: str, scenario_ids: Sequence[str]) -> tuple[Exercise, int]:
    """Also returns how many unverified items it put on hold: the team can no longer review those blind."""
    exercise = new_exercise(member, Purpose.CALIBRATION, name=clean_text(name, "name", required=True, limit=100))
    picked = list(dict.fromkeys(scenario_ids))
    if not 1 <= len(picked) <= MAX_SCENARIOS:
        raise Invalid({"scenarios": _("Choose from 1 to %(most)d scenarios.") % {"most": MAX_SCENARIOS}})
    with transaction.atomic():
        lock_rows(Family, *member.project.scenarios.filter(pk__in=picked).values_list("family_id", flat=True))
        found = _pickable(member.project).filter(scenario__in=picked, current__scenario_revision=F("scenario__current"))
        items = sorted(found.select_related("current"), key=lambda item: picked.index(item.scenario_id))
        if refused := set(picked) - {item.scenario_id for item in items}:
            message = _("%(id)s is no scenario of this project, or people are in the middle of its round.")
            raise Invalid({"scenarios": message % {"id": min(refused)[:40]}})
        rounds = new_scenarios(exercise, items)
        if len(rounds) > MAX_SCENARIOS:
            message = _("At %(size)d items a round, these make %(count)d rounds. A calibration has at most %(most)d.")
            raise Invalid(
                {"scenarios": message % {"size": MAX_ROUND_ITEMS, "count": len(rounds), "most": MAX_SCENARIOS}}
            )
        exercise.save(force_insert=True)
        Insert(rounds).run()
        waiting = [item.pk for item in items if item.status in (Status.IN_REVIEW, Status.DRAFT)]
        held = set_hold(member=member, item_ids=waiting, held=True)
        audit.record(Action.CALIBRATION_OPENED, actor=member.user, project=member.project, target=exercise.name)
    return exercise, held


@transaction.atomic
def change_calibration(
    *, member: Member, exercise: Exercise, conclusions: str | None = None, closed: bool | None = None
) -> None:
    changed: dict[str, Any] = {}
    if conclusions is not None:
        changed["conclusions"] = clean_note(conclusions, "conclusions")
    if closed is not None:
        changed["closed_at"] = (exercise.closed_at or timezone.now()) if closed else None
    if changed:
        Exercise.objects.filter(pk=exercise.pk).update(**changed)
        exercise.refresh_from_db()
        audit.record(Action.CALIBRATION_CHANGED, actor=member.user, project=member.project, target=exercise.name)


def _calibrations(project: Project) -> QuerySet[Exercise]:
    return project.exercises.filter(purpose=Purpose.CALIBRATION).order_by("-created_at")


def debriefs_for(member: Member) -> list[Exercise]:
    """Those of which the member has finished or skipped a scenario."""
    taken = member.assignments.filter(purpose=Purpose.CALIBRATION, state__in=[SeatState.DONE, SeatState.SKIPPED])
    return list(_calibrations(member.project).filter(pk__in=taken.values("round__exercise_scenario__exercise")))


def list_calibrations(member: Member) -> list[dict[str, Any]]:
    """The project's calibrations, newest first, with how far the team and the member have come."""
    project = member.project
    sizes = ExerciseScenario.objects.filter(exercise__in=_calibrations(project)).values_list("exercise")
    size_of = dict(sizes.annotate(Count("pk")))
    seats = Assignment.objects.filter(round__exercise_scenario__exercise__in=list(size_of), state=SeatState.DONE)
    done = Counter(seats.values_list("round__exercise_scenario__exercise", "member"))
    team = [each.pk for each in project.members.filter(paused=False) if each.takes_seats]
    return [
        {
            "id": each.pk,
            "name": each.name,
            "opened_at": each.created_at,
            "closed": each.closed_at is not None,
            "scenarios": size_of[each.pk],
            "own_finished": done[each.pk, member.pk],
            "people_finished": sum(done[each.pk, member_id] == size_of[each.pk] for member_id in team),
            "people": len(team),
        }
        for each in _calibrations(project)
    ]
