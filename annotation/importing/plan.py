"""What each row means for the bank: nothing, a new revision, or a new item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from annotation.changeset import Changeset
from annotation.content import ItemContent, ScenarioContent
from annotation.editing import edited_content
from annotation.enums import Change, Status
from annotation.episodes import live_turns
from annotation.export_columns import META_CHECKSUM, meta_checksum
from annotation.importing.column_names import MAKE_A_TURN
from annotation.importing.copied_rows import CopiedRows
from annotation.importing.files import BadRow
from annotation.importing.grouping import NewRows, no_opening
from annotation.importing.matching import lookup
from annotation.importing.options import hinted
from annotation.importing.parsing.almost_turns import unread_turn_fields
from annotation.importing.parsing.rows import ImportRow
from annotation.importing.whole_episodes import BadEpisodes, order_faults
from annotation.models import Batch, Item, ItemRevision, Scenario
from annotation.records import item_content, scenario_content
from annotation.turns import FEWEST_TURNS
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of

# A release's dataset adds these columns to each item.
_RELEASE_MARKS = ("model_written", "scripted_reviews")
# By fingerprint, the bank's revisions with their content.
_Known = dict[str, list[tuple[ItemRevision, dict[str, Any]]]]


@dataclass(frozen=True)
class EditedRow:
    """`meta` is None where it stays as it is."""

    row: ImportRow
    item: Item
    replaces: str
    scenario: ScenarioContent
    content: ItemContent
    meta: dict[str, Any] | None
    revised: bool


def _agrees_with(row: ImportRow, content: dict[str, Any], *, of_its_item: bool) -> bool:
    """An empty scenario cell agrees with anything in a new row. In an item's own row it means an empty field."""
    return row.stated.items() <= content.items() and not (of_its_item and any(map(content.get, row.emptied)))


def _is_copy_of(row: ImportRow, earlier: ImportRow) -> bool:
    """Two episodes may have a turn in common. And within one file or sheet, a turn's copy is a repeat to refuse."""
    if row.item.turn and (
        row.ids["scenario_id"] != earlier.ids["scenario_id"] or (row.file, row.sheet) == (earlier.file, earlier.sheet)
    ):
        return False
    return _agrees_with(row, earlier.content, of_its_item=False)


def _episodes_held_whole(rows: list[ImportRow], known: _Known) -> dict[str, set[str]]:
    """By the scenario_id of an episode in the files, the bank's scenarios that hold each of its turns."""
    episodes: dict[str, list[ImportRow]] = {}
    for row in rows:
        if row.item.turn:
            episodes.setdefault(row.ids["scenario_id"], []).append(row)

    def holding(row: ImportRow) -> set[str]:
        equal = (
            each for each, content in known.get(row.fingerprint, ()) if _agrees_with(row, content, of_its_item=False)
        )
        return {revision.item.scenario_id for revision in equal}

    return {
        name: set.intersection(*map(holding, turns))
        for name, turns in episodes.items()
        if len(turns) >= FEWEST_TURNS and any(row.item.turn == 1 for row in turns)
    }


def _may_be_on(row: ImportRow, scenario: Scenario, held_whole: dict[str, set[str]]) -> bool:
    """A turn that equals one in another episode is still new to its own."""
    name = row.ids["scenario_id"]
    return not row.item.turn or name in ("", scenario.pk, scenario.source_id) or scenario.pk in held_whole.get(name, ())


def _meta_changed_since(row: ImportRow, item: Item) -> bool:
    """Whether the bank's `meta` has changed since the export, so that the row's would undo that."""
    exported = row.as_exported.get(META_CHECKSUM)
    if not exported or "meta" not in row.columns.fields:
        return False
    return row.meta != item.meta and exported != meta_checksum(item.meta)


def _edited_meta(row: ImportRow, item: Item) -> dict[str, Any] | None:
    if _meta_changed_since(row, item):
        if meta_checksum(row.meta) == row.as_exported[META_CHECKSUM]:
            return None
        raise Invalid(
            {"meta": _("This item's meta has changed since the export, and the row changes it too. Export it again.")}
        )
    meta = {name: value for name, value in row.meta.items() if name not in _RELEASE_MARKS or name in item.meta}
    meta = meta if "meta" in row.columns.fields else item.meta | meta
    return None if meta == item.meta else meta


def _changes_fixed_fields(row: ImportRow, item: Item) -> bool:
    """Whether the row gives other ids, another variant kind or another writer, which an import can't change."""
    fixed = {
        "scenario_id": item.scenario_id,
        "family_id": item.family_id,
        "source_id": item.source_id,
        "parent_id": owner_of(item.parent_id) if item.parent_id else "",
    }
    return (
        any(name in row.columns.fields and row.ids[name] != value for name, value in fixed.items())
        or ("variant" in row.columns.fields and row.variant != item.scenario.variant)
        or (row.model_written and not item.current.model_written)
    )


def _check_turn_columns(row: ImportRow, item: Item) -> None:
    """With only some of a turn's columns the row is read as a plain item's, and their cells would go to `meta`."""
    if item.current.turn and not row.columns.holds("turn") and (named := unread_turn_fields(row.columns)):
        message = _(
            "This item is a turn, and its row lacks these columns: %(columns)s. Put them back from an export. "
            "Or delete all of turn, event, reactions, skill and moves, which then stay as they are."
        )
        missing = [name for name in MAKE_A_TURN if name not in named] or MAKE_A_TURN
        raise Invalid({missing[0]: message % {"columns": ", ".join(missing)}})


class ImportPlan:
    """Fills `changes`. It reads the bank and writes nothing."""

    def __init__(self, changes: Changeset, *, update: bool) -> None:
        self.changes = changes
        self.update = update
        self.bad_rows: list[BadRow] = []
        self.unchanged = 0
        self.equal_revisions: set[str] = set()
        self.new: list[ImportRow] = []
        self.edited: dict[str, EditedRow] = {}  # by item id
        self.row_of: dict[str, ImportRow] = {}  # by the id of the item that it makes or changes
        self.outdated: list[ImportRow] = []  # unchanged, though the item has changed since
        self.changing_fixed_fields: list[ImportRow] = []
        self.with_old_meta: list[ImportRow] = []
        self.with_other_state: list[ImportRow] = []  # a status or a batch that isn't the item's
        self.discarded_turns: list[ImportRow] = []  # left out, since other turns may have taken their places
        self.turns_read: set[str] = set()  # the revisions of the bank's turns in the episodes that the rows change
        self._revised: dict[str, list[EditedRow]] = {}  # by scenario id

    def add(self, rows: list[ImportRow], *, batch: Batch, draft: bool, unread: Sequence[BadRow] = ()) -> None:
        """`unread` has the files' other rows, which are bad."""
        project = self.changes.project
        revisions = ItemRevision.objects.filter(item__project=project).select_related(
            "item__scenario", "scenario_revision", "paradigm"
        )
        known: _Known = {}
        earlier: dict[str, list[ImportRow]] = {}
        for revision in lookup(revisions, "fingerprint", (row.fingerprint for row in rows)):
            content = {
                **vars(scenario_content(revision.scenario_revision)),
                **vars(item_content(revision)),
                "variant": revision.item.scenario.variant,
            }
            known.setdefault(revision.fingerprint, []).append((revision, content))
        items = Item.with_set_aside.filter(project=project).select_related(
            "current__paradigm", "scenario__current", "batch"
        )
        by_id = {item.pk: item for item in lookup(items, "pk", (row.ids["id"] for row in rows))}
        copies = CopiedRows([row for row in rows if row.ids["id"] in by_id])
        in_bank: dict[str, ItemRevision] = {}
        held_whole = _episodes_held_whole(rows, known)
        for row in rows:
            item = by_id.get(row.ids["id"])
            equal = [
                revision
                for revision, content in known.get(row.fingerprint, ())
                if _agrees_with(row, content, of_its_item=bool(item))
                and (revision.item_id == item.pk if item else _may_be_on(row, revision.item.scenario, held_whole))
            ]
            self.equal_revisions.update(revision.pk for revision in equal)
            if equal and row.ids["id"]:
                in_bank[row.ids["id"]] = max(equal, key=lambda each: (each.pk == each.item.current_id, each.number))
            if item:
                try:
                    self._add_own_row(row, item, {revision.number for revision in equal}, copies)
                except Invalid as invalid:
                    self.bad_rows.append(row.refused(invalid))
            elif equal or any(_is_copy_of(row, each) for each in earlier.get(row.fingerprint, ())):
                self.unchanged += 1
                if equal and all(revision.pk != revision.item.current_id for revision in equal):
                    self.outdated.append(row)
            elif row.item.turn and row.as_exported.get("status") == Status.DISCARDED:
                self.discarded_turns.append(row)
            else:
                self.new.append(row)
                earlier.setdefault(row.fingerprint, []).append(row)
        in_bank = {name: each for name, each in in_bank.items() if name not in self.edited}
        new_rows = NewRows(self.changes, self.new, self._revise(), in_bank)
        self.bad_rows += new_rows.add_to_changes(batch=batch, draft=draft)
        self.row_of = {item.pk: row for row, item in new_rows.added} | {pk: e.row for pk, e in self.edited.items()}
        turns = [item for item in self.changes.touched if item.current.turn]
        stored = live_turns(item.scenario_id for item in turns if not item.scenario._state.adding)
        self.turns_read = {item.current_id for each in stored.values() for item in each}
        self.bad_rows += order_faults(turns, self.row_of, stored, BadEpisodes([*unread, *self.bad_rows]))

    def _add_own_row(self, row: ImportRow, item: Item, equal: set[int], copies: CopiedRows) -> None:
        """`equal` has the numbers of the revisions that the row equals. If all are before its own, it is an edit."""
        _check_turn_columns(row, item)
        if _changes_fixed_fields(row, item):
            self.changing_fixed_fields.append(row)
        state = {"status": item.status, "batch": item.batch.name}
        if any(row.as_exported.get(name, value) != value for name, value in state.items()):
            self.with_other_state.append(row)
        if equal and item.current.number not in equal and max(equal) >= (row.revision or 0):
            self.unchanged += 1
            self.outdated.append(row)
            return
        old = new = scenario_content(item.scenario.current), item_content(item.current)
        if item.current.number not in equal:
            if row.stated.get("variant", item.scenario.variant) != item.scenario.variant:
                raise Invalid({"variant": _("A scenario's variant kind can't change.")})
            # A row with no story column says nothing about the story.
            stated = (row.given | row.emptied) - (set() if row.columns.holds("story") else {"story"})
            new = edited_content(item, {name: value for name, value in row.content.items() if name in stated})
            if item.scenario.is_episode and not new[0].story:
                raise no_opening()
            if item.scenario.is_episode != bool(new[1].turn):
                message = _("A scenario holds either the turns of an episode or plain items, never both.")
                raise Invalid({"turn": message})
        edit = EditedRow(row, item, item.current_id, *new, meta=_edited_meta(row, item), revised=new != old)
        if _meta_changed_since(row, item):
            self.with_old_meta.append(row)
        first = self.edited.get(item.pk)
        if (not edit.revised and edit.meta is None) or (first and replace(first, row=row) == edit):
            self.unchanged += 1
            return
        copies.check(row)
        if first:
            raise Invalid({"id": _("Line %(line)d changes this item too.") % {"line": first.row.line}})
        if not self.update:
            message = _("This item exists with other content. To change it, allow new revisions.")
            raise Invalid({"id": hinted(message, "--update")})
        if item.set_aside:
            raise Invalid({"id": _("This item is set aside as a catch item, and can't be changed.")})
        if edit.revised:
            self._revise_later(edit)
        if edit.meta is not None:
            self.changes.set_meta(item, edit.meta)
        self.edited[item.pk] = edit

    def _revise_later(self, edit: EditedRow) -> None:
        row, item = edit.row, edit.item
        if row.revision not in (None, item.current.number):
            message = _("The item is now at revision %(current)d, so this row is stale. Export it again.")
            raise Invalid({"revision": message % {"current": item.current.number}})
        if row.revision is None and META_CHECKSUM in row.as_exported and item.current.number > 1:
            message = _("The row has lost its revision number, so it might undo a newer edit. Export it again.")
            raise Invalid({"revision": message})
        if item.status == Status.DISCARDED:
            raise Invalid({"id": _("This item is discarded. Undo that before you edit it.")})
        others = self._revised.setdefault(item.scenario_id, [])
        if others and others[0].scenario != edit.scenario:
            message = _("Line %(line)d gives this scenario other content.")
            raise Invalid({"story": message % {"line": others[0].row.line}})
        others.append(edit)

    def _revise(self) -> dict[str, Scenario]:
        """Makes the new revisions, and returns their scenarios by id."""
        touched = {}
        for scenario_id, edits in self._revised.items():
            first = edits[0]
            scenario = touched[scenario_id] = first.item.scenario
            if first.scenario != scenario_content(scenario.current):
                edited = [(edit.item, edit.content) for edit in edits]
                self.changes.revise_scenario(scenario, first.scenario, edited, origin=first.row.origin)
                continue
            for edit in edits:
                origin = edit.row.origin
                self.changes.revise_item(edit.item, scenario, edit.content, change=Change.EDITED, origin=origin)
        return touched
