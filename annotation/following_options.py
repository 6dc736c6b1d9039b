"""What belongs to each option, such as its reason or its reaction, when only the options are changed. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.item_types import type_rules


def following(values: Sequence[Any], old: Sequence[str], new: Sequence[str], blank: Any = "") -> list[Any]:
    """A value stays with its option, moved or reworded. If the number of options changes, a new text has none."""
    by_option = dict(zip(old, values, strict=False))
    gone = [text for text in old if text not in new]
    reworded = iter(gone if len(new) == len(old) else [])
    return [by_option.get(text if text in by_option else next(reworded, ""), blank) for text in new]


def turn_following(turn: Mapping[str, Any], options: Sequence[str]) -> dict[str, Any]:
    """A turn's reactions and moves for these options. Nothing for a plain item."""
    if not turn.get("turn") or list(options) == turn["options"]:
        return {}
    found = {"moves": following(turn["moves"], turn["options"], options, None)} if turn["moves"] else {}
    if type_rules(turn["type"]).reacts_to_each_option:
        found["reactions"] = following(turn["reactions"], turn["options"], options)
    return found
