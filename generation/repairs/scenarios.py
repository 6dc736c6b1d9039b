"""The unit that drafts the repair of a whole scenario, or carries a parent's fix to a variant."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from annotation.enums import Status
from annotation.models import Item
from annotation.records import Record
from annotation.turns import MOST_TURNS, TURN_FIELDS
from generation.enums import Fate
from generation.parent_items import claimed_change, lapsed_parents
from generation.prompts import shipped
from generation.repairs.findings import screening_notes
from generation.repairs.problems import in_need, problems_of
from generation.repairs.working import RepairGoal, repaired_item, repaired_story
from generation.screening.writer import ScreenedWriter
from generation.writing import placeholders
from generation.writing.checks import band_near, reply_faults
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.reply_schemas import Knowledge, Line, Shape, Story, WrittenItem, WrittenTurn
from generation.writing.writer import Writer
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver
from jobs.models import Unit
from review.repair import MOST_ITEMS
from sombench_core.text import to_json

_FIELDS = ("type", "question", "options", "answer", "option_reasons", "reference", "points", "rationale", "evidence")


class RepairedItem(WrittenItem):
    source: int


class ScenarioRepair(Shape):
    story: Story
    knowledge: list[Knowledge] = Field(max_length=20)
    items: list[RepairedItem] = Field(max_length=MOST_ITEMS)
    note: Line


class RepairedTurn(WrittenTurn, RepairedItem):
    pass


class EpisodeRepair(ScenarioRepair):
    items: list[RepairedTurn] = Field(max_length=MOST_TURNS)  # type: ignore[assignment]


Draft = ParsedScenario[ScenarioRepair]


class _ScenarioGoal(RepairGoal):
    """A payload's revisions are the scenario's `size` items, then the parents of the stale ones, before and after."""

    def parents(self) -> list[str]:
        own = self.payload["revisions"][: self.payload["size"]]
        items = Item.objects.filter(current__in=own).exclude(status=Status.DISCARDED)
        fixed_again = lapsed_parents([after for _before, after in self.payload["parents"].values()]).values()
        if items.count() != len(own) or not in_need(items).exists() or UnitOutcome.PARENT_CHANGED in fixed_again:
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        return list(self.payload["revisions"])


def _parent_fix(payload: dict[str, Any], records: list[Record]) -> dict[str, Any] | None:
    own, by_id = records[: payload["size"]], dict(zip(payload["revisions"], records, strict=True))
    pairs = {n: payload["parents"][each["id"]] for n, each in enumerate(own, 1) if each["id"] in payload["parents"]}
    if not pairs:
        return None

    def side(place: int) -> dict[str, Any]:
        parents = {number: by_id[pair[place]] for number, pair in pairs.items()}
        items = [{"source": number, **placeholders.item_for_writer(each)} for number, each in parents.items()]
        return {"story": next(iter(parents.values()))["story"], "items": items}

    kind = own[0]["variant"]
    meaning = shipped(own[0]["language"])["variant_kinds"].get(kind, "")
    return {"variant_kind": kind, "meaning": meaning, "parent_before": side(0), "parent_after": side(1)}


def _to_keep(record: Record) -> dict[str, Any]:
    """What the story must still be after the repair."""
    kept = {"length": placeholders.length_in_words(record["language"], band_near(record))} if record["story"] else {}
    if meaning := shipped(record["language"])["variant_kinds"].get(record["variant"]):
        kept |= {"meaning": meaning, "change": claimed_change(record["id"], record["scenario_id"])}
    return kept


def prompt_values(payload: dict[str, Any], records: list[Record]) -> dict[str, str]:
    own = records[: payload["size"]]
    items = [{"source": number, **placeholders.item_for_writer(each)} for number, each in enumerate(own, 1)]
    problems = [{"source": n, "problems": found} for n, found in enumerate(problems_of(payload, own), 1) if found]
    return placeholders.for_item(payload, own[0]) | {
        "original": to_json({"story": own[0]["story"], "knowledge": own[0]["knowledge"], "items": items}),
        "keep": to_json(_to_keep(own[0])),
        "reviews": to_json(problems),
        "parent": to_json(_parent_fix(payload, records)),
    }


def _parse(written: ScenarioRepair, records: list[Record]) -> Draft:
    given = {item.source: item for item in written.items}
    fields = (*_FIELDS, *TURN_FIELDS) if records[0]["turn"] else _FIELDS
    items = [
        repaired_item(given[number], record) if number in given else {name: record[name] for name in fields}
        for number, record in enumerate(records, 1)
    ]
    changed = [each["id"] for each, item in zip(records, items, strict=True) if each | item != each]
    story = repaired_story(written.story, written.knowledge, records[0])
    return ParsedScenario(written, story | {"items": items}, changed=changed)


def _own_faults(draft: Draft, records: list[Record], payload: dict[str, Any]) -> Iterator[Fault]:
    sources = [item.source for item in draft.written.items]
    if len(set(sources)) != len(sources) or not set(sources) <= set(range(1, len(records) + 1)):
        yield Fault("sources", str(len(records)))
    for number, (item, record) in enumerate(zip(draft.items, records, strict=True), 1):
        if item["type"] != record["type"]:
            yield Fault("too_much", "type", number)
    # A variant may well need none of its parent's fix.
    if draft.story == records[0]["story"] and not draft.notes["changed"] and not payload["parents"]:
        yield Fault("no_op")


def _check(unit: Unit, draft: Draft, records: list[Record]) -> list[Fault]:
    faults = reply_faults(unit.job, draft, records, own=_own_faults(draft, records, unit.payload))
    if draft.story != records[0]["story"]:
        return faults
    # An item that nobody complained of, and that the draft leaves alone, is not the writer's to answer for.
    at_issue = {*draft.notes["changed"], *unit.payload["at_issue"]}
    # But a changed turn may break those after it.
    changed_turns = [each["turn"] for each in records if each["turn"] and each["id"] in draft.notes["changed"]]
    at_issue.update(each["id"] for each in records[min(changed_turns, default=len(records)) :])
    return [fault for fault in faults if not fault.item or records[fault.item - 1]["id"] in at_issue]


def _admit(writer: Writer, draft: Draft) -> list[Fault]:
    notes = draft.notes | {"change": draft.written.note} | screening_notes(draft, writer.parent_ids)
    candidate = writer.candidate(Fate.DRAFT_REPAIR, draft.content, **notes)
    writer.finish_without_items("drafted", [candidate], only_if_wanted=True)
    return []


def write_scenario_repair(unit: Unit) -> None:
    writer = ScreenedWriter(_ScenarioGoal(unit))
    values = prompt_values(unit.payload, writer.parents)
    writer.parents = records = writer.parents[: unit.payload["size"]]
    schema: type[ScenarioRepair] = EpisodeRepair if records[0]["turn"] else ScenarioRepair
    replies = writer.write(
        schema,
        values,
        parse=lambda written: _parse(written, records),
        check=lambda draft: _check(unit, draft, records),
        admit=lambda draft: _admit(writer, draft),
    )
    writer.reject_unless_admitted(replies)
