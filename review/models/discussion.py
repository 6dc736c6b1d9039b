from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Member
from annotation.models import Family, Item, ItemRevision
from review.enums import Topic
from review.models.rounds import Assignment
from sombench_core.ids import ID_LENGTH, owner_of
from sombench_core.triggers import AppendOnly


class Thread(AppendOnly):
    """An item's discussion, or an exchange between the holder of a seat and the leads."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    topic = models.CharField(max_length=20, choices=Topic)
    family = models.ForeignKey(Family, models.PROTECT, related_name="+", db_index=False)
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="threads")
    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="threads")
    opened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item"], condition=Q(assignment=None), name="one_discussion_per_item")
        ]

    @property
    def item_ids(self) -> list[str]:
        """Those whose keys it may tell. A question on one item may speak of any other in its round."""
        return [owner_of(each) for each in self.assignment.shown_ids] if self.assignment else [str(self.item_id)]


class Message(AppendOnly):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="messages")
    author = models.ForeignKey(Member, models.PROTECT, related_name="+", db_index=False)
    # In an item's discussion: the latest revision that the author knew.
    revision = models.ForeignKey(ItemRevision, models.PROTECT, null=True, related_name="+", db_index=False)
    text = models.TextField()
    # A lead says that it is about procedure alone, so it is no part of the key.
    procedural = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    @property
    def revision_ids(self) -> list[str]:
        return self.thread.assignment.shown_ids if self.thread.assignment else [str(self.revision_id)]


class MessageSight(AppendOnly):
    """The first time that someone read another person's message. A procedural one needs no record."""

    member = models.ForeignKey(Member, models.PROTECT, related_name="+", db_index=False)
    message = models.ForeignKey(Message, models.PROTECT, related_name="sights")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "message"], name="one_sight_per_message")]
