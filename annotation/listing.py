"""Items as rows of a list, with or without their keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import QuerySet

from accounts.models import Member, User
from annotation.access import visible_items
from annotation.blind_lists import WAITING, episode_statuses, unfinished, waiting_as, without_later_turns
from annotation.enums import Status, Via
from annotation.filters import ItemFilter, check_filter
from annotation.flags.withholding import withheld_items
from annotation.flags.wording import flag_records
from annotation.keys import reveal
from annotation.lineage import stale_ids
from annotation.models import Item, ItemRevision
from annotation.records import Record, keyless_record
from sombench_core.db import chunks
from sombench_core.tables import csv_lines


def matching_items(*, member: Member, wanted: ItemFilter, keys: bool, every_turn: bool = False) -> QuerySet[Item]:
    """Without `keys` an episode is its first turn, unless the caller wants `every_turn` and won't show it keyless."""
    check_filter(wanted, keys=keys)
    items, project_id = visible_items(member), member.project_id
    if not (keys or every_turn):
        items = without_later_turns(member.project.items.all(), project_id)
        if not member.is_lead:
            items = items.filter(waiting_as(Status.NEEDS_REVISION, project_id))
        if wanted.status in WAITING:
            items, wanted = items.filter(waiting_as(wanted.status, project_id)), replace(wanted, status="")
        elif wanted.status == Status.VERIFIED:
            items = items.exclude(unfinished(project_id))
    return wanted.apply(items, search_keys=keys).select_related("batch").order_by("position")


def in_turn_order(rows: Sequence[Record]) -> list[Record]:
    """A turn that was added or moved since joins the others of its episode."""
    first = {row["scenario_id"]: place for place, row in reversed(list(enumerate(rows)))}
    places = {
        row["id"]: (first[row["scenario_id"]], row["turn"]) if row.get("turn") else (place, 0)
        for place, row in enumerate(rows)
    }
    return sorted(rows, key=lambda row: places[row["id"]])


def _keyless_records(revision_ids: Sequence[str]) -> list[Record]:
    found = ItemRevision.objects.select_related("scenario_revision").in_bulk(revision_ids)
    records = [keyless_record(found[revision_id]) for revision_id in revision_ids]
    episodes = {each["scenario_id"] for each in records if each.get("turn")}
    to_repair = Item.objects.filter(scenario__in=episodes, status=Status.NEEDS_REVISION, current__turn__gt=1)
    waiting = set(to_repair.values_list("scenario", flat=True))
    statuses = episode_statuses(episodes)
    for record in records:
        if record.get("turn") == 1:
            record["episode_status"] = statuses[record["scenario_id"]]
            record["repair_later"] = record["scenario_id"] in waiting
        elif record.get("turn"):
            for name in ("turn", "event", "type", "question", "options"):
                record.pop(name, None)
    return records


def item_rows(*, viewer: User, items: Sequence[Item], keys: bool, via: Via) -> list[Record]:
    """Without keys, a later turn's row has its story and nothing of its own."""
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
        records = _keyless_records(revision_ids)
    for item, record in zip(items, records, strict=True):
        # Another first turn may have taken a discarded one's place.
        if "episode_status" in record and item.status == Status.DISCARDED:
            record["episode_status"] = item.status
    return [
        {**record, "status": item.status, "batch": item.batch.name, "priority": item.priority, "held": item.held}
        for item, record in zip(items, records, strict=True)
    ]


def list_as_csv(*, viewer: User, items: Sequence[Item], keys: bool) -> Iterator[str]:
    """The bank's list as it is shown. It is no export: most of a record's fields are left out."""
    header = ["id", "revision", "story", "question", "type", "status", "batch", "priority", "held"]
    header += ["answer", "paradigm"] if keys else []
    rows = [row for chunk in chunks(items) for row in item_rows(viewer=viewer, items=chunk, keys=keys, via=Via.EXPORT)]
    rows = [row | {"status": row.get("episode_status", row["status"])} for row in rows]
    header += ["turn", "event"] if any(row.get("turn") for row in rows) else []
    cells = (
        ["".join(row[name]) if name == "answer" else row.get(name) for name in header] for row in in_turn_order(rows)
    )
    return csv_lines(header, cells)
