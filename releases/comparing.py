"""What was added, removed and changed between two releases, read from their own files."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from accounts.models import User
from annotation.diff import Piece, diff_records, diff_text
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.records import Record
from releases.layout import ITEMS, TEST
from releases.models import Release
from releases.readable_diff import joined
from releases.storage import checked_folder_of
from sombench_core.text import to_json

ADDED, REMOVED, CHANGED = "added", "removed", "changed"
# These can differ although nothing that was reviewed does.
_NOT_CONTENT = ("split", "meta", "solved_blind")
# What the fields that older releases lack would have been.
_ONCE_ABSENT: Record = {
    "split": TEST,
    "points": [],
    "turn": None,
    "event": "",
    "reactions": [],
    "skill": None,
    "moves": [],
}


class Location(NamedTuple):
    """Where an item is in items.jsonl. Its text isn't kept, so that two large releases needn't fit in memory."""

    path: Path
    offset: int
    revision: int
    content: bytes  # a hash
    turn: int | None = None


class ItemChange(NamedTuple):
    change: str
    id: str
    old: Location | None
    new: Location | None


def _record(line: bytes) -> Record:
    return _ONCE_ABSENT | json.loads(line)


def _line_hashes(path: Path) -> set[bytes]:
    with path.open("rb") as file:
        return {hashlib.sha256(line).digest() for line in file}


def _locations(path: Path, *, unless: set[bytes]) -> dict[str, Location]:
    locations, offset = {}, 0
    with path.open("rb") as file:
        for line in file:
            if hashlib.sha256(line).digest() not in unless:
                item = _record(line)
                content = hashlib.sha256(to_json(item, sort_keys=True).encode()).digest()
                locations[item["id"]] = Location(path, offset, item["revision"], content, item["turn"])
            offset += len(line)
    return locations


def _read(location: Location) -> Record:
    with location.path.open("rb") as file:
        file.seek(location.offset)
        return _record(file.readline())


def keyed_revisions(entries: Sequence[ItemChange]) -> list[str]:
    """The revisions whose keys these entries show. An added or removed item shows only its question.

    But a later turn's question is part of its episode's key.
    """
    sides = ((entry, side) for entry in entries for side in (entry.old, entry.new) if side)
    keyed = ((entry, side) for entry, side in sides if entry.change == CHANGED or (side.turn or 1) > 1)
    return list(dict.fromkeys(f"{entry.id}.{side.revision}" for entry, side in keyed))


def _shown(entry: ItemChange) -> dict[str, Any]:
    sides = [_read(location) for location in (entry.old, entry.new) if location]
    old, new = sides[0], sides[-1]  # the same record, if the item was added or removed
    fields = [name for name in new if old.get(name) != new[name]]
    beside = [(name, diff_text(to_json(old[name]), to_json(new[name]))) for name in _NOT_CONTENT if name in fields]
    return {
        "change": entry.change,
        "id": entry.id,
        "turn": new["turn"],
        **({"scenario_id": new["scenario_id"], "story": new["story"]} if new["turn"] else {}),
        "question": new["question"],
        "old_revision": entry.old and entry.old.revision,
        "new_revision": entry.new and entry.new.revision,
        "fields": fields,
        "diff": [(label, joined(pieces)) for label, pieces in diff_records(old, new)],
        "beside": beside,
    }


def reveal_changes(entries: Sequence[ItemChange], *, viewer: User | None) -> list[dict[str, Any]]:
    record_exposure(viewer=viewer, revision_ids=keyed_revisions(entries), via=Via.RELEASE)
    return [_shown(entry) for entry in entries]


def compare(old: Release, new: Release) -> tuple[list[ItemChange], dict[str, int]]:
    """The items that differ, and how many there are of each kind."""
    old_path, new_path = (checked_folder_of(each) / ITEMS for each in (old, new))
    before = _locations(old_path, unless=_line_hashes(new_path))
    after = _locations(new_path, unless=_line_hashes(old_path))
    both = [(key, before[key], location) for key, location in after.items() if key in before]
    changed = [ItemChange(CHANGED, key, was, now) for key, was, now in both if was.content != now.content]
    added = [ItemChange(ADDED, key, None, location) for key, location in after.items() if key not in before]
    removed = [ItemChange(REMOVED, key, location, None) for key, location in before.items() if key not in after]
    counts = {ADDED: len(added), REMOVED: len(removed), CHANGED: len(changed)}
    counts["unchanged"] = new.manifest["counts"]["items"] - len(added) - len(changed)
    return [*changed, *added, *removed], counts


def as_json(shown: dict[str, Any]) -> dict[str, Any]:
    parts: list[tuple[str, list[Piece]]] = [*shown["diff"], *shown["beside"]]
    diff = [{"label": label, "pieces": [vars(piece) for piece in pieces]} for label, pieces in parts]
    return {name: value for name, value in shown.items() if name != "beside"} | {"diff": diff}
