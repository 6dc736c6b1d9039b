"""The unit that writes one draft repair."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.models import Item
from annotation.records import Record
from generation.enums import Fate
from generation.models import Candidate
from generation.repairs.findings import screening_notes
from generation.repairs.problems import in_need, problems_of
from generation.screening.writer import ScreenedWriter
from generation.writing import placeholders
from generation.writing.checks import reply_faults
from generation.writing.faults import Fault
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario, item_values
from generation.writing.reply_schemas import DraftRepair, Knowledge, WrittenItem
from generation.writing.writer import Writer
from jobs.enums import Kind, UnitOutcome
from jobs.errors import PassedOver
from jobs.models import Job, Unit
from review.repair import live_siblings
from review.repair_checks import broken_by
from sombench_core.text import to_json


class RepairGoal(UnitGoal):
    """A lead may want drafts from several writers, or a second one after reading the first."""

    def parents(self) -> list[str]:
        [revision_id] = super().parents()
        if not in_need(Item.objects.filter(current=revision_id)).exists():
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        return [revision_id]

    def count_made(self) -> int:
        jobs = Job.objects.filter(project=self.job.project_id, kind=Kind.REPAIR, units__label=self.unit.label)
        drafts = Candidate.objects.filter(
            unit__job__in=jobs, unit__label=self.unit.label, unit__job__params__writer=self.job.params["writer"]
        )
        return int(drafts.filter(fate=Fate.DRAFT_REPAIR, created_at__gt=self.job.created_at).exists())

    def rivals(self) -> QuerySet[Unit]:
        return super().rivals().filter(job__params__writer=self.job.params["writer"])


def prompt_values(payload: dict[str, Any], parents: list[Record]) -> dict[str, str]:
    [found] = problems_of(payload, parents)
    return placeholders.for_item(payload, parents[0]) | {"reviews": to_json(found)}


def in_old_order(item: WrittenItem, record: Record) -> WrittenItem:
    """An option whose text is kept goes back to its place. Writers like to put the right one first."""
    kept = {option.text: option for option in item.options if option.text in record["options"]}
    new = [option for option in item.options if kept.get(option.text) is not option]
    options = [kept.pop(text) if text in kept else new.pop(0) for text in record["options"] if text in kept or new]
    return item.model_copy(update={"options": options + new})


def repaired_item(item: WrittenItem, record: Record) -> dict[str, Any]:
    values = item_values(in_old_order(item, record), record["language"], original=record, turn=record.get("turn"))
    # The bank stores no list of empty reasons, so one would pass for a change.
    return values if any(values["option_reasons"]) else values | {"option_reasons": []}


def repaired_story(story: str, rows: Sequence[Knowledge], record: Record) -> dict[str, Any]:
    # The table changes only with the story. Else the siblings would go back to review for nothing.
    knowledge = record["knowledge"] if story == record["story"] else [row.model_dump() for row in rows]
    return {"story": story, "language": record["language"], "knowledge": knowledge}


def _parse(written: DraftRepair, record: Record) -> ParsedScenario[DraftRepair]:
    story = repaired_story(written.story, written.knowledge, record)
    return ParsedScenario(written, story | {"items": [repaired_item(written.item, record)]})


def _own_faults(draft: ParsedScenario[DraftRepair], record: Record) -> Iterator[Fault]:
    [item] = draft.items
    if item["type"] != record["type"]:
        yield Fault("item_set", record["type"])
    if draft.story == record["story"] and all(record[name] == value for name, value in item.items()):
        yield Fault("no_op")


def _siblings_broken(drafted: dict[str, Any], record: Record) -> list[dict[str, str]]:
    if drafted["story"] == record["story"]:
        return []
    siblings = list(live_siblings(Item.with_set_aside.get(pk=record["id"])))
    broken = broken_by(drafted, siblings)
    return [{"revision": each.current_id, "question": each.current.question} for each in siblings if each.pk in broken]


def _admit(writer: Writer, draft: ParsedScenario[DraftRepair]) -> list[Fault]:
    notes = {"change": draft.written.note, "breaks": _siblings_broken(draft.content, writer.parents[0])}
    notes |= screening_notes(draft, writer.parent_ids)
    candidate = writer.candidate(Fate.DRAFT_REPAIR, draft.content, **draft.notes | notes)
    writer.finish_without_items("drafted", [candidate], only_if_wanted=True)
    return []


def write_repair(unit: Unit) -> None:
    writer = ScreenedWriter(RepairGoal(unit))
    replies = writer.write(
        DraftRepair,
        prompt_values(unit.payload, writer.parents),
        parse=lambda written: _parse(written, writer.parents[0]),
        check=lambda draft: reply_faults(
            unit.job, draft, writer.parents, own=_own_faults(draft, writer.parents[0]), numbered=False
        ),
        admit=lambda draft: _admit(writer, draft),
    )
    writer.reject_unless_admitted(replies)
