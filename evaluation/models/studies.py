from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from accounts.models import Project, User
from releases.models import Release
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import Guard

_FIXED = ("release_id", "name", "consent", "populations", "items", "design", "checks", "simulated")


class Study(models.Model):
    """People's answers to a release, or to a sample of it. `items` holds keys, and each episode's turns in order."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    release = models.ForeignKey(Release, models.PROTECT, related_name="studies")
    name = models.CharField(max_length=200)
    consent = models.TextField()
    populations = models.JSONField(encoder=LiteralJSON)
    items = models.JSONField()
    # The sample, the target, the number of scenarios and the exclusion rules.
    design = models.JSONField()
    # By the number of the sheet that has an attention check, the letter that it asks for.
    checks = models.JSONField()
    simulated = models.BooleanField()
    withdrawals = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    guards = [
        Guard("study_kept", "evaluation_study", "DELETE", "a study is never deleted"),
        Guard(
            "study_fixed",
            "evaluation_study",
            "UPDATE",
            "the design of a study never changes",
            " OR ".join(f"OLD.{column} <> NEW.{column}" for column in _FIXED),
        ),
    ]


class StudyLink(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="links")
    secret_hash = models.CharField(max_length=64, unique=True)
    cap = models.PositiveIntegerField()
    # A withdrawal frees no place, or one person could read every item by joining again and again.
    joined = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField()
    revoked = models.BooleanField(default=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(joined__lte=F("cap")), name="joins_within_the_cap")]


class Participant(models.Model):
    """Nothing here says who it is, which link they came by, or when."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    study = models.ForeignKey(Study, models.PROTECT, related_name="participants")
    # Of their personal link; or, if they were imported, a keyed hash of the table's label for them.
    secret_hash = models.CharField(max_length=64, unique=True)
    imported = models.BooleanField(default=False)
    population = models.PositiveSmallIntegerField()  # its place in the study's list
    finished = models.BooleanField(default=False)
    code = models.CharField(max_length=20, blank=True)
    failed_checks = models.PositiveSmallIntegerField(default=0)
    # The rule that they broke, if any.
    excluded = models.CharField(max_length=20, blank=True)


class Sheet(models.Model):
    """One scenario that a participant was given."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="sheets", db_index=False)
    number = models.PositiveIntegerField()
    scenario = models.CharField(max_length=ID_LENGTH + 12)  # its revision's id
    family = models.CharField(max_length=ID_LENGTH)
    # Each is [the item's place in the study, letters, confidence in percent]. Null until it is submitted.
    answers = models.JSONField(null=True)
    # An episode's locked turns, in the same form. An open turn has no letters. `answers` waits for the last turn.
    turns = models.JSONField(default=list)
    check_answer = models.CharField(max_length=1, blank=True)
    seconds = models.FloatField(null=True)
    # Both are emptied when it is submitted.
    draft = models.JSONField(default=dict)
    shown_at = models.DateTimeField(null=True)

    guards = [Guard("sheet_locked", "evaluation_sheet", "UPDATE", "answers never change", "OLD.answers IS NOT NULL")]

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "number"], name="one_sheet_per_number"),
            models.UniqueConstraint(fields=["participant", "family"], name="one_sheet_per_family"),
        ]
