"""What comes before a turn in its episode. To the checks by code, that is a part of its story."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.enums import Status
from annotation.episodes import paths_to
from annotation.models import Item, ItemRevision
from sombench_core.db import chunks

Fields = Mapping[str, Any]
_SHOWN = ("event", "question", "options", "reactions")


class EpisodeTexts:
    """The events and reactions of some episodes. `turns` stand in for their stored selves, and needn't be stored."""

    def __init__(self, scenario_ids: Iterable[str], turns: Sequence[Item] = ()) -> None:
        self.live: dict[str, dict[str, Fields]] = defaultdict(dict)
        self.every: dict[str, list[Fields]] = defaultdict(list)
        columns = ("pk", "item", "item__scenario", "item__current", "item__status", "turn", "event", "reactions")
        for chunk in chunks(sorted(set(scenario_ids))):
            for row in ItemRevision.objects.filter(item__scenario__in=chunk, turn__isnull=False).values(*columns):
                self.every[row["item__scenario"]].append(row)
                if row["pk"] == row["item__current"] and row["item__status"] != Status.DISCARDED:
                    self.live[row["item__scenario"]][row["item"]] = row
        for item in turns:
            self.every[item.scenario_id].append(vars(item.current))
            self.live[item.scenario_id][item.pk] = vars(item.current)

    @classmethod
    def of(cls, items: Sequence[Item]) -> "EpisodeTexts":
        """For the episodes of the turns among these items, and those of their parents."""
        turns = [item for item in items if item.current.turn]
        scenario_ids = [item.scenario_id for item in turns]
        for chunk in chunks([item.parent_id for item in turns if item.parent_id]):
            scenario_ids += ItemRevision.objects.filter(pk__in=chunk).values_list("item__scenario", flat=True)
        return cls(scenario_ids, turns)

    def path(self, scenario_id: str, turn: int | None) -> list[Fields]:
        """The turns before this one, in order. A plain item has none."""
        if not turn:
            return []
        earlier = (each for each in self.live[scenario_id].values() if each["turn"] < turn)
        return sorted(earlier, key=lambda each: each["turn"])

    def ever_read(self, scenario_id: str, turn: int | None) -> list[Fields]:
        """What any revision has put before this turn's question, each text as if it were an earlier story."""
        if not turn:
            return []
        revisions = self.every[scenario_id]
        texts = {each["event"] for each in revisions if each["turn"] <= turn}
        texts.update(text for each in revisions if each["turn"] < turn for text in each["reactions"])
        return [{"story": text} for text in texts if text]


def texts_shown(turn: Fields) -> list[str]:
    return [turn["event"], turn["question"], *turn["options"], *turn["reactions"]]


def shown_before(revision_ids: Sequence[str]) -> dict[str, list[str]]:
    """For each of these turns, every text that a solver may have been shown of the turns before it."""
    paths = paths_to(revision_ids)
    earlier = sorted({pk for path in paths.values() for pk in path})
    rows = (ItemRevision.objects.filter(pk__in=chunk).values("pk", *_SHOWN) for chunk in chunks(earlier))
    shown = {row["pk"]: texts_shown(row) for each in rows for row in each}
    return {pk: [text for each in path for text in shown[each]] for pk, path in paths.items()}
