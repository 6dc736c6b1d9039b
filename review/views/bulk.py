"""Acting on the ticked rows of a list, or on all that its filter matches."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.episodes import NOT_A_LATER_TURN
from annotation.models import Item
from annotation.views.filter_forms import FilterForm, ParadigmForm
from review.bulk import NEED_A_REASON, BulkAction, Ticked
from review.views.bulk_wording import about_episodes, scope_of, what_was_done, why_passed_over
from sombench_core.errors import Invalid
from sombench_core.views import Form, NoteForm, errors_into, render_form, whole_number

_EXAMPLES = 5


def _filter_form(query: Mapping[str, Any], member: Member) -> FilterForm:
    return FilterForm(query, project=member.project, keys=True)


def _plan(request: HttpRequest, member: Member) -> BulkAction:
    """Only `scope=matching` takes the whole filter, so a form with no ticks can't."""
    sent, action = request.POST, request.POST.get("action", "")
    ticked = None if sent.get("scope") == "matching" else Ticked(sent.getlist("item"), sent.getlist("scenario"))
    if "one" in sent:
        # A button beside one scenario, whatever else is ticked.
        action, _space, scenario_id = sent["one"].partition(" ")
        ticked = Ticked(scenario_ids=[scenario_id])
    # A tick holds even if its row has left the filter since.
    query = request.GET if ticked is None else {}
    return BulkAction(
        member=member,
        wanted=_filter_form(query, member).wanted(),
        action=action,
        ticked=ticked,
        priority=whole_number(sent.get("priority")),
        paradigm=sent.get("paradigm", ""),
        note=sent.get("note", ""),
    )


def _back(request: HttpRequest, slug: str) -> str:
    back = request.POST.get("back", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        # A button beside one scenario leads back to its place on a long page.
        return f"{back}#{request.POST['one'].partition(' ')[2]}" if "one" in request.POST else back
    return f"{reverse('bank', args=[slug])}?{request.GET.urlencode()}"


def _done(request: HttpRequest, plan: BulkAction, back: str) -> HttpResponse:
    chosen = plan.count_chosen()
    changed = plan.run()
    sentences = [what_was_done(plan, changed), *about_episodes(plan), *why_passed_over(plan, chosen, changed)]
    messages.add_message(request, messages.SUCCESS if changed else messages.WARNING, " ".join(sentences))
    return redirect(back)


def _confirm(request: HttpRequest, plan: BulkAction, back: str) -> HttpResponse:
    form_class: type[forms.Form] = NoteForm if plan.action in NEED_A_REASON else Form
    form, signature = form_class(request.POST if "confirmed" in request.POST else None), plan.signature
    if form.is_valid():
        with errors_into(form):
            if request.POST["confirmed"] == signature:
                return _done(request, plan, back)
            form.add_error(None, _("The items that match have changed. Check the figures, and confirm again."))
    examples = Item.objects.filter(pk__in=[each.id for each in plan.changing[:_EXAMPLES]]).order_by("position")
    if plan.member.takes_seats:
        examples = examples.filter(NOT_A_LATER_TURN)
    context = {
        "member": plan.member,
        "plan": plan,
        "back": back,
        "signature": signature,
        "impact": plan.impact() if plan.action in NEED_A_REASON else None,
        "scenarios": len({each.scenario for each in plan.changing}),
        "passed_over": why_passed_over(plan, plan.count_chosen(), len(plan.changing)),
        "about_episodes": about_episodes(plan),
        "scope": [] if plan.ticked else scope_of(plan, _filter_form(request.GET, plan.member), back),
        "examples": examples.select_related("current__scenario_revision"),
        "paradigm": ParadigmForm(plan.member.project).label_of(plan.paradigm) if plan.action == "paradigm" else "",
    }
    return render_form(request, "review/bulk.html", form, **context)


def _ask_again(request: HttpRequest, plan: BulkAction, back: str, fault: str) -> HttpResponse:
    """For a priority or a paradigm that is missing or wrong. Going back to the list would lose the ticks."""
    form = Form({})
    form.add_error(None, fault)
    paradigms = ParadigmForm(plan.member.project)
    return render_form(request, "review/bulk.html", form, member=plan.member, plan=plan, back=back, paradigms=paradigms)


@require_POST
def bulk(request: HttpRequest, slug: str) -> HttpResponse:
    """The filter is in the address, as on the list that the form was on."""
    plan, back = _plan(request, member_of(request, slug, Role.LEAD)), _back(request, slug)
    try:
        return (_confirm if plan.ticked is None or plan.action in NEED_A_REASON else _done)(request, plan, back)
    except Invalid as invalid:
        if plan.action in invalid.fields and not (plan.wanted.paradigm and plan.member.takes_seats):
            return _ask_again(request, plan, back, invalid.wording)
        messages.error(request, invalid.wording)
        return redirect(back)
