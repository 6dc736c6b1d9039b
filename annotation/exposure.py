"""The one door through which keys leave the server."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from accounts.models import User
from annotation.models import Exposure, ItemRevision
from annotation.records import RECORD_RELATIONS, Record, unrecorded_full_record
from annotation.vocabulary import Via
from sombench_core.db import Insert, chunks


def exposures(viewer: User | None, revisions: Iterable[tuple[str, str]], via: Via) -> Insert:
    """The rows that say who saw these (revision id, family id) pairs, for a caller's own transaction."""
    rows = [
        Exposure(
            user=viewer, revision_id=revision_id, item_id=revision_id.rpartition(".")[0], family_id=family_id, via=via
        )
        for revision_id, family_id in revisions
    ]
    return Insert(rows, skip_existing=True)


def record_exposure(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> None:
    # A short transaction for each chunk, so that reviewers keep working during an export.
    for chunk in chunks(revision_ids):
        seen = set(Exposure.objects.filter(user=viewer, revision_id__in=chunk).values_list("revision_id", flat=True))
        if unseen := [revision_id for revision_id in chunk if revision_id not in seen]:
            rows = exposures(
                viewer, ItemRevision.objects.filter(pk__in=unseen).values_list("pk", "item__family_id"), via
            )
            with transaction.atomic():
                rows.run()


def reveal(*, viewer: User | None, revision_ids: Sequence[str], via: Via) -> list[Record]:
    """The revisions' records with their keys, in the order asked. The sight is stored before they are returned."""
    record_exposure(viewer=viewer, revision_ids=revision_ids, via=via)
    records = []
    for chunk in chunks(revision_ids):
        found = ItemRevision.objects.select_related(*RECORD_RELATIONS).in_bulk(chunk)
        records += [unrecorded_full_record(found[revision_id]) for revision_id in chunk]
    return records


def has_seen(viewer: User, revision_ids: Sequence[str]) -> bool:
    return Exposure.objects.filter(user=viewer, revision_id__in=revision_ids).count() == len(set(revision_ids))
