"""Reads one raw row into checked content, and the ids that place it in the bank."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import (
    ITEM_FIELDS,
    LETTERS,
    SCENARIO_FIELDS,
    ItemContent,
    ScenarioContent,
    clean_item,
    clean_scenario,
    detect_language,
    fingerprint,
)
from annotation.enums import ItemType, KeyBase, Variant
from annotation.export_columns import EXPORT_COLUMNS
from annotation.importing.files import BadRow, RawRow, RowError, RowPlace, arrays_refused
from annotation.importing.options import hinted
from annotation.importing.parsing.columns import Columns
from annotation.importing.parsing.field_labels import CHOICES, code_of
from annotation.importing.parsing.findings import RowFindings, problem_of
from annotation.importing.parsing.layouts import structure_in
from annotation.importing.parsing.options_and_keys import (
    Values,
    as_list,
    by_letter,
    cell_text,
    fold,
    judgment_letter,
    options_by_label,
    read_key,
    read_options,
)
from annotation.importing.parsing.scoring_points import read_points
from annotation.importing.parsing.someval import Paradigms
from annotation.importing.parsing.turn_cells import read_turn
from annotation.importing.parsing.values import RowSettings, checked_cells, read_layout, values_of
from annotation.item_types import type_rules
from annotation.item_types.judgment import JUDGMENT_OPTIONS
from annotation.taxonomy.tree import paradigm_id
from annotation.turns import TURN_FIELDS
from sombench_core.errors import Invalid
from sombench_core.text import clean_text, printable, to_json

# As spreadsheets write one: 2002/5/2, 2-5-02, 2002年5月2日, 02.05.2002.
_DATE = re.compile(r"(\d{1,4}[-/年]\d\d?[-/月]\d{1,4}日?|\d\d\.\d\d\.(\d\d){1,2}|\d{4}\.\d\d?\.\d\d?)([ T][\d:]+)?")
# What lists and releases add to an item record. It describes the bank that the row came from, not this one.
_BANK_STATE = {*EXPORT_COLUMNS, "priority", "held", "stale", "flags", "solved_blind", "split", "canary"}
_ANSWER_FIELDS = ("type", "options", "answer", "reference", "option_reasons")
# Valid values that replace those at fault, so that the rest of a row can still be checked.
_FALLBACKS: Values = {
    "story": "", "question": "?", "rationale": "", "paradigm": "", "knowledge": [], "evidence": None, "points": None,
}  # fmt: skip
_NO_ANSWER: Values = {
    "type": ItemType.OPEN.value,
    "options": [],
    "answer": [],
    "reference": "?",
    "option_reasons": None,
}
_ID_FIELDS = ("id", "source_id", "scenario_id", "family_id", "parent_id")


@dataclass(frozen=True, slots=True)
class ImportRow(RowPlace):
    columns: Columns
    scenario: ScenarioContent
    item: ItemContent
    given: frozenset[str]  # the content fields that the row states; it says nothing about the rest
    emptied: frozenset[str]  # the scenario's fields that have an empty cell
    variant: str
    ids: dict[str, str]
    revision: int | None
    meta: dict[str, Any]
    stated_origin: Any
    as_exported: dict[str, str]  # the filled cells of an export's own columns
    fingerprint: str

    @property
    def content(self) -> dict[str, Any]:
        return {**vars(self.scenario), **vars(self.item), "variant": self.variant}

    @property
    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self.content.items() if name in self.given}

    @property
    def origin(self) -> dict[str, Any]:
        origin = {"kind": "file", "file": self.file, "line": self.line}
        # An item has one source id. If the row's unknown `id` becomes that, its own `source_id` is kept here.
        displaced = self.ids["source_id"] if self.ids["id"] else ""
        stated = self.stated_origin
        # An export states an earlier import's origin. Only the first is kept, or each edit would nest it deeper.
        while isinstance(stated, dict) and stated.get("kind") == "file" and stated.get("stated"):
            stated = stated["stated"]
        more = {"sheet": self.sheet, "entry": self.entry, "stated": stated, "source_id": displaced}
        return origin | {name: value for name, value in more.items() if value}

    @property
    def model_written(self) -> bool:
        stated = self.stated_origin
        if isinstance(stated, dict):
            return stated.get("model_written") is True or stated.get("kind") == "model"
        return isinstance(stated, str) and stated.lower().startswith(("model", "模型"))

    def problem(self, invalid: Invalid) -> RowError:
        return problem_of(invalid, self, self.columns)

    def refused(self, invalid: Invalid) -> BadRow:
        return BadRow(self.problem(invalid), self.ids["scenario_id"], self.scenario.story, self)


def _answer_fields(values: dict[str, Any], item_type: str, options: list[str], settings: RowSettings) -> dict[str, Any]:
    """Type, options, key and reference, which depend on each other."""
    key, key_base, inferred = values.get("answer"), settings.key_base, settings.inferred
    if isinstance(key, dict):
        raise Invalid({"answer": _("This must be option letters, or an option's text.")})
    only = key[0] if isinstance(key, list) and len(key) == 1 else key
    meanings = [judgment_letter(option) for option in options]
    if not item_type and not options:
        if judgment_letter(only):
            item_type = ItemType.JUDGMENT.value
        elif only not in (None, "", []) and (
            isinstance(only, list) or fold(cell_text(only, "answer")).upper() in LETTERS
        ):
            raise Invalid({"options": _("The key is a letter, but no options were found.")})
        else:
            item_type = ItemType.OPEN.value
    elif not item_type and meanings == ["A", "B", "C"] and options in JUDGMENT_OPTIONS.values():
        item_type = ItemType.JUDGMENT.value
    # With options and no stated type, the number of letters in the key decides.
    rules = type_rules(item_type or ItemType.SINGLE)
    if not rules.has_options:
        written, reference = cell_text(only or None, "answer"), cell_text(values.get("reference"), "reference")
        if written and reference and written != reference:
            raise Invalid({"answer": _("An open item has a reference answer, and no letters.")})
        return {"type": item_type, "options": options, "answer": [], "reference": reference or written}
    if rules.is_yes_no and all(meanings):
        # The file may order or word the options otherwise: the key follows its meaning.
        # With no options in the file, a number isn't a place among them: 1 could also mean true.
        base = key_base if options else KeyBase.TEXT
        letters = read_key(key, options or JUDGMENT_OPTIONS["zh"], judgment=True, base=base, inferred=inferred)
        moved = dict(zip(LETTERS, meanings, strict=False))
        if options and not moved.keys() >= set(letters):
            rules.clean_key(letters, len(options))
        return {"type": item_type, "options": [], "answer": [moved.get(letter, letter) for letter in letters]}
    if len(options) > 1 and key in (None, "", []) and not rules.allows_several:
        raise Invalid({"answer": _("The row has no key. Give exactly one option, or several for a multi-select.")})
    letters = read_key(key, options, judgment=all(meanings), base=key_base, inferred=inferred) if options else []
    guessed = ItemType.MULTI if len(letters) > 1 else ItemType.SINGLE
    return {"type": item_type or guessed.value, "options": options, "answer": letters}


def _note_other_keys(cells: dict[str, Any], columns: Columns, item: ItemContent, findings: RowFindings) -> None:
    """Notes a second key column that names another option. It is no fault, since it may mean something else."""
    for header in columns.other_keys:
        with suppress(Invalid):
            letters = read_key(cells[header], item.options, judgment=False)
            if letters and letters != item.answer and set(letters) <= set(LETTERS[: len(item.options)]):
                message = _("“%(other)s” names another option than “%(column)s”, which is read as the key.")
                findings.notes.append(
                    message % {"other": printable(header), "column": printable(columns.fields["answer"])}
                )


def _knowledge(value: Any) -> list[dict[str, str]]:
    def text(cell: Any) -> str:
        if isinstance(cell, list):
            return "；".join(map(text, cell))
        return to_json(cell) if isinstance(cell, dict | bool) else cell_text(cell, "knowledge")

    if isinstance(value, dict):
        value = [
            {"who": who, **(known if isinstance(known, dict) else {"knows": known})} for who, known in value.items()
        ]
    return [
        {name: text(cell) for name, cell in (row if isinstance(row, dict) else {"knows": row}).items()}
        for row in as_list(value)
    ]


def _revision(value: Any) -> int | None:
    # A data frame writes 1.0 where the column has an empty cell.
    text = re.sub(r"\.0+$", "", cell_text(value, "revision"))
    if text and not (text.isdecimal() and len(text) < 10):
        raise Invalid({"revision": _("This must be a whole number.")})
    return int(text) if text else None


@cache
def _interned(given: frozenset[str]) -> frozenset[str]:
    """One set for all the rows that state the same fields."""
    return given


def _meta(values: dict[str, Any], unused: dict[str, Any], *, exported: bool) -> dict[str, Any]:
    meta = values.get("meta")
    if exported and isinstance(meta, str) and meta.lstrip().startswith("{") and isinstance(structure_in(meta), str):
        raise Invalid({"meta": _("This isn't valid JSON.")})
    if not isinstance(meta, dict):
        meta = {} if meta in (None, "") else {"meta": meta}
    if clashes := [name for name in unused if name in meta and meta[name] != unused[name]]:
        raise Invalid({"meta": _("“%(name)s” is given twice.") % {"name": printable(clashes[0])}})
    return {**meta, **unused}


def _missing_column(field: str, cells: Mapping[str, Any]) -> Invalid:
    has_arrays = any(isinstance(cell, list) and cell and isinstance(cell[0], list) for cell in cells.values())
    if has_arrays and field != "answer":
        return Invalid({field: arrays_refused()})
    messages = {
        "question": _("No column holds the question. The columns are: %(columns)s. Choose one."),
        "answer": _(
            "No column holds the key. The columns are: %(columns)s. Choose one. "
            "If the keys are in another file, add them to this one."
        ),
    }
    message = messages[field] % {"columns": printable(", ".join(cells))}
    return Invalid({field: hinted(message, f"--map {field}=COLUMN")})


def _reasons(value: Any, count: int) -> Any:
    if not isinstance(value, dict):
        return value or None
    reasons = by_letter(value, "option_reasons")
    return reasons + [""] * (count - len(reasons))


def _check_paradigm(code: str, paradigms: Paradigms) -> None:
    if code not in paradigms.names and _DATE.fullmatch(code):
        message = _(
            "“%(code)s” is a date. A spreadsheet that opens a CSV turns a code such as 2.5.2 into one, and may change "
            "other cells too. Export as xlsx and edit that, or format the column as text and type the codes again."
        )
        raise Invalid({"paradigm": message % {"code": code}})
    paradigm_id(code, paradigms.names)


def _content(values: dict[str, Any], findings: RowFindings, paradigms: Paradigms | None) -> dict[str, Any]:
    """The texts and lists, without the answer fields and the coded fields."""
    content: dict[str, Any] = {}
    for name in ("story", "question", "reference", "rationale", "paradigm"):
        with findings:
            content[name] = cell_text(values.get(name), name)
    if content.get("question") == "":
        findings.faults.setdefault("question", _("The row has no question: this is empty."))
    if paradigms:
        with findings:
            _check_paradigm(content.get("paradigm", ""), paradigms)
    with findings:
        content["knowledge"] = _knowledge(values["knowledge"]) if values.get("knowledge") not in (None, "") else []
    evidence = values.get("evidence")
    return content | {"evidence": [evidence] if isinstance(evidence, str) else evidence}


def _points(values: Values, item_type: str, columns: Columns) -> tuple[list[str], list[str]]:
    """The scoring points; or none, and their column as an extra field if it holds something else."""
    points = read_points(values.get("points"))
    # In an export, points on a closed item are a slip to report. Other files may mean anything by them.
    if points is not None and (not points or columns.exported or type_rules(item_type or ItemType.OPEN).is_judged):
        return points, []
    del values["points"]
    return [], [columns.fields["points"]] if "points" in columns.fields else []


def _cleaned(content: dict[str, Any], findings: RowFindings) -> tuple[ScenarioContent, ItemContent]:
    """Cleaning stops at the first fault. To find the others, it is tried again with a valid value there."""
    for _try in range(len(_FALLBACKS) + 3):
        content |= {name: valid for name, valid in _FALLBACKS.items() if name in findings.faults}
        with findings:
            scenario = clean_scenario(content)
            return scenario, clean_item(content, language=scenario.language)
        if findings.faults.keys() & _ANSWER_FIELDS:
            content |= _NO_ANSWER
        if findings.faults.keys() & {*_ANSWER_FIELDS, *TURN_FIELDS}:
            content |= dict.fromkeys(TURN_FIELDS)
    raise Invalid(findings.faults)


def read_row(raw: RawRow, columns: Columns, findings: RowFindings, settings: RowSettings) -> ImportRow:
    cells = checked_cells(raw, columns, findings)
    if findings.faults:
        # These cells are now empty, which mustn't be reported as a second fault.
        findings.faulty_cells = {field: header for field, header in columns.fields.items() if header in findings.faults}
    values, unlabelled = values_of(cells, columns, findings), None
    if not columns.holds("question"):
        raise _missing_column("question", cells)
    with findings:
        if not (columns.holds("answer") or columns.holds("reference") or values.get("options")):
            raise _missing_column("answer", cells)
        unlabelled = read_layout(values, raw, cells, columns, findings, settings)
    content = _content(values, findings, settings.paradigms)
    codes = dict.fromkeys(CHOICES, "")
    for name in CHOICES:
        with findings:
            codes[name] = code_of(values.get(name), name)
    answer_fields = _NO_ANSWER
    if unlabelled is not None and not any(name in _ANSWER_FIELDS or name in LETTERS for name in findings.faulty_cells):
        with findings:
            if "answer" not in values and "reference" not in values:
                raise _missing_column("answer", cells)
            if unlabelled:
                options = read_options(values.get("options"), keep_labels=True)
            else:
                options = options_by_label(values, findings.notes)
            found = _answer_fields(values, codes["type"], options, settings)
            reasons = _reasons(values.get("option_reasons"), len(found["options"]) or 3)
            answer_fields = found | {"option_reasons": reasons}
    stated_language, variant = codes["language"] or columns.language, codes["variant"]
    content |= {"perspective": codes["perspective"], "length": codes["length"], **answer_fields}
    content["language"] = stated_language or detect_language(content.get("story", "") + content.get("question", ""))
    content["points"], extra = _points(values, content["type"], columns)
    turn, extra_of_turn = read_turn(values, None if answer_fields is _NO_ANSWER else answer_fields, columns, findings)
    scenario, item = _cleaned(content | turn, findings)
    _note_other_keys(cells, columns, item, findings)
    given = {"story", "type", "question", "options", "answer"}
    given |= {name for name in ITEM_FIELDS if name in values or getattr(item, name)}
    # Rows share a scenario, so an empty cell there leaves the field to the others.
    given |= {name for name in SCENARIO_FIELDS if getattr(scenario, name) and (name != "language" or stated_language)}
    own = columns.export_headers
    bank_state = {*_BANK_STATE, *own.values()} if columns.exported or own else ()
    unused = {name: cells[name] for name in columns.unused if name not in bank_state}
    unused |= {name: cells[name] for name in [*extra, *extra_of_turn]}
    ids = dict.fromkeys(_ID_FIELDS, "")
    for name in values.keys() & _ID_FIELDS:
        with findings:
            ids[name] = clean_text(cell_text(values[name], name), name, limit=200)
    with findings:
        revision = _revision(values.get("revision"))
    with findings:
        kept = {name: cell for name, cell in unused.items() if cell != "" or raw.form != "table"}
        meta = _meta(values, kept, exported=columns.exported)
    findings.raise_faults()
    return ImportRow(
        file=raw.file,
        sheet=raw.sheet,
        line=raw.line,
        entry=raw.entry,
        columns=columns,
        scenario=scenario,
        item=item,
        given=_interned(frozenset(given | ({"variant"} if variant else set()))),
        emptied=_interned(frozenset(columns.fields.keys() & {"perspective", "length", "knowledge"} - given)),
        variant=variant or Variant.ORIGINAL.value,
        ids=ids,
        revision=revision,
        meta=meta,
        stated_origin=values.get("origin"),
        as_exported={name: str(cells[header]).strip() for name, header in own.items() if cells[header]},
        fingerprint=fingerprint(scenario.story, item),
    )
