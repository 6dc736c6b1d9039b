"""One's own password and API tokens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import authenticate, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required, login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST

from accounts import tokens, users
from accounts.access import user_of
from accounts.views.login import PasswordForm, password_field
from sombench_core.errors import Invalid
from sombench_core.views import Form, errors_into, posted, render_form


class ChangePasswordForm(PasswordForm):
    current = password_field(_("Current password"), "current-password")
    field_order = ["current"]


class TokenForm(Form):
    name = forms.CharField(label=_("What is it for?"), required=False, max_length=100)


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = TokenForm(posted(request))
    secret = tokens.make_token(user=user, actor=user, name=form.cleaned_data["name"]) if form.is_valid() else ""
    live = user.tokens.filter(revoked_at=None).order_by("-created_at")
    return render_form(request, "accounts/account.html", form, secret=secret, tokens=live)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke_tokens(user=user_of(request), actor=user_of(request), token_id=token_id)
    messages.success(request, _("The token is revoked."))
    return redirect("account")


# The login is asked for here and not by the middleware, which would turn a repeat away: the first ended its session.
@login_not_required
@login_required
@require_http_methods(["GET", "POST"])
def change_password(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = ChangePasswordForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            # As a login, so that guesses at it are limited too.
            if not authenticate(request, username=user.username, password=form.cleaned_data["current"]):
                raise Invalid({"current": str(_("This isn't your current password."))})
            users.set_password(user=user, password=form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            messages.success(request, _("Your password is changed."))
            return redirect("account")
    return render_form(request, "accounts/set_password.html", form, username=user.username)
