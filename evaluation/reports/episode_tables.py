"""The report's tables on episodes, and the sentences that say which way a model errs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.enums import SKILL_MEANINGS
from evaluation.enums import AnswerOutcome, Lean
from evaluation.figures.cells import NO_ANSWER, TURNS
from evaluation.figures.episodes import AFTER_RIGHT, AFTER_WRONG
from evaluation.figures.habits import EITHER, SIDES
from evaluation.reports.cell_rows import Figures, Link, cell_row, estimate, figure_row, score_columns, size_tags
from evaluation.reports.labels import HABITS, in_reading_order, value_label, value_word
from sombench_core.tables import Column, Table, Word

_LEANS: dict[tuple[str, str], Any] = {
    (EITHER, Lean.TOO_MUCH): gettext_lazy("The model asks or defers too much."),
    (EITHER, Lean.TOO_LITTLE): gettext_lazy("The model asks or defers too little."),
    (EITHER, Lean.NEITHER): gettext_lazy("The data don’t show that the model errs more one way than the other."),
    (EITHER, Lean.TOO_FEW): gettext_lazy("With under ten families on one side, that is too few to be sure of a habit."),
    ("ask", Lean.TOO_MUCH): gettext_lazy("It asks too much."),
    ("ask", Lean.TOO_LITTLE): gettext_lazy("It asks too little."),
    ("defer", Lean.TOO_MUCH): gettext_lazy("It defers too much."),
    ("defer", Lean.TOO_LITTLE): gettext_lazy("It defers too little."),
}


@dataclass(frozen=True)
class TableWithFinding(Table):
    finding: Sequence[str] = ()  # sentences, shown with it


def habits_in_words(habits: Figures) -> list[str]:
    """Empty if no turn had an option that asks or defers."""
    if EITHER not in habits:
        return []
    (much, little), verdict = (habits[EITHER][side] for side in SIDES), habits[EITHER]["verdict"]
    counts = _(
        "Where asking or deferring was wrong, it did so in %(much)d of %(wrong)d answers. "
        "Where that was right, it failed to in %(little)d of %(right)d."
    ) % {"much": much["errors"], "wrong": much["n"], "little": little["errors"], "right": little["n"]}
    if verdict != Lean.TOO_FEW:
        # Always deferring also asks too little. The table says so, but here it would blur the finding.
        agreeing = (habit for habit, each in habits.items() if verdict in (each["verdict"], Lean.NEITHER))
        leans = (_LEANS.get((habit, habits[habit]["verdict"])) for habit in agreeing)
        return [*(str(lean) for lean in leans if lean), counts]
    here = []
    if much["n"] and little["n"] and much["share"] != little["share"]:
        here = [
            _("In these episodes it more often asked or deferred too much than too little.")
            if much["share"] > little["share"]
            else _("In these episodes it more often asked or deferred too little than too much.")
        ]
    return [counts, *here, str(_LEANS[EITHER, verdict])]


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
        label = f"{HABITS[habit]} · {_('Difference, in points')}"
        yield figure_row("habits", f"{habit}.difference", label, each["difference"])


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

    def _habit(self, habit: str, figures: Figures) -> dict[str, Any]:
        row: dict[str, Any] = {
            "habit": Word(habit, HABITS[habit]),
            "difference": estimate(figures["difference"], "difference"),
            "verdict": Word(figures["verdict"], Lean(figures["verdict"]).label),
        }
        for side in SIDES:
            each = figures[side]
            href = self.link(habit=f"{habit}.{side}")
            row[side] = Word(estimate(each, "share"), href=href, tags=size_tags(each))
            row |= {f"{side}_{name}": each[name] for name in ("n", "families", "chance")}
        return row

    def habits(self) -> Iterator[Table]:
        if not (habits := self.found["habits"]):
            return
        columns = [Column("habit", _("Move"))]
        for side, label in zip(SIDES, (_("Answers where it was wrong"), _("Answers where it was right")), strict=True):
            columns += [
                Column(side, Lean(side).label, "share", interval=True),
                Column(f"{side}_chance", _("Chance"), "share"),
                Column(f"{side}_n", label, "count"),
                Column(f"{side}_families"),
            ]
        columns += [
            Column("difference", _("Difference, in points"), "points", interval=True),
            Column("verdict", _("Which way it errs")),
        ]
        note = _(
            "Too much: it chose an option with this move where the key has none. Too little: it chose none where the "
            "key has one. Only turns whose options have moves are counted, and only replies that could be read."
        )
        rows, title = [self._habit(*each) for each in habits.items()], _("Asking and deferring: too much or too little")
        yield TableWithFinding("habits", title, columns, rows, note, habits_in_words(habits))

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
        return [self.totals(), *self.habits(), *self.skills(), self.recovery()]
