"""Showing a release's scores without the items that are in doubt. A run's files always hold every item."""

from typing import Any, NamedTuple

from annotation.content import clean_choice
from annotation.turns import episodes_in
from evaluation.enums import Without
from evaluation.models import ItemSet
from evaluation.studies.findings import contested_items
from releases.errata.entries import affected
from releases.models import Release
from review.enums import Ending


class LeftOut(NamedTuple):
    choice: str
    ids: frozenset[str]
    errata: int  # how many items errata affect, left out or not

    @property
    def options(self) -> list[tuple[str, Any]]:
        return Without.choices

    def record(self) -> dict[str, object]:
        return {"without": self.choice or None, "items": len(self.ids), "affected_by_errata": self.errata}


def _with_whole_episodes(release: Release, ids: set[str]) -> set[str]:
    """Later turns rest on a turn in doubt, and a part of an episode has no whole score."""
    item_set = ItemSet.objects.filter(release=release).first() if ids else None
    episodes = ({turn["id"] for turn in turns} for turns in episodes_in(item_set.items if item_set else ()).values())
    return ids.union(*(turns for turns in episodes if turns & ids))


def left_out(release: Release | None, asked: str | None) -> LeftOut:
    """Contested items are those that a ruling marked so, or that a study found people to reject or differ on."""
    choice = clean_choice(asked, "without", Without.values)
    if release is None:
        return LeftOut("", frozenset(), 0)
    errata = affected(release)
    ids = errata if choice in (Without.ERRATA, Without.BOTH) else set()
    if choice in (Without.CONTESTED, Without.BOTH):
        ids = ids | affected(release, [Ending.CONTESTED]) | contested_items(release)
    return LeftOut(choice, frozenset(_with_whole_episodes(release, ids)), len(errata))
