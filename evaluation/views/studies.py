"""What a lead sees of studies."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member, Project
from annotation.importing.files import SourceFile
from evaluation.access import study_for_lead
from evaluation.models import Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies import opening
from evaluation.studies.findings import findings_of, turn_findings_of
from evaluation.studies.importing import import_answers
from evaluation.studies.joining import erase, why_closed
from evaluation.studies.progress import managing_tables, study_record
from evaluation.studies.tables import StudyReport, item_tables
from review.views.key_warning import key_warning
from sombench_core.errors import Invalid
from sombench_core.large_numbers import CountField
from sombench_core.responses import tables_page
from sombench_core.views import Form, errors_into, paginate, posted, render_form, whole_number

_PROBLEMS_SHOWN = 100


def _number(name: str, label: Any, help_text: Any = "") -> forms.IntegerField:
    least, most, initial = opening.LIMITS[name]
    limits: dict[str, Any] = {"min_value": least, "max_value": most, "required": initial is not None}
    field = CountField if most >= 1000 else forms.IntegerField
    return field(label=label, initial=initial, help_text=help_text, **limits)


class StudyForm(Form):
    version = forms.ChoiceField(label=_("Release"))
    name = forms.CharField(label=_("Title"), max_length=200, help_text=_("Participants see it."))
    consent = forms.CharField(
        label=_("Consent text"),
        widget=forms.Textarea,
        help_text=_("Say who you are, what the answers are for, how long it takes, and how to reach you."),
    )
    populations = forms.CharField(
        label=_("Populations"),
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text=_("One on each line, such as a region, an age band or a training. Each participant picks one."),
    )
    sample = _number(
        "sample", _("Scenarios to sample"), _("Stratified by sub-dimension. Leave it empty for the whole release.")
    )
    seed = _number("seed", _("Seed"))
    target = _number(
        "target",
        _("Target answers per item, in each population"),
        _("An item’s own figures are shown from five answers on."),
    )
    scenarios_each = _number("scenarios_each", _("Scenarios for each participant"))
    attention_checks = _number(
        "attention_checks",
        _("Attention checks for each participant"),
        _("A question that says which option to choose."),
    )
    failures_allowed = _number("failures_allowed", _("Failed checks that are allowed"))
    least_seconds = _number(
        "least_seconds", _("Least median time for a scenario, in seconds"), _("Faster participants are excluded.")
    )
    finished_only = forms.BooleanField(label=_("Exclude those who don’t finish"), required=False, initial=True)
    with_episodes = forms.BooleanField(
        label=_("Include the release’s episodes"),
        help_text=_("Each counts as one scenario. They can be played only by the link, not on paper."),
        required=False,
        initial=True,
    )
    simulated = forms.BooleanField(
        label=_("A rehearsal: the answers will be simulated, and are marked so everywhere"),
        required=False,
        initial=False,
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        versions = project.releases.order_by("-created_at").values_list("version", flat=True)
        self.fields["version"].choices = [(each, each) for each in versions]  # type: ignore[attr-defined]

    def clean_populations(self) -> list[str]:
        return [line for line in self.cleaned_data["populations"].splitlines() if line.strip()]


class LinkForm(Form):
    cap = _number("cap", _("Places"))
    days = _number("days", _("Days until it expires"))


class AnswersFileForm(Form):
    file = forms.FileField(label=_("Table of answers"))


class EraseForm(Form):
    code = forms.CharField(label=_("Completion code, or label in an imported table"), max_length=200)


_FORMS = {"link": LinkForm, "import": AnswersFileForm, "erase": EraseForm}


@require_GET
def study_list(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    studies = member.project.studies.select_related("release").defer("items", "release__manifest")
    page = paginate(request, studies.order_by("-created_at"))
    return render(request, "evaluation/studies/list.html", {"member": member, "page": page})


@require_http_methods(["GET", "POST"])
def new_study(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    form = StudyForm(posted(request), project=member.project, initial={"version": request.GET.get("of")})
    if form.is_valid():
        with errors_into(form):
            study = opening.open_study(project=member.project, actor=member.user, asked=form.cleaned_data)
            return redirect("study", study.pk)
    return render_form(
        request, "evaluation/studies/new.html", form, member=member, released=member.project.releases.exists()
    )


def _act(request: HttpRequest, member: Member, study: Study, action: str, asked: dict[str, Any]) -> dict[str, Any]:
    """What the page must show of the result, if anything."""
    if action == "link":
        return {"address": request.build_absolute_uri(opening.make_link(study, member.user, **asked)[1])}
    if action == "import":
        counts, problems = import_answers(study, member.user, SourceFile.read(asked["file"].name, asked["file"]))
        if problems:
            return {"problems": problems[:_PROBLEMS_SHOWN], "problem_count": len(problems)}
        messages.success(request, _("Imported %(answers)d answers of %(participants)d participants.") % counts)
    elif action == "erase":
        erase(study, member.user, asked["code"])
        messages.success(request, _("That participant’s answers are erased."))
    elif action == "revoke":
        opening.revoke_link(study, member.user, whole_number(request.POST.get("link")) or 0)
    elif action == "close" and "sure" in request.POST:
        opening.close_study(study, member.user)
    else:
        raise Invalid({"action": gettext("This page is out of date. Reload it and try again.")})
    return {}


@require_http_methods(["GET", "POST"])
def study_page(request: HttpRequest, study_id: str) -> HttpResponse:
    member, study = study_for_lead(request, study_id)
    action = request.POST.get("action", "")
    by_action = {name: form(request.POST, request.FILES) if name == action else form() for name, form in _FORMS.items()}
    form, result = by_action.get(action), {}
    if form is None and request.method == "POST":
        _act(request, member, study, action, {})
        return redirect("study", study.pk)
    if form is not None and form.is_valid():
        with errors_into(form):
            if not (result := _act(request, member, study, action, form.cleaned_data)):
                return redirect("study", study.pk)
    links = [(link, why_closed(link)) for link in study.links.order_by("pk")]
    context = {"member": member, "study": study_record(study), "forms": by_action, "links": links, **result}
    status = 400 if "problems" in result or (form is not None and form.errors) else 200
    tables = managing_tables(study, request.GET.get("csv"))
    return tables_page(request, "evaluation/studies/study.html", tables, status=status, **context)


@require_GET
def report_page(request: HttpRequest, study_id: str) -> HttpResponse:
    member, study = study_for_lead(request, study_id)
    report = StudyReport(study)
    context: dict[str, Any] = {"study": study_record(study), "summary": report.summary(), "charts": report.charts()}
    return tables_page(request, "evaluation/studies/report.html", report.tables(), member=member, **context)


@require_http_methods(["GET", "POST"])
def items_page(request: HttpRequest, study_id: str) -> HttpResponse:
    member, study = study_for_lead(request, study_id)
    found, title = findings_of(study), _("People’s answers to each item of “%(name)s”, with the keys.")
    turns = turn_findings_of(study)
    revision_ids = [revision_id(each.item) for each in (*found, *turns)]
    if warning := key_warning(request, member, revision_ids, title % {"name": study.name}, several=True):
        return warning
    tables = item_tables(study, found, member.user, turns=turns)
    # One number turns the pages of all the lists, the longest of which has every item, or every turn.
    page = paginate(request, max(found, turns, key=len))
    rows = slice(max(page.start_index() - 1, 0), page.end_index())
    lists = [table for table in tables if table.name != "distributions"]
    shown = [replace(table, rows=table.rows[rows]) for table in lists if page.number == 1 or table.rows[rows]]
    context: dict[str, Any] = {"member": member, "study": study_record(study), "page": page, "shown": shown}
    return tables_page(request, "evaluation/studies/items.html", tables, **context)
