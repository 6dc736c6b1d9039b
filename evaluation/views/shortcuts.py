"""Running the shortcuts on a release, and what they score."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from evaluation.enums import Shortcut, Split
from evaluation.reports.labels import NOT_RANKED, Names, order_words
from evaluation.reports.shortcut_tables import groups_table, in_words
from evaluation.reports.shortcuts import shortcut_findings
from evaluation.runs.protocol import MOST_REPEATS, MOST_SEED
from evaluation.runs.shortcuts import ORDER_FIELDS, run_shortcuts
from jobs.enums import JobState
from jobs.progress import progress_of
from releases.access import find_release
from sombench_core.responses import tables_page
from sombench_core.views import Form, errors_into, posted


class OrderForm(Form):
    split = forms.ChoiceField(label=_("Which split"), choices=Split.choices, required=False)
    shuffle = forms.BooleanField(label=_("Shuffle the options, by the seed"), required=False)
    seed = forms.IntegerField(label=_("Seed"), initial=0, min_value=0, max_value=MOST_SEED, required=False)
    repeats = forms.IntegerField(label=_("Repeats"), initial=1, min_value=1, max_value=MOST_REPEATS, required=False)


def _shown(found: dict[str, Any], names: Names) -> dict[str, Any]:
    return {
        "protocol": list(order_words(found["protocol"])),
        "results": [in_words(row, names) for row in found["rows"]],
        "waiting": [
            (each["run"], Shortcut(each["shortcut"]).label, NOT_RANKED[each["why"]]) for each in found["not_ranked"]
        ],
        "table": groups_table(found, names),
    }


@require_http_methods(["GET", "POST"])
def shortcuts_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Of the release in `?version=`, or else the newest."""
    member = member_of(request, slug, Role.LEAD)
    versions = list(member.project.releases.order_by("-created_at").values_list("version", flat=True))
    if not (version := request.GET.get("version") or next(iter(versions), "")):
        return render(request, "evaluation/shortcuts.html", {"member": member})
    release = find_release(member.project, version)
    linked = {name: request.GET[name] for name in ORDER_FIELDS if name in request.GET}
    form = OrderForm(posted(request), initial=linked)
    if form.is_valid():
        with errors_into(form):
            runs = run_shortcuts(release=release, actor=member.user, values=form.cleaned_data)
            if all(run.job.state == JobState.DONE for run in runs):
                messages.success(request, gettext("The shortcuts have already answered with these settings."))
            return redirect(f"{request.path}?{urlencode({'version': version})}")
    found = shortcut_findings(release)
    sets = [_shown(each, found["names"]) for each in found["sets"]]
    running = [each["run"] for one in found["sets"] for each in one["not_ranked"] if each["why"] == "running"]
    context = {
        "member": member,
        "form": form,
        "form_is_open": bool(linked or form.errors),
        "versions": versions,
        "release": found["release"],
        "sets": sets,
        "live": running and progress_of(member.project.jobs.get(run=running[0])),
    }
    tables = [each["table"] for each in sets]
    return tables_page(request, "evaluation/shortcuts.html", tables, status=400 if form.errors else 200, **context)
