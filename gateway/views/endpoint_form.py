"""The form of an endpoint, which knows what it first showed, so that an old tab undoes no newer change."""

import hashlib
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from gateway.enums import JsonMode
from gateway.models import Endpoint
from gateway.validation import fields_with_a_key
from sombench_core.large_numbers import CountField
from sombench_core.text import to_json
from sombench_core.views import Form


class ChangedMeanwhile(Exception):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint


def _as_posted(endpoint: Endpoint) -> dict[str, str]:
    """What an untouched form sends for each setting. For the key it has the encrypted text, to notice a new one."""
    values = {name: getattr(endpoint, name) for name in EndpointForm.base_fields if hasattr(endpoint, name)}
    values["extra_body"] = to_json(endpoint.extra_body) if endpoint.extra_body else ""
    values |= {"stream": "on" if endpoint.stream else "", "api_key": endpoint.encrypted_key}
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _mark(name: str, text: str) -> str:
    return f"{name}:{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"


def _marks(endpoint: Endpoint) -> str:
    return " ".join(_mark(name, text) for name, text in _as_posted(endpoint).items())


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
    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, endpoint: Endpoint) -> None:
        initial = {name: getattr(endpoint, name, None) for name in self.base_fields}
        initial["extra_body"] = to_json(endpoint.extra_body) if endpoint.extra_body else ""
        super().__init__(data, initial=initial | {"shown": _marks(endpoint)})
        self.fields["name"].disabled = endpoint.pk is not None
        if endpoint.encrypted_key:
            self.fields["api_key"].help_text = _(
                "A key is stored. Leave this empty to keep it, or paste another to replace it. Changing the base URL "
                "removes it, unless you paste it again."
            )
        if data is not None:
            # A key pasted in the wrong place is refused, and must not come back in the page either.
            self.pasted_keys = fields_with_a_key({name: data.get(name, "") for name in self.fields if name != "shown"})
            self.data = {**data.dict(), **dict.fromkeys(self.pasted_keys, "")}

    def clean(self) -> None:
        for name, message in self.pasted_keys.items():
            self.errors.pop(name, None)
            self.add_error(name, message)
        if self.cleaned_data.get("remove_key") and self.cleaned_data.get("api_key"):
            self.add_error("api_key", _("You pasted a key and also ticked “Remove the stored key”. Do only one."))

    def settings(self) -> dict[str, Any]:
        """The key's field is always shown empty, so empty means no change."""
        settings = {name: value for name, value in self.cleaned_data.items() if name != "shown"}
        if not settings.pop("remove_key") and not settings["api_key"]:
            del settings["api_key"]
        return settings

    def _showed(self, name: str, text: str) -> bool:
        return _mark(name, text) in self.cleaned_data["shown"].split()

    def _newer(self, endpoint: Endpoint) -> dict[str, str]:
        return {name: text for name, text in _as_posted(endpoint).items() if not self._showed(name, text)}

    def check_is_current(self, endpoint: Endpoint) -> None:
        if self.cleaned_data["shown"] and self._newer(endpoint):
            raise ChangedMeanwhile(endpoint)

    def changes_meanwhile(self, endpoint: Endpoint) -> list[tuple[Any, Any]]:
        """Each setting that someone else has changed: its label, and its value now."""
        worded = {
            "api_key": _("Another is stored") if endpoint.encrypted_key else _("None is stored"),
            "stream": _("Yes") if endpoint.stream else _("No"),
            "json_mode": JsonMode(endpoint.json_mode).label,
        }
        newer = self._newer(endpoint)
        return [(self.fields[name].label, worded.get(name, text or "—")) for name, text in newer.items()]

    def brought_up_to_date(self, endpoint: Endpoint) -> "EndpointForm":
        """A refused form with what was typed, and the newer values in the fields that were left alone."""
        data = QueryDict(mutable=True)
        data.update(self.data)
        data["shown"] = _marks(endpoint)
        for name, text in self._newer(endpoint).items():
            if name != "api_key" and self._showed(name, self.data.get(name, "")):
                data[name] = text
        form = EndpointForm(data, endpoint)
        form.add_error(None, _("This endpoint was changed after you opened the form, so nothing was saved."))
        return form
