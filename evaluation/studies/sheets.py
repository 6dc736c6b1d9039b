"""What a participant is given, and what they send. Questions go by number, so no item's id leaves the server."""

import random
from collections.abc import Mapping, Sequence
from datetime import timedelta
from statistics import median
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.enums import Language
from annotation.content import LETTERS
from annotation.enums import ItemType
from annotation.item_types import JUDGED_TYPES, type_rules
from annotation.models import ItemRevision, ScenarioRevision
from annotation.records import Record
from evaluation.enums import CONFIDENCES, Exclusion
from evaluation.models import Participant, Sheet, Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies.conversation import answered_turns, conversation, turn_in_hand, turn_places
from evaluation.studies.opening import check_open
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict, Invalid, get_or_404
from sombench_core.ids import new_id, random_text

# In the story's language, whatever the page's, so that a check looks like the questions around it.
_CHECKS = {
    Language.ZH.value: ("这道题用来确认你在认真阅读，请选择“{}”。", ["高兴", "难过", "意外", "生气"]),
    Language.EN.value: ("To show that you are reading, choose “{}”.", ["Glad", "Sad", "Surprised", "Angry"]),
}
# After this, someone is taken to have left, and their scenarios are given to others too.
_AWAY = timedelta(hours=1)
_CHECK = None  # stands where an item's place would


def _times_given(participant: Participant) -> dict[str, int]:
    """By scenario, in the participant's population: the answers that count, or are about to."""
    peers = participant.study.participants.filter(population=participant.population, excluded="")
    present = Q(participant__in=peers.filter(finished=False, sheets__shown_at__gt=timezone.now() - _AWAY))
    kept = Q(participant__finished=True) if participant.study.design["finished_only"] else Q(answers__isnull=False)
    sheets = Sheet.objects.filter(present | kept, participant__in=peers)
    return dict(sheets.values_list("scenario").annotate(Count("pk")))


def give_next_scenario(participant: Participant) -> None:
    """Gives the least answered scenario of a family that they haven't had. The caller holds the study's lock.

    It looks at no key, so the order hints at none.
    """
    had = set(participant.sheets.values_list("family", flat=True))
    families = {item["scenario"]: item["family_id"] for item in participant.study.items if item["family_id"] not in had}
    given = _times_given(participant)
    scenario = min(families, key=lambda pk: (given.get(pk, 0), random.random()))
    participant.sheets.create(
        id=new_id("sh"), number=len(had) + 1, scenario=scenario, family=families[scenario], shown_at=timezone.now()
    )


def _scenario(sheet: Sheet) -> Record:
    return dict(ScenarioRevision.objects.values("story", "language").get(pk=sheet.scenario))


def _questions(study: Study, sheet: Sheet, turn: int | None) -> tuple[Record, list[int | None], list[Record]]:
    """The scenario, each question's place in the study, and the questions. Of an episode, those of one turn."""
    scenario = _scenario(sheet)
    mine = {
        place: revision_id(item)
        for place, item in enumerate(study.items)
        if item["scenario"] == sheet.scenario and item.get("turn") == turn and item["type"] not in JUDGED_TYPES
    }
    found = ItemRevision.objects.filter(pk__in=mine.values()).values("pk", "type", "question", "options")
    texts = {row.pop("pk"): row for row in map(dict, found)}
    pairs: list[tuple[int | None, Record]] = [(place, texts[pk]) for place, pk in mine.items()]
    if turn in (None, 1) and (letter := study.checks.get(str(sheet.number))):
        wording, options = _CHECKS[scenario["language"]]
        question = wording.format(options[LETTERS.index(letter)])
        check = {"type": ItemType.SINGLE.value, "question": question, "options": options}
        pairs.insert((len(pairs) + 1) // 2, (_CHECK, check))
    questions = [{"id": str(number), **question} for number, (_place, question) in enumerate(pairs, 1)]
    return scenario, [place for place, _question in pairs], questions


def present(participant: Participant) -> Record:
    """All that a participant is ever told. It doesn't say whether they passed a check, or will be counted."""
    study = participant.study
    shown = {"study": study.name, "simulated": study.simulated, "scenarios": study.design["scenarios_each"]}
    sheet = participant.sheets.filter(answers__isnull=True).first()
    if participant.finished or study.closed_at or sheet is None:
        return shown | {"stage": "done" if participant.finished else "closed", "code": participant.code or None}
    turn = turn_in_hand(study, sheet)
    scenario, _places, questions = _questions(study, sheet, turn)
    shown |= {"stage": "solve", "number": sheet.number, "scenario": scenario, "items": questions}
    return shown | conversation(study, sheet) if turn else shown


def ended_episode(participant: Participant, number: int | None) -> Record | None:
    """The sheet as it was played, if it is an episode that is over. Its last reaction is shown nowhere else."""
    if not any("turn" in item for item in participant.study.items):
        return None
    sheet = participant.sheets.filter(number=number or 0, answers__isnull=False).first()
    if sheet is None or not sheet.turns:
        return None
    return {"number": sheet.number, "scenario": _scenario(sheet), "turns": answered_turns(participant.study, sheet)}


def _sheet(participant: Participant, number: int | None) -> Sheet:
    if sheet := participant.sheets.filter(number=number or 0).first():
        return sheet
    raise Conflict(_("This isn’t the scenario that you are on. Reload the page."))


def _check_reached(study: Study, sheet: Sheet, turn: int | None) -> None:
    """A turn that is still to come is refused in the same words as one that doesn't exist."""
    count = len(turn_places(study, sheet))
    if count and turn is None:
        raise Invalid({"turn": _("This is an episode. Say which turn you are answering.")})
    if turn is not None and not 1 <= turn <= min(len(sheet.turns) + 1, count):
        raise Conflict(_("This isn’t the turn that you are on. Reload the page."))


def _cleaned(questions: Sequence[Record], answers: Mapping[str, Any], confidence: Mapping[str, Any]) -> list[Any]:
    cleaned = []
    faults: dict[str, str] = {}
    for name, sent in (("answers", answers), ("confidence", confidence)):
        if sent and not questions:
            raise Invalid({name: _("This turn takes no answer, since a study keeps no text.")})
        if sent.keys() - {question["id"] for question in questions}:
            raise Invalid({name: _("The questions are numbered from 1 to %(last)d.") % {"last": len(questions)}})
    for question in questions:
        number, rules, count = question["id"], type_rules(question["type"]), len(question["options"])
        try:
            letters = rules.clean_answer(answers.get(number), f"answers.{number}", count)
            cleaned.append(("".join(letters), confidence.get(number)))
        except Invalid as invalid:
            faults |= invalid.fields
        if type(confidence.get(number)) is not int or confidence[number] not in CONFIDENCES:
            faults[f"confidence.{number}"] = _("Say how sure you are: 20, 40, 60, 80 or 100.")
    if faults:
        raise Invalid(faults)
    return cleaned


def broken_rule(design: Mapping[str, Any], failed_checks: int, seconds: Sequence[float]) -> str:
    if failed_checks > design["failures_allowed"]:
        return Exclusion.FAILED_CHECKS.value
    return Exclusion.TOO_FAST.value if seconds and median(seconds) < design["least_seconds"] else ""


def _move_on(participant: Participant) -> None:
    study = participant.study
    done = list(participant.sheets.values_list("number", "check_answer", "seconds"))
    participant.failed_checks = sum(given != study.checks.get(str(number), "") for number, given, _seconds in done)
    participant.excluded = broken_rule(study.design, participant.failed_checks, [each[2] or 0 for each in done])
    participant.finished = len(done) == study.design["scenarios_each"]
    participant.code = random_text(10).upper() if participant.finished else ""
    participant.save(force_update=True)
    if not participant.finished:
        give_next_scenario(participant)


def _lock(participant: Participant, sheet: Sheet, rows: list[list[Any]]) -> None:
    seconds = round((timezone.now() - sheet.shown_at).total_seconds(), 1) if sheet.shown_at else None
    sheet.answers, sheet.seconds, sheet.draft, sheet.shown_at = rows, seconds, {}, None
    sheet.save(force_update=True)
    _move_on(participant)


def _lock_turn(participant: Participant, sheet: Sheet, rows: list[list[Any]]) -> None:
    places = turn_places(participant.study, sheet)
    sheet.turns += rows or [[places[len(sheet.turns)], "", None]]
    if len(sheet.turns) == len(places):
        _lock(participant, sheet, [row for row in sheet.turns if row[1]])
    else:
        sheet.draft = {}
        sheet.save(force_update=True)


def _locked_rows(sheet: Sheet, turn: int | None) -> list[list[Any]] | None:
    """What was sent for this turn, or for a sheet that is no episode. None if nothing was."""
    if turn is None:
        return sheet.answers
    return [row for row in sheet.turns[turn - 1 : turn] if row[1]] if turn <= len(sheet.turns) else None


def _already_sent(turn: int | None) -> Conflict:
    """An old tab's draft and its answers are refused in the same words, since it shows both."""
    if turn:
        return Conflict(_("You have already answered this turn, and that can’t be changed. Reload the page."))
    return Conflict(_("You have already answered this scenario, and that can’t be changed. Reload the page."))


def submit(
    participant: Participant,
    *,
    number: int | None,
    answers: Mapping[str, Any],
    confidence: Mapping[str, Any],
    turn: int | None = None,
) -> None:
    """Locks a sheet, or one turn of an episode. Sending the same answers twice stores them once."""
    study, sheet = participant.study, _sheet(participant, number)
    _check_reached(study, sheet, turn)
    places, questions = _questions(study, sheet, turn)[1:]
    given = dict(zip(places, _cleaned(questions, answers, confidence), strict=True))
    check_answer = given.pop(_CHECK, [""])[0]
    rows = [[place, *answer] for place, answer in given.items()]
    with transaction.atomic():
        lock_rows(Study, study.pk)
        current = get_or_404(Sheet.objects, pk=sheet.pk)
        locked = _locked_rows(current, turn)
        if locked is None:
            check_open(study)
            current.check_answer = current.check_answer or check_answer
            (_lock_turn if turn else _lock)(participant, current, rows)
        elif locked != rows or check_answer not in ("", current.check_answer):
            raise _already_sent(turn)
        else:
            participant.refresh_from_db(fields=["finished", "code"])


def draft_of(participant: Participant) -> dict[str, list[str]]:
    return participant.sheets.filter(answers__isnull=True).values_list("draft", flat=True).first() or {}


def save_draft(
    participant: Participant, *, number: int | None, changes: object, turn: int | None = None
) -> dict[str, list[str]]:
    """`changes` has {"values": […]} by field name. Only the form's own choices are kept, so a draft holds no text."""
    sheet = _sheet(participant, number)
    _check_reached(participant.study, sheet, turn)
    allowed = {}
    for question in _questions(participant.study, sheet, turn)[2]:
        allowed[f"answer-{question['id']}"] = list(LETTERS[: len(question["options"])])
        allowed[f"confidence-{question['id']}"] = list(map(str, CONFIDENCES))
    if not isinstance(changes, dict) or not all(
        name in allowed and isinstance(change, dict) and isinstance(change.get("values"), list)
        for name, change in changes.items()
    ):
        raise Invalid({"changes": _("This page is out of date. Reload it and try again.")})
    ticked = {name: [each for each in allowed[name] if each in change["values"]] for name, change in changes.items()}
    with transaction.atomic():
        check_open(participant.study)
        current = Sheet.objects.select_for_update().filter(pk=sheet.pk, answers__isnull=True).first()
        if current is None or _locked_rows(current, turn) is not None:
            raise _already_sent(turn)
        current.draft |= ticked
        current.save(update_fields=["draft"])
    return current.draft
