"""The unit that writes one draft repair."""

from typing import Any

from django.db.models import QuerySet

from annotation.enums import Status
from annotation.models import Item
from annotation.records import Record
from generation.enums import Fate
from generation.models import Candidate
from generation.writing import placeholders
from generation.writing.checks import item_faults, storage_faults
from generation.writing.faults import Fault
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario, item_values
from generation.writing.reply_schemas import DraftRepair, WrittenItem
from generation.writing.writer import Writer
from jobs.enums import Kind, UnitOutcome
from jobs.errors import PassedOver
from jobs.models import Job, Unit
from review.enums import Ending
from review.models import Outcome, Review, Ruling
from review.rounds.history import anonymous_review
from sombench_core.text import to_json


class _RepairGoal(UnitGoal):
    """A lead may want drafts from several writers, or a second one after reading the first."""

    def parents(self) -> list[str]:
        [revision_id] = super().parents()
        if not Item.objects.filter(current=revision_id, status=Status.NEEDS_REVISION).exists():
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        return [revision_id]

    def count_made(self) -> int:
        jobs = Job.objects.filter(project=self.job.project_id, kind=Kind.REPAIR, units__label=self.unit.label)
        drafts = Candidate.objects.filter(unit__job__in=jobs, unit__job__params__writer=self.job.params["writer"])
        return int(drafts.filter(fate=Fate.DRAFT_REPAIR, created_at__gt=self.job.created_at).exists())

    def rivals(self) -> QuerySet[Unit]:
        return super().rivals().filter(job__params__writer=self.job.params["writer"])


def _reviews_behind(item_id: str, revision_id: str) -> list[Review]:
    """The reviews that asked for the repair: the revision's own, or else the ruling on a dispute of the item."""
    if outcome := Outcome.objects.filter(revision_id=revision_id, result=Status.NEEDS_REVISION).first():
        review_ids = outcome.review_ids
    else:
        review_ids = [Ruling.objects.filter(revision__item=item_id, ending=Ending.REPAIRED).latest("number").review_id]
    reviews = Review.objects.select_related("answer__assignment").in_bulk(review_ids)
    return [reviews[review_id] for review_id in review_ids]


def prompt_values(payload: dict[str, Any], parents: list[Record]) -> dict[str, str]:
    reviews = [anonymous_review(review) for review in _reviews_behind(parents[0]["id"], payload["revisions"][0])]
    return placeholders.for_item(payload, parents[0]) | {"reviews": to_json(reviews)}


def _in_old_order(item: WrittenItem, record: Record) -> WrittenItem:
    """An option whose text is kept goes back to its place. Writers like to put the right one first."""
    kept = {option.text: option for option in item.options if option.text in record["options"]}
    new = [option for option in item.options if kept.get(option.text) is not option]
    options = [kept.pop(text) if text in kept else new.pop(0) for text in record["options"] if text in kept or new]
    return item.model_copy(update={"options": options + new})


def _parse(written: DraftRepair, record: Record) -> ParsedScenario[DraftRepair]:
    story, language = written.story, record["language"]
    item = item_values(_in_old_order(written.item, record), language)
    # The table changes only with the story. Else the siblings would go back to review for nothing.
    knowledge = record["knowledge"] if story == record["story"] else [row.model_dump() for row in written.knowledge]
    return ParsedScenario(written, {"story": story, "language": language, "items": [item], "knowledge": knowledge})


def _check(draft: ParsedScenario[DraftRepair], record: Record) -> list[Fault]:
    [item] = draft.items
    faults = list(item_faults(draft))
    if bool(draft.story) != bool(record["story"]):
        faults.append(Fault("too_much", "story"))
    if item["type"] != record["type"]:
        faults.append(Fault("item_set", record["type"]))
    if draft.story == record["story"] and all(record[name] == value for name, value in item.items()):
        faults.append(Fault("no_op"))
    return faults or storage_faults(draft)


def _admit(writer: Writer, draft: ParsedScenario[DraftRepair]) -> list[Fault]:
    candidate = writer.candidate(Fate.DRAFT_REPAIR, draft.content, change=draft.written.note)
    writer.finish_without_items("drafted", [candidate], only_if_wanted=True)
    return []


def write_repair(unit: Unit) -> None:
    writer = Writer(_RepairGoal(unit))
    replies = writer.write(
        DraftRepair,
        prompt_values(unit.payload, writer.parents),
        parse=lambda written: _parse(written, writer.parents[0]),
        check=lambda draft: _check(draft, writer.parents[0]),
        admit=lambda draft: _admit(writer, draft),
    )
    writer.reject_unless_admitted(replies)
