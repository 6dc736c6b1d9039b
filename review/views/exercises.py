import hashlib

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import check_role, member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.views.filter_forms import optional_choice
from review.access import find_exercise
from review.enums import Purpose
from review.exercises import audits, calibrations, catches, debrief, tables
from review.models import Exercise
from review.views.key_warning import key_warning
from sombench_core.errors import Conflict, Invalid
from sombench_core.large_numbers import CountField
from sombench_core.responses import tables_page
from sombench_core.text import clean_note
from sombench_core.views import PAGE_SIZE, Form, errors_into, posted, render_form, whole_number


class SearchForm(Form):
    q = forms.CharField(label=gettext_lazy("Search"), required=False, max_length=200, widget=forms.SearchInput)
    status = optional_choice(gettext_lazy("Status"), Status.choices)


class CalibrationForm(Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)


@require_GET
def calibrations_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    return tables_page(request, "review/calibrations.html", [tables.calibrations_table(member)], member=member)


@require_http_methods(["GET", "POST"])
def new_calibration(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    # Searching posts the form too, so that what is ticked stays ticked.
    searching = "search" in request.POST
    form = CalibrationForm(None if searching else posted(request), initial={"name": request.POST.get("name", "")})
    picked = [each for each in request.POST.getlist("scenarios") if each.isascii() and each.isprintable()]
    if form.is_valid():
        with errors_into(form):
            exercise, held = calibrations.open_calibration(
                member=member, name=form.cleaned_data["name"], scenario_ids=picked
            )
            messages.success(request, _("The calibration is open. It comes first in everyone's queue."))
            if held:
                message = _("Unverified items put on hold, since the team will have seen their keys: %(count)d.")
                messages.info(request, message % {"count": held})
            return redirect("calibration", slug, exercise.pk)
    search = SearchForm(request.POST)
    wanted = ItemFilter.clean(member.project, search.cleaned_data if search.is_valid() else {})
    choices = calibrations.scenario_choices(member.project, wanted, picked, PAGE_SIZE)
    return render_form(request, "review/new_calibration.html", form, member=member, search=search, choices=choices)


def _digest(conclusions: str) -> str:
    return hashlib.sha256(conclusions.encode()).hexdigest()


def _save_debrief(request: HttpRequest, member: Member, exercise: Exercise) -> str:
    """Every button sends the conclusions too, with the digest of those that the page was made with."""
    typed = clean_note(request.POST["conclusions"], "conclusions") if "conclusions" in request.POST else None
    base = request.POST.get("base", _digest(exercise.conclusions))
    if typed is not None and _digest(typed) == base:
        typed = None
    if typed not in (None, exercise.conclusions) and base != _digest(exercise.conclusions):
        raise Conflict(_("Not saved yet: someone else saved first."))
    closed = {"yes": True, "no": False}.get(request.POST.get("closed", ""))
    calibrations.change_calibration(member=member, exercise=exercise, conclusions=typed, closed=closed)
    notices = [] if typed is None else [_("The conclusions are saved.")]
    if closed is not None:
        notices.append(_("The calibration is closed.") if closed else _("The calibration is offered again."))
    return " ".join(notices) or _("The conclusions are unchanged.")


@require_http_methods(["GET", "POST"])
def debrief_page(request: HttpRequest, slug: str, calibration_id: str) -> HttpResponse:
    member = member_of(request, slug)
    exercise = find_exercise(member, Purpose.CALIBRATION, calibration_id)
    if request.method == "POST" or "keys" in request.GET:
        check_role(member, Role.LEAD)
    if "keys" in request.GET:
        revision_ids = [pk for listed in exercise.scenarios.values_list("revision_ids", flat=True) for pk in listed]
        return key_warning(request, member, revision_ids, exercise.name, several=True) or redirect(request.path)
    refusal = None
    if request.method == "POST":
        try:
            messages.success(request, _save_debrief(request, member, exercise))
            return redirect(request.path)
        except (Invalid, Conflict) as error:
            refusal = error
    shown = debrief.debrief(viewer=member, exercise=exercise)
    return tables_page(
        request,
        "review/debrief.html",
        tables.debrief_tables(member, exercise, shown),
        status=refusal.status if refusal else 200,
        member=member,
        debrief=shown,
        base=_digest(shown["conclusions"] or ""),
        error_text=refusal.wording if isinstance(refusal, Invalid) else "",
        edit_conflict=isinstance(refusal, Conflict),
    )


class CatchesForm(Form):
    count = forms.IntegerField(label=gettext_lazy("Scenarios"), min_value=1, max_value=catches.MAX_AT_ONCE, initial=5)
    batch = optional_choice(gettext_lazy("From the batch"))


@require_http_methods(["GET", "POST"])
def catches_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    names = member.project.batches.order_by("created_at").values_list("name", flat=True)
    form = CatchesForm(posted(request))
    form.fields["batch"] = optional_choice(form.fields["batch"].label, [(name, name) for name in names])
    if form.is_valid():
        with errors_into(form):
            catches.add_catches(member=member, **form.cleaned_data)
            messages.success(request, _("The scenarios have left the bank, and now serve as catch items."))
            return redirect("catches", slug)
    figures, listed = tables.catch_tables(member)
    return tables_page(
        request,
        "review/catches.html",
        figures,
        status=400 if form.errors else 200,
        member=member,
        form=form,
        pool=catches.pool_of(member.project),
        catches=listed,
    )


@require_POST
def catch_rate(request: HttpRequest, slug: str) -> HttpResponse:
    one_in = None if "stop" in request.POST else whole_number(request.POST.get("one_in")) or 0
    catches.set_rate(member=member_of(request, slug, Role.LEAD), one_in=one_in)
    messages.success(request, _("Saved."))
    return redirect("catches", slug)


@require_POST
def withdraw_catch(request: HttpRequest, slug: str, catch_id: str) -> HttpResponse:
    if catches.withdraw(member=member_of(request, slug, Role.LEAD), catch_id=catch_id):
        messages.success(request, _("Nobody had been served it, so its items are back in the bank, as drafts."))
    else:
        messages.success(request, _("It is withdrawn, and counts against nobody."))
    return redirect("catches", slug)


class SampleForm(Form):
    size = CountField(label=gettext_lazy("Items"), min_value=1, max_value=audits.MAX_SAMPLE_SIZE)


@require_http_methods(["GET", "POST"])
def audits_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    verified = member.project.items.filter(status=Status.VERIFIED).count()
    form = SampleForm(posted(request), initial={"size": min(verified, 200)})
    if form.is_valid():
        with errors_into(form):
            return redirect("audit-sample", slug, audits.open_audit(member=member, **form.cleaned_data).pk)
    exercises = audits.audits_of(member.project)
    return tables_page(
        request,
        "review/audits.html",
        [tables.audits_table(slug, map(audits.findings_of, exercises))],
        status=400 if form.errors else 200,
        member=member,
        form=form,
        verified=verified,
        running=any(each.closed_at is None for each in exercises),
    )


@require_http_methods(["GET", "POST"])
def sample_page(request: HttpRequest, slug: str, audit_id: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    exercise = find_exercise(member, Purpose.AUDIT, audit_id)
    findings = audits.findings_of(exercise)
    if "keys" in request.GET:
        title = _("Items that weren't passed")
        return key_warning(request, member, findings.flagged_revision_ids, title, several=True) or redirect(
            request.path
        )
    if request.method == "POST":
        if "reopen" in request.POST:
            count = audits.reopen_flagged(member=member, exercise=exercise)
            messages.success(request, _("Items sent back to review: %(count)d.") % {"count": count})
        if "close" in request.POST:
            audits.close_audit(member=member, exercise=exercise)
        return redirect(request.path)
    return tables_page(
        request,
        "review/audit_sample.html",
        tables.sample_tables(member, findings),
        member=member,
        exercise=exercise,
        figures=findings.figures(),
        to_reopen=len(audits.still_verified(findings)),
    )
