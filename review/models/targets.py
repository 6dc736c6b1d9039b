"""What the team is asked to do by when, and when each person was at work."""

from django.db import models

from accounts.models import Member, Project
from sombench_core.triggers import AppendOnly


class Deadline(models.Model):
    """The last day for settling the items in review."""

    project = models.OneToOneField(Project, models.PROTECT, primary_key=True, related_name="+")
    day = models.DateField()


class WeeklyTarget(AppendOnly):
    """Verdicts a week, from the week of this Monday until a later row. No member means the reviewers' default."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+", db_index=False)
    week = models.DateField()
    # Null ends the default, or puts the member back on it.
    verdicts = models.PositiveIntegerField(null=True)


class WorkPeriod(models.Model):
    """From one of a person's actions to a later one, with no long pause between. It doesn't say what they worked on."""

    member = models.ForeignKey(Member, models.PROTECT, related_name="+", db_index=False)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["member", "ended_at"], name="periods_by_end")]
