"""Whether a rewrite changed its one thing and no more, and did to each key what it declared. Pure."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.content import LETTERS
from annotation.enums import KEY_MOVING_VARIANTS, Length, Perspective, Variant
from annotation.flags.checks import absent_names
from annotation.item_types import type_rules
from annotation.records import Record
from generation.rewrites.declining import RewriteReply
from generation.writing.checks import LENGTH_BANDS, size_of, whole_text
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.phrases import perspective_of
from generation.writing.reply_schemas import RewrittenItem, RewrittenScenario
from generation.writing.similarity import normalized, overlap, trigrams

_ITEM_TEXT_IS_FIXED = (Variant.LENGTH, *KEY_MOVING_VARIANTS)
# The share of the shorter story's trigrams that the other has too. Below it, the story has been told anew.
_LEAST_KEPT: dict[str, float] = {Variant.PERSPECTIVE: 0.15, Variant.LENGTH: 0.15}
_NARRATORS = {"我", "I"}
_SOLVER = {"你", "您", "you", "You"}


def target_labels(kind: str, parent: Record) -> dict[str, str | None]:
    """The variant's perspective and length. Where the parent has no label, the opposite of what it seems to be."""
    labels = {name: parent[name] for name in ("perspective", "length")}
    story, language = parent["story"], parent["language"]
    if kind == Variant.PERSPECTIVE:
        first = (labels["perspective"] or perspective_of(story, language)) == Perspective.FIRST
        labels["perspective"] = Perspective.THIRD.value if first else Perspective.FIRST.value
    if kind == Variant.LENGTH:
        seems_short = size_of(story, language) < LENGTH_BANDS[language][Length.LONG][0]
        short = labels["length"] == Length.SHORT if labels["length"] else seems_short
        labels["length"] = Length.LONG.value if short else Length.SHORT.value
    return labels


def _story_faults(kind: str, rewrite: ParsedScenario[RewriteReply], parents: Sequence[Record]) -> Iterator[Fault]:
    written, parent = rewrite.written, parents[0]
    if kind == Variant.DISTRACTOR:
        if normalized(written.story) != normalized(parent["story"]):
            yield Fault("too_much", "story")
        return
    same_table = rewrite.content["knowledge"] == parent["knowledge"]
    if normalized(written.story) == normalized(parent["story"]) or (kind == Variant.KNOWLEDGE and same_table):
        yield Fault("no_op")
    elif kind == Variant.SURFACE:
        names = {person.name for person in written.cast} - _NARRATORS - _SOLVER - {""}
        old_text = whole_text(parent["story"], parents)
        # Up to half may stay, since "the teacher" is no name.
        if len(kept := sorted(name for name in names if name in old_text)) > len(names) / 2:
            yield Fault("names_kept", ", ".join(kept))
    else:
        new, old = trigrams(written.story), trigrams(parent["story"])
        if len(new & old) / min(len(new), len(old)) < _LEAST_KEPT.get(kind, 0.5):
            yield Fault("too_much", "story")


def _options_moved(new: Sequence[str], old: Sequence[str]) -> bool:
    """Some option now resembles another of the old ones clearly more than the one in its place."""
    olds = [set(normalized(text)) | trigrams(text) for text in old]
    for own, text in zip(olds, new, strict=True):
        grams = set(normalized(text)) | trigrams(text)
        if max(overlap(grams, other) for other in olds) > overlap(grams, own) + 0.3:
            return True
    return False


def _text_faults(kind: str, item: dict[str, Any], parent: Record, number: int) -> Iterator[Fault]:
    differs = [
        letter
        for letter, new, old in zip(LETTERS, item["options"], parent["options"], strict=False)
        if normalized(new) != normalized(old)
    ]
    reworded = normalized(item["question"]) != normalized(parent["question"])
    if reworded and kind in (Variant.DISTRACTOR, *_ITEM_TEXT_IS_FIXED):
        yield Fault("too_much", "question", number)
    if kind == Variant.DISTRACTOR:
        if set(differs) & set(parent["answer"]):
            yield Fault("key_moved", "", number)
        if set(map(normalized, item["options"])) == set(map(normalized, parent["options"])):
            yield Fault("no_op", "", number)
    elif kind in _ITEM_TEXT_IS_FIXED and differs:
        yield Fault("too_much", "options", number)
    elif kind == Variant.PERSPECTIVE and _options_moved(item["options"], parent["options"]):
        yield Fault("key_moved", "", number)


def _key_faults(kind: str, declared: str, item: dict[str, Any], parent: Record, number: int) -> Iterator[Fault]:
    if type_rules(item["type"]).is_judged:
        # Other words may say the same, so only an untouched reference proves anything.
        changed = declared == "changed" and normalized(item["reference"]) != normalized(parent["reference"])
    else:
        changed = item["answer"] != parent["answer"]
    if kind not in KEY_MOVING_VARIANTS and (changed or declared == "changed"):
        yield Fault("key_moved", "", number)
    elif changed != (declared == "changed"):
        yield Fault("declared_kept" if changed else "declared_changed", "", number)
    elif changed and item["points"] and item["points"] == parent["points"]:
        yield Fault("points_kept", "", number)


def _turn_faults(rewrite: ParsedScenario[RewriteReply], parents: Sequence[Record]) -> Iterator[Fault]:
    present = {"story": "\n".join([rewrite.story, *(person.name for person in rewrite.written.cast)])}
    original = {"story": whole_text(parents[0]["story"], parents)}
    for number, (turn, parent) in enumerate(zip(rewrite.items, parents, strict=True), 1):
        if (turn["skill"], turn["moves"]) != (parent["skill"], parent["moves"]):
            yield Fault("skill_moved", "", number)
        # An event may bring in anyone, so the check of a question's names doesn't look here.
        if left := absent_names(present, {"question": turn["event"], "options": turn["reactions"]}, [original]):
            yield Fault("names_kept", ", ".join(left), number)


def _a_key_moved(items: Sequence[dict[str, Any]], written: Sequence[RewrittenItem], parents: Sequence[Record]) -> bool:
    """A reference in other words may say the same, so it counts only where there is no closed item."""
    pairs = list(zip(items, parents, strict=True))
    if closed := [(item, parent) for item, parent in pairs if not type_rules(parent["type"]).is_judged]:
        return any(item["answer"] != parent["answer"] for item, parent in closed)
    return any(
        each.key == "changed" and normalized(item["reference"]) != normalized(parent["reference"])
        for each, (item, parent) in zip(written, pairs, strict=True)
    )


def in_order(written: RewrittenScenario) -> list[RewrittenItem]:
    return sorted(written.items, key=lambda item: item.source)


def sources_of(kind: str, written: RewrittenScenario, count: int) -> Sequence[int]:
    """The indexes of the parents that a reply must answer for: all, but a control may leave out up to half."""
    given = sorted({item.source - 1 for item in written.items}.intersection(range(count)))
    return given if kind == Variant.CONTROL and 2 * len(given) >= count else range(count)


def rewrite_faults(
    kind: str, rewrite: ParsedScenario[RewriteReply], parents: Sequence[Record], *, may_decline: bool = True
) -> list[Fault]:
    """`parents` are those at the rewrite's `sources`."""
    faults = list(_story_faults(kind, rewrite, parents))
    written_items = in_order(rewrite.written)
    expected = [(at + 1, parent["type"]) for at, parent in zip(rewrite.sources, parents, strict=True)]
    if [(item.source, item.type) for item in written_items] != expected:
        return [*faults, Fault("item_set", ", ".join(f"source {number} {name}" for number, name in expected))]
    for number, (written, item, parent) in enumerate(zip(written_items, rewrite.items, parents, strict=True), 1):
        if len(item["options"]) != len(parent["options"]):
            faults.append(Fault("option_count", str(len(parent["options"])), number))
            continue
        faults += [*_text_faults(kind, item, parent, number), *_key_faults(kind, written.key, item, parent, number)]
    if parents[0].get("turn"):
        faults += _turn_faults(rewrite, parents)
    if may_decline and kind in KEY_MOVING_VARIANTS and not _a_key_moved(rewrite.items, written_items, parents):
        faults.append(Fault("no_key_moved"))
    return faults
