"""Withdrawing a run, and restoring it. Neither shows a figure, so a trial's keys stay unseen."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST

from evaluation.access import run_for_lead
from evaluation.runs.withdrawing import REASON_LENGTH, restore_run, reusers_of, withdraw_run
from sombench_core.views import Form, errors_into, posted, render_form


class WithdrawForm(Form):
    reason = forms.CharField(label=_("Reason"), max_length=REASON_LENGTH, required=False)


@require_http_methods(["GET", "POST"])
def withdraw_page(request: HttpRequest, run_id: str) -> HttpResponse:
    (member, run), form = run_for_lead(request, run_id), WithdrawForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            withdraw_run(run=run, actor=member.user, **form.cleaned_data)
            messages.success(request, gettext("The run is withdrawn."))
            return redirect("runs", run.project.slug)
    return render_form(request, "evaluation/withdraw.html", form, member=member, run=run, reusers=reusers_of(run))


@require_POST
def restore(request: HttpRequest, run_id: str) -> HttpResponse:
    member, run = run_for_lead(request, run_id)
    restore_run(run=run, actor=member.user)
    messages.success(request, gettext("The run is restored."))
    return redirect("runs", run.project.slug)
