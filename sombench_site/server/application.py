from collections.abc import Callable
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.utils.http import parse_header_parameters


def make_application() -> Callable[..., Any]:
    """Django's, which ignores a charset that it doesn't know, but crashes on a codec that isn't for text."""
    django = get_wsgi_application()

    def call(environ: dict[str, Any], start_response: Any) -> Any:
        try:
            charset = parse_header_parameters(environ.get("CONTENT_TYPE", ""))[1].get("charset", "utf-8")
            b"\xff".decode(charset, "replace")
        except (LookupError, ValueError):
            environ["CONTENT_TYPE"] = environ["CONTENT_TYPE"].partition(";")[0]
        response = django(environ, start_response)
        if environ["REQUEST_METHOD"] != "HEAD":
            return response
        response.close()  # waitress would send the body
        return []

    return call
