from django.db import models
from django.utils import timezone

from review.enums import Verdict
from review.models.discussion import Thread
from review.models.rounds import Review
from sombench_core.triggers import AppendOnly


class Correction(AppendOnly):
    """A person's later version of their verdict, with the version that it replaces.

    Before the item's outcome it is `applied`: the review takes its values. A late one leaves the review as it was.
    """

    review = models.ForeignKey(Review, models.PROTECT, related_name="corrections")
    earlier = models.JSONField()
    verdict = models.CharField(max_length=10, choices=Verdict)
    problems = models.JSONField()
    note = models.TextField(blank=True)
    matched = models.BooleanField()
    proposal = models.JSONField(null=True)
    reason = models.TextField()
    applied = models.BooleanField()
    # Where the leads were told of a late one.
    thread = models.ForeignKey(Thread, models.PROTECT, null=True, related_name="corrections")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
