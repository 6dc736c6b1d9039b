"""One scenario's page: its story, its items and flags, the job that wrote it, and its family."""

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.enums import Role
from annotation.access import find_any_scenario
from annotation.enums import Status, Via
from annotation.family_tree import Branches, family_tree
from annotation.keys import has_seen, reveal_matches
from annotation.listing import item_rows
from annotation.models import Scenario
from annotation.scenario_listing import count_flagged, status_counts
from annotation.views.filter_forms import ParadigmForm
from generation.models import Candidate
from review.views.key_warning import key_warning
from sombench_core.views import paginate

_SCENARIOS_ON_A_PAGE = 20


def _family_page(request: HttpRequest, scenario: Scenario) -> Page:
    """Unless the address says otherwise, the page of the tree that holds this scenario."""
    tree = family_tree(scenario.family_id)
    place = [node.scenario_id for node in tree].index(scenario.pk)
    return Paginator(tree, _SCENARIOS_ON_A_PAGE).get_page(
        request.GET.get("family") or place // _SCENARIOS_ON_A_PAGE + 1
    )


@require_http_methods(["GET", "POST"])
def scenario_page(request: HttpRequest, scenario_id: str) -> HttpResponse:
    member, scenario = find_any_scenario(request, scenario_id, Role.LEAD)
    items = scenario.items.select_related("batch").order_by("current__turn", "position")
    title = scenario.current.story[:80] or items[0].current.question
    # The who-knows-what table and the variant kind are part of every item's key, not only of this page's items.
    opened = set(items.values_list("current", flat=True))
    family = _family_page(request, scenario)
    branches = Branches(list(family))
    if "family" in request.GET:
        opened.update(branches.revision_ids)
        title = _("This scenario and the others of its family: %(story)s") % {"story": title}
    else:
        title = _("Every item of this scenario: %(story)s") % {"story": title}
    if warning := key_warning(request, member, sorted(opened), title, several=True):
        return warning
    reveal_matches(viewer=member.user, items=items, via=Via.PAGE)
    # Someone who takes seats may want to read one scenario, and stay blind to the rest of its family.
    family_is_open = not member.takes_seats or has_seen(member.user, branches.revision_ids)
    page = paginate(request, items)
    rows = item_rows(viewer=member.user, items=list(page), keys=True, via=Via.PAGE)
    if scenario.is_episode:
        rows.sort(key=lambda row: row["status"] == Status.DISCARDED)
    context = {
        "member": member,
        "scenario": scenario,
        "page": page,
        "rows": rows,
        "live": sum(row["status"] != Status.DISCARDED for row in rows),
        "statuses": status_counts([scenario.pk])[scenario.pk],
        "flagged": count_flagged(member, items)[scenario.pk],
        "editable": items.exclude(status=Status.DISCARDED).first(),
        "job_id": Candidate.objects.filter(scenario=scenario).values_list("unit__job", flat=True).first(),
        "family": family,
        "branches": branches.rows(member, Via.PAGE) if family_is_open else None,
        "paradigms": ParadigmForm(member.project),
    }
    return render(request, "generation/scenario.html", context)
