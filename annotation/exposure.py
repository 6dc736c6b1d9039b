"""Recording that someone has seen keys. Use it where `keys.reveal` doesn't fit: for a file, a count or a match.

Call it inside the one function that hands that thing out. A contract in pyproject.toml lists the modules that may.
"""

from collections.abc import Iterable, Sequence

from django.db import transaction

from accounts.models import User
from annotation.enums import Via
from annotation.episodes import earlier_revisions
from annotation.models import Exposure
from sombench_core.db import Insert, chunks, placeholders, query
from sombench_core.ids import owner_of

_UNSEEN = """
    SELECT r.id, i.family_id, r.previous_id FROM annotation_itemrevision r JOIN annotation_item i ON i.id = r.item_id
    WHERE r.id IN ({}) AND NOT EXISTS (SELECT 1 FROM annotation_exposure e WHERE e.revision_id = r.id AND {})"""


def exposures(viewer: User | None, revisions: Iterable[tuple[str, str]], via: Via) -> Insert:
    """The rows that say who saw these (revision id, family id) pairs, for a caller's own transaction."""
    rows = [
        Exposure(user=viewer, revision_id=revision_id, item_id=owner_of(revision_id), family_id=family_id, via=via)
        for revision_id, family_id in revisions
    ]
    return Insert(rows, skip_existing=True)


def record_exposure(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> None:
    """A turn tells how the turns before it went, so a sight of it is a sight of those too."""
    by_viewer = "e.user_id = %(user)s" if viewer else "e.user_id IS NULL"
    # A short transaction for each chunk, so that reviewers keep working during an export.
    for chunk in chunks(revision_ids):
        listed, params = placeholders(chunk)
        if unseen := query(_UNSEEN.format(listed, by_viewer), params | {"user": viewer and viewer.pk}):
            # The earlier turns first: once a turn is recorded, nothing looks for them again.
            if later_turns := [revision_id for revision_id, _family, previous in unseen if previous]:
                record_exposure(viewer=viewer, revision_ids=earlier_revisions(later_turns), via=via)
            rows = exposures(viewer, (row[:2] for row in unseen), via)
            with transaction.atomic():
                rows.run()
