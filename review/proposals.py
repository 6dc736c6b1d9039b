"""The corrected text that reviewers propose with `revise`, as edits that an editor can take."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.access import may_open
from annotation.editing import BY_PERSON, OPTIONS_AND_KEY
from annotation.enums import Status, Via
from annotation.following_options import following, turn_following, with_key_following
from annotation.keys import reveal
from annotation.models import Item, ItemRevision
from annotation.records import Record, item_content, scenario_content
from review.enums import Purpose, SeatState, Verdict
from review.models import Review
from review.repair import Edit, Proposal
from review.rounds.seats import unfinished_seats
from sombench_core.errors import Conflict, Invalid, NotFound
from sombench_core.ids import owner_of
from sombench_core.text import MAX_NOTE, to_json

_CONTENT = ("paradigm", "scenario_revision")


def proposal_id(review: Review) -> str:
    """It changes if the reviewer corrects their text, so a click takes only what its page showed."""
    return f"{review.pk}-{hashlib.sha256(to_json(review.proposal, sort_keys=True).encode()).hexdigest()[:8]}"


def _as_last_said(review: Review) -> Review:
    """A correction after the outcome leaves the stored review alone, but is what its author now proposes."""
    for correction in review.corrections.all():
        for name in ("verdict", "problems", "note", "proposal"):
            setattr(review, name, getattr(correction, name))
    return review


def _readable_reviews(member: Member, items: Sequence[Item]) -> list[Review]:
    """None for someone whose own verdicts on the scenario are still to come. A catch's are about a planted key."""
    if unfinished_seats(member).filter(round__scenario_revision__scenario=items[0].scenario_id).exists():
        return []
    reviews = Review.objects.filter(answer__revision__item__in=items).exclude(answer__assignment__purpose=Purpose.CATCH)
    related = ["answer__assignment__member__user", *(f"answer__revision__{name}" for name in _CONTENT)]
    reviews = reviews.select_related(*related).prefetch_related("corrections")
    return [_as_last_said(each) for each in reviews.order_by("answer__assignment__finished_at", "pk")]


def _standing(reviews: Sequence[Review]) -> list[Review]:
    proposing = [each for each in reviews if each.verdict == Verdict.REVISE and each.proposal]
    return [each for each in proposing if each.answer.assignment.state != SeatState.VOIDED]


def _same_text(one: ItemRevision, other: ItemRevision) -> bool:
    texts = [(scenario_content(each.scenario_revision), item_content(each)) for each in (one, other)]
    return texts[0] == texts[1]


def by_item(reviews: Sequence[Review]) -> dict[str, list[Review]]:
    found = defaultdict(list)
    for review in reviews:
        found[owner_of(review.answer.revision_id)].append(review)
    return dict(found)


def open_proposals(member: Member, items: Sequence[Item], via: Via) -> dict[str, list[Review]]:
    """By item of one scenario, in turn order: the reviews that propose a change to its text. It records the sight."""
    live = [each for each in items if may_open(member, each) and each.status != Status.DISCARDED]
    if not live:
        return {}
    reviews = _standing(_readable_reviews(member, live))
    now = ItemRevision.objects.select_related(*_CONTENT).in_bulk([each.current_id for each in live] if reviews else [])
    current = {each.item_id: each for each in now.values()}
    reviews = [each for each in reviews if _same_text(each.answer.revision, current[each.answer.revision.item_id])]
    reveal(viewer=member.user, revision_ids=sorted({each.answer.revision_id for each in reviews}), via=via)
    return by_item(sorted(reviews, key=lambda each: current[each.answer.revision.item_id].turn or 0))


def _moves_by_reaction(revision: ItemRevision, values: Record) -> list[str | None]:
    """A reworded option is known by the reaction that it keeps, wherever it goes and however many options there are."""
    gone = [place for place, text in enumerate(revision.options) if text not in values["options"]]
    kept = Counter(revision.reactions[place] for place in gone)
    moves = {revision.reactions[place]: revision.moves[place] for place in gone}
    return [
        moves[reaction] if text not in revision.options and kept[reaction] == 1 else move
        for text, reaction, move in zip(values["options"], values["reactions"], values["moves"], strict=True)
    ]


def proposed_values(review: Review) -> Record:
    """The fields of the reviewed revision that the proposal replaces."""
    revision = review.answer.revision
    values = with_key_following(vars(revision), review.proposal or {})
    if "options" in values and revision.option_reasons:
        values["option_reasons"] = following(revision.option_reasons, revision.options, values["options"])
    values = turn_following(vars(revision), values.get("options", revision.options)) | values
    if "moves" in values and len(revision.reactions) == len(revision.options):
        values["moves"] = _moves_by_reaction(revision, values)
    return values


def combined_values(reviews: Sequence[Review]) -> Record | None:
    """None if two of them change one field in different ways. A key means nothing apart from its options."""
    proposed = [proposed_values(each) for each in reviews]
    values = {name: value for each in proposed for name, value in each.items()}

    def agrees(each: Mapping[str, Any]) -> bool:
        names = each.keys() | (OPTIONS_AND_KEY if each.keys() & OPTIONS_AND_KEY else set())
        return all(each.get(name) == values.get(name) for name in names)

    return values if all(map(agrees, proposed)) else None


def combined_edits(reviews: Sequence[Review]) -> dict[str, Record] | None:
    """`combined_values` by item. None if any clash, as do two different texts for the story that the items share."""
    edits = {item_id: combined_values(each) for item_id, each in by_item(reviews).items()}
    agreed = {item_id: values for item_id, values in edits.items() if values is not None}
    stories = {values["story"] for values in agreed.values() if "story" in values}
    return agreed if len(agreed) == len(edits) and len(stories) < 2 else None


def _check_open(member: Member, item: Item, reviews: Sequence[Review]) -> None:
    if item.status == Status.DISCARDED or not all(_same_text(r.answer.revision, item.current) for r in reviews):
        raise Conflict(_("The item has changed since this text was proposed. Nothing was saved."))
    if not may_open(member, item):
        raise Conflict(_("This item no longer needs revision. Nothing was saved."))


def chosen_proposal(member: Member, item: Item, ids: Sequence[str], *, begun: bool = False) -> Proposal:
    """These proposals as one edit. It is part of the key of its `reviewed` revisions: record that sight to show it.

    They are for this item, or for any turns of its episode.
    An edit that has `begun` from them holds their text, so it is theirs too whatever has happened to them since.
    """
    wanted = {each.rpartition("-")[0] for each in ids}
    turns = item.scenario.items.select_related("current") if item.scenario.is_episode else []
    items = {each.pk: each for each in (*turns, item)}
    readable = _readable_reviews(member, list(items.values()))
    reviews = sorted((each for each in readable if each.pk in wanted), key=lambda each: each.answer.revision.turn or 0)
    if not reviews or len(reviews) != len(wanted):
        raise NotFound
    edits = combined_edits(reviews)
    if not begun:
        for item_id, of_item in by_item(reviews).items():
            _check_open(member, items[item_id], of_item)
        if not set(ids) <= set(map(proposal_id, _standing(readable))):
            raise Conflict(_("This proposal has been corrected or voided since you opened it. Nothing was saved."))
        if edits is None:
            message = _("These proposals change the same field in different ways. Take one of them.")
            raise Invalid({"proposals": message})
    edits = edits or {}
    stories = [values.pop("story") for values in edits.values() if "story" in values]
    return Proposal(
        base=item.current.number,
        values=edits.get(item.pk, {}) | ({"story": stories[0]} if stories else {}),
        note="\n".join(dict.fromkeys(each.note for each in reviews))[:MAX_NOTE],
        origin=BY_PERSON | {"proposed_in_review": True},
        siblings={pk: Edit(items[pk].current.number, values) for pk, values in edits.items() if pk != item.pk},
        proposers=[
            (
                each.answer.assignment.member.user,
                "" if "story" in (each.proposal or {}) else each.answer.revision.item_id,
            )
            for each in reviews
        ],
        reviewed=sorted({each.answer.revision_id for each in reviews}),
        ids=list(dict.fromkeys(ids)),
    )


def proposal_record(viewer: Member, review: Review) -> Record:
    seat = review.answer.assignment
    return {
        "id": proposal_id(review),
        "role": seat.role if seat.adjudicates else "reviewer",
        "problems": review.problems,
        "note": review.note,
        "fields": proposed_values(review),
    } | ({"name": seat.member.user.username} if viewer.is_lead else {})
