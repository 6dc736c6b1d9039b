"""Reviewers' proposals, as the editor's page offers them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from accounts.models import Member
from annotation.diff import diff_records
from annotation.enums import Via
from annotation.following_options import key_following, key_left_behind
from annotation.models import Item
from annotation.records import Record
from review.models import Review
from review.proposals import (
    by_item,
    combined_edits,
    combined_values,
    open_proposals,
    proposal_id,
    proposal_record,
    proposed_values,
)
from review.reviewers_left import ReviewersLeft


def proposals_query(ids: Iterable[str]) -> str:
    return urlencode([("proposal", each) for each in ids])


def _change(record: Record, values: Record) -> dict[str, Any]:
    new = record | values
    changes_key = new["answer"] != key_following(record["answer"], record["options"], new["options"])
    return {
        "question": record["question"],
        "diff": diff_records(record, new),
        "key_left_behind": key_left_behind(record, new),
        "keeps_rationale": changes_key and "rationale" not in values and bool(record["rationale"]),
        "keeps_reactions": len(record["reactions"]) > 1
        and any(
            text not in record["options"] and reaction in record["reactions"]
            for text, reaction in zip(values.get("options", ()), values.get("reactions", ()), strict=False)
        ),
        "turn": record["turn"],
    }


def _taking(reviews: Sequence[Review], left: ReviewersLeft) -> dict[str, Any]:
    """It opens the editor on the first review's item."""
    editor = reverse("edit", args=[reviews[0].answer.revision.item_id])
    return {
        "address": f"{editor}?{proposals_query(map(proposal_id, reviews))}",
        "leaves_too_few": not left.enough(without={each.answer.assignment.member.user_id for each in reviews}),
    }


def _offer(member: Member, record: Record, review: Review, left: ReviewersLeft) -> dict[str, Any]:
    said = {"review": proposal_record(member, review)}
    return _change(record, proposed_values(review)) | _taking([review], left) | said


def proposal_offers(
    member: Member, items: Sequence[Item], records: Mapping[str, Record], left: ReviewersLeft
) -> dict[str, Any]:
    """`records` are the items' current revisions.

    An item's proposals are also offered together, if that adds up. So are those for all of an episode's turns.
    """
    offers, proposals = [], open_proposals(member, items, Via.PAGE)
    for item_id, reviews in proposals.items():
        offers += [_offer(member, records[item_id], each, left) for each in reviews]
        if (together := combined_values(reviews)) and together not in map(proposed_values, reviews):
            offers.append(_change(records[item_id], together) | _taking(reviews, left))
    every = [review for reviews in proposals.values() for review in reviews]
    several_turns = len(proposals) > 1 and items[0].scenario.is_episode
    all_turns = _taking(every, left) if several_turns and combined_edits(every) else None
    return {"offers": offers, "several_turns": several_turns, "all_turns": all_turns}


def left_out_offers(
    member: Member,
    reviews: Sequence[Review],
    taken: Sequence[Review],
    records: Mapping[str, Record],
    left: ReviewersLeft,
) -> list[dict[str, Any]]:
    """The proposals that a save would drop. One that clashes with those `taken` can only be read."""
    return [
        _offer(member, records[item_id], each, left) | {"fits": combined_edits([*taken, each]) is not None}
        for item_id, of_item in by_item(reviews).items()
        for each in of_item
    ]
