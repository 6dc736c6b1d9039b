"""Asking a screener for the defects of a few items, and accepting only the findings that quote the text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from annotation.enums import FlagKind, Variant
from gateway.errors import CallFailed, Unusable
from gateway.models import Call, Endpoint
from gateway.structured import ask_for, last_that_fits
from generation.models import PromptVersion
from generation.prompts import fill, shipped_episodes, shipped_screening
from generation.screening.material import Material
from generation.screening.placeholders import critique_values
from generation.screening.quotes import quoted_passage
from generation.screening.solving import Answers
from jobs.enums import Cause
from jobs.errors import UnitFailed
from jobs.models import Unit

ITEMS_IN_A_CRITIQUE = 8
_LONGEST_TEXT = 1500
# A server that enforces the schema needs a length. A longer text from another server is no fault.
_Text = Annotated[str, Field(json_schema_extra={"maxLength": _LONGEST_TEXT})]


class _Shape(BaseModel):
    # Strict servers demand this of a schema. An extra field from another server does no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


_Kind = Literal[
    "wrong_key",
    "other_answer",
    "rationale",
    "knowledge_leak",
    "wrong_paradigm",
    "bad_rewrite",
    "no_story_needed",
    "sibling_giveaway",
]


class Defect(_Shape):
    kind: _Kind
    quote: _Text
    reason: _Text


class ItemCritique(_Shape):
    number: int
    analysis: _Text
    findings: list[Defect] = Field(max_length=8)


class Critique(_Shape):
    story_analysis: _Text
    items: list[ItemCritique] = Field(max_length=40)


class TurnDefect(Defect):
    kind: Literal["broken_path", "early_giveaway", "wrong_skill", _Kind]  # type: ignore[assignment]


class TurnCritique(ItemCritique):
    findings: list[TurnDefect] = Field(max_length=8)  # type: ignore[assignment]


class EpisodeCritique(Critique):
    items: list[TurnCritique] = Field(max_length=40)  # type: ignore[assignment]


@dataclass(frozen=True)
class Finding:
    index: int  # of the item, in the material's records
    kind: FlagKind
    quote: str
    reason: str
    screener: str  # the endpoint's name


@dataclass
class Verdicts:
    """An item that isn't in `findings` has no verdict: it is neither flagged nor found sound."""

    findings: dict[int, list[Finding]] = field(default_factory=dict)
    served_model: str = ""
    failure: UnitFailed | None = None


def _applies(kind: str, material: Material, index: int) -> bool:
    needs = {
        FlagKind.BAD_REWRITE: material.variant != Variant.ORIGINAL and material.parent(index) is not None,
        FlagKind.WRONG_PARADIGM: material.paradigm_revision(index) is not None,
        FlagKind.NO_STORY_NEEDED: bool(material.story),
        FlagKind.SIBLING_GIVEAWAY: len(material.records) > 1,
        FlagKind.WRONG_SKILL: any(material.records[index].get(name) for name in ("skill", "moves")),
    }
    return needs.get(FlagKind(kind), True)


def _checked(
    critique: Critique, material: Material, index: int, screener: str, words: Mapping[str, str]
) -> tuple[list[Finding], list[str]]:
    """One item's findings that hold, one of each kind, and what the screener must correct."""
    entries = [each for each in critique.items if each.number == index + 1]
    complaints = [] if entries else [words["missing"].format(number=index + 1)]
    findings: dict[str, Finding] = {}
    for defect in (each for entry in entries for each in entry.findings if _applies(each.kind, material, index)):
        quote = quoted_passage(material, index, defect.kind, defect.quote)[:_LONGEST_TEXT]
        reason = defect.reason.strip()[:_LONGEST_TEXT]
        if quote and reason:
            findings.setdefault(defect.kind, Finding(index, FlagKind(defect.kind), quote, reason, screener))
        else:
            complaints.append(words["unexplained" if quote else "unquoted"].format(number=index + 1, kind=defect.kind))
    return list(findings.values()), complaints


def critique_prompt(material: Material, answers: Mapping[int, Answers], prompt: PromptVersion) -> str:
    return fill(prompt.text, critique_values(material, answers, prompt.language))


def criticise(
    material: Material,
    answers: Mapping[int, Answers],
    *,
    unit: Unit,
    screener: Endpoint,
    prompt: PromptVersion,
    step: str,
    seed: int,
) -> Verdicts:
    """Of the items in `answers`. If no reply is right in full, each item keeps its latest verdict that holds."""
    words, verdicts = shipped_screening(prompt.language)["words"], Verdicts()
    shape: type[Critique] = EpisodeCritique if material.is_episode else Critique
    if material.is_episode:
        words = words | shipped_episodes(prompt.language)["words"]

    def read(text: str) -> Critique:
        critique, complaints = last_that_fits(shape, text), []
        for index in answers:
            findings, own = _checked(critique, material, index, screener.name, words)
            complaints += own
            if findings or not own:
                verdicts.findings[index] = findings
            elif verdicts.findings.get(index) == [] and any(each.number == index + 1 for each in critique.items):
                # It found the item sound before, and now makes a claim that it can't quote.
                del verdicts.findings[index]
        if complaints:
            raise ValueError("\n".join(complaints))
        return critique

    messages = [{"role": "user", "content": critique_prompt(material, answers, prompt)}]
    calls: Sequence[Call] = ()
    try:
        _critique, calls = ask_for(
            shape, endpoint=screener, unit=unit, step=step, messages=messages, seed=seed, read=read
        )
    except Unusable as unusable:
        # Without the complaint, which names an item's supposed defect: a job's page shows this to blind leads too.
        calls, verdicts.failure = unusable.calls, UnitFailed(Cause.BAD_REPLY, screener.name)
    except CallFailed as failure:
        verdicts.failure = failure
    if len(verdicts.findings) == len(answers):
        verdicts.failure = None
    verdicts.served_model = next((call.served_model for call in reversed(calls) if call.served_model), "")
    return verdicts
