from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from review.enums import Stage
from review.models.rounds import Assignment
from sombench_core.db import LiteralJSON
from sombench_core.triggers import AppendOnly


class Draft(models.Model):
    """What a person has typed at a stage, and not yet submitted."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True, related_name="draft")
    stage = models.CharField(max_length=20, choices=Stage)
    fields = models.JSONField(encoder=LiteralJSON)
    version = models.PositiveBigIntegerField(default=0)
    saved_at = models.DateTimeField(default=timezone.now)


class Guidelines(AppendOnly):
    """A version that a lead wrote. Version 0 is the shipped text, and has a row only if other text is shipped now."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="guidelines", db_index=False)
    version = models.PositiveIntegerField()
    text = models.JSONField(encoder=LiteralJSON)  # by language
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="one_guidelines_per_version")]
