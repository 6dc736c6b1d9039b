"""The tables of a lead's home page, which the API gives too."""

from django.utils.translation import gettext as _

from sombench_core.tables import Column, Table
from sombench_site.dashboard.advice import advice_table
from sombench_site.dashboard.coverage import coverage_table
from sombench_site.dashboard.forecast import forecast_table
from sombench_site.dashboard.next_steps import next_steps
from sombench_site.dashboard.obstacles import obstacles
from sombench_site.dashboard.progress import progress_table
from sombench_site.dashboard.summary import Dashboard


def dashboard_tables(dashboard: Dashboard) -> dict[str, Table]:
    totals = dashboard.funnel | dashboard.marks
    tables = [
        Table("totals", _("The bank"), [Column(name) for name in totals], [totals]),
        dashboard.funnel_table(),
        progress_table(dashboard.days),
        forecast_table(dashboard.forecast),
        advice_table("obstacles", _("What is stuck"), obstacles(dashboard)),
        advice_table("next_steps", _("What to do next"), next_steps(dashboard)),
        coverage_table(dashboard.coverage),
    ]
    return {table.name: table for table in tables}
