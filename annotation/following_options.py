"""What belongs to each option, such as its reason or its reaction, when only the options are changed. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from rapidfuzz.distance import Indel

from annotation.content import LETTERS
from annotation.item_types import type_rules

# Options often differ by one word, so a rewording must be clearly nearer to one old text than to the next.
_ALIKE, _CLEAR_LEAD = 0.6, 0.1


def _reworded_from(gone: Sequence[str], fresh: Sequence[str]) -> dict[str, str]:
    """By each new text, the old one that it is most like. Those with no clear match are paired in their order."""
    found: dict[str, str] = {}
    for text in fresh if len(gone) > 1 else ():
        scores = sorted((Indel.normalized_similarity(text[:500], was[:500]), was) for was in gone)
        (second, _other), (best, was) = scores[-2:]
        if best >= _ALIKE and best - second >= _CLEAR_LEAD:
            found[text] = was
    claimed = list(found.values())
    found = {text: was for text, was in found.items() if claimed.count(was) == 1}
    unmatched = [text for text in fresh if text not in found]
    return found | dict(zip(unmatched, (was for was in gone if was not in found.values()), strict=False))


def following(values: Sequence[Any], old: Sequence[str], new: Sequence[str], blank: Any = "") -> list[Any]:
    """A value stays with its option, moved or reworded. If the number of options changes, a new text has none."""
    by_option = dict(zip(old, values, strict=False))
    gone = [text for text in old if text not in new] if len(new) == len(old) else []
    reworded = _reworded_from(gone, [text for text in new if text not in old])
    return [by_option.get(reworded.get(text, text), blank) for text in new]


def key_following(key: Sequence[str], old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The letters that the right options have now. If one of those options is gone, the key stays as it is."""
    found = [letter for letter, was in zip(LETTERS, following(LETTERS, old, new), strict=False) if was in key]
    return found if len(found) == len(key) else list(key)


def key_left_behind(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """The options moved and the key kept its letters, so another option is right."""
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
