"""The report's tables on stated confidence, and their plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from evaluation.reports.cell_rows import Figures, Link, cell_row, estimate, figure_row, size_tags
from evaluation.reports.labels import value_label, value_word
from sombench_core.tables import Column, Table, Word

_SIDE = 200  # of the plot's square, as in the template


@dataclass(frozen=True)
class CalibrationPlot(Table):
    """A table of bands of confidence, which a page also draws."""

    def points(self) -> list[dict[str, Any]]:
        """Coordinates are texts, since a template would give a number the reader's decimal mark."""

        def down(share: float | None) -> str:
            return "" if share is None else f"{_SIDE * (1 - share):.1f}"

        points = []
        for row in self.rows:
            value, low, high = map(down, row["accuracy"].value)
            x = f"{_SIDE * row['confidence']:.1f}"
            points.append({"x": x, "y": value, "low": low, "high": high, "ranked": row["ranked"]})
        return points


def _summary(calibration: Figures, link: Link) -> Table:
    rows = [
        cell_row(found["stated"], link(part=part))
        | {name: found[name] for name in ("missing", "brier")}
        | {
            "part": value_word("part", part, {}),
            "overconfidence": Word(estimate(found["overconfidence"], "difference"), tags=size_tags(found["stated"])),
        }
        for part, found in calibration.items()
    ]
    columns = [
        Column("part", _("Scope")),
        Column("confidence", _("Mean confidence"), "share"),
        Column("accuracy", _("Accuracy"), "share", interval=True),
        Column("overconfidence", _("Overconfidence, in points"), "points", interval=True),
        Column("brier", _("Brier score"), "number"),
        Column("n", _("Answers with a confidence"), "count"),
        Column("missing", _("Answers without one"), "count"),
    ]
    note = _(
        "An answer without a readable confidence is scored as usual, and left out here. Overconfidence is confidence "
        "less accuracy. The Brier score is their mean squared difference, answer by answer: lower is better."
    )
    return Table("calibration", _("Stated confidence"), columns, rows, note)


def calibration_tables(calibration: Figures, link: Link) -> Iterator[Table]:
    if calibration:
        yield _summary(calibration, link)
    columns = [
        Column("band", _("Stated confidence")),
        Column("confidence", _("Mean confidence"), "share"),
        Column("accuracy", _("Accuracy"), "share", interval=True),
        Column("n", _("Answers"), "count"),
        Column("families", _("Families"), "count"),
    ]
    note = _("Below the diagonal, the model is surer than it should be. A hollow point has under ten families.")
    for part, found in calibration.items():
        rows = [
            cell_row(band, link(part=part, band=band["from"])) | {"band": value_word("band", str(band["from"]), {})}
            for band in found["bands"]
        ]
        if rows:
            title = f"{_('Calibration')} · {value_label('part', part, {})}"
            yield CalibrationPlot(f"calibration_{part}", title, columns, rows, note)


def calibration_cells(calibration: Figures) -> Iterator[tuple[str, str, str, Figures]]:
    """For the CSV of every cell: its grouping, value and label, and the cell."""
    for part, found in calibration.items():
        for band in found["bands"]:
            label = f"{value_label('part', part, {})} · {value_label('band', str(band['from']), {})}"
            yield "calibration", f"{part}.{band['from']}", label, band


def calibration_figure_rows(calibration: Figures) -> Iterator[dict[str, Any]]:
    for part, found in calibration.items():
        label = f"{value_label('part', part, {})} · {_('Overconfidence, in points')}"
        yield figure_row("calibration", f"{part}.overconfidence", label, found["overconfidence"])
