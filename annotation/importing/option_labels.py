"""Options whose labels aren't the letters of their places. A key's letter names a label."""

import re
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.importing.choices import fold, label_of, read_key, read_options, without_label
from annotation.importing.findings import RowFindings
from annotation.importing.layouts import Values
from sombench_core.errors import Invalid

# A capital with no mark after it, as in "A仓库" or "A - box". It may be a label, or someone's name.
_BARE_LABEL = re.compile(r"([A-Z])(?![A-Za-z0-9])[\s\-–—]*(.+)", re.DOTALL)


def _named_letters(key: Any, options: list[str]) -> list[str]:
    """No letters for a key that is an option's text, which needs no label."""
    parts = [str(part).strip() for part in (key if isinstance(key, list) else [key])]
    try:
        return read_key([part for part in parts if part not in options], [""] * len(options), judgment=False)
    except Invalid:
        return []


def _is_number(key: Any) -> bool:
    return any(re.fullmatch(r"\d+", fold(str(part))) for part in (key if isinstance(key, list) else [key]))


def _check_bare_labels(key: Any, options: list[str]) -> None:
    """Only where three or more different texts each begin with a letter of their own."""
    found = [match for option in options if (match := _BARE_LABEL.match(fold(option)))]
    labels, places = [match[1] for match in found], list(LETTERS[: len(options)])
    if len(options) < 3 or sorted(labels) != places or len({match[2] for match in found}) < len(options):
        return
    moved = {label for label, place in zip(labels, places, strict=True) if label != place}
    if moved and (_is_number(key) or moved & set(_named_letters(key, options))):
        message = _(
            "The options begin with the letters %(labels)s, so the key could mean two of them. "
            "If those are labels, put a full stop after each. If not, give the right option's text as the key."
        )
        raise Invalid({"options": message % {"labels": ", ".join(labels)}})


def options_by_label(values: Values, findings: RowFindings) -> list[str]:
    """The options without their labels, in the labels' order. Their reasons move with them."""
    given, key = values.get("options"), values.get("answer")
    options = read_options(given, keep_labels=True)
    labels, places = list(map(label_of, options)), list(LETTERS[: len(options)])
    if not any(labels):
        _check_bare_labels(key, options)
        return options
    moved = {label: place for label, place in zip(labels, places, strict=False) if label and label != place}
    # One "B. Smith" among plain options is a name.
    if not moved or (sum(map(bool, labels)) == 1 and without_label(options[labels.index(max(labels))]).isascii()):
        return read_options(options, keep_labels=False)
    unclear = _("The options are labelled %(labels)s, so the key could mean two of them. Mend the labels.")
    refusal = Invalid({"options": unclear % {"labels": ", ".join(label or "–" for label in labels)}})
    doubted = {*moved, *(place for label, place in moved.items() if label in LETTERS[: len(options) + 1])}
    named = doubted & set(_named_letters(key, options))
    # An option in the column B may have the label C.
    if named and (isinstance(given, dict) or sorted(labels) != places):
        raise refusal
    if sorted(labels) != places:
        return read_options(options, keep_labels=False)
    if _is_number(key):
        raise refusal
    order = [labels.index(place) for place in places]
    if isinstance(reasons := values.get("option_reasons"), list) and len(reasons) == len(order):
        values["option_reasons"] = [reasons[index] for index in order]
    findings.notes.append(_("The options' labels are out of order. The options are put in their order."))
    return [without_label(options[index]) for index in order]
