from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.models import Role
from annotation.enums import Via
from evaluation.reports.suspects import revealed_table, suspects_of
from evaluation.runs.item_sets import revision_id
from releases.exporting import find_release
from review.views.key_warning import key_warning
from sombench_core.table_responses import tables_page
from sombench_core.views import paginate


@require_http_methods(["GET", "POST"])
def suspects_page(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    release = find_release(member.project, version)
    suspects = suspects_of(release)
    page = paginate(request, suspects)
    shown = suspects if "csv" in request.GET else list(page)
    if warning := key_warning(request, member, list(map(revision_id, shown)), _("Suspect items")):
        return warning
    table = revealed_table(member, shown, Via.PAGE)
    return tables_page(request, "evaluation/suspects.html", [table], member=member, release=release, page=page)
