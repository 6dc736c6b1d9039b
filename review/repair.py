"""Editing an item, alone or with its siblings, with what that costs in reviews and which flags it earns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.models import Member, User
from annotation.access import may_edit
from annotation.changeset import Changeset, Origin
from annotation.content import ItemContent, ScenarioContent
from annotation.editing import BY_PERSON, changed_content, check_base, edited_content, plan_edit
from annotation.enums import Status, Via
from annotation.exposure import record_exposure
from annotation.flags.revisions import doubts_of
from annotation.flags.withholding import withheld_items
from annotation.following_options import key_left_behind
from annotation.keys import has_seen
from annotation.left_stale import count_variants_flagged
from annotation.models import Item
from annotation.records import item_content, scenario_content
from review.parent_fixes import follow_parents
from review.repair_checks import Warnings, broken_by, warnings_on
from review.rounds.history import count_finished_reviews
from sombench_core.errors import Conflict, Invalid, NotFound
from sombench_core.ids import number_of

# In one form, one call or one model's draft.
MOST_ITEMS = 40


@dataclass(frozen=True)
class Edit:
    base: int
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Proposal:
    """An edit that a model or another person has drafted, for a lead or an editor to accept or change."""

    base: int
    values: dict[str, Any]
    note: str
    origin: Origin
    whole: bool = False
    siblings: dict[str, Edit] = field(default_factory=dict)
    # Each stale variant whose parent's fix the draft carries, with the parent's revision that it was shown.
    parents: dict[str, int] = field(default_factory=dict)
    # What screeners found in the draft, and the call that flags it in the saving transaction.
    findings: Warnings = field(default_factory=dict)
    on_save: Callable[[], None] = lambda: None
    # The reviewers whose text it is, each with the item that they wrote, or "" for the story that all its items share.
    proposers: Sequence[tuple[User, str]] = ()
    # The revisions that they reviewed.
    reviewed: Sequence[str] = ()
    # The ids of their proposals.
    ids: Sequence[str] = ()


@dataclass(frozen=True)
class Repair:
    changes: Changeset
    others: list[Item]  # the scenario's other items that go back to review, with the status that they have now
    reviews_reopened: int
    warnings: Warnings  # by item, the flags that the checks will raise
    broken: dict[str, str]  # the siblings that the story's change breaks, each with its revision before the change
    unchecked: int  # siblings whose keys this person must ask for, to learn whether they break
    variants: int  # that will be flagged as stale
    in_line: list[str]  # stale items whose flag this closes
    still_stale: list[str]  # items that were to follow a parent which has changed again
    keys_left_behind: list[Item]  # their options move and their key's letters don't, so another option is right

    @property
    def impact(self) -> dict[str, int]:
        return {"items": len(self.changes.revised_items), "reviews": self.reviews_reopened}

    @property
    def later_turns(self) -> list[Item]:
        """Those after the first changed turn, in order. They are reviewed again, edited or not."""
        turns = [each for each, _old in self.changes.revised_items if each.current.turn and each.status != Status.DRAFT]
        return sorted(turns, key=lambda each: each.current.turn or 0)[1:]

    def store(self, proposal: Proposal | None = None) -> None:
        if not proposal:
            self.changes.store()
            return
        for user, item_id in proposal.proposers:
            written = [each for each in self.changes.touched if item_id in ("", each.pk)]
            self.changes.add_sight(user, written, Via.WROTE)
        with transaction.atomic():
            self.changes.store()
            proposal.on_save()


class SiblingChanged(Conflict):
    def __init__(self, item_id: str, message: str) -> None:
        super().__init__(f"{item_id}: {message}")
        self.item_id, self.reason = item_id, message


def live_siblings(item: Item) -> QuerySet[Item]:
    others = item.scenario.items.exclude(pk=item.pk).exclude(status=Status.DISCARDED)
    return others.select_related("current__paradigm", "current__scenario_revision", "batch").order_by(
        "current__turn", "position"
    )


def whole_scenario(member: Member, item: Item) -> list[Item]:
    """The siblings that this person gets with the item. An editor gets those that need revision, or every turn."""
    siblings = live_siblings(item)
    if not (member.is_lead or item.scenario.is_episode):
        siblings = siblings.filter(status=Status.NEEDS_REVISION)
    found = list(siblings[:MOST_ITEMS])
    if len(found) >= MOST_ITEMS:
        message = _("This scenario has over %(limit)d items, too many to edit at once. Edit them one by one.")
        raise Conflict(message % {"limit": MOST_ITEMS})
    return found


def _named_siblings(item: Item, edits: Mapping[str, Edit]) -> list[Item]:
    if len(edits) >= MOST_ITEMS:
        raise Invalid({"siblings": _("One save can change at most %(limit)d items.") % {"limit": MOST_ITEMS}})
    others = item.scenario.items.exclude(pk=item.pk).select_related("current__paradigm", "current__scenario_revision")
    found = list(others.filter(pk__in=edits).order_by("position"))
    if len(found) != len(edits):
        raise Invalid({"siblings": _("Name only other items of this scenario.")})
    return found


def _followers(item: Item, named: Sequence[Item], parents: Mapping[str, int]) -> list[Item]:
    """One that was discarded meanwhile is passed over."""
    found = list(item.scenario.items.filter(pk__in=list(parents)[:MOST_ITEMS]).order_by("position"))
    if len(found) != len(parents):
        raise Invalid({"follows": _("Name only variants in this scenario, each with a revision of its parent.")})
    loaded = {each.pk: each for each in (item, *named)}
    return [loaded.get(each.pk, each) for each in found if each.status != Status.DISCARDED]


def _edited_siblings(
    member: Member, named: Sequence[Item], edits: Mapping[str, Edit], scenario: ScenarioContent, via: Via
) -> list[tuple[Item, ItemContent]]:
    edited, broken = [], broken_by(vars(scenario), named)
    for each in named:
        try:
            check_base(each, edits[each.pk].base)
        except Conflict as conflict:
            raise SiblingChanged(each.pk, str(conflict)) from None
        if not may_edit(member, each) and each.pk not in broken:
            message = _("You may change another item only if it needs revision, or your change to the story breaks it.")
            raise SiblingChanged(each.pk, message)
        record_exposure(viewer=member.user, revision_ids=[each.current_id], via=via)
        if content := changed_content(each, edits[each.pk].values, scenario.language):
            edited.append((each, content))
    return edited


def plan_repair(
    *,
    member: Member,
    item: Item,
    base: int,
    note: str,
    values: Mapping[str, Any],
    via: Via,
    origin: Origin = BY_PERSON,
    siblings: Mapping[str, Edit] | None = None,
    parents: Mapping[str, int] | None = None,
    keys: bool = False,
) -> Repair:
    """Checks the edit and counts its cost. `repair.store()` then makes it.

    `parents` names the stale items that now follow their parent, each with the parent's revision that was shown.
    `keys` is the consent of someone who takes seats to learn about the siblings' keys.
    """
    # An editor who lost a race is told so, though the item has left their list.
    if not may_edit(member, item) and base >= item.current.number:
        raise NotFound
    check_base(item, base)
    # Before checking the edit: "nothing differs" would confirm a guess at the key.
    # What a turn's edit reopens or breaks tells of all the others.
    turns = list(live_siblings(item)) if item.scenario.is_episode else []
    record_exposure(viewer=member.user, revision_ids=[each.current_id for each in (item, *turns)], via=via)
    scenario, content = edited_content(item, values)

    def may_tell(items: Sequence[Item]) -> bool:
        return keys or not member.takes_seats or has_seen(member.user, [each.current_id for each in items])

    named = _named_siblings(item, siblings or {})
    withheld = withheld_items(member)
    followers = [each for each in _followers(item, named, parents or {}) if each.pk not in withheld]
    unmoved = [each for each in named if siblings and siblings[each.pk].base == each.current.number]
    if not may_tell([*unmoved, *followers]):
        raise Invalid({"keys": _("You take seats in this project, and this shows other items’ keys. Send keys=true.")})
    edited = [(item, content), *_edited_siblings(member, named, siblings or {}, scenario, via)]
    carried = []
    if scenario.story != item.scenario.current.story and not turns:
        carried = list(live_siblings(item).exclude(pk__in=[each.pk for each, _content in edited]))
    unchecked = 0 if may_tell(carried) else len(carried)
    broken = {} if unchecked else broken_by(vars(scenario), carried)
    was_current = {each.pk: each.current_id for each in carried if each.pk in broken}
    record_exposure(viewer=member.user, revision_ids=list(was_current.values()), via=via)
    if scenario == scenario_content(item.scenario.current) and content == item_content(item.current):
        del edited[0]
    # A preview must not tell a reviewer of a flag that the item in their hands has already.
    unspoken = doubts_of([each for each, _content in edited if each.pk in withheld])
    doubted = doubts_of([item, *turns]) if turns else {}
    left_behind = [each for each, new in edited if key_left_behind(vars(each.current), vars(new))]

    changes = plan_edit(member=member, item=item, note=note, scenario=scenario, edited=edited, origin=origin)
    warnings = warnings_on([each for each, _content in edited], except_for=unspoken) | broken
    if turns:
        # A turn may quote an earlier event or reaction, so the turns are checked together.
        typed = {each.pk for each, _content in edited}
        known = {pk: each for pk, each in doubted.items() if pk not in typed or pk in withheld}
        warnings = warnings_on(changes.touched, except_for=known)
        was_current = {each.pk: each.current_id for each in turns if each.pk in warnings.keys() - typed}
    revised = {each.pk for each, _old in changes.revised_items}
    if member.is_lead:
        # Whether one of them was stale is part of its key.
        unrevised = [each.current_id for each in followers if each.pk not in revised]
        record_exposure(viewer=member.user, revision_ids=unrevised, via=via)
    else:
        # To close a flag with no edit is to dismiss it, which is for a lead.
        followers = [each for each in followers if each.pk in revised & {each.pk for each, _content in edited}]
    still_stale = follow_parents(changes, followers, parents or {})
    if not revised and still_stale:
        raise Conflict(_("The parent has changed again since you opened this. Nothing was saved."))
    if not revised and not any(number_of(each.parent_id or "") < (parents or {})[each.pk] for each in followers):
        raise Invalid({"base": _("Nothing differs from this revision.")})
    return Repair(
        changes=changes,
        others=[each for each, _old in changes.revised_items if each.pk != item.pk],
        reviews_reopened=count_finished_reviews([old for _item, old in changes.revised_items]),
        warnings=warnings,
        broken=was_current,
        unchecked=unchecked,
        variants=count_variants_flagged(changes),
        in_line=[each.pk for each in followers if each.pk not in still_stale],
        still_stale=still_stale,
        keys_left_behind=left_behind,
    )
