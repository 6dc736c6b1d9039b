"""Finding the client's address behind a proxy, and refusing an unknown host name."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.utils import translation
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from sombench_site.views.errors import error_response


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip().partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _client(peer: str, forwarded: str) -> str:
    """Each proxy appends the address that it heard from. Entries left of the first untrusted address may be forged."""
    client = _parsed(peer)
    for hop in map(_parsed, reversed(forwarded.split(","))):
        if client is None or hop is None or not any(client in network for network in settings.TRUSTED_PROXIES):
            break
        client = hop
    return str(client or peer)


class ClientAddress(MiddlewareMixin):
    """Makes REMOTE_ADDR the person's address, which is what lockouts and limits read."""

    def process_request(self, request: HttpRequest) -> None:
        if settings.TRUSTED_PROXIES and (forwarded := request.META.get("HTTP_X_FORWARDED_FOR")):
            request.META["REMOTE_ADDR"] = _client(request.META.get("REMOTE_ADDR", ""), forwarded)


class KnownHost(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            request.get_host()
        except DisallowedHost:
            host = split_domain_port(request.META.get("HTTP_HOST", ""))[0][:100] or "?"
            with translation.override(translation.get_language_from_request(request)):
                message = _(
                    "This site doesn't answer at the address %(host)s. Use the address that you were given, or ask "
                    "whoever runs the server to add %(host)s to SOMBENCH_ALLOWED_HOSTS and start it again."
                )
                return error_response(request, message % {"host": host}, 400)
        return None
