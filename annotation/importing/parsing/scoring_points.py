"""An open item's scoring points, as a file gives them."""

import re
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.parsing.layouts import LIST_START, structure_in
from sombench_core.errors import Invalid

_MARKER = re.compile(r"\s*(?:[(（][0-9][)）]|[0-9][.．](?![0-9])|[0-9][、)）]|[①-⑨]|[-*•·]\s)\s*")
_WEIGHT = re.compile(r"\s*[-+]?[0-9]+(?:[.,][0-9]+)?\s*(?:分|points?|pts?)?\s*", re.I)


def read_points(value: Any) -> list[str] | None:
    """A list of texts, or one text with a point on each line.

    None for anything else: in many question banks a column `points` says how much a question is worth.
    """
    if isinstance(value, str) and isinstance(value := structure_in(value), str):
        if _WEIGHT.fullmatch(value):
            return None
        if LIST_START.match(value):
            raise Invalid(
                {"points": _("This starts like a list, but isn’t valid JSON. Mend it, or write one point a line.")}
            )
        lines = [line for line in value.splitlines() if line.strip()]
        numbered = all(map(_MARKER.match, lines))
        return [_MARKER.sub("", line, count=1) for line in lines] if numbered else lines
    if value is None:
        return []
    return value if isinstance(value, list) and all(isinstance(each, str) for each in value) else None
