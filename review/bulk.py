"""A lead's actions on all the items that a filter matches, with what they cost in reviews."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.enums import Action
from accounts.models import Member
from annotation import triage
from annotation.changeset import Changeset
from annotation.content import clean_choice
from annotation.editing import BY_PERSON
from annotation.enums import Change, Status, Via
from annotation.exposure import record_exposure
from annotation.filters import ItemFilter
from annotation.listing import matching_items
from annotation.models import Item
from annotation.records import item_content
from annotation.taxonomy.tree import paradigm_id, paradigm_ids
from review.rounds.history import count_finished_reviews
from sombench_core.text import clean_note, clean_text

NEED_A_REASON = ("paradigm", "discard")
ACTIONS = ("send", "hold", "unhold", "priority", *NEED_A_REASON)


class BulkImpact(NamedTuple):
    items: int
    verified: int
    reviews: int


@dataclass(frozen=True)
class BulkAction:
    member: Member
    wanted: ItemFilter
    action: str
    priority: int | None = None
    paradigm: str = ""
    note: str = ""

    def _items(self) -> QuerySet[Item]:
        clean_choice(self.action, "action", ACTIONS, required=True)
        items = matching_items(member=self.member, wanted=self.wanted, keys=not self.member.takes_seats)
        if self.action in NEED_A_REASON:
            items = items.exclude(status=Status.DISCARDED)
        if self.action == "paradigm":
            code = clean_text(self.paradigm, "paradigm", required=True, limit=20)
            target = paradigm_id(code, paradigm_ids(self.member.project_id))
            # A paradigm is part of the key, and a count of the items that differ would reveal it.
            return items if self.member.takes_seats else items.exclude(current__paradigm=target)
        return items

    def impact(self) -> BulkImpact:
        items = self._items()
        reviews = count_finished_reviews(items.values("current"))
        return BulkImpact(items.count(), items.filter(status=Status.VERIFIED).count(), reviews)

    def run(self) -> int:
        """Returns how many items it changed."""
        items, member = self._items(), self.member
        if self.action == "paradigm":
            return self._set_paradigm(list(items.select_related("current__paradigm", "scenario__current")))
        item_ids = list(items.values_list("pk", flat=True))
        if self.action == "discard":
            return triage.discard_all(member=member, item_ids=item_ids, note=self.note)
        return triage.act_on(member=member, item_ids=item_ids, action=self.action, priority=self.priority)

    def _set_paradigm(self, items: list[Item]) -> int:
        user, project = self.member.user, self.member.project
        changes = Changeset(project=project, author=user, note=clean_note(self.note, required=True))
        seen = [item.current_id for item in items] if self.member.takes_seats else []
        record_exposure(viewer=user, revision_ids=seen, via=Via.PAGE)
        for item in items:
            old = item_content(item.current)
            if old != (new := replace(old, paradigm=self.paradigm.strip())):
                changes.revise_item(item, item.scenario, new, change=Change.EDITED, origin=BY_PERSON)
                changes.log(Action.ITEM_REVISED, target=item.pk, revision=item.current.number)
        changes.store()
        return len(changes.revised_items)
