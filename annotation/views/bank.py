"""Browsing the bank."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.access import member_of
from annotation.access import LEAD_OR_EDITOR
from annotation.enums import Via
from annotation.listing import item_rows, list_as_csv, matching_items
from annotation.views.filter_forms import BankFilterForm, ParadigmForm
from sombench_core.responses import csv_file
from sombench_core.views import paginate


@require_GET
def bank(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, *LEAD_OR_EDITOR)
    keys = not member.takes_seats
    form = BankFilterForm(request.GET, project=member.project, keys=keys)
    wanted = form.wanted()
    items = matching_items(member=member, wanted=wanted, keys=keys)
    if "csv" in request.GET:
        return csv_file("items", list_as_csv(viewer=member.user, items=list(items), keys=keys))
    page = paginate(request, items)
    rows = item_rows(viewer=member.user, items=list(page), keys=keys, via=Via.PAGE)
    context = {
        "member": member,
        "form": form,
        "page": page,
        "rows": rows,
        "keys": keys,
        "paradigms": ParadigmForm(member.project) if member.is_lead else None,
        "filtered": bool(wanted.given()),
    }
    return render(request, "annotation/bank.html", context)
