"""What screeners are given: one scenario's items, as plain records that need not be in the bank."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.enums import Variant
from annotation.records import Record

# An imported story may have hundreds of questions, which no prompt could hold.
MOST_SIBLINGS = 20


def nearest_others(indexes: Sequence[int], count: int) -> list[int]:
    """Of `count` items, those that are shown beside these, in order."""
    near = {each for index in indexes for each in range(index - MOST_SIBLINGS, index + MOST_SIBLINGS + 1)}
    others = sorted(each for each in near.difference(indexes) if 0 <= each < count)
    return sorted(sorted(others, key=lambda each: min(abs(each - index) for index in indexes))[:MOST_SIBLINGS])


@dataclass(frozen=True)
class Material:
    """Items are known by their index in `records`."""

    # Each has the story's fields and the item's, named as in an item record.
    records: Sequence[Record]
    # These two have an entry for each record, or none at all.
    paradigm_revisions: Sequence[str | None] = ()
    parents: Sequence[Record | None] = ()
    variant: str = Variant.ORIGINAL
    change: str = ""  # what the writer of a variant says that it changed

    @property
    def language(self) -> str:
        return self.records[0]["language"]

    @property
    def story(self) -> str:
        return self.records[0]["story"]

    @property
    def is_episode(self) -> bool:
        """The records are then its turns, in order from the first."""
        return bool(self.records[0].get("turn"))

    def parent(self, index: int) -> Record | None:
        return self.parents[index] if self.parents else None

    def paradigm_revision(self, index: int) -> str | None:
        return self.paradigm_revisions[index] if self.paradigm_revisions else None

    def siblings(self, indexes: Sequence[int]) -> list[int]:
        return nearest_others(indexes, len(self.records))
