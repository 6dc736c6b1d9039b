from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from sombench_core.db import LiteralJSON
from sombench_core.ids import ID_LENGTH
from sombench_core.triggers import AppendOnly, Guard


class TaxonomyNode(models.Model):
    """A dimension (`1`), sub-dimension (`1.2`) or paradigm (`1.2.3`). It is never deleted, so no code is reused."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    project = models.ForeignKey(Project, models.PROTECT, related_name="taxonomy")
    code = models.CharField(max_length=20)
    current = models.ForeignKey("TaxonomyRevision", models.PROTECT, related_name="+")
    retired = models.BooleanField(default=False)

    guards = [Guard("taxonomy_node_kept", "annotation_taxonomynode", "DELETE", "a taxonomy code is never reused")]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="one_node_per_code")]

    @property
    def path(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self.code.split("."))

    @property
    def is_paradigm(self) -> bool:
        return len(self.path) == 3

    @property
    def parent_code(self) -> str:
        return self.code.rpartition(".")[0]


class TaxonomyRevision(AppendOnly):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    node = models.ForeignKey(TaxonomyNode, models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    # By language: name and definition; a paradigm adds requirements, wrong_inferences and rubric.
    text = models.JSONField(encoder=LiteralJSON)
    model_written = models.BooleanField(default=False)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["node", "number"], name="one_taxonomy_revision_per_number")]


class TaxonomySignOff(AppendOnly):
    """A lead's approval of one revision. The next revision has none."""

    revision = models.OneToOneField(TaxonomyRevision, models.PROTECT, primary_key=True, related_name="sign_off")
    lead = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
