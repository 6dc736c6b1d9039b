"""The site admin's pages of endpoints."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import site_admin
from gateway.connection_check import Trial, try_endpoint
from gateway.endpoints import add_endpoint, change_endpoint, find_endpoint, key_is_missing
from gateway.models import Endpoint
from gateway.views.forms import EndpointForm
from jobs.enums import Cause, label_of
from sombench_core.errors import Conflict
from sombench_core.views import errors_into, posted, render_form


@require_GET
def endpoint_list(request: HttpRequest) -> HttpResponse:
    site_admin(request)
    rows = [(each, key_is_missing(each)) for each in Endpoint.objects.order_by("retired", "name")]
    return render(request, "gateway/list.html", {"rows": rows})


@require_http_methods(["GET", "POST"])
def new_endpoint(request: HttpRequest) -> HttpResponse:
    admin = site_admin(request)
    form = EndpointForm(posted(request), Endpoint())
    if form.is_valid():
        with errors_into(form):
            add_endpoint(actor=admin, **form.cleaned_data)
            messages.success(request, _("The endpoint is saved. Test its connection before a job needs it."))
            return redirect("endpoints")
    return render_form(request, "gateway/form.html", form)


@require_http_methods(["GET", "POST"])
def edit_endpoint(request: HttpRequest, name: str) -> HttpResponse:
    admin = site_admin(request)
    endpoint = find_endpoint(name)
    form = EndpointForm(posted(request), endpoint)
    if form.is_valid():
        with errors_into(form):
            change_endpoint(endpoint=endpoint, actor=admin, **form.cleaned_data)
            messages.success(request, _("The endpoint is saved. Test its connection before a job needs it."))
            return redirect("endpoints")
    return render_form(request, "gateway/form.html", form, endpoint=endpoint)


@require_POST
def retire(request: HttpRequest, name: str) -> HttpResponse:
    admin = site_admin(request)
    change_endpoint(endpoint=find_endpoint(name), actor=admin, retired="restore" not in request.POST)
    return redirect("endpoints")


def _failure(trial: Trial) -> str:
    """The detail is English, and often the server's own. So it is quoted, after words in the reader's language."""
    cause = label_of(Cause, trial.cause)
    return format_html('<strong>{}</strong> {}<br><code lang="en">{}</code>', cause, trial.advice, trial.detail)


@require_POST
def try_connection(request: HttpRequest, name: str) -> HttpResponse:
    site_admin(request)
    try:
        trial = try_endpoint(endpoint=find_endpoint(name))
        ok, summary = trial.ok, trial.summary if trial.ok else _failure(trial)
    except Conflict as busy:
        ok, summary = False, str(busy)
    if request.headers.get("HX-Request"):
        return render(request, "gateway/trial.html", {"ok": ok, "summary": summary})
    messages.add_message(request, messages.SUCCESS if ok else messages.ERROR, summary)
    return redirect("endpoints")
