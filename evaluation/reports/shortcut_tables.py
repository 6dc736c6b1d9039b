"""The shortcuts' figures as tables and sentences."""

from collections.abc import Iterator
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluation.enums import AgainstChance, Shortcut
from evaluation.reports.cell_rows import Figures, estimate
from evaluation.reports.labels import GROUPINGS, Names, value_label
from sombench_core.tables import Column, Table, Word, as_text

_VERDICTS: dict[str, Any] = {
    AgainstChance.ABOVE: gettext_lazy(
        "It beats chance: %(accuracy)s right (95%% interval %(low)s to %(high)s), where a guess gets %(chance)s."
    ),
    AgainstChance.LEVEL: gettext_lazy(
        "It can’t be told from chance: %(accuracy)s right (95%% interval %(low)s to %(high)s), where a guess gets "
        "%(chance)s."
    ),
    AgainstChance.BELOW: gettext_lazy(
        "It is below chance: %(accuracy)s right (95%% interval %(low)s to %(high)s), where a guess gets %(chance)s. "
        "So avoiding its choice may pay."
    ),
    AgainstChance.TOO_FEW: gettext_lazy(
        "It gets %(accuracy)s right, where a guess gets %(chance)s. With under ten families, that is too few to tell."
    ),
}
_PLACE = gettext_lazy("%(group)s: %(accuracy)s (%(low)s to %(high)s), where a guess gets %(chance)s")
# Below chance counts too: a model can learn to avoid that option.
_WORTH_A_LOOK = (AgainstChance.ABOVE, AgainstChance.BELOW)


def _shares(cell: Figures) -> dict[str, str]:
    return {name: as_text(cell[name], "share") for name in ("accuracy", "low", "high", "chance")}


def _groups(row: Figures, names: Names) -> Iterator[tuple[str, Word, Figures]]:
    for grouping, cells in row["by"].items():
        for value, cell in cells.items():
            yield grouping, Word(value, f"{GROUPINGS[grouping]} · {value_label(grouping, value, names)}"), cell


def _totals(row: Figures) -> Iterator[tuple[str, Word, Figures]]:
    """The single-turn items and the episodes' turns, where the release has any."""
    if row["overall"]:
        yield "", Word("", _("Single-turn items") if "turns" in row else _("All closed items")), row["overall"]
    if "turns" in row:
        yield "episodes", Word("turns", _("Turns of episodes")), row["turns"]


def _verdict(row: Figures, scope: Word, cell: Figures) -> str:
    said = _VERDICTS[cell["verdict"]] % _shares(cell)
    return _("%(scope)s: %(verdict)s") % {"scope": scope.label, "verdict": said} if "turns" in row else said


def in_words(row: Figures, names: Names) -> dict[str, Any]:
    """One shortcut's result: overall, and the groups of items in which it is above or below chance."""
    groups = [(group, cell) for _grouping, group, cell in _groups(row, names)]
    totals = [(scope, cell) for _part, scope, cell in _totals(row)]
    above, below = (
        [_PLACE % {"group": group.label, **_shares(cell)} for group, cell in groups if cell["verdict"] == verdict]
        for verdict in _WORTH_A_LOOK
    )
    return {
        "run": row["run"],
        "name": Shortcut(row["shortcut"]).label,
        "worth_a_look": bool(above or below) or any(cell["verdict"] in _WORTH_A_LOOK for _scope, cell in totals),
        "overall": " ".join(_verdict(row, scope, cell) for scope, cell in totals),
        "above": above,
        "below": below,
        "groups": len(groups),
    }


def shortcut_word(row: Figures, *tags: str) -> Word:
    return Word(row["shortcut"], Shortcut(row["shortcut"]).label, reverse("run", args=[row["run"]]), tags)


def _figures(cell: Figures) -> dict[str, Any]:
    verdict = cell["verdict"]
    tags = [_("Worth a look")] if verdict in _WORTH_A_LOOK else []
    return {**cell, "accuracy": estimate(cell), "verdict": Word(verdict, AgainstChance(verdict).label, tags=tags)}


def _figure_columns() -> list[Column]:
    return [
        Column("accuracy", _("Accuracy"), "share", interval=True),
        Column("stderr"),
        Column("chance", _("Chance"), "share"),
        Column("verdict", _("Against chance")),
        Column("items", _("Items"), "count"),
        Column("families", _("Families"), "count"),
    ]


def groups_table(found: Figures, names: Names) -> Table:
    """Of one set of `shortcut_findings`."""
    rows = [
        {"shortcut": shortcut_word(row), "run": row["run"], "by": grouping, "group": group, **_figures(cell)}
        for row in found["rows"]
        for grouping, group, cell in [*_totals(row), *_groups(row, names)]
    ]
    columns = [Column("shortcut", _("Shortcut baseline")), Column("run"), Column("by"), Column("group", _("Scope"))]
    note = _(
        "Groups with under ten families are left out. The intervals aren’t corrected for the number of groups: by "
        "luck alone, about one group in twenty seems to be above or below chance."
    )
    return Table(f"groups_{found['protocol_hash'][:8]}", _("Every group"), columns + _figure_columns(), rows, note)


def shortcut_tables(found: Figures | None, suffix: str) -> Iterator[Table]:
    """Of a board's `shortcuts`."""
    if not found or not found["rows"]:
        return
    rows = [
        {"shortcut": shortcut_word(row, _("Not a model")), "run": row["run"], **_figures(row["overall"])}
        for row in found["rows"]
    ]
    columns = [Column("shortcut", _("Shortcut baseline")), Column("run"), *_figure_columns()]
    note = _("Fixed rules that pick an option without understanding the story. They answer closed items alone.")
    yield Table(f"shortcuts_{suffix}", _("Shortcut baselines"), columns, rows, note)
    if found["models"]:
        yield _models_table(found, suffix)


def _models_table(found: Figures, suffix: str) -> Table:
    def loses(figures: Figures) -> bool:
        return bool(figures["told_apart"] and figures["difference"] < 0)

    def lead(figures: Figures) -> Word:
        tags = [_("Loses to it")] * loses(figures) + [_("Not told apart")] * (not figures["told_apart"])
        return Word(estimate(figures, "difference"), tags=tags)

    def model(row: Figures) -> Word:
        return Word(row["model"], tags=[_("Loses to a shortcut")] * any(map(loses, row["less"].values())))

    rows = [
        {"model": model(row), **_figures(row["overall"]), **{rule: lead(each) for rule, each in row["less"].items()}}
        for row in found["models"]
    ]
    columns = [
        Column("model", _("Model")),
        Column("accuracy", _("Accuracy"), "share", interval=True),
        *(Column(row["shortcut"], Shortcut(row["shortcut"]).label, "points", interval=True) for row in found["rows"]),
    ]
    note = _(
        "The models are scored again on just the %(items)d closed items above. Under each shortcut is the model’s "
        "lead over it, in points, paired item by item."
    )
    return Table(f"over_shortcuts_{suffix}", _("Models against the shortcuts"), columns, rows, note % found)
