"""The tables of a lead's home page, which the API gives too."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from sombench_core.tables import Column, Table
from sombench_site.dashboard.coverage import Cell
from sombench_site.dashboard.next_steps import next_steps
from sombench_site.dashboard.obstacles import obstacles
from sombench_site.dashboard.progress import progress_table
from sombench_site.dashboard.summary import Advice, Dashboard


def _data_table(name: str, title: str, keys: Iterable[str], rows: list[dict[str, Any]]) -> Table:
    """For the CSV and the JSON. The page shows these figures in its own way."""
    return Table(name, title, [Column(key) for key in keys], rows)


def dashboard_tables(dashboard: Dashboard) -> dict[str, Table]:
    totals, forecast, coverage = dashboard.funnel | dashboard.marks, vars(dashboard.forecast), dashboard.coverage
    stuck = [each._asdict() for each in obstacles(dashboard)]
    steps = [each._asdict() for each in next_steps(dashboard)]
    withheld = dict.fromkeys(("pending", "variants_pending", "planned") if coverage.verified_only else ())
    tables = [
        _data_table("totals", _("The bank"), totals, [totals]),
        dashboard.funnel_table(),
        progress_table(dashboard.days),
        _data_table("forecast", _("Expected finish"), forecast, [forecast]),
        _data_table("obstacles", _("What is stuck"), Advice._fields, stuck),
        _data_table("next_steps", _("What to do next"), Advice._fields, steps),
        _data_table("coverage", _("Coverage"), Cell._fields, [cell._asdict() | withheld for cell in coverage.cells]),
    ]
    return {table.name: table for table in tables}
