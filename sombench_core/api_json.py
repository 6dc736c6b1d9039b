"""How the API reads and writes JSON, whatever a client sends."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError

from sombench_core.errors import Invalid
from sombench_core.text import is_storable, printable

MAX_DEPTH = 40


def _too_deep(value: Any) -> bool:
    level = [value]
    for _depth in range(MAX_DEPTH):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [inner for container in containers for inner in container]
    return bool(level)


def _check_text(value: Any, path: tuple[str, ...] = ()) -> None:
    """Refuses the first NUL or lone surrogate, by its field. What is in a list goes by the list's name."""
    if isinstance(value, dict):
        for name, inner in value.items():
            for each in (name, inner):
                _check_text(each, (*path, printable(name)))
    elif isinstance(value, list):
        for inner in value:
            _check_text(inner, path)
    elif isinstance(value, str) and not is_storable(value):
        raise Invalid({".".join(path) or "body": _("This holds a NUL or a broken Unicode character.")})


class JSONParser(parsers.BaseParser):
    """Not a subclass of the framework's, which is held to the ordinary size limit even on a route for uploads."""

    media_type = "application/json"

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = parsers.JSONParser().parse(*args, **kwargs)
            if not _too_deep(data):
                _check_text(data)
                return data
        except RecursionError:
            pass
        raise ParseError(_("This is nested more than %(limit)d deep.") % {"limit": MAX_DEPTH})


class MultiPartParser(parsers.MultiPartParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        parsed = super().parse(*args, **kwargs)
        # U+FFFD is what Django has made of bytes that aren't UTF-8.
        _check_text({name: [each.replace("\ufffd", "\0") for each in values] for name, values in parsed.data.lists()})
        return parsed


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
    """Each route has one form of response, so `Accept: application/zip` on a download is no reason to refuse."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type
