"""Describing runs, seeing what they would call and reuse, and starting them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from accounts.access import member_of
from accounts.models import Role
from evaluation.access import run_for_lead
from evaluation.reports.downloads import prompts_file
from evaluation.reports.labels import protocol_words
from evaluation.runs.listing import find_run
from evaluation.runs.planning import RunPlan
from evaluation.runs.protocol import hash_of
from evaluation.runs.unfinished import preview_of, start_or_carry_on
from evaluation.views.new_run_forms import (
    EndpointsForm,
    ManifestForm,
    OfflineForm,
    RejudgeForm,
    RetryForm,
    RunForm,
    StartForm,
    initial_like,
)
from gateway.endpoints import offered
from sombench_core.errors import Invalid
from sombench_core.views import errors_into, posted, render_form

_STARTS: dict[str, tuple[type[StartForm], Any, Any]] = {
    "endpoints": (
        EndpointsForm,
        _("Start runs"),
        _("Replies are reused where prompt and settings are unchanged. Empty sampling settings are the endpoint’s."),
    ),
    "manifest": (
        ManifestForm,
        _("From a manifest"),
        _("Repeat an earlier run’s protocol, rubrics and settings, for the same model or for others."),
    ),
    "offline": (
        OfflineForm,
        _("An offline model"),
        _("Export the prompts, have the model answer them, and upload its replies here with the same settings."),
    ),
}
_FOLLOW_UPS: dict[str, tuple[type[RejudgeForm | RetryForm], Any, Any]] = {
    "rejudge": (
        RejudgeForm,
        _("Judge again"),
        _("The stored answers are judged again, as a new run. The earlier run stays as it is."),
    ),
    "retry": (
        RetryForm,
        _("Retry the cut-off replies"),
        _("They are asked for again under a larger limit, as a new run that records it. The other replies are kept."),
    ),
}


def _preview_hash(form: RunForm, plan: RunPlan, preview: dict[str, Any]) -> str:
    """Changes with the form, the calls and any new job, so that only what was previewed can start, and only once."""
    asked = plan.request
    if preview["unfinished"]:
        # Its counts move while it is worked.
        preview = preview | {"unfinished": [each["run"] for each in preview["unfinished"]], "models": None}
    return hash_of([repr(form.cleaned_data), repr(asked.trial), asked.following, preview, asked.project.jobs.count()])


def _start(request: HttpRequest, plan: RunPlan) -> HttpResponse:
    first, *others = (start_or_carry_on(plan, planned, new_run="new_run" in request.POST) for planned in plan.runs)
    onward = reverse("runs", args=[plan.request.project.slug]) if others else reverse("job", args=[first.job_id])
    return HttpResponseClientRedirect(onward) if request.headers.get("HX-Request") else redirect(onward)


def _prompts(form: RunForm, plan: RunPlan) -> HttpResponseBase:
    if form.member.takes_seats and not form.cleaned_data["keys"]:
        raise Invalid({"keys": gettext("Tick this box to get the prompts.")})
    return prompts_file(plan)


def _plan_page(request: HttpRequest, form: RunForm, **context: Any) -> HttpResponseBase:
    if form.is_valid():
        with errors_into(form):
            plan = form.plan()
            if isinstance(form, OfflineForm):
                if "prompts" in request.POST:
                    return _prompts(form, plan)
                if plan.request.replies is None:
                    raise Invalid({"replies": gettext("Choose the file of replies.")})
            preview = preview_of(plan)
            signature = _preview_hash(form, plan, preview)
            confirmed = request.POST.get("start") or request.POST.get("new_run")
            if confirmed == signature:
                return _start(request, plan)
            context |= {
                "preview": preview,
                "protocol": list(protocol_words(plan.protocol.record(), judged=bool(plan.judges))),
                "signature": signature,
                "budget": plan.request.token_budget,
                "changed": bool(confirmed),
                "carries_on": any(each["carried_on"] for each in preview["unfinished"]),
            }
    context |= {"member": form.member, "has_endpoints": offered().exists()}
    return render_form(request, "evaluation/start.html", form, **context)


@require_http_methods(["GET", "POST"])
def start_page(request: HttpRequest, slug: str, kind: str) -> HttpResponseBase:
    member, (form_class, title, about) = member_of(request, slug, Role.LEAD), _STARTS[kind]
    earlier = request.GET.get("like")
    initial = initial_like(find_run(earlier, member.project)) if earlier else {"version": request.GET.get("of")}
    form = form_class(posted(request), request.FILES or None, member=member, initial=initial)
    return _plan_page(request, form, title=title, about=about, kind=kind)


@require_http_methods(["GET", "POST"])
def follow_up_page(request: HttpRequest, run_id: str, kind: str) -> HttpResponseBase:
    (member, run), (form_class, title, about) = run_for_lead(request, run_id), _FOLLOW_UPS[kind]
    return _plan_page(request, form_class(posted(request), member=member, run=run), title=title, about=about, run=run)
