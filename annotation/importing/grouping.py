"""Where new rows go: which share a scenario, and which scenarios share a family."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from annotation.changeset import Changeset
from annotation.content import ScenarioContent, story_hash
from annotation.enums import Variant
from annotation.importing.files import BadRow
from annotation.importing.matching import lookup
from annotation.importing.parsing.almost_turns import why_no_turn
from annotation.importing.parsing.rows import ImportRow
from annotation.models import Batch, Family, Item, ItemRevision, Scenario, ScenarioRevision
from annotation.records import scenario_content
from sombench_core.errors import Invalid


@dataclass(eq=False)
class _ScenarioRows:
    """The rows of one scenario. `values` holds what is known of it so far."""

    scenario: Scenario | None
    values: dict[str, Any]
    rows: list[ImportRow] = field(default_factory=list)


def no_opening(cause: str = "") -> Invalid:
    message = _("An episode needs a story, which says who the solver is and what they know.")
    return Invalid({"story": f"{message} {cause}".strip()})


def _why_no_turn(row: ImportRow) -> str:
    return "" if row.item.turn else why_no_turn(row.line, row.columns, row.meta)


def _broken_chains(rows: list[ImportRow]) -> dict[int, str]:
    """By the id of a turn with no story: why the row above, whose story it would have taken, is no turn."""
    causes: dict[int, str] = {}
    for above, row in pairwise(rows):
        if row.item.turn and not row.scenario.story and (above.file, above.sheet) == (row.file, row.sheet):
            causes[id(row)] = causes.get(id(above)) or _why_no_turn(above)
    return causes


def _several_episodes() -> Invalid:
    return Invalid({"scenario_id": _("Several episodes have this story. Give the row the scenario_id of its own.")})


class _UnionFind:
    """Sets of labels that are known to mean one family."""

    def __init__(self) -> None:
        self.above: dict[Hashable, Hashable] = {}

    def root(self, label: Hashable) -> Hashable:
        while (above := self.above.setdefault(label, label)) != label:
            self.above[label] = self.above[above]
            label = above
        return label

    def join(self, one: Hashable, other: Hashable) -> None:
        self.above[self.root(one)] = self.root(other)


class NewRows:
    def __init__(
        self, changes: Changeset, rows: list[ImportRow], loaded: dict[str, Scenario], in_bank: dict[str, ItemRevision]
    ) -> None:
        """`loaded` holds the scenarios that this import has already touched, which may have a newer story.

        `in_bank` has, by a row's id, the stored revision that the row equals.
        """
        self.changes, self.rows = changes, rows
        self.outdated = {name: each for name, each in in_bank.items() if each.pk != each.item.current_id}
        self.bad_rows: list[BadRow] = []
        project = changes.project
        revisions = lookup(
            ScenarioRevision.objects.filter(scenario__project=project)
            .select_related("scenario__current")
            .order_by("created_at"),
            "story_hash",
            map(story_hash, {row.scenario.story for row in rows} - {""}),
        )
        named = lookup(project.scenarios.select_related("current"), "pk", (row.ids["scenario_id"] for row in rows))
        self.scenarios = {each.pk: each for each in [*named, *(revision.scenario for revision in revisions)]} | loaded
        self.by_story: dict[str, list[Scenario]] = {}
        for each in revisions:
            self.by_story.setdefault(each.story, []).append(self.scenarios[each.scenario_id])
        for scenario in loaded.values():
            self.by_story.setdefault(scenario.current.story, []).append(scenario)
        families = lookup(Family.objects.filter(project=project), "pk", (row.ids["family_id"] for row in rows))
        self.family_ids = {family.pk for family in families}
        self.added: list[tuple[ImportRow, Item]] = []
        self.parent_ids = {row.ids["parent_id"] for row in rows}
        item_ids = {name: in_bank[name].item_id if name in in_bank else name for name in self.parent_ids}
        stored = lookup(project.items.select_related("current"), "pk", item_ids.values())
        # A new variant goes with its parent as the same file has it, which may be edited there, or outdated.
        found = {item.pk: item for item in [*stored, *changes.touched]}
        self.parents = {name: found[pk] for name, pk in item_ids.items() if pk in found}

    def _existing(self, row: ImportRow) -> Scenario | None:
        name, story = row.ids["scenario_id"], row.scenario.story
        if name in self.scenarios:
            return self.scenarios[name]
        found = [
            scenario
            for scenario in (self.by_story.get(story, []) if story else [])
            if (scenario.current.story, scenario.variant) == (story, row.variant) and name in ("", scenario.source_id)
        ]
        alike = [scenario for scenario in found if scenario.is_episode == bool(row.item.turn)]
        if row.item.turn and len({scenario.pk for scenario in alike}) > 1:
            raise _several_episodes()
        return next(iter(alike or found), None)

    def _refuse(self, row: ImportRow, invalid: Invalid) -> None:
        self.bad_rows.append(row.refused(invalid))

    def _keep_to_one_kind(self, group: _ScenarioRows) -> None:
        """Among new turns, it is the plain row that is refused: it may be a turn that lacks a column."""
        is_episode = group.scenario.is_episode if group.scenario else any(row.item.turn for row in group.rows)
        for row in group.rows:
            if bool(row.item.turn) != is_episode:
                message = _(
                    "A scenario holds either the turns of an episode or plain items, never both. A turn's row has "
                    "a turn, an event and reactions. To share only the story, give each a scenario_id of its own."
                )
                self._refuse(row, Invalid({"turn": (is_episode and _why_no_turn(row)) or message}))
        group.rows = [row for row in group.rows if bool(row.item.turn) == is_episode]

    def _groups(self) -> list[_ScenarioRows]:
        groups: dict[Hashable, _ScenarioRows] = {}
        episodes: dict[Hashable, set[str]] = {}  # by story, the ids that the rows give them
        causes = _broken_chains(self.rows)
        # Rows that name their scenario go first, so that one which doesn't can join them by its story.
        for row in sorted(self.rows, key=lambda each: not each.ids["scenario_id"]):
            by_story = (row.scenario.story, row.variant)
            try:
                if row.item.turn and not row.scenario.story:
                    raise no_opening(causes.get(id(row), ""))
                if row.item.turn and row.ids["scenario_id"]:
                    episodes.setdefault(by_story, set()).add(row.ids["scenario_id"])
                elif row.item.turn and len(episodes.get(by_story, ())) > 1:
                    raise _several_episodes()
                scenario = self._existing(row)
            except Invalid as invalid:
                self._refuse(row, invalid)
                continue
            key: Hashable = scenario.pk if scenario else row.ids["scenario_id"] or by_story
            if not row.scenario.story:
                key, scenario = id(row), None
            if key not in groups:
                values = {**vars(scenario_content(scenario.current)), "variant": scenario.variant} if scenario else {}
                groups[key] = _ScenarioRows(scenario, values)
                groups.setdefault(by_story, groups[key])
            group = groups[key]
            content = {**vars(row.scenario), "variant": row.variant}
            stated = {name: value for name, value in content.items() if name in row.given}
            if differing := [name for name, value in stated.items() if group.values.get(name, value) != value]:
                message = _(
                    "This differs from the scenario that the row shares with other items. "
                    "Make them agree, or give the row a scenario_id of its own."
                )
                self._refuse(row, Invalid({differing[0]: message}))
                continue
            group.values |= stated
            group.rows.append(row)
        found = list(dict.fromkeys(groups.values()))
        for group in found:
            self._keep_to_one_kind(group)
        return [group for group in found if group.rows]

    def _families(self, groups: list[_ScenarioRows]) -> dict[_ScenarioRows, str]:
        """A shared story or `family_id`, or a `parent_id`, makes one family, since one key gives away another."""
        related = _UnionFind()
        known_families: list[tuple[_ScenarioRows, str]] = []
        for group in groups:
            if group.scenario:
                known_families.append((group, group.scenario.family_id))
            for row in group.rows:
                ids, story = row.ids, row.scenario.story
                # An id ties rows together only where some row names it as its parent.
                items = [("item", name) for name in (ids["id"], ids["parent_id"]) if name in self.parent_ids]
                for kind, name in [("family", ids["family_id"]), ("story", story), *items]:
                    if name:
                        related.join(group, (kind, name))
                if ids["family_id"] in self.family_ids:
                    known_families.append((group, ids["family_id"]))
                if ids["parent_id"] in self.parents:
                    known_families.append((group, self.parents[ids["parent_id"]].family_id))
                known_families += [(group, each.family_id) for each in self.by_story.get(story, [])[:1] if story]
        family_of = {related.root(group): family_id for group, family_id in reversed(known_families)}
        for group in groups:
            if related.root(group) not in family_of:
                family_of[related.root(group)] = self.changes.add_family()
        return {group: family_of[related.root(group)] for group in groups}

    def add_to_changes(self, *, batch: Batch, draft: bool) -> list[BadRow]:
        """Returns the rows that it leaves out."""
        scenario_of: dict[int, Scenario] = {}
        for group, family_id in self._families(self._groups()).items():
            first = group.rows[0]
            values = {"language": first.scenario.language, **group.values}
            variant = values.pop("variant", Variant.ORIGINAL)
            scenario = group.scenario or self.changes.add_scenario(
                ScenarioContent(**values),
                origin=first.origin,
                family_id=family_id,
                variant=variant,
                source_id=first.ids["scenario_id"],
            )
            scenario_of |= {id(row): scenario for row in group.rows}
        added = self.added
        for row in self.rows:
            if id(row) in scenario_of:
                item = self.changes.add_item(
                    scenario_of[id(row)],
                    row.item,
                    origin=row.origin,
                    draft=draft,
                    model_written=row.model_written,
                    batch_id=batch.pk,
                    source_id=row.ids["id"] or row.ids["source_id"],
                    meta=row.meta,
                )
                added.append((row, item))
        parents = {row.ids["id"]: item for row, item in added if row.ids["id"]} | self.parents
        for row, item in added:
            parent = parents.get(row.ids["parent_id"])
            if parent and parent is not item:
                revision = self.outdated.get(row.ids["parent_id"], parent.current)
                item.parent_id = revision.pk
                if item.scenario._state.adding and parent.scenario_id != item.scenario_id:
                    item.scenario.parent_id = revision.scenario_revision_id
        return self.bad_rows
