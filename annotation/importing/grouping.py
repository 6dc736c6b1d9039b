"""Where new rows go: which share a scenario, and which scenarios share a family."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from annotation.changeset import Changeset
from annotation.content import ScenarioContent, story_hash
from annotation.enums import Variant
from annotation.importing.rows import ImportRow
from annotation.models import Batch, Family, Item, Scenario, ScenarioRevision
from annotation.records import scenario_content
from sombench_core.db import chunks
from sombench_core.errors import Invalid


@dataclass
class _Group:
    """The rows of one scenario. `values` is what is settled about it so far."""

    scenario: Scenario | None
    values: dict[str, Any]
    rows: list[ImportRow] = field(default_factory=list)


class _Kinship:
    """Labels that are known to mean one family (union-find)."""

    def __init__(self) -> None:
        self.above: dict[Hashable, Hashable] = {}

    def root(self, label: Hashable) -> Hashable:
        while (above := self.above.setdefault(label, label)) != label:
            self.above[label] = self.above[above]
            label = above
        return label

    def join(self, one: Hashable, other: Hashable) -> None:
        self.above[self.root(one)] = self.root(other)


def lookup(rows: Any, column: str, values: Iterable[str]) -> list[Any]:
    return [row for chunk in chunks(sorted(set(values) - {""})) for row in rows.filter(**{f"{column}__in": chunk})]


class Placer:
    def __init__(self, changes: Changeset, rows: list[ImportRow], loaded: dict[str, Scenario]) -> None:
        """`loaded` holds the scenarios that this import has already touched, which may have a newer story."""
        self.changes, self.rows = changes, rows
        project = changes.project
        told = lookup(
            ScenarioRevision.objects.filter(scenario__project=project)
            .select_related("scenario__current")
            .order_by("created_at"),
            "story_hash",
            map(story_hash, {row.scenario.story for row in rows} - {""}),
        )
        named = lookup(project.scenarios.select_related("current"), "pk", (row.names["scenario_id"] for row in rows))
        self.scenarios = {each.pk: each for each in [*named, *(revision.scenario for revision in told)]} | loaded
        self.by_story: dict[str, list[Scenario]] = {}
        for story, scenario_id in [
            *((each.story, each.scenario_id) for each in told),
            *((each.current.story, each.pk) for each in loaded.values()),
        ]:
            self.by_story.setdefault(story, []).append(self.scenarios[scenario_id])
        families = lookup(Family.objects.filter(project=project), "pk", (row.names["family_id"] for row in rows))
        self.family_ids = {family.pk for family in families}
        parents = lookup(project.items.select_related("current"), "pk", (row.names["parent_id"] for row in rows))
        self.parent_names = {row.names["parent_id"] for row in rows}
        self.parents: dict[str, Item] = {item.pk: item for item in parents}

    def _existing(self, row: ImportRow) -> Scenario | None:
        name, story = row.names["scenario_id"], row.scenario.story
        if name in self.scenarios:
            return self.scenarios[name]
        for scenario in self.by_story.get(story, []) if story else []:
            if (scenario.current.story, scenario.variant) == (story, row.variant) and name in ("", scenario.source_id):
                return scenario
        return None

    def _groups(self, refuse: Callable[[ImportRow, Invalid], None]) -> list[_Group]:
        groups: dict[Hashable, _Group] = {}
        # Rows that name their scenario go first, so that one which doesn't can join them by its story.
        for row in sorted(self.rows, key=lambda each: not each.names["scenario_id"]):
            scenario = self._existing(row)
            by_story = (row.scenario.story, row.variant)
            key: Hashable = scenario.pk if scenario else row.names["scenario_id"] or by_story
            if not row.scenario.story:
                key, scenario = id(row), None
            if key not in groups:
                values = {**vars(scenario_content(scenario.current)), "variant": scenario.variant} if scenario else {}
                groups[key] = _Group(scenario, values)
                groups.setdefault(by_story, groups[key])
            group = groups[key]
            told = {**vars(row.scenario), "variant": row.variant}
            stated = {name: value for name, value in told.items() if name in row.given}
            if differing := [name for name, value in stated.items() if group.values.get(name, value) != value]:
                message = _(
                    "This differs from the scenario that the row shares with other items. "
                    "Make them agree, or give the row a scenario_id of its own."
                )
                refuse(row, Invalid({differing[0]: message}))
                continue
            group.values |= stated
            group.rows.append(row)
        return [group for group in {id(each): each for each in groups.values()}.values() if group.rows]

    def _families(self, groups: list[_Group]) -> dict[int, str]:
        """A shared story or `family_id`, or a `parent_id`, makes one family: one's keys give away the other's."""
        kin = _Kinship()
        anchors: list[tuple[Hashable, str]] = []
        for group in groups:
            if group.scenario:
                anchors.append((id(group), group.scenario.family_id))
            for row in group.rows:
                names, story = row.names, row.scenario.story
                for kind, name in (
                    ("family", names["family_id"]),
                    ("story", story),
                    ("item", names["id"]),
                    ("item", names["parent_id"]),
                ):
                    # An id ties rows together only where some row names it as its parent.
                    if name and (kind != "item" or name in self.parent_names):
                        kin.join(id(group), (kind, name))
                if names["family_id"] in self.family_ids:
                    anchors.append((id(group), names["family_id"]))
                if names["parent_id"] in self.parents:
                    anchors.append((id(group), self.parents[names["parent_id"]].family_id))
                anchors += [(id(group), each.family_id) for each in self.by_story.get(story, [])[:1] if story]
        family_of = {kin.root(label): family_id for label, family_id in reversed(anchors)}
        for group in groups:
            if kin.root(id(group)) not in family_of:
                family_of[kin.root(id(group))] = self.changes.add_family()
        return {id(group): family_of[kin.root(id(group))] for group in groups}

    def place(self, *, batch: Batch, draft: bool, refuse: Callable[[ImportRow, Invalid], None]) -> None:
        groups = self._groups(refuse)
        families = self._families(groups)
        scenario_of: dict[int, Scenario] = {}
        for group in groups:
            first = group.rows[0]
            values = {"language": first.scenario.language, **group.values}
            variant = values.pop("variant", Variant.ORIGINAL)
            scenario = group.scenario or self.changes.add_scenario(
                ScenarioContent(**values),
                origin=first.origin,
                family_id=families[id(group)],
                variant=variant,
                source_id=first.names["scenario_id"],
            )
            scenario_of |= {id(row): scenario for row in group.rows}
        added = []
        for row in self.rows:
            if id(row) in scenario_of:
                item = self.changes.add_item(
                    scenario_of[id(row)],
                    row.item,
                    origin=row.origin,
                    draft=draft,
                    model_written=row.model_written,
                    batch_id=batch.pk,
                    source_id=row.names["id"] or row.names["source_id"],
                    meta=row.meta,
                )
                added.append((row, item))
        parents = {row.names["id"]: item for row, item in added if row.names["id"]} | self.parents
        for row, item in added:
            parent = parents.get(row.names["parent_id"])
            if parent and parent is not item:
                item.parent_id = parent.current_id
                if item.scenario._state.adding and parent.scenario_id != item.scenario_id:
                    item.scenario.parent_id = parent.current.scenario_revision_id
