"""How the API reads and writes JSON, whatever a client sends."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError

MAX_DEPTH = 40


def _too_deep(value: Any) -> bool:
    level = [value]
    for _depth in range(MAX_DEPTH):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [inner for container in containers for inner in container]
    return bool(level)


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            if not _too_deep(data):
                return data
        except RecursionError:
            pass
        raise ParseError(_("This is nested more than %(limit)d deep.") % {"limit": MAX_DEPTH})


class _AsciiRenderer(renderers.JSONRenderer):
    ensure_ascii = True


class JSONRenderer(renderers.JSONRenderer):
    def render(self, *args: Any, **kwargs: Any) -> bytes:
        try:
            return super().render(*args, **kwargs)
        except UnicodeEncodeError:
            # An error that quotes a lone surrogate back.
            return _AsciiRenderer().render(*args, **kwargs)


class OneRenderer(negotiation.DefaultContentNegotiation):
    """Each route has one form of reply, so `Accept: application/zip` on a download is no reason to refuse."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type
