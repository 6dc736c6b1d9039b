"""The open flags of the items that a release would hold."""

from collections.abc import Collection

from django.db.models import F, Q

from accounts.models import Project
from annotation.enums import FlagClosure, FlagSource, Status
from annotation.flags.raising import open_flags
from annotation.models import Flag


def flags_on(project: Project, revision_ids: Collection[str]) -> dict[str, str]:
    """By the id of each open flag on these verified items, the item's current revision."""
    chosen = set(revision_ids)
    flags = open_flags().filter(item__project=project, item__status=Status.VERIFIED)
    return {pk: revision_id for pk, revision_id in flags.values_list("pk", "item__current_id") if revision_id in chosen}


def with_doubted_parent(project: Project, revision_ids: Collection[str]) -> set[str]:
    """Those whose parent needs revision, or is flagged by a model or a person. They may have the same fault."""
    judged = open_flags().exclude(source=FlagSource.CODE).values("item")
    variants = project.items.filter(Q(parent__item__status=Status.NEEDS_REVISION) | Q(parent__item__in=judged))
    return set(variants.values_list("current_id", flat=True)).intersection(revision_ids)


def count_dismissed(project: Project, revision_ids: Collection[str]) -> int:
    """How many of them had a flag that a lead dismissed, on the story, question and key that they still have."""
    flags = Flag.objects.filter(item__project=project, closure=FlagClosure.DISMISSED)
    on_this_content = flags.filter(revision__fingerprint=F("item__current__fingerprint"))
    return len(set(on_this_content.values_list("item__current_id", flat=True)).intersection(revision_ids))
