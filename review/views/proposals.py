"""Reviewers' proposals, as the editor's page offers them."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from accounts.models import Member
from annotation.diff import diff_records
from annotation.enums import Via
from annotation.models import Item
from annotation.records import Record
from review.models import Review
from review.proposals import combined_values, open_proposals, proposal_id, proposal_record, proposed_values
from review.reviewers_left import ReviewersLeft


def _offer(record: Record, reviews: Sequence[Review], values: Record, left: ReviewersLeft) -> dict[str, Any]:
    query = urlencode([("proposal", proposal_id(each)) for each in reviews])
    return {
        "question": record["question"],
        "address": f"{reverse('edit', args=[record['id']])}?{query}",
        "diff": diff_records(record, record | values),
        "keeps_rationale": "answer" in values and "rationale" not in values and bool(record["rationale"]),
        "keeps_reactions": len(record["reactions"]) > 1
        and any(
            text not in record["options"] and reaction in record["reactions"]
            for text, reaction in zip(values.get("options", ()), values.get("reactions", ()), strict=False)
        ),
        "turn": record["turn"],
        "leaves_too_few": not left.enough(without={each.answer.assignment.member.user_id for each in reviews}),
    }


def proposal_offers(
    member: Member, items: Sequence[Item], records: Mapping[str, Record], left: ReviewersLeft
) -> list[dict[str, Any]]:
    """`records` are the items' current revisions. An item's proposals are also offered together, if that adds up."""
    offers = []
    for item_id, reviews in open_proposals(member, items, Via.PAGE).items():
        record, apart = records[item_id], [proposed_values(each) for each in reviews]
        for review, values in zip(reviews, apart, strict=True):
            offers.append(_offer(record, [review], values, left) | {"review": proposal_record(member, review)})
        if (together := combined_values(reviews)) and together not in apart:
            offers.append(_offer(record, reviews, together, left))
    return offers
