"""Splits the rounds of over 100 items that nobody has finished. Blind answers and drafts go with their items."""

from collections import Counter
from copy import copy
from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from sombench_core.ids import new_id, owner_of

MOST_ITEMS = 100


def parts_of(revision_ids: list[str]) -> list[list[str]]:
    return [revision_ids[start : start + MOST_ITEMS] for start in range(0, len(revision_ids), MOST_ITEMS)]


def saved_copy(row: Any, **changes: Any) -> Any:
    new = copy(row)
    for name, value in changes.items():
        setattr(new, name, value)
    new.save(force_insert=True)
    return new


def move_work(apps: Any, seat: Any, new_round: Any, part: set[str]) -> None:
    """Gives the seat's holder a seat in this part, if they had answered or typed anything in it."""
    answers = apps.get_model("review", "Answer").objects.filter(assignment=seat, revision__in=part)
    draft = apps.get_model("review", "Draft").objects.filter(assignment=seat).first()
    item_ids = set(map(owner_of, part))
    typed = {name: said for name, said in draft.fields.items() if name.partition("-")[2] in item_ids} if draft else {}
    own = [each for each in seat.revision_ids if each in part]
    seat.revision_ids = [each for each in seat.revision_ids if each not in part]
    if not (typed or answers.exists()):
        return
    waits = {"state": "taken_over", "left_with_key": seat.stage == "inspect"} if seat.state == "open" else {}
    carried = saved_copy(seat, id=new_id("as"), round=new_round, revision_ids=own, **waits)
    answers.update(assignment=carried)
    if typed:
        saved_copy(draft, assignment=carried, fields=typed)
        draft.fields = {name: said for name, said in draft.fields.items() if name not in typed}
        draft.save(update_fields=["fields"])


def split_review_rounds(apps: Any, schema_editor: Any) -> None:
    rounds = apps.get_model("review", "Round").objects.filter(purpose="review")
    large = rounds.annotate(size=Count("entries")).filter(size__gt=MOST_ITEMS)
    for whole in large.exclude(pk__in=rounds.filter(assignments__stage="done")):
        seats = list(whole.assignments.all())
        # A later seat lacks the items that were edited meanwhile. Those go last, so that no seat is left empty.
        held_by = Counter(each for seat in seats for each in seat.revision_ids)
        revision_ids = sorted(whole.entries.values_list("revision", flat=True), key=lambda pk: (-held_by[pk], pk))
        for part in parts_of(revision_ids)[1:]:
            new_round = saved_copy(whole, id=new_id("ro"), opened_at=timezone.now())
            whole.entries.filter(revision__in=part).update(round=new_round)
            for seat in seats:
                move_work(apps, seat, new_round, set(part))
        for seat in seats:
            seat.save(update_fields=["revision_ids"])


def split_exercises(apps: Any, schema_editor: Any) -> None:
    """Of those that nobody has answered. A catch is one round by nature, so a large one is served no more."""
    scenarios = apps.get_model("review", "ExerciseScenario").objects
    answered = apps.get_model("review", "Answer").objects.filter(assignment__round__exercise_scenario=OuterRef("pk"))
    for whole in scenarios.filter(~Exists(answered), exercise__closed_at=None):
        if len(whole.revision_ids) <= MOST_ITEMS:
            continue
        if whole.planted_in_id:
            scenarios.filter(pk=whole.pk).update(withdrawn=True)
            continue
        seats = apps.get_model("review", "Assignment").objects.filter(round__exercise_scenario=whole)
        drafts = seats.exclude(draft=None).values_list("draft__fields", flat=True)
        typed = {name.partition("-")[2] for fields in drafts for name in fields}
        # Whoever has begun keeps the first part, so what they typed goes there.
        parts = map(set, parts_of(sorted(whole.revision_ids, key=lambda pk: (owner_of(pk) not in typed, pk))))
        first, *others = ([each for each in whole.revision_ids if each in part] for part in parts)
        for part in others:
            saved_copy(whole, id=new_id("xs"), revision_ids=part)
        scenarios.filter(pk=whole.pk).update(revision_ids=first)
        seats.update(revision_ids=first)
        entries = apps.get_model("review", "RoundItem").objects.filter(round__exercise_scenario=whole)
        entries.exclude(revision__in=first).delete()


def settle_constraints(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL lets no later migration in this transaction alter a table whose checks are still deferred."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("review", "0005_seats_by_finish")]

    operations = [
        migrations.RunPython(split_review_rounds, migrations.RunPython.noop),
        migrations.RunPython(split_exercises, migrations.RunPython.noop),
        migrations.RunPython(settle_constraints, migrations.RunPython.noop),
    ]
