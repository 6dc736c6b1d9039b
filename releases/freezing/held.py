"""Being on hold keeps an item from reviewers, and not from a release. A lead may expect otherwise, so they are told."""

from collections.abc import Collection

from accounts.models import Project
from annotation.enums import Status
from annotation.episodes import NOT_A_LATER_TURN


def on_hold(project: Project, revision_ids: Collection[str]) -> dict[str, str]:
    """The question of each of these verified items that is on hold, by the item's id. An episode is its first turn."""
    chosen = set(revision_ids)
    held = project.items.filter(NOT_A_LATER_TURN, status=Status.VERIFIED, held=True).order_by("position")
    rows = held.values_list("pk", "current_id", "current__question")
    return {pk: question for pk, revision_id, question in rows if revision_id in chosen}
