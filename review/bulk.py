"""A lead's actions on many items, chosen by a filter or by id, with what they cost in reviews."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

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
from sombench_core.db import chunks
from sombench_core.errors import Invalid
from sombench_core.text import clean_note, clean_text

NEED_A_REASON = ("paradigm", "discard")
ACTIONS = ("send", "hold", "unhold", "priority", *NEED_A_REASON)
MOST_TICKED = 1000


class BulkImpact(NamedTuple):
    items: int
    verified: int
    reviews: int


@dataclass(frozen=True)
class Ticked:
    """Items, and scenarios with all their items."""

    item_ids: Sequence[str] = ()
    scenario_ids: Sequence[str] = ()

    def among(self, items: QuerySet[Item], member: Member) -> QuerySet[Item]:
        if not 1 <= len(self.item_ids) + len(self.scenario_ids) <= MOST_TICKED:
            raise Invalid({"ids": _("Tick at least one row, and at most %(max)d.") % {"max": MOST_TICKED}})
        ticked = Q(pk__in=self.item_ids) | Q(scenario__in=self.scenario_ids)
        known = Item.objects.filter(ticked, project=member.project).values_list("pk", "scenario")
        if not {pk for row in known for pk in row}.issuperset([*self.item_ids, *self.scenario_ids]):
            raise Invalid({"ids": _("One of these isn't in this project's bank. Nothing was changed.")})
        return items.filter(ticked)


@dataclass(frozen=True)
class BulkAction:
    """It reads its matches once, so it acts on the very items that `signature` stands for."""

    member: Member
    wanted: ItemFilter
    action: str
    ticked: Ticked | None = None
    priority: int | None = None
    paradigm: str = ""
    note: str = ""

    def _chosen(self) -> QuerySet[Item]:
        clean_choice(self.action, "action", ACTIONS, required=True)
        items = matching_items(member=self.member, wanted=self.wanted, keys=not self.member.takes_seats)
        return items if self.ticked is None else self.ticked.among(items, self.member)

    def count_chosen(self) -> Counter[str]:
        """By status, including the items that the action passes over."""
        return Counter(dict(self._chosen().order_by().values_list("status").annotate(Count("pk"))))

    def _items(self) -> QuerySet[Item]:
        items = self._chosen()
        if self.action in NEED_A_REASON:
            items = items.exclude(status=Status.DISCARDED)
        if self.action == "paradigm":
            code = clean_text(self.paradigm, "paradigm", required=True, limit=20)
            target = paradigm_id(code, paradigm_ids(self.member.project_id))
            # A paradigm is part of the key, and a count of the items that differ would reveal it.
            return items if self.member.takes_seats else items.exclude(current__paradigm=target)
        return items

    @cached_property
    def matches(self) -> list[Any]:
        return list(self._items().values_list("id", "scenario", "current", "status", "held", "priority", named=True))

    @cached_property
    def changing(self) -> list[Any]:
        """The matches that aren't yet as the action would leave them."""
        matches = self.matches
        if self.action == "send":
            return [each for each in matches if each.status == Status.DRAFT]
        if self.action == "priority":
            priority = triage.clean_priority(self.priority)
            return [each for each in matches if each.priority != priority]
        if self.action in ("hold", "unhold"):
            return [each for each in matches if each.held != (self.action == "hold")]
        return matches

    @property
    def signature(self) -> str:
        """Changes with the items that would change. If that costs reviews, also when one is edited or verified."""
        costly = self.action in NEED_A_REASON
        items = [(each.current, each.status == Status.VERIFIED) if costly else each.id for each in self.changing]
        described = (self.action, self.priority, self.paradigm, [each.id for each in self.matches], items)
        return hashlib.sha256(repr(described).encode()).hexdigest()

    def impact(self) -> BulkImpact:
        verified = sum(each.status == Status.VERIFIED for each in self.matches)
        return BulkImpact(len(self.matches), verified, count_finished_reviews(self._items().values("current")))

    def run(self) -> int:
        """Returns how many items it changed."""
        item_ids, member = [each.id for each in self.changing], self.member
        if self.action == "paradigm":
            items = Item.objects.exclude(status=Status.DISCARDED).select_related(
                "current__paradigm", "scenario__current"
            )
            return self._set_paradigm([item for chunk in chunks(item_ids) for item in items.filter(pk__in=chunk)])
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
