"""A release's licence, authors and web address, as the lead states them. They have no defaults."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.utils.translation import gettext as _

from releases.layout import KNOWN_LICENCES
from sombench_core.errors import Invalid
from sombench_core.text import clean_text

MOST_AUTHORS = 100


def _one_line(value: str, field: str) -> str:
    return " ".join(clean_text(value, field, limit=300).split())


def clean_about(given: Mapping[str, Any]) -> dict[str, Any]:
    """The manifest's `about`, from the `licence`, `authors` and `url` among these values."""
    if len(given.get("authors", ())) > MOST_AUTHORS:
        raise Invalid({"authors": _("Name at most %(most)s authors.") % {"most": MOST_AUTHORS}})
    licence = _one_line(given.get("licence", ""), "licence")
    spelt = re.sub(r"[ _]", "-", licence).lower()
    licence = next((name for name in KNOWN_LICENCES if name.lower() == spelt), licence)
    authors = [name for each in given.get("authors", ()) if (name := _one_line(each, "authors"))]
    if url := _one_line(given.get("url", ""), "url"):
        try:
            URLValidator(schemes=["http", "https"])(url)
        except ValidationError:
            raise Invalid({"url": _("Give a whole web address, such as https://example.org/benchmark.")}) from None
    return {"licence": licence or None, "authors": authors, "url": url or None}
