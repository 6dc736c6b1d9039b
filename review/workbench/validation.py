"""Checking what a person sends at each stage. Pure. No message depends on a key."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from annotation.content import clean_choice
from annotation.enums import Variant
from annotation.item_types import type_rules
from annotation.models import ItemRevision
from review.enums import TURN_PROBLEMS, Confidence, Ending, Problem, Verdict
from review.workbench.proposals import clean_proposal
from sombench_core.errors import Invalid
from sombench_core.text import clean_note, printable

T = TypeVar("T")

# Also fields of `Review`. `matched` is sent only for an open item.
VERDICT_FIELDS = ("verdict", "problems", "note", "matched", "proposal")


def _for_each_item(
    sent: object, field: str, revisions: Sequence[ItemRevision], clean: Callable[[Any, ItemRevision, str], T]
) -> dict[str, T]:
    """By revision id. All the items' errors are reported together."""
    if not isinstance(sent, Mapping):
        raise Invalid({field: _("This must be an object.")})
    if unknown := sent.keys() - {revision.item_id for revision in revisions}:
        raise Invalid({field: _("“%(item)s” isn't an item of this round.") % {"item": printable(min(unknown), 40)}})
    cleaned, errors = {}, {}
    for revision in revisions:
        try:
            cleaned[revision.pk] = clean(sent.get(revision.item_id), revision, f"{field}.{revision.item_id}")
        except Invalid as invalid:
            errors.update(invalid.fields)
    if errors:
        raise Invalid(errors)
    return cleaned


def clean_check(coherent: object, boundaries_clear: object, note: object) -> dict[str, Any]:
    answers = {"coherent": coherent, "boundaries_clear": boundaries_clear}
    if missing := [name for name, value in answers.items() if not isinstance(value, bool)]:
        raise Invalid({name: _("Answer yes or no.") for name in missing})
    return {**answers, "scenario_note": clean_note(note)}


def clean_answers(sent: object, revisions: Sequence[ItemRevision]) -> dict[str, list[str] | str]:
    def clean(given: Any, revision: ItemRevision, field: str) -> list[str] | str:
        return type_rules(revision.type).clean_answer(given, field, len(revision.options))

    return _for_each_item(sent, "answers", revisions, clean)


def _confidence(given: Any, revision: ItemRevision, field: str) -> int | None:
    if given is not None and (type(given) is not int or given not in Confidence.values):
        raise Invalid({field: _("A confidence is 1, 2 or 3.")})
    return given


def clean_confidence(sent: object, revisions: Sequence[ItemRevision]) -> dict[str, int | None]:
    return _for_each_item({} if sent is None else sent, "confidence", revisions, _confidence)


def clean_turn_answer(
    item_id: object, answer: object, confidence: object, reached: Sequence[ItemRevision]
) -> tuple[ItemRevision, list[str] | str, int | None]:
    """It is given only the turns reached, so a later turn is refused as any unknown id is."""
    revision = next((each for each in reached if each.item_id == item_id), None)
    if revision is None:
        raise Invalid({"item": _("This isn’t a turn that you have reached.")})
    given = type_rules(revision.type).clean_answer(answer, "answer", len(revision.options))
    return revision, given, _confidence(confidence, revision, "confidence")


def clean_verdicts(
    sent: object,
    revisions: Sequence[ItemRevision],
    *,
    adjudicating: bool,
    may_contest: bool,
    shown_key: Callable[[ItemRevision], list[str]],
) -> dict[str, dict[str, Any]]:
    def clean(given: Any, revision: ItemRevision, field: str) -> dict[str, Any]:
        if not isinstance(given, Mapping) or not given.get("verdict"):
            raise Invalid({f"{field}.verdict": _("Choose pass, revise or discard.")})
        if unknown := given.keys() - set(VERDICT_FIELDS):
            raise Invalid({field: _("There is no field “%(name)s”.") % {"name": printable(min(unknown), 40)}})
        allowed = [*Verdict.values, *([Ending.CONTESTED.value] if may_contest else [])]
        verdict = clean_choice(given["verdict"], f"{field}.verdict", allowed, required=True)
        named = given.get("problems") or []
        if not isinstance(named, list):
            raise Invalid({f"{field}.problems": _("This must be a list.")})
        problems = sorted({clean_choice(name, f"{field}.problems", Problem.values, required=True) for name in named})
        note = clean_note(given.get("note"), f"{field}.note")
        is_judged = type_rules(revision.type).is_judged
        matched = given.get("matched") if is_judged else None
        errors = {}
        if verdict == Verdict.PASS and problems:
            errors["problems"] = _("A pass names no problem.")
        if verdict in (Verdict.REVISE, Verdict.DISCARD) and not problems:
            errors["problems"] = _("Choose at least one problem.")
        if Problem.BAD_REWRITE in problems and revision.item.scenario.variant == Variant.ORIGINAL:
            errors["problems"] = _("This item isn't a variant, so it can't be a bad rewrite.")
        if not revision.turn and any(each in TURN_PROBLEMS for each in problems):
            errors["problems"] = _("Only a turn of an episode can have this problem.")
        if not note and (adjudicating or verdict != Verdict.PASS):
            errors["note"] = _("Give your reason in the note.")
        if is_judged and not isinstance(matched, bool):
            errors["matched"] = _("Say whether your answer matched the reference.")
        proposal = given.get("proposal") or None
        if proposal and verdict != Verdict.REVISE:
            errors["proposal"] = _("Only “revise” can propose a text.")
        if errors:
            raise Invalid({f"{field}.{name}": message for name, message in errors.items()})
        if proposal:
            proposal = clean_proposal(proposal, revision, f"{field}.proposal", shown_key(revision))
        if verdict == Ending.CONTESTED:
            # The item stays, so it is stored as a pass: the only one that names a problem.
            verdict, problems = Verdict.PASS.value, [Problem.CONTESTED_NORM.value]
        return {"verdict": verdict, "problems": problems, "note": note, "matched": matched, "proposal": proposal}

    return _for_each_item(sent, "verdicts", revisions, clean)
