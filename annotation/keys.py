"""The one door through which keys leave the server."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from accounts.models import User
from annotation.enums import Via
from annotation.models import Exposure, ItemRevision
from annotation.records import RECORD_RELATIONS, Record, unrecorded_full_record
from sombench_core.db import Insert, chunks, placeholders, query
from sombench_core.ids import owner_of
from sombench_core.raw_sql import Select

_FOR_RECORDS = Select(ItemRevision, *RECORD_RELATIONS)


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


def reveal(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> list[Record]:
    """The revisions' records with their keys, in the order asked. The sight is stored before they are returned."""
    record_exposure(viewer=viewer, revision_ids=revision_ids, via=via)
    records: list[Record] = []
    for chunk in chunks(revision_ids):
        records += map(unrecorded_full_record, _FOR_RECORDS.in_order(chunk))
    return records


def has_seen(viewer: User, revision_ids: Sequence[str]) -> bool:
    return Exposure.objects.filter(user=viewer, revision_id__in=revision_ids).count() == len(set(revision_ids))
