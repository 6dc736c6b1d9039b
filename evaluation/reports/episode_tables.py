"""The report's tables on episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from annotation.enums import SKILL_MEANINGS
from evaluation.enums import AnswerOutcome, Lean
from evaluation.figures.cells import NO_ANSWER, TURNS
from evaluation.figures.episodes import AFTER_RIGHT, AFTER_WRONG
from evaluation.figures.habits import SIDES
from evaluation.reports.cell_rows import Figures, Link, cell_row, estimate, figure_row, score_columns, size_tags
from evaluation.reports.habit_words import habits_in_words
from evaluation.reports.labels import HABITS, in_reading_order, value_label, value_word
from sombench_core.tables import Column, Table, Word


@dataclass(frozen=True)
class TableWithFinding(Table):
    finding: Sequence[str] = ()  # sentences, shown with it


def _totals(found: Figures) -> Iterator[tuple[str, str, Figures]]:
    yield "turns", _("Turns"), found["turns"]
    yield "whole", _("Whole episodes"), found["whole"]
    if every_time := found["every_time"]:
        yield "turns_every_time", _("Turns right in every repeat"), every_time["turns"]
        yield "whole_every_time", _("Whole episodes right in every repeat"), every_time["whole"]


def episode_cells(found: Figures) -> Iterator[tuple[str, str, str, Figures]]:
    """For the CSV of every cell: its grouping, value and label, and the cell."""
    for name, label, cell in _totals(found):
        yield "episodes", name, label, cell
    for skill, cell in found["by_skill"].items():
        yield "skill", skill, value_label("skill", skill, {}), cell
    for side in (AFTER_WRONG, AFTER_RIGHT):
        yield "recovery", side, value_label("recovery", side, {}), found["recovery"][side]


def episode_figure_rows(found: Figures) -> Iterator[dict[str, Any]]:
    """For the same CSV: the figures that aren't an accuracy."""
    yield figure_row("recovery", "difference", _("Difference, in points"), found["recovery"]["difference"])
    for habit, each in found["habits"].items():
        for side in SIDES:
            label, sizes = value_label("habit", f"{habit}.{side}", {}), {"n": each[side]["n"]}
            yield figure_row("habits", f"{habit}.{side}", label, each[side]) | sizes | {"chance": each[side]["chance"]}
        label = f"{HABITS[habit]} · {_('Lean, in points')}"
        yield figure_row("habits", f"{habit}.difference", label, each["difference"]) | {"n": each["n"]}


class EpisodeTables:
    def __init__(self, found: Figures, link: Link) -> None:
        self.found, self.link = found, partial(link, part=TURNS)
        self.columns = [
            *score_columns(),
            Column("chance", _("Chance"), "share"),
            *map(Column, ("n", "scored", "correct")),
            *(Column(name, AnswerOutcome(name).label, "count") for name in (*NO_ANSWER, "unscored")),
        ]

    def _row(self, cell: Figures, **where: str) -> dict[str, Any]:
        return cell_row(cell, self.link(**where)) | {"unscored": cell["n"] - cell["scored"]}

    def totals(self) -> Table:
        rows = [self._row(cell) | {"scope": Word(name, label)} for name, label, cell in _totals(self.found)]
        note = _(
            "A whole episode is right if every turn is, and otherwise counts under its first miss. It is unscored "
            "while any turn is. In its row, the items are episodes."
        )
        return Table("episodes", _("Episodes"), [Column("scope", _("Scope")), *self.columns], rows, note)

    def skills(self) -> Iterator[Table]:
        cells = self.found["by_skill"]
        rows = [
            self._row(cells[skill], skill=skill)
            | {"skill": value_word("skill", skill, {}), "meaning": str(SKILL_MEANINGS[skill])}
            for skill in in_reading_order("skill", cells)
        ]
        if rows:
            columns = [Column("skill", _("Skill")), *self.columns, Column("meaning", _("When it is called for"))]
            yield Table("by_skill", _("Turns, by skill"), columns, rows)

    def _errors(self, habit: str, figures: Figures) -> dict[str, Any]:
        row: dict[str, Any] = {"habit": Word(habit, HABITS[habit])}
        for side in SIDES:
            each = figures[side]
            href = self.link(habit=f"{habit}.{side}")
            row[side] = Word(estimate(each, "share"), href=href, tags=size_tags(each))
            row |= {f"{side}_{name}": each[name] for name in ("n", "families", "chance")}
        return row

    def habits(self) -> Table:
        rows = [
            {
                "habit": Word(habit, HABITS[habit]),
                "n": each["n"],
                "families": each["difference"]["families"],
                **{name: each[name] / each["n"] for name in ("chosen", "called_for", "expected")},
                "difference": estimate(each["difference"], "difference"),
                "verdict": Word(each["verdict"], Lean(each["verdict"]).label),
            }
            for habit, each in self.found["habits"].items()
        ]
        columns = [
            Column("habit", _("Move")),
            Column("n", _("Answers where it was offered"), "count"),
            Column("families", _("Families"), "count"),
            Column("chosen", _("Chosen by the model"), "share"),
            Column("called_for", _("Called for by the keys"), "share"),
            Column("expected", _("Expected with no lean"), "share"),
            Column("difference", _("Lean, in points"), "points", interval=True),
            Column("verdict", _("Which way it errs")),
        ]
        note = _(
            "The lean is how much more often the model chose the move than an equally accurate player would whose "
            "errors fall evenly on the wrong options. It is named if its interval leaves out 0, and the model differs "
            "from the keys in the same direction. So is always or never choosing the move, where such a player "
            "rarely would. The intervals aren’t corrected for the number of moves."
        )
        title = _("Asking and deferring: too much or too little")
        return TableWithFinding("habits", title, columns, rows, note, habits_in_words(self.found["habits"]))

    def habit_errors(self) -> Table:
        columns = [Column("habit", _("Move"))]
        for side, label in zip(SIDES, (_("Answers where it was wrong"), _("Answers where it was right")), strict=True):
            columns += [
                Column(side, Lean(side).label, "share", interval=True),
                Column(f"{side}_chance", _("Chance"), "share"),
                Column(f"{side}_n", label, "count"),
                Column(f"{side}_families"),
            ]
        note = _(
            "Too much: it chose an option with this move where the key has none. Too little: it chose none where the "
            "key has one. Only turns whose options have moves are counted, and only replies that could be read."
        )
        rows = [self._errors(*each) for each in self.found["habits"].items()]
        return Table("habit_errors", _("Asking and deferring: the two kinds of error"), columns, rows, note)

    def recovery(self) -> Table:
        found = self.found["recovery"]
        difference = Word(estimate(found["difference"], "difference"), tags=size_tags(found["difference"]))
        row = {"difference": difference}
        columns = []
        for side in (AFTER_WRONG, AFTER_RIGHT):
            cell = found[side]
            row |= {side: self._row(cell, recovery=side)["accuracy"], f"{side}_n": cell["scored"]}
            columns += [
                Column(side, value_label("recovery", side, {}), "share", interval=True),
                Column(f"{side}_n", _("Answers"), "count"),
            ]
        columns.append(Column("difference", _("Difference, in points"), "points", interval=True))
        note = _(
            "Accuracy on the next turn. Hard episodes have more wrong turns, so a difference doesn’t show that one "
            "mistake caused the next."
        )
        return Table("recovery", _("Recovery after a wrong turn"), columns, [row], note)

    def all(self) -> list[Table]:
        habits = [self.habits(), self.habit_errors()] if self.found["habits"] else []
        return [self.totals(), *habits, *self.skills(), self.recovery()]
