"""What a release would hold if it were frozen now."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import F

from accounts.models import Project
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.proposers import proposers
from annotation.records import Record
from annotation.unrecorded import unrecorded_records
from releases.freezing.episodes import HeldBack, keep_whole, live_episodes
from releases.freezing.flagged import count_dismissed, flags_on, with_doubted_parent
from review.figures.funnel import funnel_from_groups, with_review_history
from review.models import Outcome, Review
from sombench_core.db import chunks
from sombench_core.ids import number_of, owner_of


@dataclass(frozen=True)
class Selection:
    revision_ids: list[str]
    funnel: dict[str, int]
    candidate_ids: set[str]  # the items that the filter matches
    flags: dict[str, str]  # the open flags that go in, as `flags_on` gives them
    flagged: dict[str, int]  # for the manifest
    held_back: list[HeldBack]
    turns_held_back: int  # the verified ones that match, but for those counted as flagged and left out


def fingerprint(revision_ids: list[str], flag_ids: Iterable[str]) -> str:
    """Ties a freeze to the preview that the lead approved."""
    return hashlib.sha256(" ".join([*revision_ids, *sorted(flag_ids)]).encode()).hexdigest()[:32]


def select(project: Project, wanted: ItemFilter, *, without_flagged: bool) -> Selection:
    # One statement, so that the items and the funnel agree. Everything else that a freeze reads never changes.
    items = with_review_history(wanted.apply(project.items.all())).order_by("position")
    rows = list(items.values_list("current_id", "status", "reviewed_before"))
    verified = [revision_id for revision_id, status, _before in rows if status == Status.VERIFIED]
    whole, _held_back = keep_whole(verified, episodes := live_episodes(project))
    flags = flags_on(project, whole)
    left_out, flags = (set(flags.values()), {}) if without_flagged else (set(), flags)
    chosen, held_back = keep_whole(verified, episodes, left_out)
    apart = set(verified).difference(chosen)
    return Selection(
        chosen,
        # A release's funnel ends in exactly its items, so those left out are counted apart.
        funnel_from_groups((status, before, 1) for revision_id, status, before in rows if revision_id not in apart),
        {owner_of(revision_id) for revision_id, _status, _before in rows},
        flags,
        {
            "included": len(set(flags.values())),
            "left_out": len(left_out),
            "dismissed": count_dismissed(project, chosen),
            "doubted_parent": len(with_doubted_parent(project, chosen)),
        },
        held_back,
        len(apart - left_out),
    )


# Read as columns, since building models would slow a large freeze.
_REVIEW = {
    "reviewer": "answer__assignment__member__pseudonym",
    "scripted": "answer__assignment__member__user__is_scripted",
    "exposed": "answer__assignment__exposed",
    "role": "answer__assignment__role",
    "answer": "answer__given",
    **{name: name for name in ("matched", "verdict", "problems", "note")},
    **{name: f"answer__assignment__{name}" for name in ("coherent", "boundaries_clear", "scenario_note")},
}


def _reviewed(revision_ids: Sequence[str]) -> dict[str, Record]:
    """By revision: why its reviewers' outcome was what it was, and the reviews that its last outcome rests on."""
    found = Review.objects.filter(answer__revision_id__in=revision_ids).values_list("pk", *_REVIEW.values())
    reviews = {pk: dict(zip(_REVIEW, values, strict=True)) for pk, *values in found}
    outcomes = Outcome.objects.filter(revision_id__in=revision_ids).order_by("pk")
    reviewed: dict[str, Record] = {}
    for revision_id, reason, settings, *review_ids in outcomes.values_list(
        "revision_id", "reason", "settings", "first_id", "second_id", "adjudication_id"
    ):
        row = reviewed.setdefault(revision_id, {"reason": reason, "settings": settings})
        row["reviews"] = [reviews[each] for each in review_ids if each]
    return reviewed


def _proposers(revision_ids: Sequence[str]) -> dict[str, set[str]]:
    """By item, the pseudonyms of the reviewers whose proposed text went into these revisions or earlier ones."""
    rows = proposers().filter(item__in=map(owner_of, revision_ids), user__memberships__project=F("item__project"))
    released, found = {owner_of(each): number_of(each) for each in revision_ids}, defaultdict(set)
    for revision_id, pseudonym in rows.values_list("revision", "user__memberships__pseudonym"):
        if number_of(revision_id) <= released[owner_of(revision_id)]:
            found[owner_of(revision_id)].add(pseudonym)
    return found


def release_rows(selection: Selection) -> Iterator[tuple[Record, Record]]:
    """For each item, its row of items.jsonl and its row of reviews.jsonl."""
    for chunk in chunks(selection.revision_ids):
        reviewed, proposed = _reviewed(chunk), _proposers(chunk)
        for revision_id, record in zip(chunk, unrecorded_records(chunk), strict=True):
            row = reviewed[revision_id]
            if record["id"] in proposed:
                row["proposers"] = sorted(proposed[record["id"]])
            yield (
                record | {"solved_blind": sum(review["matched"] for review in row["reviews"])},
                {"id": record["id"], "revision": record["revision"], **row},
            )
