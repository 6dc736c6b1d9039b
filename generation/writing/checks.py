"""The checks by code that every kind of reply gets. Meaning is for the screeners and the reviewers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from accounts.enums import Language
from annotation.content import LETTERS
from annotation.enums import FlagKind, Length
from annotation.flags.checks import doubts
from annotation.item_types import type_rules
from annotation.records import Record
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.phrases import perspective_of, references_by_position
from generation.writing.reply_schemas import Person
from generation.writing.similarity import copy_faults
from jobs.models import Job
from sombench_core.errors import Invalid

# Characters in Chinese, words in English.
LENGTH_BANDS: dict[str, dict[str, tuple[int, int]]] = {
    "zh": {Length.SHORT: (100, 260), Length.LONG: (340, 700)},
    "en": {Length.SHORT: (60, 150), Length.LONG: (200, 340)},
}
_HAN = re.compile("[\u3400-\u9fff]")
# A right option stands out when it is this much longer than every wrong one, or shorter by the same measure.
_GIVEAWAY_RATIO, _GIVEAWAY_GAP = 1.5, {"zh": 6, "en": 4}


def size_of(text: str, language: str) -> int:
    return len("".join(text.split())) if language == Language.ZH else len(text.split())


def band_near(parent: Record) -> tuple[int, int]:
    """For a variant that keeps its parent's length, which may lie outside our bands."""
    size = size_of(parent["story"], parent["language"])
    low, high = LENGTH_BANDS[parent["language"]].get(parent["length"], (size, size))
    return min(low, size * 2 // 3), max(high, size * 3 // 2)


def _in_language(text: str, language: str) -> bool:
    han, words = len(_HAN.findall(text)), len(re.findall("[A-Za-z]+", text))
    return han > 3 * words if language == Language.ZH else words > 20 * han


def _cast_faults(cast: Sequence[Person], story: str) -> Iterator[Fault]:
    # "Maya" names Maya Patel.
    names = [person.name for person in cast if person.name]
    absent = [name for name in dict.fromkeys(names) if not any(part in story.lower() for part in name.lower().split())]
    if absent or not names:
        yield Fault("cast", ", ".join(absent) or "—")


def _table_flaws(rows: Sequence[Mapping[str, str]], story: str, cast: Sequence[Person] | None = None) -> set[str]:
    """With no cast, as in a repair, each row must be about someone whom the story names."""

    def is_present(who: str) -> bool:
        if cast is None:
            return any(part in story.lower() for part in re.findall(r"\w+", who))
        return any(part in who for person in cast for part in person.name.lower().split())

    flaws = {
        "unfilled": not rows or not all(row.get("knows") and row.get("how") for row in rows),
        "stranger": not all(is_present(row.get("who", "").lower()) for row in rows),
    }
    return {name for name, found in flaws.items() if found}


def _story_faults(scenario: ParsedScenario[Any], parent: Record | None) -> Iterator[Fault]:
    story, language, content = scenario.story, scenario.language, scenario.content
    if not _in_language(story, language) and (not parent or _in_language(parent["story"], language)):
        yield Fault("language", str(Language(language).label))
    keeps_length = parent and content.get("length", parent["length"]) == parent["length"]
    low, high = band_near(parent) if parent and keeps_length else LENGTH_BANDS[language][content["length"]]
    if not low <= size_of(story, language) <= high:
        yield Fault("length", f"{size_of(story, language)} ∉ {low}–{high}")
    perspectives = [content.get("perspective")]
    if parent and content.get("perspective", parent["perspective"]) == parent["perspective"]:
        # An imported story's label may be missing, or may not be how it is told.
        perspectives = [parent["perspective"], perspective_of(parent["story"], language)]
    if perspective_of(story, language) not in perspectives:
        yield Fault(next(filter(None, perspectives)))
    cast = getattr(scenario.written, "cast", None)
    if cast is not None:
        yield from _cast_faults(cast, story)
    inherited = _table_flaws(parent["knowledge"], parent["story"]) if parent else set()
    if _table_flaws(content["knowledge"], story, cast) - inherited:
        yield Fault("knowledge")


def _gives_away(item: Mapping[str, Any], language: str) -> bool:
    sizes = {letter: size_of(text, language) for letter, text in zip(LETTERS, item["options"], strict=False)}
    right = [size for letter, size in sizes.items() if letter in item["answer"]]
    wrong = [size for letter, size in sizes.items() if letter not in item["answer"]]
    return bool(wrong) and any(
        min(longer) > _GIVEAWAY_RATIO * max(shorter) and min(longer) - max(shorter) >= _GIVEAWAY_GAP[language]
        for longer, shorter in ((right, wrong), (wrong, right))
    )


def _style_faults(item: Mapping[str, Any], story: str, language: str) -> dict[str, Fault]:
    """Where an item departs from house style, by a name that is the same for a parent that departs alike."""
    rules, faults = type_rules(item["type"]), {}
    for text, count in Counter(item["options"]).items():
        if count > 1:
            faults[f"twice {item['options'].index(text)}"] = Fault("repeated", text)
    if not item["rationale"]:
        faults["rationale"] = Fault("unexplained")
    reasons = zip_longest(LETTERS[: len(item["options"])], item["option_reasons"])
    if rules.has_own_options and not all(reason for letter, reason in reasons if letter not in item["answer"]):
        faults["reasons"] = Fault("unexplained")
    if story and not item["evidence"]:
        faults["evidence"] = Fault("no_evidence")
    prose = [item["question"], item["rationale"], item["reference"], *item["option_reasons"]]
    if not _in_language(" ".join([*prose, *item["options"]]), language):
        faults["language"] = Fault("language", str(Language(language).label))
    if rules.has_own_options:
        for phrase in references_by_position(item["options"], prose):
            faults[f"position {phrase}"] = Fault("position", phrase)
        if _gives_away(item, language):
            faults["giveaway"] = Fault("giveaway")
    if rules.allows_several and not 2 <= len(item["answer"]) < len(item["options"]):
        faults["key"] = Fault("multi_key")
    return faults


def _item_faults(scenario: ParsedScenario[Any], at: int, parent: Record | None, shuffled: bool) -> Iterator[Fault]:
    if isinstance(invalid := scenario.cleaned_items[at], Invalid):
        yield Fault("shape", str(invalid))
        return
    item, story, language = scenario.items[at], scenario.story, scenario.language
    inherited = _style_faults(parent, parent["story"], language) if parent else {}
    for name, fault in _style_faults(item, story, language).items():
        if name not in inherited or (shuffled and fault.code == "position"):
            yield fault
    strangers = [each.quote for each in doubts(parent, parent)] if parent else []
    for doubt in doubts(scenario.content, item, earlier=[parent] if parent else []):
        if doubt.kind == FlagKind.EVIDENCE:
            yield Fault("quote", doubt.quote)
        elif doubt.quote not in strangers:
            yield Fault("absent_name", doubt.quote)


def _repeats(items: Sequence[Mapping[str, Any]], at: int) -> bool:
    return items[at]["question"] in [earlier["question"] for earlier in items[:at]]


def reply_faults(
    job: Job,
    scenario: ParsedScenario[Any],
    parents: Sequence[Record] = (),
    *,
    own: Iterable[Fault] = (),
    numbered: bool = True,
    shuffled: bool = False,
) -> list[Fault]:
    """All the faults of one written scenario: those that any kind of reply can have, and its kind's `own`.

    `parents` are the records that its items vary or repair, in their order. The writer isn't blamed for house style
    that they lack too, except that "option B" can't stay if the options are `shuffled`.
    """
    faults: list[Fault] = []
    first = parents[0] if parents else None
    if first and bool(scenario.story) != bool(first["story"]):
        faults.append(Fault("too_much", "story"))
    elif not first or scenario.story != first["story"]:
        faults += _story_faults(scenario, first)
    for at, item in enumerate(scenario.items):
        parent = parents[at] if at < len(parents) and parents[at]["type"] == item["type"] else None
        found = list(_item_faults(scenario, at, parent, shuffled))
        if _repeats(scenario.items, at) and not (parent and _repeats(parents, at)):
            found.append(Fault("repeated", item["question"]))
        faults += [fault._replace(item=at + 1 if numbered else 0) for fault in found]
    faults = sorted(dict.fromkeys([*faults, *own]), key=lambda fault: fault.item)
    if first or not faults:
        faults += copy_faults(job, scenario.story, first)
    # A story can pass every check and still be too long for the bank.
    if not faults and isinstance(scenario.cleaned_story, Invalid):
        return [Fault("shape", str(scenario.cleaned_story))]
    return faults
