"""A raw row's cells by field, in the shapes of the item record."""

import re
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.content import clean_json
from annotation.importing.column_names import rarer_field, usual_field
from annotation.importing.files import BadCell, RawRow
from annotation.importing.options import hinted
from annotation.importing.parsing import layouts, someval
from annotation.importing.parsing.columns import SLOT, Columns
from annotation.importing.parsing.field_labels import code_of
from annotation.importing.parsing.findings import RowFindings
from annotation.importing.parsing.options_and_keys import (
    UnclearBase,
    Values,
    cell_text,
    fold,
    label_of,
    read_key,
    without_label,
)
from annotation.importing.parsing.someval import Paradigms
from annotation.item_types import type_rules
from sombench_core.errors import Invalid
from sombench_core.tables import spreadsheet_text
from sombench_core.text import MAX_TEXT, is_storable, printable

_STRUCTURED = ("options", "evidence", "option_reasons", "knowledge", "origin", "meta")
_KEY_WORDS = re.compile(
    r"(?:正确答案|答案|选项|选|option|choice|answer)[\s:_]*(?:是|为)?([A-Z])|([A-Z])\s*(?:选项|项)", re.I
)
_MARKS = dict.fromkeys("✔✅☑真對", "是") | dict.fromkeys("✘✕✖❌☒假錯", "否")
_INITIALS = {"T": "是", "Y": "是", "F": "否", "N": "否", "X": "否"}


class RowSettings(NamedTuple):
    language: str
    paradigms: Paradigms | None
    key_base: str
    inferred: bool = False  # whether `key_base` comes from other rows' keys


def _table_cells(raw: RawRow, columns: Columns, findings: RowFindings) -> dict[str, Any]:
    cells = {}
    for header, cell in raw.cells.items():
        if isinstance(cell, BadCell):
            if header not in columns.unused:
                findings.faults[header] = cell.reason
            cell = cell.raw
        # An export puts a quote before a text that a spreadsheet would take for a formula.
        if columns.exported and cell[:1] == "'" and spreadsheet_text(cell[1:]) == cell:
            cell = cell[1:]
        cells[header] = cell
    return cells


def checked_cells(raw: RawRow, columns: Columns, findings: RowFindings) -> dict[str, Any]:
    """The row's cells, cleaned. A cell at fault is left empty."""
    cells = _table_cells(raw, columns, findings) if raw.form == "table" else raw.cells
    if columns.broad:
        structured = [*(columns.fields[field] for field in _STRUCTURED if field in columns.fields), *columns.wrong]
        structured += [header for header, _name in columns.inner.values()]
        cells = cells | {name: layouts.structure_in(cells[name]) for name in structured if isinstance(cells[name], str)}
    # One look at all the texts together is far quicker than one at each.
    texts = "".join([value for value in cells.values() if isinstance(value, str)])
    all_valid = len(texts) <= MAX_TEXT and is_storable(texts)
    checked = dict.fromkeys(cells)
    for name, value in cells.items():
        if all_valid and isinstance(value, str):
            checked[name] = value
        else:
            with findings:
                checked[name] = clean_json(value, name)
    return checked


def _written_key(key: str, options: Any, *, exported: bool) -> Any:
    """Turns keys such as `选项B`, `✔` or `2.0` into forms that `read_key` knows."""
    text = fold(key).rstrip("\ufe0f")
    if exported and re.fullmatch(r"[A-Z](?:, ?[A-Z])+", text):
        return re.split(", ?", text)
    if options and len(text) == 1 and text.isascii():
        return key
    if not options:
        structure = layouts.structure_in(key)
        return structure if isinstance(structure, dict) or structure == [] else _MARKS.get(text, key)
    if key.strip() in options:
        return key
    if worded := _KEY_WORDS.fullmatch(text):
        return worded[1] or worded[2]
    if re.fullmatch(r"[0-9]+\.0", text):
        return text[:-2]
    parts = [part.strip() for part in re.split(r"[,，、;；|\n]", key)]
    if len(parts) > 1 and all(part in options or part.isdecimal() for part in parts):
        return parts
    return _MARKS.get(text) or layouts.structure_in(key)


def _join_story(values: Values, columns: Columns, findings: RowFindings) -> None:
    story = values.get("story")
    if isinstance(story, str) and story.startswith("[{") and not columns.exported:
        story = layouts.structure_in(story)
    if isinstance(story, list) and (joined := layouts.story_of(story)):
        values["story"], left_out = joined
        if left_out:
            message = _("The story is made of turns. These parts of them are left out: %(names)s.")
            findings.notes.append(message % {"names": printable(", ".join(left_out))})


def _take_options_from_question(values: Values, columns: Columns, findings: RowFindings) -> None:
    """Splits labelled options off the end of the question, if the key names one of them."""
    question, key, given = values.get("question"), values.get("answer"), values.get("options")
    if columns.exported or not isinstance(question, str) or (any(given.values()) if isinstance(given, dict) else given):
        return
    if key in (None, "", []) or not (split := layouts.split_question(question)):
        return
    try:
        if (stated := code_of(values.get("type"), "type")) and not type_rules(stated).has_own_options:
            return
        key = key.get("correct_answers") if isinstance(key, dict) else key
        key = _written_key(key, split[1], exported=False) if isinstance(key, str) else key
        read_key(key, [without_label(each) for each in sorted(split[1], key=label_of)], judgment=False)
    except UnclearBase:
        pass
    except Invalid:
        return
    values["question"], values["options"] = split
    findings.notes.append(_("The options stood in the question, and are split off it."))


def _read_other_layouts(values: Values, raw: RawRow, columns: Columns, language: str, findings: RowFindings) -> None:
    in_table = raw.form == "table"
    for field, value in values.items():
        if isinstance(value, dict) and value.keys() == {"zh", "en"} and field != "meta":
            values[field] = value[language]
    _join_story(values, columns, findings)
    _take_options_from_question(values, columns, findings)
    if isinstance(values.get("options"), str) and values["options"].strip():
        values["options"] = layouts.split_options(values["options"], in_table=in_table)
    if in_table:
        for field in ("evidence", "option_reasons"):
            if isinstance(values.get(field), str):
                values[field] = values[field].splitlines()
        if isinstance(options := values.get("options"), dict) and not columns.exported:
            # How a data frame prints an empty cell.
            values["options"] = {name: None if text in ("nan", "NaN") else text for name, text in options.items()}
            if values["options"] != options:
                message = _("An option “nan” is taken for an empty cell. To keep it, label it, as in “C. nan”.")
                findings.notes.append(message)
    if columns.letters and (rarer_field(columns.fields[columns.letters[-1]]) or "").isdecimal():
        # Numbered columns give the options no letters of their own.
        values["options"] = list(values["options"].values())
    layouts.read_option_objects(values)
    options = values.get("options")
    options = [each for each in options.values() if each] if isinstance(options, dict) else options
    if options and "answer" not in values and "reference" in values:
        # Beside options, 参考答案 is the key.
        values["answer"] = values.pop("reference")
    if isinstance(key := values.get("answer"), str):
        if not options and re.match("判断|judg", str(values.get("type")).lower()):
            key = _INITIALS.get(fold(key).upper(), key)
        values["answer"] = _written_key(key, options if isinstance(options, list) else [], exported=columns.exported)
    if not options and not columns.wrong and not values.get("type") and not isinstance(key, dict | list | None | bool):
        text = fold(cell_text(key, "answer"))
        rarely_named = usual_field(columns.fields.get("answer", "")) is None
        if re.fullmatch(r"[A-H](?:[\s,、]*[A-H])*\.?", text) or (
            re.fullmatch(r"-?[0-9]", text) and (in_table or rarely_named)
        ):
            message = _(
                "The key “%(key)s” seems to name an option, but no options were found. "
                "Choose their columns, or give the row the type open."
            )
            raise Invalid({"options": hinted(message % {"key": text}, "--map A=COLUMN")})


def values_of(cells: dict[str, Any], columns: Columns, findings: RowFindings) -> Values:
    values = {field: cells[header] for field, header in columns.fields.items()}
    for field, pattern in columns.patterns.items():
        with findings:
            values[field] = SLOT.sub(lambda slot: cell_text(cells[slot[1]], slot[1]), pattern)
    for field, (header, name) in columns.inner.items():
        values[field] = cells[header].get(name) if isinstance(cells[header], dict) else None
    if columns.letters:
        values["options"] = {letter: values.pop(letter, None) for letter in columns.letters}
    for field, header in columns.instead_of.items():
        if field in columns.fields:
            message = _("“%(empty)s” is empty, so “%(column)s” is read in its place.")
            findings.notes.append(message % {"empty": printable(header), "column": printable(columns.fields[field])})
    return values


def read_layout(
    values: Values, raw: RawRow, cells: dict[str, Any], columns: Columns, findings: RowFindings, settings: RowSettings
) -> bool:
    """Brings `values` into the record's shapes. Says whether the options' texts are known to have no labels."""
    if columns.broad:
        _read_other_layouts(values, raw, columns, settings.language, findings)
    else:
        _take_options_from_question(values, columns, findings)
    key = values.get("answer")
    if columns.broad and isinstance(key, dict) and "correct_answers" in key:
        someval.add_fields_from_meta(values, columns.left_out, settings.paradigms, findings.notes)
        right, wrong = key["correct_answers"], key.get("wrong_answers")
    elif columns.wrong:
        right = layouts.structure_in(key) if isinstance(key, str) else key
        wrong = [cells[header] for header in columns.wrong]
    else:
        if "correct_letters" in columns.unused and values.get("options"):
            someval.check_letters(cells, values, key, None)
        return columns.exported
    someval.check_letters(cells, values, right, wrong)
    if values.get("options"):
        values["answer"] = right
        return False
    layouts.read_right_and_wrong(values, right, wrong)
    return True
