"""Recording that someone has seen keys, for what tells a key and is no record: a file, a count, a match.

Call it inside the one function that hands that thing out. A contract in pyproject.toml lists the modules that may.
"""

from collections.abc import Iterable, Sequence

from django.db import transaction

from accounts.models import User
from annotation.enums import Via
from annotation.models import Exposure, ItemRevision
from sombench_core.db import Insert, chunks, placeholders, query
from sombench_core.ids import owner_of


def exposures(viewer: User | None, revisions: Iterable[tuple[str, str]], via: Via) -> Insert:
    """The rows that say who saw these (revision id, family id) pairs, for a caller's own transaction."""
    rows = [
        Exposure(user=viewer, revision_id=revision_id, item_id=owner_of(revision_id), family_id=family_id, via=via)
        for revision_id, family_id in revisions
    ]
    return Insert(rows, skip_existing=True)


def _seen(viewer: User | None, revision_ids: Sequence[str]) -> set[str]:
    listed, params = placeholders(revision_ids)
    by = "user_id = %(user)s" if viewer else "user_id IS NULL"
    sql = f"SELECT revision_id FROM annotation_exposure WHERE {by} AND revision_id IN ({listed})"
    return {revision_id for (revision_id,) in query(sql, params | {"user": viewer and viewer.pk})}


def record_exposure(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> None:
    # A short transaction for each chunk, so that reviewers keep working during an export.
    for chunk in chunks(revision_ids):
        seen = _seen(viewer, chunk)
        if unseen := [revision_id for revision_id in chunk if revision_id not in seen]:
            rows = exposures(
                viewer, ItemRevision.objects.filter(pk__in=unseen).values_list("pk", "item__family_id"), via
            )
            with transaction.atomic():
                rows.run()
