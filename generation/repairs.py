"""Asking the writer for a draft repair from the reviewers' notes. A draft changes nothing until a lead accepts it."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.enums import Status, Via
from annotation.models import Item
from annotation.records import Record
from generation import prompts
from generation.checks import item_faults
from generation.converting import item_values, with_story_for_writer
from generation.faults import Fault
from generation.models import Candidate, Fate
from generation.parents import paradigm_revision_of
from generation.plans import JobPlan, JobRequest
from generation.reply_schemas import DraftRepair, WrittenItem
from generation.writing import MOST_CALLS, Writer, paradigm_text, records_of
from jobs.models import Unit
from review.enums import Ending
from review.models import Outcome, Review, Ruling
from review.repair import Proposal, Repair, plan_repair
from review.rounds.history import anonymous_review
from sombench_core.errors import Conflict
from sombench_core.text import to_json


def plan_draft_repair(order: JobRequest, *, item: Item) -> JobPlan:
    if item.status != Status.NEEDS_REVISION:
        raise Conflict(_("Only an item that needs revision can get a draft repair."))
    prompt = prompts.versions_of(order.project, "repair")[0]
    payload = {
        "revisions": [item.current_id],
        "paradigm_revision": paradigm_revision_of(item),
        "prompt": prompt.pk,
        "seed": order.seed,
    }
    return JobPlan(
        order=order,
        kind="repair",
        handler=f"{__name__}.write_repair",
        units=[(item.pk, payload)],
        items=1,
        most_calls=MOST_CALLS,
        prompts=[prompt],
        sample=lambda: (prompt_for(prompt.text, payload), [item.current_id]),
        width=1,
        adds_items=False,
    )


def _grounds(item_id: str, revision_id: str) -> list[Review]:
    """The reviews that asked for the repair: the revision's own, or else the ruling on a dispute of the item."""
    if outcome := Outcome.objects.filter(revision_id=revision_id, result=Status.NEEDS_REVISION).first():
        review_ids = outcome.review_ids
    else:
        review_ids = [Ruling.objects.filter(revision__item=item_id, ending=Ending.REPAIRED).latest("number").review_id]
    reviews = Review.objects.select_related("answer__assignment").in_bulk(review_ids)
    return [reviews[review_id] for review_id in review_ids]


def prompt_for(text: str, payload: dict[str, Any]) -> str:
    [record] = records_of(payload["revisions"])
    values = {
        "paradigm": prompts.paradigm_brief(paradigm_text(payload["paradigm_revision"]), record["language"]),
        "original": to_json(with_story_for_writer(record)),
        "reviews": to_json([anonymous_review(review) for review in _grounds(record["id"], payload["revisions"][0])]),
    }
    return prompts.fill(text, values)


def _in_old_order(item: WrittenItem, record: Record) -> WrittenItem:
    """An option whose text is kept goes back to its place. Writers like to put the right one first."""
    kept = {option.text: option for option in item.options if option.text in record["options"]}
    new = [option for option in item.options if kept.get(option.text) is not option]
    options = [kept.pop(text) if text in kept else new.pop(0) for text in record["options"] if text in kept or new]
    return item.model_copy(update={"options": options + new})


def write_repair(unit: Unit) -> None:
    writer = Writer(unit)
    [record] = records_of(unit.payload["revisions"])
    language = record["language"]

    def check(written: DraftRepair) -> list[Fault]:
        item = item_values(_in_old_order(written.item, record), language)
        faults = list(item_faults(item, story=written.story, language=language, number=0))
        if bool(written.story) != bool(record["story"]):
            faults.append(Fault("too_much", "story"))
        if item["type"] != record["type"]:
            faults.append(Fault("item_set", record["type"]))
        if written.story == record["story"] and all(record[name] == value for name, value in item.items()):
            faults.append(Fault("no_op"))
        return faults

    content: dict[str, Any] = {}
    for draft in writer.drafts(DraftRepair, prompt_for(writer.prompt.text, unit.payload), check):
        if draft.written:
            content = {
                "story": draft.written.story,
                "language": language,
                "items": [item_values(_in_old_order(draft.written.item, record), language)],
            }
            # The table follows the story: a change to it alone would send the siblings back to review for nothing.
            retold = draft.written.story != record["story"]
            content["knowledge"] = (
                [row.model_dump() for row in draft.written.knowledge] if retold else record["knowledge"]
            )
            if not draft.faults:
                drafted = writer.candidate(Fate.DRAFT_REPAIR, content, change=draft.written.note)
                return writer.conclude("drafted", [drafted], if_wanted=True)
    writer.conclude("rejected", [writer.candidate(Fate.REJECTED, content, faults=draft.faults)])


def proposal_of(draft: Candidate) -> Proposal:
    origin = {
        "kind": "person",
        "drafted_by": draft.model,
        "prompt_version": draft.prompt.number,
        "job": draft.unit.job_id,
        "candidate": draft.pk,
    }
    base = int(draft.unit.payload["revisions"][0].rpartition(".")[2])
    return Proposal(
        base,
        {"story": draft.content["story"], "knowledge": draft.content["knowledge"], **draft.content["items"][0]},
        draft.notes["change"],
        origin,
    )


def plan_accepting(*, member: Member, item: Item, draft: Candidate, note: str, values: Mapping[str, Any]) -> Repair:
    """The draft, with `values` laid over it, as the lead's own edit."""
    proposal = proposal_of(draft)
    return plan_repair(
        member=member,
        item=item,
        base=proposal.base,
        note=note or proposal.note,
        values={**proposal.values, **values},
        via=Via.API,
        origin=proposal.origin,
    )
