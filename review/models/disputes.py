from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from annotation.models import ItemRevision
from review.enums import DisputeSource, Ending
from review.models.exercises import ExerciseScenario
from review.models.rounds import Review
from sombench_core.triggers import AppendOnly


class Dispute(AppendOnly):
    """One objection to a released revision. Those that come while its case is open join that case."""

    case = models.ForeignKey(ExerciseScenario, models.PROTECT, related_name="disputes")
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="+")
    source = models.CharField(max_length=10, choices=DisputeSource)
    entered_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    outsider = models.CharField(max_length=200, blank=True)
    reason = models.TextField()
    at = models.DateTimeField(default=timezone.now)


class Ruling(AppendOnly):
    """How a case ended. Their order in a project numbers the errata of each release."""

    case = models.OneToOneField(ExerciseScenario, models.PROTECT, related_name="ruling")
    project = models.ForeignKey(Project, models.PROTECT, related_name="rulings", db_index=False)
    number = models.PositiveIntegerField()
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="rulings")
    ending = models.CharField(max_length=10, choices=Ending)
    review = models.OneToOneField(Review, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_ruling_per_number")]
