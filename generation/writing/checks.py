"""The checks by code that every kind of reply gets. Meaning is for the screeners and the reviewers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from accounts.enums import Language
from annotation.content import LETTERS
from annotation.enums import FlagKind, Length, Perspective
from annotation.flags.checks import doubts, texts_read
from annotation.item_types import type_rules
from annotation.records import Record
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from generation.writing.phrases import addresses_the_solver, perspective_of, references_by_position
from generation.writing.reply_schemas import Person
from generation.writing.similarity import scenario_copy_faults
from generation.writing.turn_checks import on_every_path, turn_faults
from jobs.models import Job
from sombench_core.errors import Invalid

# Characters in Chinese, words in English.
LENGTH_BANDS: dict[str, dict[str, tuple[int, int]]] = {
    "zh": {Length.SHORT: (100, 260), Length.LONG: (340, 700)},
    "en": {Length.SHORT: (60, 150), Length.LONG: (200, 340)},
}
OPENING_BANDS = {"zh": (80, 280), "en": (45, 160)}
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


def whole_text(story: str, items: Sequence[Mapping[str, Any]]) -> str:
    """The story, with every event and reaction if it is an episode's."""
    return "\n".join(texts_read({"story": story}, {}, [item for item in items if item.get("turn")]))


def _perspective_faults(scenario: ParsedScenario[Any], parent: Record | None) -> Iterator[Fault]:
    content, language = scenario.content, scenario.language
    perspectives = [content.get("perspective")]
    if parent and content.get("perspective", parent["perspective"]) == parent["perspective"]:
        # An imported story's label may be missing, or may not be how it is told.
        perspectives = [parent["perspective"], perspective_of(parent["story"], language)]
    if perspective_of(scenario.story, language) not in perspectives:
        yield Fault(next(filter(None, perspectives)))


def _is_told_to_the_solver(story: str, turns: Sequence[Mapping[str, Any]], language: str) -> bool:
    texts = [story, *(turn["event"] for turn in turns)]
    has_narrator = any(perspective_of(text, language) == Perspective.FIRST for text in texts)
    return addresses_the_solver(story, language) and not has_narrator


def _story_faults(scenario: ParsedScenario[Any], parents: Sequence[Record]) -> Iterator[Fault]:
    story, language, content = scenario.story, scenario.language, scenario.content
    parent = parents[0] if parents else None
    is_episode = any(each.get("turn") for each in (*scenario.items, *parents))
    if not _in_language(story, language) and (not parent or _in_language(parent["story"], language)):
        yield Fault("language", str(Language(language).label))
    if parent and content.get("length", parent["length"]) == parent["length"]:
        low, high = band_near(parent)
    else:
        low, high = OPENING_BANDS[language] if is_episode else LENGTH_BANDS[language][content["length"]]
    if not low <= size_of(story, language) <= high:
        yield Fault("length", f"{size_of(story, language)} ∉ {low}–{high}")
    if not is_episode:
        yield from _perspective_faults(scenario, parent)
    elif not _is_told_to_the_solver(story, scenario.items, language) and (
        not parent or _is_told_to_the_solver(parent["story"], parents, language)
    ):
        yield Fault("second_person")
    cast, text = getattr(scenario.written, "cast", None), whole_text(story, scenario.items)
    if cast is not None:
        yield from _cast_faults(cast, text)
    inherited = _table_flaws(parent["knowledge"], whole_text(parent["story"], parents)) if parent else set()
    if _table_flaws(content["knowledge"], text, cast) - inherited:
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
    prose += [item["event"], *item["reactions"]] if item.get("turn") else []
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


def _doubt_faults(scenario: ParsedScenario[Any], at: int, parents: Sequence[Record]) -> Iterator[Fault]:
    """`parents` end with the item's own, or are none."""
    item, parent = scenario.items[at], parents[-1] if parents else None
    path: Sequence[Mapping[str, Any]] = scenario.items[:at] if item.get("turn") else []
    earlier, strangers = [], []
    if parent:
        parents_path = parents[:-1] if item.get("turn") else []
        earlier = [parent | {"story": "\n".join(texts_read(parent, parent, parents_path))}]
        strangers = [each.quote for each in doubts(parent, parent, path=parents_path)]
    else:
        # A new key may rest on no reaction that some solvers never see.
        path = on_every_path(path)
    for doubt in doubts(scenario.content, item, earlier=earlier, path=path):
        if doubt.kind == FlagKind.EVIDENCE:
            yield Fault("turn_quote" if item.get("turn") else "quote", doubt.quote)
        elif doubt.quote not in strangers:
            yield Fault("turn_name" if item.get("turn") else "absent_name", doubt.quote)


def _item_faults(scenario: ParsedScenario[Any], at: int, parents: Sequence[Record], shuffled: bool) -> Iterator[Fault]:
    """`parents` end with the item's own, or are none."""
    if isinstance(invalid := scenario.cleaned_items[at], Invalid):
        yield Fault("shape", str(invalid))
        return
    item, story, language = scenario.items[at], scenario.story, scenario.language
    parent = parents[-1] if parents else None
    inherited = _style_faults(parent, parent["story"], language) if parent else {}
    for name, fault in _style_faults(item, story, language).items():
        if name not in inherited or (shuffled and fault.code == "position"):
            yield fault
    yield from _doubt_faults(scenario, at, parents)
    if item.get("turn"):
        excused = {fault.code for fault in turn_faults(parent["story"], parent, parents[:-1])} if parent else set()
        yield from (fault for fault in turn_faults(story, item, scenario.items[:at]) if fault.code not in excused)


def _asked(item: Mapping[str, Any]) -> str:
    """Every turn may ask "What do you do?", so its event tells it from the others."""
    return item.get("event") or item["question"]


def _repeats(items: Sequence[Mapping[str, Any]], at: int) -> bool:
    return _asked(items[at]) in map(_asked, items[:at])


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
        faults += _story_faults(scenario, parents)
    for at, item in enumerate(scenario.items):
        parent = parents[at] if at < len(parents) and parents[at]["type"] == item["type"] else None
        found = list(_item_faults(scenario, at, parents[: at + 1] if parent else [], shuffled))
        if _repeats(scenario.items, at) and not (parent and _repeats(parents, at)):
            found.append(Fault("repeated", _asked(item)))
        faults += [fault._replace(item=at + 1 if numbered else 0) for fault in found]
    faults = sorted(dict.fromkeys([*faults, *own]), key=lambda fault: fault.item)
    if first or not faults:
        faults += scenario_copy_faults(job, scenario.story, scenario.items, parents)
    # A story can pass every check and still be too long for the bank.
    if not faults and isinstance(scenario.cleaned_story, Invalid):
        return [Fault("shape", str(scenario.cleaned_story))]
    return faults
