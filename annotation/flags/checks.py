"""The checks by code that need no house style, so they hold for every item, whoever wrote it. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotation.enums import FlagKind
from annotation.flags.names import NARRATOR, has_name, looks_like_a_name, mentions, names_in, names_listed
from annotation.quotes import is_quoted

Fields = Mapping[str, Any]


class Doubt(NamedTuple):
    kind: FlagKind
    quote: str  # the evidence, or the name


class TurnDoubt(Doubt):
    """Worded differently, since a turn's solver has read more than the story."""


def texts_read(scenario: Fields, item: Fields, path: Sequence[Fields] = ()) -> list[str]:
    """The story, and for a turn the events up to its own and the reactions of the turns before it, its `path`."""
    earlier = [text for turn in path for text in (turn["event"], *turn["reactions"])]
    return [scenario["story"], *filter(None, [*earlier, item.get("event")])]


def _listed(scenario: Fields) -> set[str]:
    return {name for row in scenario.get("knowledge") or () for name in names_listed(row.get("who", ""))}


def absent_names(scenario: Fields, item: Fields, earlier: Sequence[Fields] = ()) -> list[str]:
    """The people whom the item names and the story doesn't, though its table or an earlier story has them."""
    story = scenario["story"]
    others = {each["story"] for each in earlier} - {story}
    listed = {name for each in (scenario, *earlier) for name in _listed(each)}
    known = {name for name in listed if any(name in old for old in others) or (story and looks_like_a_name(name))}
    known.update(*map(names_in, others))
    if not known:
        return []
    text = "\n".join([item["question"], *item["options"], item.get("reference") or "", *(item.get("points") or ())])
    named = {name for name in known if mentions(text, name)}
    absent = {name for name in named if not has_name(story, name)}
    # 罗秀 is only the beginning of 罗秀兰, and Maya of Maya Patel.
    whole = [name for name in absent if not any(name != other and name in other for other in named)]
    names: list[str] = []
    for name in sorted(whole, key=text.find):
        # A story's names in Latin letters are found word by word.
        if names and name.isascii() and f"{names[-1]} {name}" in text:
            names[-1] += f" {name}"
        else:
            names.append(name)
    return names


def doubts(
    scenario: Fields, item: Fields, *, earlier: Sequence[Fields] = (), path: Sequence[Fields] = ()
) -> list[Doubt]:
    """Each takes a record, or the `vars` of a content. `earlier` are the scenario's past revisions, and its parent.

    `path` has the turns before a turn.
    """
    texts, doubt = texts_read(scenario, item, path), TurnDoubt if item.get("turn") else Doubt
    found = []
    # An item that never had a story may quote something else, such as its own question.
    if scenario["story"] or any(each["story"] for each in earlier):
        quotes = dict.fromkeys(item.get("evidence") or ())
        found += [doubt(FlagKind.EVIDENCE, each) for each in quotes if not any(is_quoted(each, text) for text in texts)]
    names = absent_names({"story": "\n".join(texts), "knowledge": scenario.get("knowledge")}, item, earlier)
    return found + [doubt(FlagKind.ABSENT_NAME, "我" if name == NARRATOR else name) for name in names]
