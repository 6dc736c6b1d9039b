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
from annotation.episodes import live_turns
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
        # A later turn can be ticked on its scenario's page, whose keys are open.
        named = bool(self.ticked and self.ticked.item_ids and not self.ticked.scenario_ids)
        keys = not self.member.takes_seats
        items = matching_items(member=self.member, wanted=self.wanted, keys=keys, every_turn=named)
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
        if self.action == "priority":
            triage.clean_priority(self.priority)
        return [each for each in matches if self._would_change(each)]

    def _would_change(self, item: Any) -> bool:
        if self.action == "send":
            return bool(item.status == Status.DRAFT)
        if self.action == "priority":
            return bool(item.priority != self.priority)
        return self.action in NEED_A_REASON or item.held != (self.action == "hold")

    @cached_property
    def _episodes(self) -> list[list[Item]]:
        """The live turns of each episode that would change."""
        episodes = set(self.member.project.scenarios.filter(is_episode=True).values_list("pk", flat=True))
        return list(live_turns(episodes & {each.scenario for each in self.changing}).values())

    @property
    def has_episodes(self) -> bool:
        return bool(self._episodes)

    @cached_property
    def along(self) -> list[Item]:
        """The other turns that change with these: those that follow, or for a triage all that aren't yet so."""
        chosen = {each.id for each in self.changing}
        found: list[Item] = []
        for turns in self._episodes:
            first = next((place for place, each in enumerate(turns) if each.pk in chosen), len(turns))
            if first < len(turns):
                found += turns[first:] if self.action in NEED_A_REASON else filter(self._would_change, turns)
        return [each for each in found if each.pk not in chosen]

    @property
    def other_turns(self) -> int:
        """How many turns an episode has is part of its key."""
        return 0 if self.member.takes_seats else len(self.along)

    @property
    def signature(self) -> str:
        """Changes with the items that would change. If that costs reviews, also when one is edited or verified."""
        costly = self.action in NEED_A_REASON
        items = [(each.current, each.status == Status.VERIFIED) if costly else each.id for each in self.changing]
        items += [(each.current_id, each.status == Status.VERIFIED) if costly else each.pk for each in self.along]
        described = (self.action, self.priority, self.paradigm, [each.id for each in self.matches], items)
        return hashlib.sha256(repr(described).encode()).hexdigest()

    def impact(self) -> BulkImpact:
        along = self.along if self.other_turns else []
        verified = sum(each.status == Status.VERIFIED for each in [*self.matches, *along])
        reviews = count_finished_reviews(self._items().values("current"))
        reviews += sum(count_finished_reviews([each.current_id for each in chunk]) for chunk in chunks(along))
        return BulkImpact(len(self.matches) + len(along), verified, reviews)

    def run(self) -> int:
        """Returns how many of the chosen items it changed."""
        item_ids, member = [each.id for each in self.changing], self.member
        along = [each.pk for each in self.along]
        if self.action == "paradigm":
            if member.takes_seats:
                # They can choose an episode only as its first turn, which stands for all.
                item_ids += along
            items = Item.objects.exclude(status=Status.DISCARDED).select_related(
                "current__paradigm", "scenario__current"
            )
            return self._set_paradigm([item for chunk in chunks(item_ids) for item in items.filter(pk__in=chunk)])
        if self.action == "discard":
            return triage.discard_all(member=member, item_ids=item_ids, note=self.note)
        changed = triage.act_on(member=member, item_ids=item_ids, action=self.action, priority=self.priority)
        return max(changed - len(along), 0)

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
        edited = {item.pk for item, _old in changes.revised_items}
        changes.store()
        return len(edited & {each.id for each in self.changing})
