from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from jobs.models import Job
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH


class Upload(models.Model):
    """Files between their preview and their import. They hold keys, so only their uploader may reach them."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    files = models.JSONField(encoder=LiteralJSON)  # [name, bytes] for each
    options = models.JSONField(encoder=LiteralJSON, default=dict)
    preview = models.JSONField(encoder=LiteralJSON, default=dict)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    rows_read = models.PositiveIntegerField(default=0)
    rows_found = models.PositiveIntegerField(default=0)
    imported = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class UploadPiece(models.Model):
    """Part of a file. Any worker can read it from the database, and writing a small part holds the lock briefly."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    file = models.PositiveIntegerField()
    data = models.BinaryField()
