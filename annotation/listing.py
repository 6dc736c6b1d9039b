"""Items as rows of a list, with or without their keys."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from accounts.models import Member, User
from annotation.access import visible_items
from annotation.enums import Via
from annotation.filters import ItemFilter, check_filter
from annotation.flags.withholding import withheld_items
from annotation.flags.wording import flag_records
from annotation.keys import reveal
from annotation.lineage import stale_ids
from annotation.models import Item, ItemRevision
from annotation.records import Record, keyless_record
from sombench_core.db import chunks
from sombench_core.tables import csv_lines


def matching_items(*, member: Member, wanted: ItemFilter, keys: bool) -> QuerySet[Item]:
    check_filter(wanted, keys=keys)
    return wanted.apply(visible_items(member), search_keys=keys).select_related("batch").order_by("position")


def item_rows(*, viewer: User, items: Sequence[Item], keys: bool, via: Via) -> list[Record]:
    revision_ids = [item.current_id for item in items]
    if keys:
        item_ids = [item.pk for item in items]
        stale, flags = stale_ids(item_ids), flag_records(item_ids)
        for member in Member.objects.filter(user=viewer, project__in={item.project_id for item in items}):
            withheld = withheld_items(member)
            stale, flags = stale - withheld, flags | {item_id: [] for item_id in withheld}
        records = [
            each | {"stale": each["id"] in stale, "flags": flags[each["id"]]}
            for each in reveal(viewer=viewer, revision_ids=revision_ids, via=via)
        ]
    else:
        found = ItemRevision.objects.select_related("scenario_revision").in_bulk(revision_ids)
        records = [keyless_record(found[revision_id]) for revision_id in revision_ids]
    return [
        {**record, "status": item.status, "batch": item.batch.name, "priority": item.priority, "held": item.held}
        for item, record in zip(items, records, strict=True)
    ]


def list_as_csv(*, viewer: User, items: Sequence[Item], keys: bool) -> Iterator[str]:
    """The bank's list as it is shown. It is no export: most of a record's fields are left out."""
    header = ["id", "revision", "story", "question", "type", "status", "batch", "priority", "held"]
    header += ["answer", "paradigm"] if keys else []
    rows = (
        ["".join(row[name]) if name == "answer" else row[name] for name in header]
        for chunk in chunks(items)
        for row in item_rows(viewer=viewer, items=chunk, keys=keys, via=Via.EXPORT)
    )
    return csv_lines(header, rows)
