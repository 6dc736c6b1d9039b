from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from review.access import find_member
from review.rounds import voiding
from sombench_core.views import Form, errors_into, posted, render_form


class VoidForm(Form):
    reason = forms.CharField(label=gettext_lazy("Reason"), widget=forms.Textarea({"rows": 2}))
    since = forms.DateField(
        label=gettext_lazy("Only work since"),
        help_text=gettext_lazy("Left empty, all their work is voided."),
        required=False,
        widget=forms.DateInput({"type": "date"}),
    )
    pause = forms.BooleanField(label=gettext_lazy("Pause this member too"), required=False, initial=True)


@require_http_methods(["GET", "POST"])
def void(request: HttpRequest, slug: str, member_id: int) -> HttpResponse:
    lead = member_of(request, slug, Role.LEAD)
    member = find_member(lead, member_id)
    form = VoidForm(posted(request))
    since = form.cleaned_data["since"] if form.is_valid() else None
    # If the date has changed since the preview, show the preview again.
    if form.is_valid() and request.POST.get("confirmed") == str(since):
        with errors_into(form):
            impact = voiding.void_work(lead=lead, member=member, **form.cleaned_data)
            message = _("Reviews voided: %(reviews)d. Items back in review: %(reopened)d.")
            messages.success(request, message % impact._asdict())
            return redirect("void", slug, member.pk)
    return render_form(
        request,
        "review/void.html",
        form,
        member=lead,
        person=member,
        impact=voiding.impact_of(member, since),
        since=since,
        confirming=form.is_valid(),
        earlier=member.voidings.select_related("lead").order_by("-at"),
    )
