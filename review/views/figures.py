from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.views.decorators.http import require_GET, require_POST

from accounts.access import member_of
from accounts.enums import Role
from annotation.keys import check_ticked
from review.figures.agreement import agreement_tables
from review.figures.problems import problem_tables
from review.figures.project_tallies import ProjectTallies
from review.figures.reviewers import pace_rule, reviewer_tables
from review.figures.reviews_csv import reviews_file
from sombench_core.responses import tables_page
from sombench_core.tables import Table


def _page(
    request: HttpRequest, slug: str, template: str, tables: Callable[[ProjectTallies], list[Table]], **context: Any
) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    tallies = ProjectTallies.seen_by(member)
    return tables_page(request, template, tables(tallies), member=member, basis=tallies.basis(), **context)


@require_GET
def agreement(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, slug, "review/figures/agreement.html", agreement_tables)


@require_GET
def reviewers(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, slug, "review/figures/reviewers.html", reviewer_tables, pace_rule=pace_rule())


@require_GET
def problems(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, slug, "review/figures/problems.html", problem_tables)


@require_POST
def export_reviews(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    member = member_of(request, slug, Role.LEAD)
    check_ticked(member, request.POST)
    return reviews_file(member)
