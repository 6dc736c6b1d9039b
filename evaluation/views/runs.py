"""Listing runs, withdrawing one and restoring it. No trial's figure is shown here, so its keys stay unseen."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import member_of
from accounts.enums import Role
from evaluation.access import run_for_lead
from evaluation.runs.listing import run_records, runs_of
from evaluation.runs.withdrawing import REASON_LENGTH, restore_run, reusers_of, withdraw_run
from jobs.enums import JobState
from jobs.progress import progress_of
from sombench_core.tables import as_text
from sombench_core.views import Form, errors_into, paginate, posted, render_form


@require_GET
def run_list(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    page = paginate(request, runs_of(member.project).order_by("-job__number"))
    records = run_records(list(page))
    running = next((run.job for run in page if run.job.state == JobState.RUNNING), None)
    context = {
        "member": member,
        "page": page,
        "rows": [
            (run.job, run.label, record, *(as_text(record[name], "share") for name in ("accuracy", "turn_accuracy")))
            for run, record in zip(page, records, strict=True)
        ],
        "live": running and progress_of(running),
        "versions": member.project.releases.filter(item_set__isnull=False)
        .order_by("-created_at")
        .values_list("version", flat=True),
    }
    return render(request, "evaluation/runs.html", context)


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
