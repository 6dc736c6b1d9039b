"""Finds the bank's items that have the same story or id as a file's rows, whatever keys the rows give."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from accounts.models import Project
from annotation.content import story_hash
from annotation.importing.parsing.rows import ImportRow
from annotation.models import Item, ItemRevision
from sombench_core.db import chunks


def lookup(rows: Any, column: str, values: Iterable[str]) -> list[Any]:
    """The rows whose `column` is one of `values`, fetched in chunks."""
    return [row for chunk in chunks(sorted(set(values) - {""})) for row in rows.filter(**{f"{column}__in": chunk})]


class Match(NamedTuple):
    """A revision, of any age, on a story that some row has."""

    revision_id: str
    current_id: str
    status: str
    turn: int | None
    event: str


class Matches:
    def __init__(self, project: Project, rows: list[ImportRow]) -> None:
        self.project, self.rows = project, rows
        stories = {story_hash(story): story for story in {row.scenario.story for row in rows}}
        hashed = "scenario_revision__story_hash"
        # With the project in the query, SQLite would go through all its scenarios for each chunk of stories.
        revisions = ItemRevision.objects.values_list(
            "item__project_id", hashed, "question", "pk", "item__current_id", "item__status", "turn", "event"
        )
        self._found: dict[str, dict[str, list[Match]]] = {}  # by story, then question
        for project_id, digest, question, *match in lookup(revisions, hashed, stories):
            if project_id == project.pk:
                self._found.setdefault(stories[digest], {}).setdefault(question, []).append(Match(*match))

    def same_question(self, row: ImportRow) -> list[Match]:
        return self._found.get(row.scenario.story, {}).get(row.item.question, [])

    def exposed_revisions(self, new: list[ImportRow]) -> set[str]:
        """The revisions whose keys the report could give away. An old revision's key is often the current one too."""
        # These two are part of the key, and a refusal would show that a new row's guess at them is wrong.
        guessing = [row for row in new if row.given & {"variant", "knowledge"}]
        asked = {(row.scenario.story, row.item.question): row for row in self.rows}
        matches = [match for row in asked.values() for match in self.same_question(row)]
        for story in {row.scenario.story for row in guessing} - {""}:
            matches += chain(*self._found.get(story, {}).values())
        # Catch items too: their planted key is what a reviewer has to notice.
        currents = Item.with_set_aside.filter(project=self.project).values_list("current_id", flat=True)
        return {
            *(revision_id for match in matches for revision_id in (match.revision_id, match.current_id)),
            *lookup(currents, "pk", (row.ids["id"] for row in self.rows)),
            *lookup(currents, "scenario_id", (row.ids["scenario_id"] for row in guessing)),
        }
