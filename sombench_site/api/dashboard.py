from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.access import member_of
from accounts.enums import Role
from sombench_core.responses import CsvQuery, TablesShape, tables_response
from sombench_site.dashboard.summary import Dashboard
from sombench_site.dashboard.tables import dashboard_tables


@extend_schema(parameters=[CsvQuery], responses=TablesShape)
@api_view(["GET"])
def overview(request: Request, slug: str) -> HttpResponse:
    """The tables of a lead's home page: totals, funnel, progress, forecast, obstacles, next_steps and coverage."""
    return tables_response(request, list(dashboard_tables(Dashboard(member_of(request, slug, Role.LEAD))).values()))
