"""A diagnosis as tables. Like the diagnosis, they hold no item's id or text."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from evaluation.enums import ErrorKind
from evaluation.reports.cell_rows import Figures, Link, cell_row, score_columns, single_turn_link
from evaluation.reports.episode_tables import EpisodeTables
from evaluation.reports.labels import GROUPINGS, value_word
from sombench_core.tables import Column, Table, Word
from sombench_core.text import to_json


def _errors(counts: Mapping[str, int]) -> Word:
    return Word(to_json(counts), " · ".join(f"{ErrorKind(kind).label} {count}" for kind, count in counts.items()))


def diagnosis_tables(found: Figures, link: Link) -> list[Table]:
    episodes = EpisodeTables(found["episodes"], link).all() if "episodes" in found else []
    if episodes and not found["overall"]["n"]:
        return episodes
    return [*_single_turn_tables(found, single_turn_link(link, has_episodes=bool(episodes))), *episodes]


def _single_turn_tables(found: Figures, link: Link) -> list[Table]:
    names = {each["paradigm"]: each["name"] for each in found["paradigms"]}
    total = sum(found["errors"].values())
    errors = [
        {"error": Word(kind, ErrorKind(kind).label), "answers": count, "share": count / total}
        for kind, count in found["errors"].items()
    ]
    paradigms, criteria = [], []
    for each in found["paradigms"]:
        word = value_word("paradigm", each["paradigm"], names)
        row = cell_row(each, link(paradigm=each["paradigm"]))
        paradigms.append(row | {"paradigm": word, "name": word.label, "errors": _errors(each["errors"])})
        criteria += [{"paradigm": word, "criterion": one["name"], "mean": one["mean"]} for one in each["criteria"]]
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
