from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from annotation.models import ItemRevision, Scenario, TaxonomyRevision
from generation.enums import Fate
from jobs.models import Unit
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import AppendOnly


class PromptVersion(AppendOnly):
    """Version 1 is the shipped text, copied when it is first used, so that an upgrade changes no project's prompts."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="prompts")
    name = models.CharField(max_length=30)
    language = models.CharField(max_length=8)
    number = models.PositiveIntegerField()
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "language", "number"], name="one_prompt_per_number")
        ]


class Candidate(AppendOnly):
    """One scenario as a model wrote it, and where it came from. Only an accepted one has items in the bank."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="candidates")
    fate = models.CharField(max_length=20, choices=Fate)
    scenario = models.OneToOneField(Scenario, models.PROTECT, null=True, related_name="candidate")
    # The story's fields with "items", named as in an item record; empty if no reply could be read.
    content = models.JSONField(encoder=LiteralJSON)
    faults = models.JSONField(encoder=LiteralJSON, default=list)
    # What the writer said of it (cast, change, declared keys, diagnosis), and what the panel found.
    notes = models.JSONField(encoder=LiteralJSON, default=dict)
    paradigm_revision = models.ForeignKey(TaxonomyRevision, models.PROTECT, null=True, related_name="+")
    prompt = models.ForeignKey(PromptVersion, models.PROTECT, related_name="+")
    writer = models.CharField(max_length=200)
    model = models.CharField(max_length=200)
    seed = models.BigIntegerField()
    call_ids = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)


class Measurement(AppendOnly):
    """What a probe panel found of one revision. It says nothing of any later revision."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="measurements")
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="measurements")
    figures = models.JSONField(encoder=LiteralJSON)
    suspected_wrong_key = models.BooleanField()
    solved_without_story = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)
