"""Checking that a release holds each of its episodes whole. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.content import story_hash
from annotation.item_types import type_rules, unknown_type
from annotation.turns import FEWEST_TURNS, clean_turn
from releases.layout import TEST
from sombench_core.errors import Invalid


def fault_of_turn(item: Mapping[str, Any]) -> str:
    """Empty for a well-formed turn, and for a plain item."""
    try:
        if not unknown_type(item["type"]):
            clean_turn(item, type_rules(item["type"]), len(item["options"]))
    except Invalid as invalid:
        return f"its {next(iter(invalid.fields))} can't be that of a turn"
    return ""


class Episodes:
    def __init__(self) -> None:
        self._turns: dict[str, list[tuple[int, int]]] = defaultdict(list)  # by scenario: (turn, line)
        self._shared: dict[str, set[tuple[str, str]]] = defaultdict(set)  # by scenario: (story, split)
        self._plain: set[str] = set()

    def add(self, item: Mapping[str, Any], line: int) -> None:
        scenario_id = item["scenario_id"]
        if not item.get("turn"):
            self._plain.add(scenario_id)
            return
        self._turns[scenario_id].append((int(item["turn"]), line))
        self._shared[scenario_id].add((story_hash(item["story"]), item.get("split", TEST)))

    def faults(self) -> Iterator[tuple[int, str]]:
        """Each with the first line of its episode."""
        for scenario_id, turns in self._turns.items():
            numbers, line = sorted(number for number, _line in turns), turns[0][1]
            if len(turns) < FEWEST_TURNS or numbers != list(range(1, len(turns) + 1)):
                yield line, f"its episode isn't whole: the turns are {', '.join(map(str, numbers[:20]))}"
            if len(self._shared[scenario_id]) > 1:
                yield line, "the turns of its episode differ in their story or their split"
            if scenario_id in self._plain:
                yield line, "its scenario holds both turns and plain items"
