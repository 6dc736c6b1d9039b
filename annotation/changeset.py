"""New scenarios, items and revisions, gathered in memory and then stored whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import AuditEvent, Project, User
from annotation.content import ItemContent, ScenarioContent, fingerprint, story_hash
from annotation.enums import Change, Status, Via
from annotation.episodes import check_fit, discarded_with, in_order, join_episode, live_turns
from annotation.exposure import exposures
from annotation.flags import revisions as checked
from annotation.flags.checks import Doubt
from annotation.flags.giveaways import keep_giveaways
from annotation.flags.lineage import flag_variants
from annotation.flags.raising import follow_content, keep_earned
from annotation.item_types import type_rules
from annotation.models import Batch, Family, Flag, FormerParent, Item, ItemRevision, Scenario, ScenarioRevision
from annotation.records import item_content
from annotation.status import Revised, change_status
from annotation.taxonomy.tree import paradigm_id, paradigm_ids
from sombench_core.db import Insert, chunks, lock_rows
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import new_id, owner_of

Origin = dict[str, Any]
Meta = dict[str, Any]


def changed_names(old: Meta, new: Meta) -> list[str]:
    """Only the names, for the audit log: the values are part of the key."""
    return sorted(name for name in {*old, *new} if old.get(name, ...) != new.get(name, ...))


class ChangedMeanwhile(Conflict):
    def __init__(self) -> None:
        super().__init__(_("Someone else changed this in the meantime. Nothing was saved."))


class Changeset:
    """Store it only once. It sets `current` of the instances that it is given to their new, unsaved revisions."""

    def __init__(self, *, project: Project, author: User | None, note: str = "", saw_keys: bool = True) -> None:
        """`saw_keys` is false where the author sends items back to review unread."""
        self.saw_keys = saw_keys
        self.project = project
        self.author = author
        self.note = note
        self.now = timezone.now()
        self.batches: list[Batch] = []
        self.families: list[Family] = []
        self.scenarios: list[Scenario] = []
        self.items: list[Item] = []
        self.scenario_revisions: list[ScenarioRevision] = []
        self.item_revisions: list[ItemRevision] = []
        self.events: list[AuditEvent] = []
        # What was read while gathering, and must still be so when it is stored.
        self.revised_items: list[tuple[Item, str]] = []
        self._scenarios_read: dict[str, tuple[Scenario, str]] = {}
        self._siblings_read: dict[str, set[str]] = {}
        self._sights: list[tuple[User, Sequence[Item], Via]] = []
        self._metas: dict[str, tuple[Meta, Meta]] = {}  # by item, as read and as wanted
        self._followers: dict[str, tuple[Item, str, str]] = {}  # by item: its revision as read, and its new parent
        self._episodes: dict[str, Scenario] = {}  # those that `settle_episodes` has yet to look at
        self._turns_read: dict[str, set[str]] = {}  # by episode, the revisions of its live turns
        self._filled: set[str] = set()  # scenarios that were given an item
        self._changed_turns: set[str] = set()  # revised turns whose content differs

    @cached_property
    def paradigms(self) -> dict[str, str]:
        return paradigm_ids(self.project.pk)

    def add_family(self) -> str:
        self.families.append(Family(id=new_id("fa"), project=self.project))
        return self.families[-1].id

    def add_scenario(self, content: ScenarioContent, *, origin: Origin, family_id: str = "", **extra: Any) -> Scenario:
        scenario = Scenario(id=new_id("sc"), project=self.project, family_id=family_id or self.add_family(), **extra)
        self._scenario_revision(scenario, content, 1, origin)
        self.scenarios.append(scenario)
        return scenario

    def add_item(
        self,
        scenario: Scenario,
        content: ItemContent,
        *,
        origin: Origin,
        draft: bool,
        model_written: bool = False,
        **extra: Any,
    ) -> Item:
        self._depend_on(scenario)
        if scenario._state.adding and scenario.pk not in self._filled:
            scenario.is_episode = content.turn is not None
        self._filled.add(scenario.pk)
        item = Item(
            id=new_id("it"),
            project=self.project,
            position=len(self.items) + 1,
            scenario=scenario,
            family_id=scenario.family_id,
            status=Status.DRAFT if draft else Status.IN_REVIEW,
            **extra,
        )
        self._item_revision(item, scenario, content, 1, origin, change=Change.CREATED, model_written=model_written)
        self.items.append(item)
        return item

    def revise_item(
        self, item: Item, scenario: Scenario, content: ItemContent, *, change: Change, origin: Origin
    ) -> None:
        self._depend_on(scenario)
        old = item.current
        self.revised_items.append((item, old.pk))
        if old.turn and content != item_content(old):
            self._changed_turns.add(item.pk)
        model_written = old.model_written or "drafted_by" in origin
        self._item_revision(item, scenario, content, old.number + 1, origin, change=change, model_written=model_written)

    def revise_scenario(
        self,
        scenario: Scenario,
        content: ScenarioContent,
        edited: Sequence[tuple[Item, ItemContent]],
        *,
        origin: Origin,
    ) -> None:
        """An item's revision names its story's revision, so every item that isn't discarded gets a new one."""
        self._depend_on(scenario)
        others = scenario.items.exclude(status=Status.DISCARDED).exclude(pk__in=[item.pk for item, _content in edited])
        carried = [(item, item_content(item.current)) for item in others.select_related("current__paradigm")]
        self._siblings_read[scenario.pk] = {item.pk for item, _content in [*edited, *carried]}
        self._scenario_revision(scenario, content, scenario.current.number + 1, origin)
        for change, entries in ((Change.EDITED, edited), (Change.STORY, carried)):
            for item, new in entries:
                self.revise_item(item, scenario, new, change=change, origin=origin)

    def settle_episodes(self) -> None:
        """Revises the turns after a changed one, and brings back those that an undone discard took along.

        Storing does this. Call it sooner, after the last edit, to learn what `revised_items` will be.
        """
        episodes, self._episodes = self._episodes, {}
        if not episodes:
            return
        stored = live_turns(pk for pk, scenario in episodes.items() if not scenario._state.adding)
        for item in discarded_with([old for item, old in self.revised_items if item.current.change == Change.RESTORED]):
            if item.pk not in {each.pk for each, _old in self.revised_items}:
                self._carry(item, episodes[item.scenario_id], Change.RESTORED)
        touched: dict[str, dict[str, Item]] = defaultdict(dict)
        for item in self.touched:
            touched[item.scenario_id][item.pk] = item
        for pk, scenario in episodes.items():
            if not scenario._state.adding:
                self._turns_read.setdefault(pk, {item.current_id for item in stored[pk]})
            self._settle(scenario, stored[pk], touched[pk])
        self._episodes.clear()

    def _settle(self, scenario: Scenario, stored: list[Item], touched: dict[str, Item]) -> None:
        turns = in_order(({item.pk: item for item in stored} | touched).values())
        changed = False
        for before, item in zip([None, *turns], turns, strict=False):
            if changed and item.pk not in touched:
                self._carry(item, scenario, Change.EARLIER_TURN)
            if changed or item.pk in touched:
                item.current.previous_id = before.current_id if before else None
            if item._state.adding and stored:
                join_episode(item, stored[0])
            changed = changed or item._state.adding or item.pk in self._changed_turns
        if self.author and self.saw_keys:
            # Whoever writes a turn knows how the turns before it go.
            last = max(item.current.turn or 0 for item in touched.values())
            self.add_sight(self.author, [item for item in turns[:last] if not item.current._state.adding], Via.PAGE)

    def _carry(self, item: Item, scenario: Scenario, change: Change) -> None:
        self.revise_item(item, scenario, item_content(item.current), change=change, origin=item.current.origin)
        action = Action.ITEM_RESTORED if change == Change.RESTORED else Action.ITEM_REOPENED
        self.log(action, target=item.pk, revision=item.current.number)

    def follow_parent(self, item: Item, parent_revision_id: str = "") -> None:
        """The variant now agrees with this revision of its parent, by default the current one. It needn't be revised.

        Pass the revision that the person was shown: if the parent has changed again, the variant stays stale.
        """
        parent_id = owner_of(item.parent_id or "")
        revisions = ItemRevision.objects.filter(item=parent_id).order_by("-number").values_list("pk", flat=True)
        if not (found := (revisions.filter(pk=parent_revision_id) if parent_revision_id else revisions).first()):
            raise Invalid({"parent": _("This item isn't a variant of that revision's item.")})
        self._depend_on(item.scenario)
        read = next((old for each, old in self.revised_items if each.pk == item.pk), item.current_id)
        self._followers[item.pk] = (item, read, found)

    @property
    def touched(self) -> list[Item]:
        """The items that are new or revised."""
        return [*self.items, *(item for item, _old in self.revised_items)]

    def doubts(self) -> dict[str, list[Doubt]]:
        """What the checks by code find in the new revisions, by item id, to warn of before saving. Part of the key."""
        return checked.doubts_of(self.touched)

    def set_meta(self, item: Item, meta: Meta) -> None:
        """`meta` is not part of a revision, so changing it needs no new review."""
        self._metas[item.pk] = (item.meta, meta)
        self.log(Action.ITEM_META, target=item.pk, fields=changed_names(item.meta, meta))

    def add_sight(self, user: User, items: Sequence[Item], via: Via) -> None:
        """Someone besides the author knows the keys of these new revisions. `WROTE` makes them an author too."""
        self._sights.append((user, items, via))

    def log(self, action: Action, **detail: Any) -> None:
        """Adds the author's audit event, which is stored with the rest."""
        self.events.append(audit.event(action, actor=self.author, project=self.project, **detail))

    def _depend_on(self, scenario: Scenario) -> None:
        if not scenario._state.adding:
            self._scenarios_read.setdefault(scenario.pk, (scenario, scenario.current_id))

    def _revision_fields(self, owner: Item | Scenario, number: int, origin: Origin) -> dict[str, Any]:
        return {
            "id": f"{owner.pk}.{number}",
            "number": number,
            "origin": origin,
            "author": self.author,
            "note": self.note,
            "created_at": self.now,
        }

    def _scenario_revision(self, scenario: Scenario, content: ScenarioContent, number: int, origin: Origin) -> None:
        scenario.current = ScenarioRevision(
            scenario_id=scenario.pk,
            story_hash=story_hash(content.story),
            **vars(content),
            **self._revision_fields(scenario, number, origin),
        )
        self.scenario_revisions.append(scenario.current)

    def _item_revision(
        self, item: Item, scenario: Scenario, content: ItemContent, number: int, origin: Origin, **extra: Any
    ) -> None:
        check_fit(scenario, content)
        if scenario.is_episode:
            self._episodes[scenario.pk] = scenario
        if fixed := type_rules(content.type).fixed_options:
            content = replace(content, options=fixed[scenario.current.language])
        values = vars(content) | extra
        item.current = ItemRevision(
            item_id=item.pk,
            scenario_revision=scenario.current,
            paradigm_id=paradigm_id(values.pop("paradigm"), self.paradigms),
            fingerprint=fingerprint(scenario.current.story, content),
            **values,
            **self._revision_fields(item, number, origin),
        )
        self.item_revisions.append(item.current)

    def store(self, *, check: Callable[[], None] | None = None) -> None:
        """Raises `ChangedMeanwhile` if what was read has changed. `check` runs under the lock, and may raise too."""
        write = self.prepare()
        with transaction.atomic():
            lock_rows(Project, self.project.pk)
            lock_rows(Family, *{scenario.family_id for scenario, _old in self._scenarios_read.values()})
            if check:
                check()
            write()

    def prepare(self) -> Callable[[], None]:
        """Builds the rows, which is slow. Call the result in a transaction that has locked the project and families."""
        self.settle_episodes()
        items = Insert(self.items)
        inserts = [Insert(self.batches), Insert(self.families), Insert(self.scenarios), Insert(self.scenario_revisions)]
        inserts += [Insert(self.item_revisions), Insert(self.events), items]
        own = [(self.author, self.touched, Via.WROTE)] if self.author and self.saw_keys else []
        for user, seen, via in [*own, *self._sights]:
            inserts.append(exposures(user, ((item.current_id, item.family_id) for item in seen), via))
        flags = checked.earned_flags(self.touched)

        def write() -> None:
            self._update_scenarios()
            self._update_parents()
            self._update_items()
            self._replace_metas()
            if self.items:
                last = Item.with_set_aside.filter(project=self.project).aggregate(last=Max("position"))["last"]
                items.shift("position", last or 0)
            for insert in inserts:
                insert.run()
            self._keep_flags(flags)

        return write

    def _update_parents(self) -> None:
        revised = {item.pk for item, _old in self.revised_items}
        for item, read, parent_id in self._followers.values():
            unchanged = Item.objects.filter(pk=item.pk, current=read, parent=item.parent_id)
            if not unchanged.update(parent=parent_id):
                raise ChangedMeanwhile
            if item.parent_id and item.parent_id != parent_id:
                FormerParent.objects.create(
                    id=new_id("fp"),
                    revision_id=read,
                    revised=item.pk in revised,
                    parent_id=item.parent_id,
                    author=self.author,
                )

    def _keep_flags(self, earned: list[Flag]) -> None:
        revised = [item.pk for item, _old in self.revised_items]
        follow_content(revised)
        keep_giveaways(revised)
        keep_earned(revised, checked.KINDS, earned)
        changed = [*revised, *self._followers]
        flag_variants(of=changed, among=[*changed, *(item.pk for item in self.items if item.parent_id)])

    def _update_scenarios(self) -> None:
        read = list(self._scenarios_read.values())
        for chunk in chunks(read):
            if Scenario.objects.filter(current_id__in=[old for _scenario, old in chunk]).count() != len(chunk):
                raise ChangedMeanwhile
        now = live_turns(self._turns_read)
        if any({item.current_id for item in now[pk]} != turns for pk, turns in self._turns_read.items()):
            raise ChangedMeanwhile
        for scenario_id, siblings in self._siblings_read.items():
            live = Item.objects.filter(scenario_id=scenario_id).exclude(status=Status.DISCARDED)
            if set(live.values_list("pk", flat=True)) != siblings:
                raise ChangedMeanwhile
            Scenario.objects.filter(pk=scenario_id).update(current_id=self._scenarios_read[scenario_id][0].current_id)

    def _replace_metas(self) -> None:
        for chunk in chunks(list(self._metas)):
            stored = dict(Item.objects.select_for_update().filter(pk__in=chunk).values_list("pk", "meta"))
            if stored != {pk: self._metas[pk][0] for pk in chunk}:
                raise ChangedMeanwhile
            Item.objects.bulk_update([Item(pk=pk, meta=self._metas[pk][1]) for pk in chunk], ["meta"])

    def _update_items(self) -> None:
        moves = [
            Revised(item.current_id, old, item.current.change == Change.RESTORED) for item, old in self.revised_items
        ]
        if change_status(moves) != len(moves):
            raise ChangedMeanwhile
