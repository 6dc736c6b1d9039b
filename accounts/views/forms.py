from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.utils.translation import gettext_lazy as _

from accounts.access import stored_name
from accounts.models import Role
from sombench_core.large_numbers import CountField
from sombench_core.views import Form


def _password(label: Any, autocomplete: str, help_text: Any = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=200, widget=widget)


class LoginForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("The name or the password is wrong.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["username"].label = _("User name")

    def clean_username(self) -> str:
        return stored_name(self.cleaned_data["username"])


class PasswordForm(Form):
    password = _password(_("New password"), "new-password", _("At least 8 characters, and not only digits."))
    repeat = _password(_("The password again"), "new-password")

    def clean_repeat(self) -> str:
        if self.cleaned_data["repeat"] != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return self.cleaned_data["repeat"]


class ChangePasswordForm(PasswordForm):
    current = _password(_("Current password"), "current-password")
    field_order = ["current"]


class JoinForm(PasswordForm):
    username = forms.CharField(label=_("Choose a user name"), widget=forms.TextInput({"autocomplete": "username"}))
    field_order = ["username"]


class TokenForm(Form):
    name = forms.CharField(label=_("What is it for?"), required=False, max_length=100)


class InvitationForm(Form):
    label = forms.CharField(label=_("Who is it for? (a reminder to yourself)"), required=False, max_length=100)
    roles = forms.MultipleChoiceField(label=_("Roles"), choices=Role.choices, widget=forms.CheckboxSelectMultiple)


class SettingsForm(Form):
    name = forms.CharField(label=_("Project name"), max_length=100)
    require_two_matches = forms.BooleanField(
        label=_("Demand two blind matches"),
        help_text=_("Without this, two passes verify an item if at least one reviewer solved it blind."),
        required=False,
    )
    allow_exposed = forms.BooleanField(
        label=_("Allow exposed reviews as a last resort"),
        help_text=_(
            "Someone who has seen another key in a family may review it when too few others can. The review is "
            "marked. Without this, a small team can't check its repairs."
        ),
        required=False,
    )
    lease_minutes = CountField(label=_("Minutes until an idle seat can be taken over"), min_value=1, max_value=100_000)
    active_hours = CountField(
        label=_("Hours for which a member counts as active"),
        help_text=_("A round waits for unexposed members only if they joined or worked within this time."),
        min_value=1,
        max_value=10_000,
    )
