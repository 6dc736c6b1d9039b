"""The working bank, or a part of it, as a file, in the order of creation. An episode's turns stand together."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from accounts import audit
from accounts.enums import Action
from accounts.models import Member, Project, User
from annotation import spreadsheets
from annotation.enums import Status, Via
from annotation.export_columns import META_CHECKSUM, meta_checksum
from annotation.filters import ItemFilter, check_filter
from annotation.keys import reveal
from annotation.records import Record
from sombench_core.db import chunks
from sombench_core.responses import attachment
from sombench_core.tables import csv_lines
from sombench_core.text import to_json

CONTENT_TYPES = {
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_LISTED = ("current_id", "current__options", "current__turn", "scenario", "position", "status", "batch__name")


def _in_order(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for item in sorted(items, key=lambda each: each["position"]):
        groups.setdefault(item["scenario"] if item["current__turn"] else item["current_id"], []).append(item)
    return [item for group in groups.values() for item in sorted(group, key=lambda each: each["current__turn"] or 0)]


class Export:
    def __init__(self, *, project: Project, viewer: User | None, wanted: ItemFilter | None = None) -> None:
        self.viewer = viewer
        wanted = wanted or ItemFilter()
        # A filter on the key also tells something of the items that it leaves out, and no sight records that.
        keys = not any(member.takes_seats for member in project.members.filter(user=viewer))
        check_filter(wanted, keys=keys)
        items = wanted.apply(project.items.all(), search_keys=keys)
        found = list(items.values(*_LISTED))
        # A file with some of an episode's turns couldn't be imported.
        live = ~Q(status=Status.DISCARDED)
        episodes = {each["scenario"] for each in found if each["current__turn"] and each["status"] != Status.DISCARDED}
        matched = {each["current_id"] for each in found}
        for chunk in chunks(sorted(episodes) if wanted.given() else []):
            turns = project.items.filter(live, scenario__in=chunk).values(*_LISTED)
            found += [each for each in turns if each["current_id"] not in matched]
        self._states = {
            each["current_id"]: {"status": each["status"], "batch": each["batch__name"]} for each in _in_order(found)
        }
        self._option_count = max([4, *(len(each["current__options"]) for each in found)])
        self._has_turns = any(each["current__turn"] for each in found)
        self.count = len(self._states)
        self.other_turns = self.count - len(matched)  # those that are here only to make their episodes whole
        audit.record(Action.EXPORTED, actor=viewer, project=project, items=self.count)

    def records(self) -> Iterator[Record]:
        for chunk in chunks(list(self._states)):
            records = reveal(viewer=self.viewer, revision_ids=chunk, via=Via.EXPORT)
            for revision_id, record in zip(chunk, records, strict=True):
                yield record | self._states[revision_id] | {META_CHECKSUM: meta_checksum(record["meta"])}

    def pieces(self, file_format: str) -> Iterator[bytes]:
        if file_format == "jsonl":
            return (f"{to_json(record)}\n".encode() for record in self.records())
        header = spreadsheets.header_for(self._option_count, turns=self._has_turns)
        rows = (spreadsheets.cells_of(record, self._option_count, turns=self._has_turns) for record in self.records())
        if file_format == "csv":
            return (piece.encode() for piece in csv_lines(header, rows))
        return iter([spreadsheets.workbook(header, rows)])


def bank_download(member: Member, file_format: str, wanted: ItemFilter | None = None) -> HttpResponse:
    pieces = Export(project=member.project, viewer=member.user, wanted=wanted).pieces(file_format)
    return attachment(f"{member.project.slug}-items.{file_format}", b"".join(pieces), CONTENT_TYPES[file_format])
