from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.access import member_of
from review.workbench import own_work
from sombench_core.views import paginate


@require_GET
def my_work(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    page = paginate(request, own_work.rounds_of(member))
    labels = {"today": _("Today"), "week": _("The last 7 days"), "total": _("Since you joined")}
    context = {
        "member": member,
        "progress": [(labels[period], counts) for period, counts in own_work.progress_of(member).items()],
        "page": page,
        "rounds": own_work.round_summaries(list(page)),
    }
    return render(request, "review/my_work.html", context)
