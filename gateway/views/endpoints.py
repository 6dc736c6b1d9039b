"""The site admin's pages of endpoints."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import site_admin
from gateway.connection_check import ConnectionResult, try_endpoint
from gateway.endpoints import add_endpoint, change_endpoint, find_endpoint, key_is_missing, key_was_dropped
from gateway.enums import JsonMode
from gateway.models import Endpoint
from gateway.validation import fields_with_a_key
from jobs.enums import Cause, label_of
from sombench_core.errors import Conflict
from sombench_core.large_numbers import CountField
from sombench_core.text import to_json
from sombench_core.views import Form, errors_into, posted, render_form


class EndpointForm(Form):
    """It only converts: the rules are in `gateway.validation`."""

    name = forms.CharField(label=_("Name"), help_text=_("What leads choose it by, such as deepseek."))
    base_url = forms.CharField(label=_("Base URL"), help_text=_("Such as https://api.deepseek.com/v1."))
    model = forms.CharField(label=_("Model"), help_text=_("The model’s id at that server."))
    api_key = forms.CharField(
        label=_("API key"),
        help_text=_("It is stored encrypted, and never shown again. Leave this empty if the server needs no key."),
        required=False,
        # With "off", a browser would fill in the admin's own password.
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )
    remove_key = forms.BooleanField(label=_("Remove the stored key"), required=False)
    api_key_env = forms.CharField(
        label=_("Variable that holds the key"),
        help_text=_(
            "Its name, such as DEEPSEEK_API_KEY, and never the key. Set it in the environment, or in the file .env in "
            "the data folder. It is used only while no key is stored."
        ),
        required=False,
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )
    concurrency = forms.IntegerField(label=_("Calls at once"), help_text=_("Over all jobs and workers."))
    requests_per_minute = CountField(label=_("Requests per minute"), help_text=_("Empty for no limit."), required=False)
    timeout = forms.FloatField(label=_("Seconds for a whole reply"))
    max_retries = forms.IntegerField(label=_("Retries after a passing fault"))
    temperature = forms.FloatField(label=_("Temperature"), required=False)
    top_p = forms.FloatField(label=_("Nucleus sampling (top_p)"), required=False)
    max_tokens = CountField(label=_("Most tokens in a reply"), required=False)
    json_mode = forms.ChoiceField(
        label=_("How JSON is asked for"),
        help_text=_("If the server refuses this way, the next is tried."),
        choices=JsonMode.choices,
    )
    stream = forms.BooleanField(label=_("Stream replies"), required=False)
    extra_body = forms.CharField(
        label=_("Extra request fields"),
        help_text=_('A JSON object, such as {"enable_thinking": false}.'),
        required=False,
        widget=forms.Textarea(attrs={"rows": 3}),
    )
    price_in = forms.DecimalField(label=_("Price of a million prompt tokens"), required=False)
    price_out = forms.DecimalField(label=_("Price of a million reply tokens"), required=False)
    price_cached = forms.DecimalField(
        label=_("Price of a million cached prompt tokens"),
        help_text=_("Empty if they cost as much as the other prompt tokens."),
        required=False,
    )

    def __init__(self, data: Any, endpoint: Endpoint) -> None:
        initial = {name: getattr(endpoint, name, None) for name in self.base_fields}
        initial["extra_body"] = to_json(endpoint.extra_body) if endpoint.extra_body else ""
        super().__init__(data, initial=initial)
        self.fields["name"].disabled = endpoint.pk is not None
        if endpoint.encrypted_key:
            self.fields["api_key"].help_text = _(
                "A key is stored. Leave this empty to keep it, or paste another to replace it. Changing the base URL "
                "removes it, unless you paste it again."
            )
        if data is not None:
            # A key pasted in the wrong place is refused, and must not come back in the page either.
            self.pasted_keys = fields_with_a_key({name: data.get(name, "") for name in self.fields})
            self.data = {**data.dict(), **dict.fromkeys(self.pasted_keys, "")}

    def clean(self) -> None:
        for name, message in self.pasted_keys.items():
            self.errors.pop(name, None)
            self.add_error(name, message)

    def settings(self) -> dict[str, Any]:
        """The key's field is always shown empty, so empty means no change."""
        settings = dict(self.cleaned_data)
        if not settings.pop("remove_key") and not settings["api_key"]:
            del settings["api_key"]
        return settings


@require_GET
def endpoint_list(request: HttpRequest) -> HttpResponse:
    site_admin(request)
    rows = [(each, key_is_missing(each)) for each in Endpoint.objects.order_by("retired", "name")]
    return render(request, "gateway/list.html", {"rows": rows})


@require_http_methods(["GET", "POST"])
def edit_endpoint(request: HttpRequest, name: str | None = None) -> HttpResponse:
    """Without a name, it adds one."""
    admin = site_admin(request)
    endpoint = find_endpoint(name) if name else None
    form = EndpointForm(posted(request), endpoint or Endpoint())
    if form.is_valid():
        with errors_into(form):
            if endpoint:
                if key_was_dropped(endpoint, change_endpoint(endpoint=endpoint, actor=admin, **form.settings())):
                    dropped = _(
                        "The base URL has changed, so the stored key was removed. Paste the key for the new one."
                    )
                    messages.warning(request, dropped, extra_tags="warn")
            else:
                add_endpoint(actor=admin, **form.settings())
            messages.success(request, _("The endpoint is saved. Test its connection before a job needs it."))
            return redirect("endpoints")
    return render_form(request, "gateway/form.html", form, endpoint=endpoint)


@require_POST
def retire(request: HttpRequest, name: str) -> HttpResponse:
    admin = site_admin(request)
    change_endpoint(endpoint=find_endpoint(name), actor=admin, retired="restore" not in request.POST)
    return redirect("endpoints")


def _failure(result: ConnectionResult) -> str:
    """The detail is English, and often the server's own. So it is quoted, after words in the reader's language."""
    cause = label_of(Cause, result.cause)
    return format_html('<strong>{}</strong> {}<br><code lang="en">{}</code>', cause, result.advice, result.detail)


@require_POST
def try_connection(request: HttpRequest, name: str) -> HttpResponse:
    site_admin(request)
    try:
        result = try_endpoint(endpoint=find_endpoint(name))
        ok, summary = result.ok, result.summary if result.ok else _failure(result)
    except Conflict as busy:
        ok, summary = False, str(busy)
    if request.headers.get("HX-Request"):
        return render(request, "gateway/connection_check.html", {"ok": ok, "summary": summary})
    messages.add_message(request, messages.SUCCESS if ok else messages.ERROR, summary)
    return redirect("endpoints")
