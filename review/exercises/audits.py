"""Audits: a random sample of verified items, each reviewed once more by someone who has never met it."""

import random
import secrets
from collections import defaultdict
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Member, Project
from annotation.changeset import Changeset
from annotation.editing import plan_sending_back
from annotation.enums import Change, Status
from annotation.models import Item
from review.enums import Problem, Purpose, SeatState, Verdict
from review.exercises.creating import new_exercise, new_scenarios
from review.models import Exercise, Review
from review.rounds.exercise_queue import stuck_audit_scenarios
from sombench_core.db import Insert, lock_rows
from sombench_core.errors import Conflict, Invalid
from sombench_core.intervals import Estimate, wilson

MAX_SAMPLE_SIZE = 2000
MAX_SEED = 2**31 - 1
KEY_FAULTS = {Problem.WRONG_KEY, Problem.NO_RIGHT_ANSWER, Problem.SEVERAL_RIGHT_ANSWERS, Problem.BROKEN_PATH}


class AuditFindings(NamedTuple):
    exercise: Exercise
    sampled: int
    reviews: list[Review]
    nobody_fresh: int

    @property
    def flagged(self) -> list[Review]:
        return [review for review in self.reviews if review.verdict != Verdict.PASS]

    @property
    def flagged_revision_ids(self) -> list[str]:
        return [review.answer.revision_id for review in self.flagged]

    @property
    def rate(self) -> Estimate:
        return wilson(len(self.flagged), len(self.reviews))

    def figures(self) -> dict[str, Any]:
        return {
            "population": self.exercise.population,
            "sampled": self.sampled,
            "audited": len(self.reviews),
            "flagged": len(self.flagged),
            "key_faults": sum(bool(KEY_FAULTS.intersection(review.problems)) for review in self.reviews),
            "missed_blind": sum(not review.matched for review in self.reviews),
            "scripted": sum(review.answer.assignment.member.user.is_scripted for review in self.reviews),
            "nobody_fresh": self.nobody_fresh,
        }


def audits_of(project: Project) -> list[Exercise]:
    return list(project.exercises.filter(purpose=Purpose.AUDIT).order_by("-created_at"))


def _draw(population: list[tuple[str, str, bool]], size: int, seed: int) -> list[str]:
    """From (item id, scenario id, is a turn). An episode is drawn whole, and is as likely as any one plain item."""
    units: dict[str, list[str]] = defaultdict(list)
    for item_id, scenario_id, is_turn in population:
        units[scenario_id if is_turn else item_id].append(item_id)
    drawn: list[str] = []
    for unit in random.Random(seed).sample(list(units.values()), min(size, len(units))):
        if len(drawn) < size:
            drawn += unit
    return drawn


def open_audit(*, member: Member, size: int, seed: int | None = None) -> Exercise:
    verified = member.project.items.filter(status=Status.VERIFIED)
    population = list(verified.order_by("position").values_list("pk", "scenario", "scenario__is_episode"))
    if not population:
        raise Conflict(_("Nothing is verified yet, so there is nothing to audit."))
    most = min(len(population), MAX_SAMPLE_SIZE)
    if not 1 <= size <= most:
        raise Invalid({"size": _("Give a whole number from 1 to %(most)d.") % {"most": most}})
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    drawn = _draw(population, size, seed)
    items = verified.select_related("current").in_bulk(drawn)
    if len(items) < len(drawn):
        raise Conflict(_("One of the items drawn has just changed. Try again."))
    exercise = new_exercise(member, Purpose.AUDIT, seed=seed, population=len(population))
    scenarios = Insert(new_scenarios(exercise, (items[item_id] for item_id in drawn)))
    with transaction.atomic():
        lock_rows(Project, member.project_id)
        if member.project.exercises.filter(purpose=Purpose.AUDIT, closed_at=None).exists():
            raise Conflict(_("An audit sample is still open. Close it before you draw another."))
        exercise.save(force_insert=True)
        scenarios.run()
        audit.record(
            Action.AUDIT_OPENED, actor=member.user, project=member.project, target=exercise.pk, items=len(drawn)
        )
    return exercise


@transaction.atomic
def close_audit(*, member: Member, exercise: Exercise) -> None:
    if Exercise.objects.filter(pk=exercise.pk, closed_at=None).update(closed_at=timezone.now()):
        audit.record(Action.AUDIT_CLOSED, actor=member.user, project=member.project, target=exercise.pk)
    exercise.refresh_from_db()


def findings_of(exercise: Exercise) -> AuditFindings:
    sizes = {pk: len(revision_ids) for pk, revision_ids in exercise.scenarios.values_list("pk", "revision_ids")}
    finished = Review.objects.filter(
        answer__assignment__round__exercise_scenario__exercise=exercise, answer__assignment__state=SeatState.DONE
    )
    # An idle auditor may come back after another has taken the scenario. The first to finish counts.
    first: dict[str, Review] = {}
    for review in finished.select_related("answer__assignment__member__user").order_by(
        "answer__assignment__finished_at", "answer__revision"
    ):
        first.setdefault(review.answer.revision_id, review)
    stuck = () if exercise.closed_at else sizes.keys() & stuck_audit_scenarios(exercise.project)
    return AuditFindings(exercise, sum(sizes.values()), list(first.values()), sum(sizes[pk] for pk in stuck))


def still_verified(findings: AuditFindings) -> list[Item]:
    """The flagged items that nobody has acted on."""
    items = Item.objects.filter(current__in=findings.flagged_revision_ids, status=Status.VERIFIED)
    return list(items.select_related("current__paradigm", "scenario__current"))


def reopen_flagged(*, member: Member, exercise: Exercise) -> int:
    changes = Changeset(project=member.project, author=member.user, note=_("Flagged in an audit."), saw_keys=False)
    for item in still_verified(findings_of(exercise)):
        plan_sending_back(changes, item, Change.REOPENED)
    changes.store()
    return len(changes.revised_items)
