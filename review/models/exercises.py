"""Work that checks the reviewers or their results, and verifies nothing."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project, User
from annotation.models import Family, ItemRevision, ScenarioRevision
from review.enums import Purpose
from sombench_core.ids import ID_LENGTH


class Exercise(models.Model):
    """A calibration, an audit, a project's catch items, or its disputes."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="exercises")
    purpose = models.CharField(max_length=20, choices=Purpose)
    name = models.CharField(max_length=100, blank=True)
    # An audit's sample was drawn with this seed, from this many verified items.
    seed = models.PositiveIntegerField(null=True)
    population = models.PositiveIntegerField(null=True)
    # One of a reviewer's rounds in this many is a catch.
    one_in = models.PositiveSmallIntegerField(null=True)
    # The lead's conclusions on a calibration's debrief page.
    conclusions = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(purpose="catch"), name="one_catch_pool"),
            models.UniqueConstraint(fields=["project"], condition=Q(purpose="dispute"), name="one_docket"),
            models.CheckConstraint(condition=~Q(purpose="review"), name="an_exercise_never_verifies"),
        ]


class ExerciseScenario(models.Model):
    """What one round of an exercise holds. Each person who takes it gets a round of their own."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    exercise = models.ForeignKey(Exercise, models.PROTECT, related_name="scenarios")
    position = models.PositiveIntegerField()
    family = models.ForeignKey(Family, models.PROTECT, related_name="+", db_index=False)
    scenario_revision = models.ForeignKey(ScenarioRevision, models.PROTECT, related_name="+", db_index=False)
    revision_ids = models.JSONField()
    # In a dispute of a turn, the turns that follow it in the release.
    later_ids = models.JSONField(null=True)
    # In a catch, the item that is shown with a wrong key, and that key. No revision ever holds it.
    planted_in = models.ForeignKey(ItemRevision, models.PROTECT, null=True, related_name="+", db_index=False)
    planted_key = models.JSONField(null=True)
    # An unfair catch: it is served no more, and counts against nobody.
    withdrawn = models.BooleanField(default=False)
