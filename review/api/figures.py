from collections.abc import Callable

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.serializers import KeysQuery
from annotation.keys import check_consent
from review.figures.agreement import agreement_tables
from review.figures.flag_accuracy import flag_tables
from review.figures.funnel import FUNNEL_FIGURES, funnel_of
from review.figures.problems import problem_tables
from review.figures.project_tallies import ProjectTallies
from review.figures.reviewers import reviewer_tables
from review.figures.reviews_csv import reviews_file
from sombench_core.api import read
from sombench_core.responses import CsvQuery, TablesShape, tables_response
from sombench_core.tables import Table


class QualityShape(TablesShape):
    basis = serializers.DictField(child=serializers.IntegerField(), help_text="What the figures rest on.")


def _reply(request: Request, slug: str, tables: Callable[[ProjectTallies], list[Table]]) -> HttpResponse:
    tallies = ProjectTallies.seen_by(member_of(request, slug, Role.LEAD))
    return tables_response(request, tables(tallies), basis=tallies.basis())


@extend_schema(parameters=[CsvQuery], responses=QualityShape)
@api_view(["GET"])
def agreement(request: Request, slug: str) -> HttpResponse:
    """The tables `verdicts`, `answers` and `pairs`. Leads only."""
    return _reply(request, slug, agreement_tables)


@extend_schema(parameters=[CsvQuery], responses=QualityShape)
@api_view(["GET"])
def reviewers(request: Request, slug: str) -> HttpResponse:
    """The tables `reviewers` and `adjudicators`. Leads only."""
    return _reply(request, slug, reviewer_tables)


@extend_schema(parameters=[CsvQuery], responses=QualityShape)
@api_view(["GET"])
def problems(request: Request, slug: str) -> HttpResponse:
    """The tables `overall`, `kinds`, `prompts`, `writers` and `paradigms`. Leads only."""
    return _reply(request, slug, problem_tables)


@extend_schema(parameters=[CsvQuery], responses=QualityShape)
@api_view(["GET"])
def flag_accuracy(request: Request, slug: str) -> HttpResponse:
    """Flags against what reviewers later found: the tables `screeners` and `kinds`. Leads only."""
    return _reply(request, slug, flag_tables)


@extend_schema(parameters=[KeysQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
@api_view(["GET"])
def export_reviews(request: Request, slug: str) -> StreamingHttpResponse:
    """Every review as a row of CSV. Leads only; one who also takes seats must send `keys=true`."""
    member = member_of(request, slug, Role.LEAD)
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    return reviews_file(member)


@extend_schema(responses=inline_serializer("Funnel", {name: serializers.IntegerField() for name in FUNNEL_FIGURES}))
@api_view(["GET"])
def status(request: Request, slug: str) -> Response:
    """The funnel. Leads only."""
    return Response(funnel_of(member_of(request, slug, Role.LEAD).project.items.all()))
