"""An episode goes into a release whole or not at all."""

from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from accounts.models import Project
from annotation.enums import Status
from annotation.turns import FEWEST_TURNS


class Obstacle(TextChoices):
    """Why a turn holds its episode back."""

    UNVERIFIED = "unverified", _("It isn’t verified.")
    FILTERED = "filtered", _("The filter leaves it out.")
    ALONE = "alone", _("It is the episode’s only turn.")
    FLAGGED = "flagged", _("It is flagged.")


class Turn(NamedTuple):
    item_id: str
    revision_id: str
    scenario_id: str
    status: str
    number: int


class HeldBack(NamedTuple):
    """An episode that stays out, though some of its turns could go in."""

    turns: list[Turn]
    by: Turn
    obstacle: Obstacle


def live_episodes(project: Project) -> dict[str, list[Turn]]:
    """The turns that aren't discarded, by scenario and in order."""
    live = project.items.filter(scenario__is_episode=True).exclude(status=Status.DISCARDED)
    episodes: dict[str, list[Turn]] = {}
    rows = live.order_by("current__turn", "position")
    for pk, current, scenario, status, turn in rows.values_list("pk", "current", "scenario", "status", "current__turn"):
        episodes.setdefault(scenario, []).append(Turn(pk, current, scenario, status, turn or 0))
    return episodes


def _held_back(turns: list[Turn], matching: Container[str], flagged: Container[str]) -> HeldBack | None:
    for obstacle, found in (
        (Obstacle.UNVERIFIED, [turn for turn in turns if turn.status != Status.VERIFIED]),
        (Obstacle.FILTERED, [turn for turn in turns if turn.revision_id not in matching]),
        (Obstacle.ALONE, turns if len(turns) < FEWEST_TURNS else []),
        (Obstacle.FLAGGED, [turn for turn in turns if turn.revision_id in flagged]),
    ):
        if found:
            return HeldBack(turns, found[0], obstacle)
    return None


def keep_whole(
    matching: Sequence[str], episodes: dict[str, list[Turn]], flagged: Container[str] = ()
) -> tuple[list[str], list[HeldBack]]:
    """The verified revisions that go in, with each episode's turns together and in order; and what is held back."""
    wanted = set(matching)
    episode_of = {turn.revision_id: turns for turns in episodes.values() for turn in turns}
    chosen: list[str] = []
    held_back: list[HeldBack] = []
    met: set[str] = set()
    for revision_id in matching:
        if not (turns := episode_of.get(revision_id)):
            chosen += [] if revision_id in flagged else [revision_id]
        elif turns[0].scenario_id not in met:
            met.add(turns[0].scenario_id)
            if found := _held_back(turns, wanted, flagged):
                held_back.append(found)
            else:
                chosen += [turn.revision_id for turn in turns]
    return chosen, held_back


def are_whole(project: Project, revision_ids: Collection[str]) -> bool:
    """Whether each episode that has a turn among these has no other turns."""
    chosen = set(revision_ids)
    return all(len({turn.revision_id in chosen for turn in turns}) == 1 for turns in live_episodes(project).values())
