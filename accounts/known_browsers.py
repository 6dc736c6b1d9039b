"""A browser that someone has logged in from has its own count of failed logins, so a guesser can't lock them out."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from accounts.access import stored_name
from accounts.models import User
from sombench_core.ids import hash_secret

_AGE = 365 * 24 * 3600


def _cookie(name: str) -> str:
    return f"known_{hash_secret(name)[:16]}"


def remember(response: HttpResponse, user: User) -> HttpResponse:
    secure, path = settings.SESSION_COOKIE_SECURE, reverse("login")
    response.set_signed_cookie(
        _cookie(user.username), "1", max_age=_AGE, path=path, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def known_name(name: str) -> str:
    """Nobody can type this, since a typed name is stripped."""
    return f"{name}\t"


def attempted_name(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """The name that failed logins are counted under, spelt as the login form will read it."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    name = stored_name(typed[:150])
    changing_password = request.path == reverse("change-password")
    known = changing_password or request.get_signed_cookie(_cookie(name), default=None, max_age=_AGE)
    return known_name(name) if known else name
