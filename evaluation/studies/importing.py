"""Answers that were collected elsewhere, from a table with one answer a row. All of it is stored, or none."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import User
from annotation.content import LETTERS
from annotation.importing.files import ImportNote, RawRow, RowError, SourceFile
from annotation.importing.options import Options
from annotation.importing.readers import read_rows
from annotation.item_types import type_rules
from annotation.models import ItemRevision
from evaluation.models import Participant, Sheet, Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies.joining import label_hash
from evaluation.studies.opening import check_open
from evaluation.studies.sheets import broken_rule
from sombench_core.db import Insert, chunks, lock_rows
from sombench_core.errors import Invalid
from sombench_core.ids import new_id
from sombench_core.text import clean_text, printable

REQUIRED = ("participant", "population", "item", "answer")
_TOP_OF_A_RATING_SCALE = 10
# The readers take for the header the first line that names two fields.
_HEADER = Options(mapping={name: name for name in REQUIRED})


@dataclass
class _Person:
    row: RawRow
    population: int
    failed_checks: int
    sheets: dict[str, Sheet] = field(default_factory=dict)  # by family


def _text(cells: Mapping[str, Any], name: str, *, required: bool = True) -> str:
    value = cells.get(name)
    if isinstance(value, list):
        value = "".join(map(str, value))
    return clean_text(str(value) if isinstance(value, int | float) else value, name, required=required, limit=200)


def _number(cells: Mapping[str, Any], name: str, most: int, *, required: bool) -> float | None:
    text = _text(cells, name, required=required).removesuffix("%")
    if text and not (re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) and float(text) <= most):
        raise Invalid({name: _("This must be a number from 0 to %(most)d.") % {"most": most}})
    return float(text) if text else None


class _AnswerFile:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.places = {item["id"]: place for place, item in enumerate(study.items)}
        self.people: dict[str, _Person] = {}
        self.top_confidence: float | None = None
        # The study's rules hold for these answers too, so the table must have what the rules look at.
        ruled = {"seconds": study.design["least_seconds"], "failed_checks": study.design["attention_checks"]}
        self.required = [*REQUIRED, *(name for name, in_force in ruled.items() if in_force)]

    def _person(self, row: RawRow, cells: Mapping[str, Any]) -> _Person:
        label, populations = _text(cells, "population"), self.study.populations
        if label not in populations:
            raise Invalid({"population": _("The populations are: %(names)s.") % {"names": ", ".join(populations)}})
        most = self.study.design["attention_checks"]
        failed = _number(cells, "failed_checks", most, required=True) if most else 0
        said = _Person(row, populations.index(label), round(failed or 0))
        person = self.people.setdefault(_text(cells, "participant"), said)
        for name in ("population", "failed_checks"):
            if getattr(person, name) != getattr(said, name):
                message = _("Line %(line)d says otherwise of this participant.")
                raise Invalid({name: message % {"line": person.row.line}})
        return person

    def add(self, row: RawRow, cells: Mapping[str, Any]) -> None:
        person, place = self._person(row, cells), self.places.get(_text(cells, "item"))
        if place is None:
            raise Invalid({"item": _("This isn’t the id of an item of this study.")})
        item = self.study.items[place]
        if "turn" in item:
            message = _("This is a turn. Imports leave episodes out, since a table can’t keep turns locked.")
            raise Invalid({"item": message})
        written = list(re.sub(r"[\s,;|，、；]", "", _text(cells, "answer")))
        letters = type_rules(item["type"]).clean_answer(written, "answer", item["option_count"])
        confidence = _number(cells, "confidence", 100, required=False)
        seconds = _number(cells, "seconds", 10**6, required="seconds" in self.required)
        sheet = person.sheets.get(item["family_id"])
        if sheet is None:
            where = {"number": len(person.sheets) + 1, "scenario": item["scenario"], "family": item["family_id"]}
            sheet = person.sheets[item["family_id"]] = Sheet(id=new_id("sh"), **where, answers=[], seconds=seconds)
        answers: list[Any] = sheet.answers or []
        if sheet.scenario != item["scenario"]:
            raise Invalid({"item": _("This participant has answered another scenario of the same family.")})
        if any(each[0] == place for each in answers):
            raise Invalid({"item": _("This participant has already answered this item.")})
        if sheet.seconds != seconds:
            raise Invalid({"seconds": _("Give the whole scenario’s time, the same on each of its rows.")})
        sheet.answers = [*answers, [place, "".join(letters), confidence]]
        if confidence is not None:
            self.top_confidence = max(confidence, self.top_confidence or 0)

    def read(self, name: str, found: Iterable[RawRow | RowError]) -> list[RowError]:
        problems = []
        for row in found:
            if isinstance(row, RowError):
                problems += [] if isinstance(row, ImportNote) else [row]
            elif any(cell not in (None, "") for cell in row.cells.values()):
                cells = {header.strip().lower(): cell for header, cell in row.cells.items()}
                if row.form == "table" and (missing := [each for each in self.required if each not in cells]):
                    message = _("These columns are missing: %(names)s.") % {"names": ", ".join(missing)}
                    return [RowError(name, 0, "", message, row.sheet)]
                try:
                    self.add(row, cells)
                except Invalid as invalid:
                    for column, message in invalid.fields.items():
                        problems.append(RowError(name, row.line, column, printable(message, 500), row.sheet))
        if self.top_confidence is not None and self.top_confidence <= _TOP_OF_A_RATING_SCALE:
            message = _("These look like ratings or fractions. A confidence is a percentage, from 0 to 100.")
            problems.append(RowError(name, 0, "confidence", message))
        return problems if problems or self.people else [RowError(name, 0, "", _("This file has no rows."))]

    def rows(self) -> tuple[list[Participant], list[Sheet]]:
        participants, sheets = [], []
        # Without the episodes, there may be fewer families to answer than the design asks for.
        families = {item["family_id"] for item in self.study.items if "turn" not in item}
        enough = min(self.study.design["scenarios_each"], len(families))
        for label, person in self.people.items():
            seconds = [sheet.seconds for sheet in person.sheets.values() if sheet.seconds is not None]
            participant = Participant(
                id=new_id("pt"),
                study=self.study,
                secret_hash=label_hash(self.study, label),
                imported=True,
                population=person.population,
                finished=len(person.sheets) >= enough,
                failed_checks=person.failed_checks,
                excluded=broken_rule(self.study.design, person.failed_checks, seconds),
            )
            participants.append(participant)
            for sheet in person.sheets.values():
                sheet.participant_id = participant.pk
                sheets.append(sheet)
        return participants, sheets


def questionnaire(study: Study) -> Iterator[dict[str, str]]:
    """The study's items with their ids and no keys, for whoever collects answers elsewhere. It has no episode."""
    for chunk in chunks([item for item in study.items if "turn" not in item]):
        found = ItemRevision.objects.filter(pk__in=map(revision_id, chunk))
        texts = {
            pk: rest for pk, *rest in found.values_list("item_id", "scenario_revision__story", "question", "options")
        }
        for item in chunk:
            story, question, options = texts[item["id"]]
            lettered = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False))
            ids = {"item": item["id"], "scenario": item["scenario"], "family": item["family_id"]}
            yield ids | {"story": story, "type": item["type"], "question": question, "options": lettered}


def import_answers(study: Study, actor: User | None, source: SourceFile) -> tuple[dict[str, int], list[RowError]]:
    """How much was stored, and the problems that kept it all out."""
    check_open(study)
    table, nothing = _AnswerFile(study), {"participants": 0, "answers": 0}
    if problems := table.read(source.name, read_rows(source, _HEADER)):
        return nothing, problems
    participants, sheets = table.rows()
    inserts = Insert(participants), Insert(sheets)
    counts = {"participants": len(participants), "answers": sum(len(sheet.answers or ()) for sheet in sheets)}
    with transaction.atomic():
        lock_rows(Study, study.pk)
        check_open(study)
        known = set(study.participants.filter(imported=True).values_list("secret_hash", flat=True))
        if again := [
            person.row
            for person, participant in zip(table.people.values(), participants, strict=True)
            if participant.secret_hash in known
        ]:
            message = _("This participant was imported before.")
            return nothing, [RowError(source.name, row.line, "participant", message, row.sheet) for row in again]
        for insert in inserts:
            insert.run()
        detail = {"created": len(participants)}
        audit.record(Action.ANSWERS_IMPORTED, actor=actor, project=study.project, target=study.pk, **detail)
    return counts, []
