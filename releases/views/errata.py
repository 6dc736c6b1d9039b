from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotation.enums import Via
from releases.access import lead_and_release
from releases.errata.summaries import release_disputes, release_errata, with_reasons
from releases.errata.tables import earlier_errata, errata_table
from sombench_core.responses import tables_page
from sombench_core.views import paginate


@require_GET
def errata_page(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    if "csv" in request.GET:
        return tables_page(request, "releases/errata.html", [errata_table(member, release, Via.PAGE)])
    page = paginate(request, release_errata(release))
    context = {
        "member": member,
        "release": release,
        "page": page,
        "errata": with_reasons(member, list(page), Via.PAGE),
        "disputes": with_reasons(member, release_disputes(release), Via.PAGE),
        "earlier": earlier_errata(member, release),
    }
    return render(request, "releases/errata.html", context)
