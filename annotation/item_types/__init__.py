"""What each item type means, one module a type. Other code asks `type_rules`, and tests no type's name. Pure."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotation.item_types.base import TypeRules
from annotation.item_types.judgment import JUDGMENT_OPTIONS, Judgment
from annotation.item_types.multi import MultiSelect
from annotation.item_types.open import OpenAnswer
from annotation.item_types.single import SingleChoice
from sombench_core.errors import Invalid
from sombench_core.text import printable

TYPES = {rules.code: rules for rules in (SingleChoice(), MultiSelect(), Judgment(), OpenAnswer())}
JUDGED_TYPES = tuple(code for code, rules in TYPES.items() if rules.is_judged)


def type_rules(code: object) -> TypeRules:
    if isinstance(code, str) and code in TYPES:
        return TYPES[code]
    names = {"value": printable(str(code), 40), "allowed": ", ".join(TYPES)}
    raise Invalid({"type": _("“%(value)s” isn't one of: %(allowed)s.") % names})


def unknown_type(code: object) -> str:
    """For `verify`: what to say of a type that it can't check, if this is one. A later version may have written it."""
    return "" if code in TYPES else f"its type, {printable(repr(code), 40)}, is unknown to this version of sombench"


def inferred_type(values: Mapping[str, Any]) -> str:
    """For an item that doesn't state its type."""
    options, answer = values.get("options"), values.get("answer") or []
    if not options:
        return OpenAnswer.code
    if options in JUDGMENT_OPTIONS.values():
        return Judgment.code
    return MultiSelect.code if len(answer) > 1 else SingleChoice.code
