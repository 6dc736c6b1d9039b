"""Browsing the bank, by item or by scenario."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.access import LEAD_OR_EDITOR
from annotation.enums import Via
from annotation.listing import in_turn_order, item_rows, list_as_csv, matching_items
from annotation.scenario_listing import scenario_rows, scenarios_of
from annotation.views.filter_forms import BankFilterForm, ParadigmForm
from sombench_core.responses import csv_file
from sombench_core.views import paginate


def _filtered(request: HttpRequest, member: Member) -> dict[str, Any]:
    """What both lists have."""
    keys = not member.takes_seats
    form = BankFilterForm(request.GET, project=member.project, keys=keys)
    wanted = form.wanted()
    return {
        "member": member,
        "form": form,
        "keys": keys,
        "matching": matching_items(member=member, wanted=wanted, keys=keys),
        "paradigms": ParadigmForm(member.project) if member.is_lead else None,
        "filtered": bool(wanted.given()),
    }


@require_GET
def bank(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, *LEAD_OR_EDITOR)
    context = _filtered(request, member)
    items, keys = context.pop("matching"), context["keys"]
    if "csv" in request.GET:
        return csv_file("list-not-for-import", list_as_csv(viewer=member.user, items=list(items), keys=keys))
    page = paginate(request, items)
    rows = in_turn_order(item_rows(viewer=member.user, items=list(page), keys=keys, via=Via.PAGE))
    context |= {"page": page, "rows": rows, "item_count": page.paginator.count}
    return render(request, "annotation/bank.html", context)


@require_GET
def scenarios(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    context = _filtered(request, member)
    items, keys = context.pop("matching"), context["keys"]
    page = paginate(request, scenarios_of(items))
    rows = scenario_rows(member=member, scenarios=list(page), matching=items, keys=keys, via=Via.PAGE)
    context |= {"page": page, "rows": rows, "item_count": items.count(), "by_scenario": True}
    return render(request, "annotation/scenarios.html", context)
