"""What belongs to each option, such as its reason or its reaction, when only the options are changed. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.content import LETTERS
from annotation.item_types import type_rules


def following(values: Sequence[Any], old: Sequence[str], new: Sequence[str], blank: Any = "") -> list[Any]:
    """A value stays with its option, moved or reworded. If the number of options changes, a new text has none."""
    by_option = dict(zip(old, values, strict=False))
    gone = [text for text in old if text not in new]
    reworded = iter(gone if len(new) == len(old) else [])
    return [by_option.get(text if text in by_option else next(reworded, ""), blank) for text in new]


def key_following(key: Sequence[str], old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The letters that the right options have now. If one of those options is gone, the key stays as it is."""
    found = [letter for letter, was in zip(LETTERS, following(LETTERS, old, new), strict=False) if was in key]
    return found if len(found) == len(key) else list(key)


def key_left_behind(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """The options moved and the key kept its letters, so another option is right, which no diff shows."""
    return bool(new["answer"] == old["answer"] != key_following(old["answer"], old["options"], new["options"]))


def with_key_following(item: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with a key if they move a right option and name no key themselves."""
    key = key_following(item["answer"], item["options"], changes.get("options", item["options"]))
    return ({"answer": key} if key != item["answer"] else {}) | dict(changes)


def turn_following(turn: Mapping[str, Any], options: Sequence[str]) -> dict[str, Any]:
    """A turn's reactions and moves for these options. Nothing for a plain item."""
    if not turn.get("turn") or list(options) == turn["options"]:
        return {}
    found = {"moves": following(turn["moves"], turn["options"], options, None)} if turn["moves"] else {}
    if type_rules(turn["type"]).reacts_to_each_option:
        found["reactions"] = following(turn["reactions"], turn["options"], options)
    return found
