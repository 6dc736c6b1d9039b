import hashlib

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import check_role, member_of
from accounts.models import Member, Role
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.views.filter_forms import optional_choice
from review.access import find_exercise
from review.enums import Purpose
from review.exercises import calibrations, debrief, tables
from review.models import Exercise
from review.views.key_warning import key_warning
from sombench_core.errors import Conflict, Invalid
from sombench_core.table_responses import tables_page
from sombench_core.tables import Column, Table, Word
from sombench_core.text import clean_note
from sombench_core.views import PAGE_SIZE, Form, errors_into, posted, render_form


class SearchForm(Form):
    q = forms.CharField(label=gettext_lazy("Search"), required=False, max_length=200, widget=forms.SearchInput)
    status = optional_choice(gettext_lazy("Status"), Status.choices)


class CalibrationForm(Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)


@require_GET
def calibrations_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    listed = calibrations.list_calibrations(member)
    rows = [
        each
        | {
            "name": Word(
                each["name"],
                href=reverse("calibration", args=[slug, each["id"]]),
                tags=[] if each["closed"] else [_("Under way")],
            )
        }
        for each in listed
    ]
    columns = [
        Column("id"),
        Column("name", _("Name")),
        Column("opened_at", _("Opened")),
        Column("closed"),
        Column("scenarios", _("Scenarios"), "count"),
        Column("own_finished", _("You have finished") if member.takes_seats else None, "count"),
        Column("people_finished", _("People who have finished"), "count"),
        Column("people", _("People"), "count"),
    ]
    table = Table("calibrations", _("Debriefs"), columns, rows)
    return tables_page(request, "review/calibrations.html", [table], member=member)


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


def _change(request: HttpRequest, member: Member, exercise: Exercise) -> str:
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
        return key_warning(request, member, revision_ids, exercise.name) or redirect(request.path)
    refusal = None
    if request.method == "POST":
        try:
            messages.success(request, _change(request, member, exercise))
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
        error_text=" ".join(refusal.fields.values()) if isinstance(refusal, Invalid) else "",
        edit_conflict=isinstance(refusal, Conflict),
    )
