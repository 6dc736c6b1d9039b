"""Creating an exercise, and its scenarios from items of the bank."""

from collections import defaultdict
from collections.abc import Iterable

from accounts.models import Member
from annotation.models import Item
from review.enums import Purpose
from review.models import Exercise, ExerciseScenario
from review.rounds.queue import MAX_ROUND_ITEMS
from review.rounds.seats import display_order
from sombench_core.db import chunks
from sombench_core.ids import new_id


def new_exercise(member: Member, purpose: Purpose, **values: object) -> Exercise:
    return Exercise(id=new_id("ex"), project=member.project, purpose=purpose, created_by=member.user, **values)


def sole_exercise(member: Member, purpose: Purpose, **defaults: object) -> Exercise:
    """A project has one exercise of catches and one of disputes, made on first use. Call under the project's lock."""
    if (exercise := member.project.exercises.filter(purpose=purpose).first()) is None:
        exercise = new_exercise(member, purpose, **defaults)
        exercise.save(force_insert=True)
    return exercise


def new_scenarios(exercise: Exercise, items: Iterable[Item], first_position: int = 1) -> list[ExerciseScenario]:
    """Unsaved, in the order in which the items' stories first come. A story with very many items gets several."""
    by_story: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        by_story[item.current.scenario_revision_id].append(item)
    scenarios: list[ExerciseScenario] = []
    for story_id, on_story in by_story.items():
        # Split by random id, since the order in which items were written could hint at their keys.
        for together in chunks(sorted(on_story, key=lambda item: item.pk), MAX_ROUND_ITEMS):
            shown = sorted(together, key=lambda item: display_order(item.current.type, item.pk, item.current.turn))
            scenario = ExerciseScenario(
                id=new_id("xs"),
                exercise=exercise,
                position=first_position + len(scenarios),
                family_id=together[0].family_id,
                scenario_revision_id=story_id,
                revision_ids=[item.current_id for item in shown],
            )
            scenarios.append(scenario)
    return scenarios
