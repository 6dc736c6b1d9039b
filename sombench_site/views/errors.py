import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from sombench_core.errors import NotFound
from sombench_core.outages import database_is_down, disk_is_full

_log = logging.getLogger(__name__)


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_response(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_api(request):
        return JsonResponse({"detail": message}, status=status, json_dumps_params={"ensure_ascii": False})
    if request.headers.get("HX-Request"):
        # Above the form, not in its place, so that what was typed stays.
        response = render(request, "parts/alert.html", {"message": message}, status=status)
        response["HX-Retarget"], response["HX-Reswap"] = "#alerts", "innerHTML show:window:top"
        response["HX-Reselect"], response["HX-Replace-Url"] = ".notice", "false"
        return response
    return render(request, "error.html", {"message": message}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = _(
        "The server can't accept this request. It may be too large, or use an address that isn't listed in "
        "SOMBENCH_URL or SOMBENCH_ALLOWED_HOSTS."
    )
    return error_response(request, message, 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, str(NotFound()), 404)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if disk_is_full(error):
        message = _("The disk is full, so this wasn’t saved. Try again once room has been made on the server.")
        response = _without_the_database(request, message, 507)
    elif database_is_down(error):
        message = _("The database can’t be reached for now. Try again in a moment.")
        response = _without_the_database(request, message, 503)
        response["Retry-After"] = "2"
    else:
        message = _("Something went wrong on the server. Try again; the cause is in the server's log.")
        return _without_the_database(request, message, 500)
    # One line in place of Django's traceback, which an outage would repeat for every request.
    _log.error("A request got %d: %s", response.status_code, error)
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


def _without_the_database(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_api(request) or request.headers.get("HX-Request"):
        return error_response(request, message, status)
    # No template: the page's frame reads the database, which may be what failed.
    return HttpResponse(message, content_type="text/plain; charset=utf-8", status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    # Reloading the response to a form would only send the old token again.
    return error_response(request, _("That page was out of date. Open it afresh and try again."), 403)
