"""Item records as rows of a spreadsheet that can be edited and imported again, and the template for new items."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.export_columns import EXPORT_COLUMNS
from annotation.records import Record
from annotation.turns import TURN_FIELDS
from sombench_core.errors import Invalid
from sombench_core.tables import spreadsheet_text
from sombench_core.text import to_json

_BEFORE = ("id", "revision", "story", "question", "type")
_AFTER = (
    "answer", "reference", "rationale", "evidence", "option_reasons", "knowledge", "paradigm", "language",
    "perspective", "length", "variant", "scenario_id", "family_id", "parent_id", "source_id", "origin", "meta",
    "points", *EXPORT_COLUMNS,
)  # fmt: skip
# With episodes, a row reads in the order in which a turn is played.
_BEFORE_WITH_TURNS = (*_BEFORE[:3], *TURN_FIELDS[:2], *_BEFORE[3:])
_AFTER_WITH_TURNS = (_AFTER[0], *TURN_FIELDS[2:], *_AFTER[1:])
_LONGEST_CELL = 32_767
_WIDTHS = {
    "story": 60,
    "question": 36,
    "reference": 36,
    "rationale": 36,
    "points": 36,
    "event": 36,
    "reactions": 36,
    "turn": 6,
    "revision": 9,
    "type": 10,
    "answer": 10,
}

_TEMPLATE_HEADER = {
    "zh": "情境 题型 题干 选项A 选项B 选项C 选项D 选项E 答案 参考答案 解析 范式 视角 篇幅 得分要点",
    "en": "story type question option_A option_B option_C option_D option_E answer reference rationale "
    "paradigm perspective length points",
}
_TEMPLATE_LISTS = {
    "zh": {"type": "单选 多选 判断 开放", "perspective": "第一人称 第三人称", "length": "短 长"},
    "en": {"type": "single multi judgment open", "perspective": "first_person third_person", "length": "short long"},
}


def _around_options(turns: bool) -> tuple[Sequence[str], Sequence[str]]:
    return (_BEFORE_WITH_TURNS, _AFTER_WITH_TURNS) if turns else (_BEFORE, _AFTER)


def header_for(option_count: int, *, turns: bool = False) -> list[str]:
    before, after = _around_options(turns)
    return [*before, *(f"option_{letter}" for letter in LETTERS[:option_count]), *after]


def cells_of(record: Record, option_count: int, *, turns: bool = False) -> list[str]:
    def text(name: str) -> str:
        value = record[name]
        if name == "answer":
            return ", ".join(value)
        return "" if not value else to_json(value) if isinstance(value, list | dict) else str(value)

    options = record["options"] + [""] * (option_count - len(record["options"]))
    before, after = _around_options(turns)
    return [*map(text, before), *options, *map(text, after)]


def _new_sheet(book: Any, name: str, header: Sequence[str], fields: Sequence[str]) -> tuple[Any, Any]:
    """Every column is formatted as text, so that `1/2` or `-5` stays as it is typed."""
    sheet = book.add_worksheet(name)
    text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    for column, field in enumerate(fields):
        sheet.set_column(column, column, _WIDTHS.get(field, 20), text)
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 0)
    return sheet, text


def workbook(header: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, style = _new_sheet(book, "items", header, header)
        for line, row in enumerate(rows, 1):
            for column, text in enumerate(row):
                # A text cell needs no guard against formulas. But an import strips the guard's quote from `'=`,
                # so a quote that belongs to the text is doubled.
                text = spreadsheet_text(text) if text[:1] == "'" else text
                if len(text) > _LONGEST_CELL:
                    message = _("The %(column)s of item %(id)s is too long for a workbook's cell. Export JSON Lines.")
                    raise Invalid({"format": message % {"column": header[column], "id": row[0]}})
                if text.startswith("<r>") and text.endswith("</r>"):
                    # The library would write this unescaped, as markup of its own.
                    sheet.write_rich_string(line, column, text[0], text[1], text[2:], style)
                elif text:
                    sheet.write_string(line, column, text, style)
    return file.getvalue()


def template_workbook(language: str) -> bytes:
    import xlsxwriter

    fields = _TEMPLATE_HEADER["en"].split()
    notes = [
        _("Write one item on each row of the first sheet. This sheet isn't imported."),
        _("For several questions on one story, repeat the story, or merge its cell down over them."),
        _("Single choice and multi-select: fill in the options, and give the key as letters, such as A or A, C."),
        _("Judgment: leave the options empty, and give the key as Yes, No or Cannot tell."),
        _("Open answer: leave the options and the key empty, and write a reference answer."),
        _("An open item may have up to five scoring points, each on a line of its own in the last column."),
        _("The last five columns may stay empty. A paradigm is given by its code, such as 1.1.2."),
        _("For episodes, add the columns “turn”, “event” and “reactions”, and “skill” if you like. A row is a turn."),
        _("Number the turns from 1. The story is the opening, and only the first turn needs it."),
        _("A single choice has a reaction for each option, on lines that start A., B. and so on. Others have one."),
    ]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, _style = _new_sheet(book, _("Items"), _TEMPLATE_HEADER[language].split(), fields)
        for field, words in _TEMPLATE_LISTS[language].items():
            column = fields.index(field)
            sheet.data_validation(1, column, 5000, column, {"validate": "list", "source": words.split()})
        help_sheet = book.add_worksheet(_("How to fill it in"))
        help_sheet.set_column(0, 0, 110)
        help_sheet.write_column(0, 0, notes)
    return file.getvalue()
