"""Editing an item, with what that costs in reviews."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from accounts.models import Member
from annotation.access import may_open
from annotation.changeset import Changeset, Origin
from annotation.editing import BY_PERSON, check_base, plan_edit
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.models import Item
from review.rounds.history import count_finished_reviews
from sombench_core.errors import NotFound


@dataclass(frozen=True)
class Proposal:
    """An edit that a model or another person has drafted, for a lead to accept or change."""

    base: int
    values: dict[str, Any]
    note: str
    origin: Origin


@dataclass(frozen=True)
class Repair:
    changes: Changeset
    others: list[Item]  # the scenario's other items that go back to review, with the status that they have now
    reviews_reopened: int

    @property
    def impact(self) -> dict[str, int]:
        return {"items": len(self.others) + 1, "reviews": self.reviews_reopened}


def plan_repair(
    *, member: Member, item: Item, base: int, note: str, values: Mapping[str, Any], via: Via, origin: Origin = BY_PERSON
) -> Repair:
    """Checks the edit and counts its cost. `repair.changes.store()` then makes it."""
    # An editor who lost a race is told so, though the item has left their list.
    if not may_open(member, item) and base >= item.current.number:
        raise NotFound
    check_base(item, base)
    # Before checking the edit: "nothing differs" would confirm a guess at the key.
    record_exposure(viewer=member.user, revision_ids=[item.current_id], via=via)
    changes = plan_edit(member=member, item=item, base=base, note=note, values=values, origin=origin)
    reviews = count_finished_reviews([old for _item, old in changes.revised_items])
    return Repair(changes, [each for each, _old in changes.revised_items if each.pk != item.pk], reviews)
