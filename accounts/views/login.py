"""Getting in: logging in, making the first admin, setting a password, accepting an invitation."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts import first_admin, team, users
from accounts.access import stored_name, user_of
from accounts.known_browsers import remember
from accounts.links import find_link
from accounts.models import Invitation, PasswordLink, User
from sombench_core.views import Form, errors_into, posted, render_form


def password_field(label: Any, autocomplete: str, help_text: Any = "") -> forms.CharField:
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
    password = password_field(_("New password"), "new-password", _("At least 8 characters, and not only digits."))
    repeat = password_field(_("The password again"), "new-password")

    def clean_repeat(self) -> str:
        if self.cleaned_data["repeat"] != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return self.cleaned_data["repeat"]


class JoinForm(PasswordForm):
    username = forms.CharField(label=_("Choose a user name"), widget=forms.TextInput({"autocomplete": "username"}))
    field_order = ["username"]


class Login(LoginView):
    template_name = "accounts/login.html"
    authentication_form = LoginForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, site_is_empty=not User.objects.exists())

    def form_valid(self, form: Any) -> HttpResponse:
        return remember(super().form_valid(form), form.get_user())


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.total_seconds() // 60
    message = _("Too many failed logins. Try again in %(minutes)d minutes.") % {"minutes": minutes}
    return render(request, "error.html", {"message": message}, status=429)


def _log_in(request: HttpRequest, user: User, onward: HttpResponse) -> HttpResponse:
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return remember(onward, user)


@login_not_required
@require_http_methods(["GET", "POST"])
def make_first_admin(request: HttpRequest, secret: str) -> HttpResponse:
    first_admin.check_link(secret)
    form = JoinForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            name, password = form.cleaned_data["username"], form.cleaned_data["password"]
            return _log_in(request, first_admin.create(secret=secret, name=name, password=password), redirect("home"))
    return render_form(request, "accounts/first_admin.html", form)


@login_not_required
@require_http_methods(["GET", "POST"])
def set_password(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(PasswordLink, secret)
    form = PasswordForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            users.set_password(user=link.user, password=form.cleaned_data["password"], link=link)
            return _log_in(request, link.user, redirect("home"))
    return render_form(request, "accounts/set_password.html", form, username=link.user.username)


@login_not_required
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_link(Invitation, secret)
    # A form that names a new account is a newcomer's, even if someone has logged in since in another tab.
    if request.method == "POST" and request.user.is_authenticated and "username" not in request.POST:
        team.accept_invitation(invitation=invitation, user=user_of(request))
        return redirect("project", invitation.project.slug)
    form = JoinForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            user = users.new_user(name=form.cleaned_data["username"], password=form.cleaned_data["password"])
            team.accept_invitation(invitation=invitation, user=user)
            return _log_in(request, user, redirect("project", invitation.project.slug))
    return render_form(request, "accounts/join.html", form, invitation=invitation)
