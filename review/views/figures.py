from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.views.decorators.http import require_GET, require_POST

from accounts.access import member_of
from accounts.enums import Role
from annotation.keys import check_ticked
from review.figures.agreement import agreement_tables
from review.figures.flag_accuracy import flag_tables
from review.figures.problems import problem_tables
from review.figures.project_tallies import ProjectTallies
from review.figures.reviewers import pace_rule, reviewer_tables
from review.figures.reviews_csv import reviews_file
from sombench_core.responses import tables_page

_TABLES = {
    "agreement": agreement_tables,
    "reviewers": reviewer_tables,
    "problems": problem_tables,
    "flag_accuracy": flag_tables,
}


@require_GET
def quality_page(request: HttpRequest, slug: str, tab: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    tallies = ProjectTallies.seen_by(member)
    template, tables = f"review/figures/{tab}.html", _TABLES[tab](tallies)
    return tables_page(request, template, tables, member=member, basis=tallies.basis(), pace_rule=pace_rule())


@require_POST
def export_reviews(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    member = member_of(request, slug, Role.LEAD)
    check_ticked(member, request.POST)
    return reviews_file(member)
