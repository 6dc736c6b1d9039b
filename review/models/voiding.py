from django.db import models
from django.utils import timezone

from accounts.models import Member, User
from annotation.models import ItemRevision
from sombench_core.triggers import AppendOnly


class Voiding(AppendOnly):
    """A lead's decision that a person's work, from `since` until now, doesn't count."""

    member = models.ForeignKey(Member, models.PROTECT, related_name="voidings")
    lead = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField()
    since = models.DateField(null=True)
    reviews = models.PositiveIntegerField()
    reopened = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)


class VoidedRevision(AppendOnly):
    """A revision whose outcome rested on a voided review. No figure counts its outcomes."""

    revision = models.OneToOneField(ItemRevision, models.PROTECT, primary_key=True, related_name="voided")
    voiding = models.ForeignKey(Voiding, models.PROTECT, related_name="revisions")
