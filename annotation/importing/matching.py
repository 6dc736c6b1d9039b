"""The bank's items that a file's rows speak of, whatever keys the rows give."""

from collections.abc import Iterator
from typing import NamedTuple

from accounts.models import Project
from annotation.content import story_hash
from annotation.importing.grouping import lookup
from annotation.importing.rows import ImportRow
from annotation.models import Item, ItemRevision


class Match(NamedTuple):
    """A revision, of any age, on a story that some row has."""

    story_hash: str
    question: str
    revision_id: str
    current_id: str
    status: str


class Matches:
    def __init__(self, project: Project, rows: list[ImportRow]) -> None:
        self.project, self.rows = project, rows
        self._hashes = {story: story_hash(story) for story in {row.scenario.story for row in rows}}
        hashed = "scenario_revision__story_hash"
        # With the project in the query, SQLite would go through all its scenarios for each chunk of stories.
        revisions = ItemRevision.objects.values_list(
            "item__project_id", hashed, "question", "pk", "item__current_id", "item__status"
        )
        self._found: dict[str, dict[str, list[Match]]] = {}
        for project_id, *rest in lookup(revisions, hashed, self._hashes.values()):
            if project_id == project.pk:
                match = Match(*rest)
                self._found.setdefault(match.story_hash, {}).setdefault(match.question, []).append(match)

    def same_question(self, row: ImportRow) -> list[Match]:
        return self._found.get(self._hashes[row.scenario.story], {}).get(row.item.question, [])

    def _on_guessed_stories(self, guessing: list[ImportRow]) -> Iterator[Match]:
        for story in {row.scenario.story for row in guessing} - {""}:
            for matches in self._found.get(self._hashes[story], {}).values():
                yield from matches

    def guessed_revisions(self, new: list[ImportRow]) -> set[str]:
        """Those of whose keys the report tells something. An old revision's key is most often the present one too."""
        # A new row that disagrees with its scenario is refused, and these two belong to the key.
        guessing = [row for row in new if row.given & {"variant", "knowledge"}]
        asked = {(row.scenario.story, row.item.question): row for row in self.rows}
        matches = [match for row in asked.values() for match in self.same_question(row)]
        matches += self._on_guessed_stories(guessing)
        # Catch items too: their planted key is what a reviewer has to notice.
        currents = Item.with_set_aside.filter(project=self.project).values_list("current_id", flat=True)
        return {
            *(revision_id for match in matches for revision_id in (match.revision_id, match.current_id)),
            *lookup(currents, "pk", (row.names["id"] for row in self.rows)),
            *lookup(currents, "scenario_id", (row.names["scenario_id"] for row in guessing)),
        }
