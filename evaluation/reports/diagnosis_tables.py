"""A diagnosis as tables. Like the diagnosis, they hold no item's id or text."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from evaluation.enums import ErrorKind
from evaluation.reports.cell_rows import Link, cell_row, score_columns
from evaluation.reports.labels import GROUPINGS, value_label
from sombench_core.tables import Column, Table, Word
from sombench_core.text import to_json


def _errors(counts: Mapping[str, int]) -> Word:
    return Word(to_json(counts), " · ".join(f"{ErrorKind(kind).label} {count}" for kind, count in counts.items()))


def diagnosis_tables(found: Mapping[str, Any], link: Link) -> list[Table]:
    names = {each["paradigm"]: each["name"] for each in found["paradigms"]}
    words = {code: Word(code, value_label("paradigm", code, names)) for code in names}
    total = sum(found["errors"].values())
    errors = [
        {"error": Word(kind, ErrorKind(kind).label), "answers": count, "share": count / total}
        for kind, count in found["errors"].items()
    ]
    paradigms = [
        cell_row(each, link(paradigm=each["paradigm"]))
        | {"paradigm": words[each["paradigm"]], "name": words[each["paradigm"]].label}
        | {"errors": _errors(each["errors"])}
        for each in found["paradigms"]
    ]
    criteria = [
        {"paradigm": words[each["paradigm"]], "criterion": criterion["name"], "mean": criterion["mean"]}
        for each in found["paradigms"]
        for criterion in each["criteria"]
    ]
    paradigm, chance = Column("paradigm", GROUPINGS["paradigm"]), Column("chance", _("Chance"), "share")
    return [
        Table(
            "errors",
            _("Typical errors"),
            [
                Column("error", _("Kind of error")),
                Column("answers", _("Answers"), "count"),
                Column("share", _("Share of the errors"), "share"),
            ],
            errors,
        ),
        Table(
            "paradigms",
            _("Paradigms, weakest first"),
            [paradigm, Column("name"), *score_columns(), chance, Column("errors", _("Typical errors"))],
            paradigms,
            _("Paradigms with too few families to rank come last. Errors aren’t listed for one with under five items."),
        ),
        Table(
            "criteria",
            _("Open answers, by the rubric’s criteria"),
            [paradigm, Column("criterion", _("Criterion")), Column("mean", _("Mean mark, of 2"), "number")],
            criteria,
        ),
        Table(
            "positions",
            _("Where its single choices stood"),
            [
                Column("letter", _("Option")),
                Column("chosen", _("Share of its choices"), "share"),
                Column("key", _("Share of the keys"), "share"),
            ],
            found["positions"],
        ),
    ]
