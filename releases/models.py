from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from accounts.models import Project, User
from annotation.models import ItemRevision
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import AppendOnly, Guard


class Release(AppendOnly):
    """Its files are in the data folder. `manifest` is a copy for pages to read."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="releases")
    version = models.CharField(max_length=40)
    digest = models.CharField(max_length=64)
    manifest = models.JSONField(encoder=LiteralJSON)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # Version 0.1.0 listed only the rulings on a release's exact revisions, and those errata keep their numbers.
    # This is the number of the project's last ruling under that version.
    exact_errata_until = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("project", Lower("version"), name="one_release_per_version")]


class ReleaseItem(AppendOnly):
    release = models.ForeignKey(Release, models.PROTECT, related_name="entries", db_index=False)
    revision = models.ForeignKey(ItemRevision, models.PROTECT, related_name="released_in")

    guards = [
        Guard(
            "released_is_verified",
            "releases_releaseitem",
            "INSERT",
            "only a verified revision is released",
            "NOT EXISTS (SELECT 1 FROM review_outcome o "
            "WHERE o.revision_id = NEW.revision_id AND o.result = 'verified')",
        )
    ]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "revision"], name="one_entry_per_revision")]


class Seal(AppendOnly):
    """A release's signature and public receipt, as the texts that are handed out."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="+")
    # Every item's salt is derived from it, so it never leaves the server.
    secret = models.CharField(max_length=64)
    signature = models.TextField()
    receipt = models.TextField()
