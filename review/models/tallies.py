"""Narrow copies of what figures count, so that a page reads one table and not twelve. They can always be rebuilt."""

from django.db import models

from annotation.models import ItemRevision
from review.models.rounds import Assignment
from sombench_core.ids import ID_LENGTH


class Tally(models.Model):
    """A revision's latest outcome, with the reviews that it names."""

    revision = models.OneToOneField(ItemRevision, models.PROTECT, primary_key=True, related_name="+")
    number = models.PositiveIntegerField()
    project_id = models.BigIntegerField(db_index=True)
    item_id = models.CharField(max_length=ID_LENGTH)
    scenario_id = models.CharField(max_length=ID_LENGTH)
    family_id = models.CharField(max_length=ID_LENGTH)
    type = models.CharField(max_length=10)
    paradigm = models.CharField(max_length=20)
    perspective = models.CharField(max_length=20)
    length = models.CharField(max_length=10)
    language = models.CharField(max_length=8)
    variant = models.CharField(max_length=20)
    model_written = models.BooleanField()
    # From the origin of the item's first revision. An imported item has what its file stated.
    source = models.TextField()
    writer = models.TextField()
    prompt = models.TextField()
    prompt_version = models.TextField()
    result = models.CharField(max_length=20)
    first_member = models.BigIntegerField()
    first_verdict = models.CharField(max_length=10)
    first_answer = models.TextField()  # empty for an open item
    first_matched = models.BooleanField()
    second_member = models.BigIntegerField()
    second_verdict = models.CharField(max_length=10)
    second_answer = models.TextField()
    second_matched = models.BooleanField()
    adjudicator = models.BigIntegerField(null=True)
    adjudicator_matched = models.BooleanField()
    problems = models.TextField()  # the reviews' JSON lists, end to end
    exposed = models.PositiveSmallIntegerField()  # how many of the reviews were exposed


class Reading(models.Model):
    """How much there was to read before the blind answers of a finished seat."""

    assignment = models.OneToOneField(Assignment, models.PROTECT, primary_key=True, related_name="+")
    characters = models.PositiveIntegerField()
    language = models.CharField(max_length=8)
