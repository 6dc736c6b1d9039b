"""Who could still review an item once it has a new revision, so that its editor can be told."""

from collections.abc import Set
from typing import NamedTuple

from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Status, Via
from annotation.models import Exposure, Item
from review.enums import SEATS
from review.rounds.waiting import waiting_rounds


class ReviewersLeft(NamedTuple):
    """By user id."""

    new: Set[int]  # they have seen no key in the item's family
    exposed: Set[int]  # they may take it as a last resort

    @property
    def enough_are_new(self) -> bool:
        return len(self.new) >= SEATS[Role.REVIEWER]

    def enough(self, *, without: Set[int] = frozenset()) -> bool:
        return len({*self.new, *self.exposed} - without) >= SEATS[Role.REVIEWER]


def reviewers_left(editor: Member, item: Item) -> ReviewersLeft:
    """Before the save, which makes the editor an author."""
    project = editor.project
    team = set(project.members.filter(is_reviewer=True, paused=False).values_list("user", flat=True)) - {editor.user_id}
    sights = Exposure.objects.filter(family=item.family_id, user__in=team).values_list("user", flat=True).distinct()
    exposed, authors = set(sights), set(sights.filter(item=item, via=Via.WROTE))
    return ReviewersLeft(team - exposed, exposed - authors if project.allow_exposed else set())


def is_stuck(editor: Member, item_id: str) -> bool:
    """After the save: whether the queue has too few people for the item's round."""
    item = Item.objects.filter(pk=item_id, status=Status.IN_REVIEW).first()
    return bool(item) and any(wait.stuck for wait in waiting_rounds(editor.project, Role.REVIEWER, item=item))
