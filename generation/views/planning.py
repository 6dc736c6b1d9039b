"""Describing a job, seeing what it would do, and starting it."""

import hashlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.models import Role
from annotation.access import find_item
from annotation.enums import Via
from generation.plans import JobPlan
from generation.views.forms import DraftRepairForm, HardeningForm, OrderForm, RewritesForm, ScenariosForm
from sombench_core.views import errors_into, posted, render_form

_PAGES: dict[str, tuple[type[OrderForm], Any, Any]] = {
    "generate": (
        ScenariosForm,
        _("New scenarios"),
        _(
            "One scenario with six items for each paradigm, perspective and length. "
            "To pilot a prompt, choose a paradigm or two and keep the items as drafts."
        ),
    ),
    "rewrite": (
        RewritesForm,
        _("Controlled rewrites"),
        _("Each rewrite takes a whole scenario, changes one thing, and declares what that does to each key."),
    ),
    "harden": (
        HardeningForm,
        _("Hardening"),
        _(
            "A panel of models answers each item. The writer aims variants at their real mistakes, "
            "and the hardest one is measured again on fresh answers."
        ),
    ),
}


def _signature(plan: JobPlan) -> str:
    """Changes with anything that the job would do differently, so that only what was previewed can start."""
    order = plan.order
    described = (
        plan.units,
        plan.params,
        order.writer,
        order.draft,
        order.batch,
        order.token_budget,
        order.project.jobs.count(),
    )
    return hashlib.sha256(repr(described).encode(errors="replace")).hexdigest()


def _plan_page(request: HttpRequest, form: OrderForm, **context: Any) -> HttpResponse:
    if form.is_valid():
        with errors_into(form):
            plan = form.plan()
            if request.POST.get("start") == _signature(plan):
                return redirect("job", plan.start().pk)
            context["preview"] = {
                **plan.counts,
                "warnings": plan.warnings,
                "sample": plan.sample_prompt(Via.PAGE),
                "signature": _signature(plan),
                "budget": plan.order.token_budget,
                "changed": "start" in request.POST,
            }
    return render_form(request, "generation/plan.html", form, member=form.member, **context)


@require_http_methods(["GET", "POST"])
def plan_page(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    form_class, title, about = _PAGES[kind]
    # A cell of the coverage grid links here. These only fill the form in, which is checked when it is sent.
    cell = {name: request.GET.get(name) for name in ("perspective", "length")}
    initial = {**cell, "paradigm": request.GET.getlist("paradigm")}
    form = form_class(posted(request), member=member_of(request, slug, Role.LEAD), initial=initial)
    return _plan_page(request, form, title=title, about=about)


@require_http_methods(["GET", "POST"])
def draft_repair(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_item(request, item_id, Role.LEAD)
    form = DraftRepairForm(posted(request), member=member, item=item)
    return _plan_page(request, form, title=_("Ask a model for a draft repair"), about=item.current.question)
