"""What a lead sees of studies."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.importing.files import SourceFile
from evaluation.access import study_for_lead
from evaluation.models import Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies import opening
from evaluation.studies.findings import findings_of
from evaluation.studies.importing import import_answers
from evaluation.studies.joining import erase, why_closed
from evaluation.studies.progress import study_record
from evaluation.studies.tables import StudyReport, item_tables, managing_tables
from evaluation.views.study_forms import AnswersFileForm, EraseForm, LinkForm, StudyForm
from review.views.key_warning import key_warning
from sombench_core.errors import Invalid
from sombench_core.responses import tables_page
from sombench_core.views import errors_into, paginate, posted, render_form, whole_number

_FORMS = {"link": LinkForm, "import": AnswersFileForm, "erase": EraseForm}
_PROBLEMS_SHOWN = 100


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
        raise Invalid({"action": _("This page is out of date. Reload it and try again.")})
    return {}


@require_http_methods(["GET", "POST"])
def study_page(request: HttpRequest, study_id: str) -> HttpResponse:
    (member, study), action = study_for_lead(request, study_id), request.POST.get("action", "")
    forms = {name: form(request.POST, request.FILES) if name == action else form() for name, form in _FORMS.items()}
    form, result = forms.get(action), {}
    if form is None and request.method == "POST":
        _act(request, member, study, action, {})
        return redirect("study", study.pk)
    if form is not None and form.is_valid():
        with errors_into(form):
            if not (result := _act(request, member, study, action, form.cleaned_data)):
                return redirect("study", study.pk)
    links = [(link, why_closed(link)) for link in study.links.order_by("pk")]
    context = {"member": member, "study": study_record(study), "forms": forms, "links": links, **result}
    status = 400 if "problems" in result or (form is not None and form.errors) else 200
    return tables_page(
        request,
        "evaluation/studies/study.html",
        managing_tables(study, request.GET.get("csv")),
        status=status,
        **context,
    )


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
    revision_ids = [revision_id(each.item) for each in found]
    if warning := key_warning(request, member, revision_ids, title % {"name": study.name}):
        return warning
    tables = item_tables(study, found, member.user)
    # One number turns the pages of all three lists, the longest of which has every item.
    page = paginate(request, found)
    rows = slice(max(page.start_index() - 1, 0), page.end_index())
    shown = [replace(table, rows=table.rows[rows]) for table in tables[:3] if page.number == 1 or table.rows[rows]]
    context: dict[str, Any] = {"member": member, "study": study_record(study), "page": page, "shown": shown}
    return tables_page(request, "evaluation/studies/items.html", tables, **context)
