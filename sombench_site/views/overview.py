"""The lead's part of the home page, and the same figures in the API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.access import member_of
from accounts.models import Member, Role
from sombench_core.table_responses import CsvQuery, TablesShape, tables_page, tables_reply
from sombench_core.tables import Column, Table
from sombench_site.dashboard.advice import advice_table
from sombench_site.dashboard.coverage import COLUMNS, coverage_table
from sombench_site.dashboard.forecast import forecast_table
from sombench_site.dashboard.next_steps import next_steps
from sombench_site.dashboard.obstacles import obstacles
from sombench_site.dashboard.progress import progress_chart, progress_table
from sombench_site.dashboard.status import ProjectStatus


def _tables(standing: ProjectStatus) -> dict[str, Table]:
    totals = standing.funnel | standing.marks
    tables = [
        Table("totals", _("The bank"), [Column(name) for name in totals], [totals]),
        standing.funnel_table(),
        progress_table(standing.days),
        forecast_table(standing.forecast),
        advice_table("obstacles", _("What is stuck"), obstacles(standing)),
        advice_table("next_steps", _("What to do next"), next_steps(standing)),
        coverage_table(standing.coverage),
    ]
    return {table.name: table for table in tables}


def lead_home(request: HttpRequest, member: Member, context: dict[str, Any]) -> HttpResponse:
    standing = ProjectStatus(member)
    tables = _tables(standing)
    return tables_page(
        request,
        "site/overview.html",
        list(tables.values()),
        **context,
        standing=standing,
        funnel_chart=standing.funnel_chart(tables["funnel"]),
        progress_chart=progress_chart(tables["progress"], standing.funnel["candidates"]),
        grid_columns=COLUMNS,
        offers_freeze=any(step["code"] == "freeze" for step in tables["next_steps"].rows),
    )


@extend_schema(parameters=[CsvQuery], responses=TablesShape)
@api_view(["GET"])
def overview(request: Request, slug: str) -> HttpResponse:
    """The tables of a lead's home page: totals, funnel, progress, forecast, obstacles, next_steps and coverage."""
    return tables_reply(request, list(_tables(ProjectStatus(member_of(request, slug, Role.LEAD))).values()))
