"""Browsing the bank, and acting on what a filter matches."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from accounts.access import member_of
from accounts.models import Role
from annotation import triage
from annotation.access import LEAD_OR_EDITOR
from annotation.forms import FilterForm
from annotation.listing import matching_items, rows_of
from annotation.vocabulary import Via
from sombench_core.errors import Invalid
from sombench_core.pages import paginate, whole_number


@require_GET
def bank(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, *LEAD_OR_EDITOR)
    keys = not member.takes_seats
    form = FilterForm(request.GET, project=member.project, keys=keys)
    wanted = form.wanted()
    page = paginate(request, matching_items(member=member, wanted=wanted, keys=keys))
    rows = rows_of(viewer=member.user, items=list(page), keys=keys, via=Via.PAGE)
    context = {
        "member": member,
        "form": form,
        "page": page,
        "rows": rows,
        "keys": keys,
        "filtered": bool(wanted.given()),
    }
    return render(request, "annotation/bank.html", context)


@require_POST
def bulk(request: HttpRequest, slug: str) -> HttpResponse:
    """The filter is in the address, as on the list that the form was on."""
    member = member_of(request, slug, Role.LEAD)
    wanted = FilterForm(request.GET, project=member.project, keys=True).wanted()
    try:
        count = triage.act_on_filter(
            member=member,
            wanted=wanted,
            action=request.POST.get("action", ""),
            priority=whole_number(request.POST.get("priority")),
        )
        messages.success(request, _("Items changed: %(count)d.") % {"count": count})
    except Invalid as invalid:
        messages.error(request, str(invalid))
    return redirect(f"{reverse('bank', args=[slug])}?{request.GET.urlencode()}")
