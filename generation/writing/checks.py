"""The checks that every kind of reply shares. Pure, and of form alone: quality is for the reviewers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from accounts.enums import Language
from annotation.content import LETTERS
from annotation.enums import Length, Perspective
from annotation.item_types import type_rules
from annotation.records import Record
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario
from sombench_core.errors import Invalid

# Characters in Chinese, words in English.
LENGTH_BANDS: dict[str, dict[str, tuple[int, int]]] = {
    "zh": {Length.SHORT: (100, 260), Length.LONG: (340, 700)},
    "en": {Length.SHORT: (60, 150), Length.LONG: (200, 340)},
}
_HAN = re.compile("[\u3400-\u9fff]")
# People mismatch their quotation marks, so any double mark opens or closes.
_SPEECH = re.compile(r'[“”"][^“”"]*[“”"]|「[^」]*」|『[^』]*』|《[^》]*》|‘.*?’(?![a-z])')
_NARRATOR = {
    "zh": re.compile("(?<![自忘无])我(?![国校市省司院]|一[言语句]|行我素|素)"),
    "en": re.compile(r"\b(I|[Mm]y|me|[Ww]e)\b"),
}
_BY_POSITION = re.compile(
    r"(选项|答案[是为]?|[故应]选)\s*[A-E](?![A-Za-z])|(?<![A-Za-z])[A-E]\s*(项(?!目)|选项)|(?<!\w)[A-E]\s*(正确|错误|不对)"
    r"|(第[一二三四五1-5]个?|最后一个?|前两个)选项|以上(选项|说法)?(都|均|皆|全)"
    r"|\b([Oo]ptions?|[Cc]hoices?|[Aa]nswer is) \(?[A-E]\b|\b[Tt]he (first|second|third|fourth|fifth|last) option\b"
    r"|\b([Aa]ll|[Nn]one) of the above\b|[(（][A-E][)）]"
)
# A right option stands out when it is this much longer than every wrong one, or shorter by the same measure.
_GIVEAWAY_RATIO, _GIVEAWAY_GAP = 1.5, {"zh": 6, "en": 4}


def size_of(text: str, language: str) -> int:
    return len("".join(text.split())) if language == Language.ZH else len(text.split())


def band_near(parent: Record) -> tuple[int, int]:
    """For a variant that keeps its parent's length, which may lie outside our bands."""
    size = size_of(parent["story"], parent["language"])
    low, high = LENGTH_BANDS[parent["language"]].get(parent["length"], (size, size))
    return min(low, size * 2 // 3), max(high, size * 3 // 2)


def perspective_of(story: str, language: str) -> str:
    narration = _SPEECH.sub("", story)
    return Perspective.FIRST.value if _NARRATOR[language].search(narration) else Perspective.THIRD.value


def _in_language(text: str, language: str) -> bool:
    han, words = len(_HAN.findall(text)), len(re.findall("[A-Za-z]+", text))
    return han > 3 * words if language == Language.ZH else words > 20 * han


def story_faults(scenario: ParsedScenario[Any], *, perspective: str | None, band: tuple[int, int]) -> Iterator[Fault]:
    written, story, language = scenario.written, scenario.story, scenario.language
    if not _in_language(story, language):
        yield Fault("language", str(Language(language).label))
    if not band[0] <= size_of(story, language) <= band[1]:
        yield Fault("length", f"{size_of(story, language)} ∉ {band[0]}–{band[1]}")
    if perspective and perspective_of(story, language) != perspective:
        yield Fault(perspective)
    # "Maya" names Maya Patel.
    names = {person.name: person.name.lower().split() for person in written.cast if person.name}
    absent = [name for name, parts in names.items() if not any(part in story.lower() for part in parts)]
    if absent or not names:
        yield Fault("cast", ", ".join(absent) or "—")
    parts = [part for each in names.values() for part in each]
    rows = written.knowledge
    if not rows or not all(row.knows and row.how and any(part in row.who.lower() for part in parts) for row in rows):
        yield Fault("knowledge")


def _gives_away(item: Mapping[str, Any], language: str) -> bool:
    sizes = {letter: size_of(text, language) for letter, text in zip(LETTERS, item["options"], strict=False)}
    right = [size for letter, size in sizes.items() if letter in item["answer"]]
    wrong = [size for letter, size in sizes.items() if letter not in item["answer"]]
    return bool(wrong) and any(
        min(longer) > _GIVEAWAY_RATIO * max(shorter) and min(longer) - max(shorter) >= _GIVEAWAY_GAP[language]
        for longer, shorter in ((right, wrong), (wrong, right))
    )


def has_bad_multi_key(item: Mapping[str, Any]) -> bool:
    return type_rules(item["type"]).allows_several and not 2 <= len(item["answer"]) < len(item["options"])


def storage_faults(scenario: ParsedScenario[Any]) -> list[Fault]:
    """The last check, if no other fails. A story can pass them all and still be too long for the bank."""
    return [Fault("shape", str(scenario.cleaned_story))] if isinstance(scenario.cleaned_story, Invalid) else []


def item_faults(scenario: ParsedScenario[Any], number: int = 0) -> Iterator[Fault]:
    """Items count from 1. The only item of a scenario needs no number."""
    at = number - 1 if number else 0
    if isinstance(invalid := scenario.cleaned_items[at], Invalid):
        yield Fault("shape", str(invalid), number)
        return
    item, story, language = scenario.items[at], scenario.story, scenario.language
    choice = type_rules(item["type"]).has_own_options
    for text, count in Counter(item["options"]).items():
        if count > 1:
            yield Fault("repeated", text, number)
    wrong_reasons = [
        reason for letter, reason in zip(LETTERS, item["option_reasons"], strict=False) if letter not in item["answer"]
    ]
    if not item["rationale"] or (choice and not all(wrong_reasons)):
        yield Fault("unexplained", "", number)
    if story and not item["evidence"]:
        yield Fault("no_evidence", "", number)
    for quote in item["evidence"]:
        if story and quote not in story:
            yield Fault("quote", quote, number)
    texts = [item["question"], item["rationale"], item["reference"], *item["options"], *item["option_reasons"]]
    if not _in_language(" ".join(texts), language):
        yield Fault("language", str(Language(language).label), number)
    if choice and (found := _BY_POSITION.search("\n".join(texts))):
        yield Fault("position", found[0], number)
    if choice and _gives_away(item, language):
        yield Fault("giveaway", "", number)
