"""Switching the language, also on a page that answered a form and so can't be fetched again."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.i18n import set_language

PAGE_FIELD = "form_page"
# A longer message wouldn't fit its cookie, and Django would put it in the database.
_LONGEST_SECRET = 400


def page_behind(request: HttpRequest) -> str:
    """The last page that was fetched by GET before this form was sent."""
    # A request that was refused before its view may have a body that is too large to read.
    carried = request.POST.get(PAGE_FIELD) if hasattr(request, "_post") else None
    return carried or request.headers.get("Referer", "/")


@login_not_required
def switch_language(request: HttpRequest) -> HttpResponse:
    response = set_language(request)
    page = request.POST.get(PAGE_FIELD)
    if page and url_has_allowed_host_and_scheme(page, {request.get_host()}, request.is_secure()):
        response["Location"] = iri_to_uri(page)
    if secret := request.POST.get("secret", "")[:_LONGEST_SECRET]:
        messages.success(request, secret, extra_tags="secret")
    return response
