from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.access import member_of
from accounts.enums import Role
from annotation.views.filter_forms import FilterForm
from review.bulk import NEED_A_REASON, BulkAction
from sombench_core.errors import Invalid
from sombench_core.views import NoteForm, errors_into, render_form, whole_number


class ConfirmForm(NoteForm):
    paradigm = forms.CharField(widget=forms.HiddenInput, required=False)


def _done(request: HttpRequest, plan: BulkAction, back: str) -> HttpResponse:
    messages.success(request, _("Items changed: %(count)d.") % {"count": plan.run()})
    return redirect(back)


def _confirm(request: HttpRequest, plan: BulkAction, back: str) -> HttpResponse:
    impact = plan.impact()
    shown = f"{impact.items}.{impact.verified}"
    form = ConfirmForm(request.POST if "confirmed" in request.POST else None, initial={"paradigm": plan.paradigm})
    if form.is_valid():
        with errors_into(form):
            if request.POST["confirmed"] == shown:
                return _done(request, plan, back)
            form.add_error(None, _("The items that match have changed. Check the figures, and confirm again."))
    context = {"member": plan.member, "action": plan.action, "impact": impact, "shown": shown, "back": back}
    return render_form(request, "review/bulk.html", form, **context)


@require_POST
def bulk(request: HttpRequest, slug: str) -> HttpResponse:
    """The filter is in the address, as on the list that the form was on."""
    member = member_of(request, slug, Role.LEAD)
    plan = BulkAction(
        member=member,
        wanted=FilterForm(request.GET, project=member.project, keys=True).wanted(),
        priority=whole_number(request.POST.get("priority")),
        **{name: request.POST.get(name, "") for name in ("action", "paradigm", "note")},
    )
    back = f"{reverse('bank', args=[slug])}?{request.GET.urlencode()}"
    try:
        return (_confirm if plan.action in NEED_A_REASON else _done)(request, plan, back)
    except Invalid as invalid:
        messages.error(request, invalid.wording)
        return redirect(back)
