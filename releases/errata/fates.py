"""An erratum is about one turn. What it means for that turn's episode depends on what has been done since."""

from collections.abc import Iterable

from annotation.enums import Status
from annotation.episodes import live_turns
from annotation.models import Item
from annotation.turns import FEWEST_TURNS
from review.enums import Ending, EpisodeFate
from review.models import Ruling


def _fate(ruling: Ruling, live: list[Item]) -> EpisodeFate:
    if ruling.ending not in (Ending.REPAIRED, Ending.WITHDRAWN):
        return EpisodeFate.STAYS
    if item := next((each for each in live if each.pk == ruling.revision.item_id), None):
        return EpisodeFate.CLEARED if item.status == Status.VERIFIED else EpisodeFate.HELD_BACK
    if len(live) < FEWEST_TURNS:
        return EpisodeFate.WITHDRAWN
    return EpisodeFate.CUT_SHORT if len(live) < (ruling.revision.turn or 0) else EpisodeFate.GOES_ON


def episode_fates(rulings: Iterable[Ruling]) -> dict[str, EpisodeFate]:
    """By case, for the rulings on turns, as their episodes stand today."""
    on_turns = [ruling for ruling in rulings if ruling.revision.turn]
    live = live_turns(ruling.revision.item.scenario_id for ruling in on_turns)
    return {ruling.case_id: _fate(ruling, live[ruling.revision.item.scenario_id]) for ruling in on_turns}
