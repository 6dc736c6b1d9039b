from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project, User
from annotation.enums import FlagClosure, FlagKind, FlagSource
from annotation.models.bank import Item, ItemRevision
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import AppendOnly, Guard


class Screening(AppendOnly):
    """One model read one revision for defects. Its flags are what it found; none means that it found nothing."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="screenings")
    screener = models.CharField(max_length=200)  # the endpoint's name
    model = models.CharField(max_length=200)
    job_id = models.CharField(max_length=ID_LENGTH)
    answers = models.JSONField(encoder=LiteralJSON, default=dict)  # what it answered before it saw the key
    created_at = models.DateTimeField(default=timezone.now)


class Flag(models.Model):
    """A doubt about an item, raised on one revision. It is part of the key, and is closed but never deleted."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    item = models.ForeignKey(Item, models.PROTECT, related_name="flags")
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="flags")
    kind = models.CharField(max_length=30, choices=FlagKind)
    source = models.CharField(max_length=10, choices=FlagSource)
    quote = models.TextField(blank=True)  # the words of the item or story that it is about
    reason = models.TextField(blank=True)  # in a model's or a person's own words
    cause = models.CharField(max_length=100, blank=True)  # of a flag by code: the state of the story or the parent
    screening = models.ForeignKey(Screening, models.PROTECT, null=True, related_name="flags")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    raised_at = models.DateTimeField(default=timezone.now)
    closure = models.CharField(max_length=20, choices=FlagClosure, blank=True)  # empty while it is open
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    closing_note = models.TextField(blank=True)

    guards = (
        Guard("flag_no_delete", "annotation_flag", "DELETE", "a flag is never deleted"),
        Guard("flag_closed_once", "annotation_flag", "UPDATE", "a closed flag never changes", "OLD.closure <> ''"),
    )

    class Meta:
        indexes = [models.Index(fields=["item", "kind"], condition=Q(closure=""), name="open_flags")]


class FormerParent(AppendOnly):
    """The revision that a variant had as its parent before it followed a newer one. Older releases still pair by it."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="+")  # the variant's, at that moment
    revised = models.BooleanField()  # whether following took a new revision of the variant
    parent = models.ForeignKey(ItemRevision, models.PROTECT, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)


class UncheckedProject(models.Model):
    """A project from before flags. The upgrade that adds this row raises the project's flags, and removes it."""

    project = models.OneToOneField(Project, models.PROTECT, primary_key=True, related_name="+")
