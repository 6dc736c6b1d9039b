"""Writing an item in the editor, and changing one. Every change is a new revision, which is reviewed afresh."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Replace
from django.utils.translation import gettext as _

from accounts.enums import Action
from accounts.models import Member, Project
from annotation.changeset import Changeset, Origin
from annotation.content import SCENARIO_FIELDS, ItemContent, ScenarioContent, clean_item, clean_scenario
from annotation.enums import Change, ItemType, Status
from annotation.episodes import live_turns, restorable
from annotation.following_options import following, turn_following
from annotation.item_types import inferred_type, type_rules
from annotation.models import Batch, Item, Scenario, ScenarioRevision
from annotation.records import Record, item_content, scenario_content
from annotation.turns import FEWEST_TURNS, MOST_TURNS
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import new_id
from sombench_core.text import clean_note

BY_PERSON: Origin = {"kind": "person"}
# A key means nothing apart from its options, so these change together.
OPTIONS_AND_KEY = frozenset({"type", "options", "answer", "option_reasons", "reactions", "moves"})
_SENT_BACK = {Change.RESTORED: Action.ITEM_RESTORED, Change.HANDED_BACK: Action.ITEM_HANDED_BACK}


def _family_with(project: Project, story: str) -> str:
    """The family that has or had this story, if any. The keys on one copy of a story give away those on another."""
    # Copying a story changes its spacing: a browser puts an empty line between paragraphs.
    bare: F | Replace = F("story")
    for space in " \n\t\u00a0\u3000":
        bare, story = Replace(bare, Value(space), output_field=TextField()), story.replace(space, "")
    same = ScenarioRevision.objects.alias(bare=bare).filter(scenario__project=project, bare=story)
    return (story and same.order_by("created_at").values_list("scenario__family_id", flat=True).first()) or ""


@transaction.atomic
def write_item(
    *, member: Member, values: Mapping[str, Any], scenario: Scenario | None = None, draft: bool = False
) -> Item:
    """A new item, on a new scenario unless one is given."""
    changes = Changeset(project=member.project, author=member.user)
    if scenario is None:
        new = clean_scenario({"language": member.project.language, **values})
        # Two people who write the same new story at once must make one family.
        lock_rows(Project, member.project_id)
        scenario = changes.add_scenario(new, origin=BY_PERSON, family_id=_family_with(member.project, new.story))
    elif given := [name for name in SCENARIO_FIELDS if name in values]:
        raise Invalid({given[0]: _("This belongs to the scenario, which exists. Edit it through one of its items.")})
    elif not scenario.current.story:
        raise Invalid({"scenario_id": _("An item without a story stands alone.")})
    elif scenario.is_episode and values.get("turn") is None:
        following = len(live_turns([scenario.pk])[scenario.pk]) + 1
        raise Invalid({"turn": _("This scenario is an episode, whose next turn is %(turn)d.") % {"turn": following}})
    content = clean_item({"type": inferred_type(values), **values}, language=scenario.current.language)
    changes.add_item(scenario, content, origin=BY_PERSON, draft=draft)
    return _store_written(changes)[0]


def _store_written(changes: Changeset) -> list[Item]:
    defaults = {"id": new_id("ba"), "kind": Batch.MANUAL}
    batch, _created = changes.project.batches.get_or_create(name=Batch.MANUAL, defaults=defaults)
    for item in changes.items:
        item.batch = batch
        changes.log(Action.ITEM_WRITTEN, target=item.pk)
    changes.store()
    return changes.items


class TurnFault(Invalid):
    """The faults of a new episode's turns, by their numbers."""

    def __init__(self, by_turn: Mapping[int, dict[str, str]]) -> None:
        super().__init__({f"turns.{turn}.{name}": text for turn in by_turn for name, text in by_turn[turn].items()})
        self.by_turn = by_turn


def plan_episode(
    *, member: Member, story: Mapping[str, Any], turns: Sequence[Mapping[str, Any]], draft: bool = False
) -> Changeset:
    """A new episode with these turns, in this order. It is checked, and not stored."""
    if not FEWEST_TURNS <= len(turns) <= MOST_TURNS:
        raise Conflict(_("An episode has %(fewest)d to %(most)d turns.") % {"fewest": FEWEST_TURNS, "most": MOST_TURNS})
    changes = Changeset(project=member.project, author=member.user)
    new, contents, faults = clean_scenario(story), [], {}
    for number, values in enumerate(turns, 1):
        try:
            contents.append(clean_item({**values, "turn": number}, language=new.language))
        except Invalid as invalid:
            faults[number] = invalid.fields
    if faults:
        raise TurnFault(faults)
    scenario = changes.add_scenario(new, origin=BY_PERSON, family_id=_family_with(member.project, new.story))
    for content in contents:
        changes.add_item(scenario, content, origin=BY_PERSON, draft=draft)
    return changes


@transaction.atomic
def write_episode(
    *, member: Member, story: Mapping[str, Any], turns: Sequence[Mapping[str, Any]], draft: bool = False
) -> list[Item]:
    lock_rows(Project, member.project_id)
    return _store_written(plan_episode(member=member, story=story, turns=turns, draft=draft))


def has_twin(item: Item) -> bool:
    """The back button, or a click on each of the two save buttons, sends the same item as a new one."""
    twins = item.project.items.filter(
        current__scenario_revision__story_hash=item.current.scenario_revision.story_hash,
        current__question=item.current.question,
        current__turn=item.current.turn,
    )
    return twins.exclude(pk=item.pk).exclude(status=Status.DISCARDED).exists()


def check_base(item: Item, base: int) -> None:
    if base != item.current.number:
        message = _(
            "This item is now at revision %(current)d, and your edit started from revision %(base)d. Nothing was saved."
        )
        raise Conflict(message % {"current": item.current.number, "base": base})
    if item.status == Status.DISCARDED:
        raise Conflict(_("This item is discarded. Undo that before you edit it."))


def edited_content(item: Item, values: Mapping[str, Any]) -> tuple[ScenarioContent, ItemContent]:
    """The item's content with `values` laid over it."""
    old = vars(item_content(item.current)).copy()
    scenario = clean_scenario({**vars(scenario_content(item.scenario.current)), **values})
    if not scenario.story and item.scenario.current.story and item.scenario.items.count() > 1:
        raise Invalid({"story": _("Other items share this story, so it can't be removed.")})
    new_type = values.get("type", old["type"])
    if new_type != old["type"] and new_type in ItemType.values and not type_rules(new_type).has_own_options:
        old.update(options=[], answer=[], option_reasons=[], moves=[])
    elif type_rules(old["type"]).has_own_options and values.get("options"):
        options = [text.strip() for text in values["options"]]
        if old["option_reasons"] and options != old["options"]:
            old.update(option_reasons=following(old["option_reasons"], old["options"], options))
        old.update(turn_following(old, options))
    elif new_type != old["type"] and not type_rules(old["type"]).has_own_options:
        old.update(moves=[])
    if new_type != old["type"]:
        old.update(points=[])
    return scenario, clean_item({**old, **values}, language=scenario.language)


def carried_over(
    values: Mapping[str, Any], *, base: Record, current: Record, proposed: Mapping[str, Any] | None = None
) -> Record:
    """`current`, with those fields that `values` changes from `base`: an edit moved onto a newer revision.

    Text that is still as someone `proposed` it for `base` gives way where `current` has changed that field too.
    """

    def content(fields: Mapping[str, Any]) -> dict[str, Any]:
        scenario = clean_scenario(fields)
        return vars(scenario) | vars(clean_item(fields, language=scenario.language))

    mine, before = content({**base, **values}), content(base)
    changed = {name for name in mine if mine[name] != before[name]}
    if changed & OPTIONS_AND_KEY:
        changed |= OPTIONS_AND_KEY
    # Only an open item has points, so they go with the type if that differs.
    if mine["type"] != current["type"] and changed & {"type", "points"}:
        changed |= OPTIONS_AND_KEY | {"points"}
    if proposed:
        offered, newer = content({**base, **proposed}), content(current)
        for names in [OPTIONS_AND_KEY, *({name} for name in proposed.keys() - OPTIONS_AND_KEY)]:
            if all(mine[name] == offered[name] for name in names) and any(newer[n] != before[n] for n in names):
                changed -= names
    return current | {name: mine[name] for name in changed}


@contextmanager
def named_for_sibling(item_id: str) -> Iterator[None]:
    """Renames a field's fault to `siblings.ID.FIELD`."""
    try:
        yield
    except Invalid as invalid:
        raise Invalid({f"siblings.{item_id}.{name}": text for name, text in invalid.fields.items()}) from None


def changed_content(item: Item, values: Mapping[str, Any], language: str) -> ItemContent | None:
    """A sibling's content with `values` laid over it, or None if they change nothing."""
    with named_for_sibling(item.pk):
        _scenario, content = edited_content(item, {**values, "language": language})
    return None if content == edited_content(item, {"language": language})[1] else content


def plan_edit(
    *,
    member: Member,
    item: Item,
    note: str,
    scenario: ScenarioContent,
    edited: Sequence[tuple[Item, ItemContent]],
    origin: Origin = BY_PERSON,
) -> Changeset:
    """The revisions that an edit of this item's scenario makes, not yet stored. There are none if nothing differs."""
    changes = Changeset(project=member.project, author=member.user, note=clean_note(note, required=True))
    if scenario != scenario_content(item.scenario.current):
        changes.revise_scenario(item.scenario, scenario, edited, origin=origin)
    else:
        for each, content in edited:
            if content != item_content(each.current):
                changes.revise_item(each, item.scenario, content, change=Change.EDITED, origin=origin)
    for each, _old in changes.revised_items:
        changes.log(Action.ITEM_REVISED, target=each.pk, revision=each.current.number)
    changes.settle_episodes()
    return changes


def plan_sending_back(changes: Changeset, item: Item, change: Change) -> None:
    """A new revision with the same content, which keeps its origin."""
    changes.revise_item(item, item.scenario, item_content(item.current), change=change, origin=item.current.origin)
    changes.log(_SENT_BACK.get(change, Action.ITEM_REOPENED), target=item.pk, revision=item.current.number)


def _send_back(member: Member, item: Item, note: str, change: Change) -> None:
    changes = Changeset(project=member.project, author=member.user, note=clean_note(note, required=True))
    plan_sending_back(changes, item, change)
    changes.store()


def restore(*, member: Member, item: Item, note: str) -> None:
    """Undo a discard: the item goes back into review, on the scenario as it now stands.

    So do the later turns that its discard took along.
    """
    if item.status != Status.DISCARDED:
        raise Conflict(_("This item isn't discarded."))
    if not restorable([item]):
        raise Conflict(_("This turn can't come back: an earlier turn is discarded, or another has taken its place."))
    _send_back(member, item, note, Change.RESTORED)


def reopen(*, member: Member, item: Item, note: str) -> None:
    """Send the item, as it is, to two reviewers again."""
    if item.status in (Status.DRAFT, Status.DISCARDED):
        raise Conflict(_("A draft or a discarded item can't be reopened."))
    _send_back(member, item, note, Change.REOPENED)
