from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.enums import Language
from accounts.models import Project, User
from annotation.enums import Change, ItemType, Length, Perspective, QueuePlace, Skill, Status, Variant, Via
from annotation.models.taxonomy import TaxonomyNode
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import AppendOnly


class Batch(models.Model):
    IMPORT = "import"
    MANUAL = "manual"

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="batches")
    name = models.CharField(max_length=120)
    kind = models.CharField(max_length=20)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_batch_per_name")]


class Family(models.Model):
    """An original scenario and its variants. Whatever changes an item or a seat locks this row first."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")


class Scenario(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="scenarios")
    family = models.ForeignKey(Family, models.PROTECT, related_name="scenarios")
    current = models.ForeignKey("ScenarioRevision", models.PROTECT, related_name="+")
    variant = models.CharField(max_length=20, choices=Variant, default=Variant.ORIGINAL)
    parent = models.ForeignKey("ScenarioRevision", models.PROTECT, null=True, related_name="variants")
    source_id = models.CharField(max_length=200, blank=True)
    is_episode = models.BooleanField(default=False)  # all of its items are turns. It never changes


class Revision(AppendOnly):
    """Its id is its owner's id, a dot and its number."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    number = models.PositiveIntegerField()
    origin = models.JSONField(encoder=LiteralJSON)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class ScenarioRevision(Revision):
    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="revisions", db_index=False)
    story = models.TextField(blank=True)
    story_hash = models.CharField(max_length=32, db_index=True)
    language = models.CharField(max_length=8, choices=Language)
    perspective = models.CharField(max_length=20, choices=Perspective, blank=True)
    length = models.CharField(max_length=10, choices=Length, blank=True)
    knowledge = models.JSONField(encoder=LiteralJSON, default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "number"], name="one_scenario_revision_per_number")]


class WithoutSetAside(models.Manager["Item"]):
    def get_queryset(self) -> models.QuerySet["Item"]:
        return super().get_queryset().filter(set_aside=False)


class Item(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="items")
    family = models.ForeignKey(Family, models.PROTECT, related_name="items")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="items")
    current = models.ForeignKey("ItemRevision", models.PROTECT, related_name="+")
    parent = models.ForeignKey("ItemRevision", models.PROTECT, null=True, related_name="variants")
    source_id = models.CharField(max_length=200, blank=True)
    status = models.CharField(max_length=20, choices=Status)  # changed only by `status.change_status`
    queue_place = models.PositiveSmallIntegerField(choices=QueuePlace, default=QueuePlace.NEW)
    priority = models.SmallIntegerField(default=0)
    held = models.BooleanField(default=False)
    meta = models.JSONField(encoder=LiteralJSON, default=dict)
    # Taken out of the bank to serve as a catch. The default manager hides it from every list, count and release.
    set_aside = models.BooleanField(default=False)
    # The earlier turn whose discard took this turn along. Undoing that discard brings this one back.
    discarded_with = models.ForeignKey("ItemRevision", models.PROTECT, null=True, related_name="+", db_index=False)

    objects = WithoutSetAside()
    with_set_aside = models.Manager["Item"]()

    class Meta:
        # The queue reads this index in order. Scenario ids are random, so the order tells a reviewer nothing.
        indexes = [
            models.Index(
                fields=["project", "status", "-priority", "queue_place", "scenario"],
                condition=Q(held=False),
                name="item_queue",
            ),
            models.Index(fields=["discarded_with"], condition=Q(discarded_with__isnull=False), name="item_taken_along"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "position"], name="one_item_per_position"),
            models.CheckConstraint(condition=Q(status__in=Status.values), name="item_status_known"),
            models.CheckConstraint(
                condition=Q(set_aside=False) | Q(status="draft"), name="set_aside_is_never_reviewed"
            ),
        ]


class ItemRevision(Revision):
    item = models.ForeignKey(Item, models.PROTECT, related_name="revisions", db_index=False)
    scenario_revision = models.ForeignKey(ScenarioRevision, models.PROTECT, related_name="+")
    change = models.CharField(max_length=20, choices=Change)
    model_written = models.BooleanField(default=False)
    type = models.CharField(max_length=10, choices=ItemType)
    question = models.TextField()
    options = models.JSONField(encoder=LiteralJSON)
    answer = models.JSONField()
    reference = models.TextField(blank=True)
    points = models.JSONField(encoder=LiteralJSON, default=list)
    rationale = models.TextField(blank=True)
    evidence = models.JSONField(encoder=LiteralJSON, default=list)
    option_reasons = models.JSONField(encoder=LiteralJSON, default=list)
    paradigm = models.ForeignKey(TaxonomyNode, models.PROTECT, null=True, related_name="+")
    fingerprint = models.CharField(max_length=32, db_index=True)
    turn = models.PositiveSmallIntegerField(null=True)
    event = models.TextField(blank=True, default="")
    reactions = models.JSONField(encoder=LiteralJSON, default=list)
    skill = models.CharField(max_length=10, choices=Skill, blank=True, default="")
    moves = models.JSONField(default=list)
    # The turn before, as it stood when this revision was made. A change to that turn revises this one too.
    previous = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "number"], name="one_item_revision_per_number"),
            models.CheckConstraint(condition=Q(type__in=ItemType.values), name="item_type_known"),
        ]


class Exposure(AppendOnly):
    """The first time that someone saw a revision's key. No user means the operator."""

    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="exposures", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="exposures")
    family = models.ForeignKey(Family, models.PROTECT, related_name="+", db_index=False)
    via = models.CharField(max_length=10, choices=Via)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["family", "user"], name="exposure_in_family")]
        constraints = [
            models.UniqueConstraint(fields=["revision", "user"], name="one_exposure"),
            models.UniqueConstraint(fields=["revision"], condition=Q(user=None), name="one_operator_exposure"),
        ]


class Discard(AppendOnly):
    """A lead's own discard. Its note may give the key away, so it is kept here and not in the audit log."""

    revision = models.OneToOneField(ItemRevision, models.PROTECT, related_name="lead_discard")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = models.TextField()
    at = models.DateTimeField(default=timezone.now)
