from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotation.enums import ItemType
from annotation.item_types.base import TypeRules
from sombench_core.errors import Invalid
from sombench_core.text import clean_list, clean_note


class OpenAnswer(TypeRules):
    """It is answered in one's own words, and its key is a reference answer."""

    code = ItemType.OPEN.value
    someval_code = "Q4"
    key_field = "reference"
    has_options = False
    is_judged = True

    def clean_options(self, options: list[str], language: str) -> list[str]:
        if options:
            raise Invalid({"options": _("An open item has no options.")})
        return []

    def clean_key(self, value: object, option_count: int) -> list[str]:
        if clean_list(value, "answer"):
            raise Invalid({"answer": _("An open item has a reference answer, and no letters.")})
        return []

    def clean_answer(self, value: object, field: str, option_count: int) -> str:
        return clean_note(value, field, required=True)

    def matches(self, answer: Sequence[str], key: Sequence[str]) -> None:
        return None

    def chance(self, option_count: int) -> float:
        """No guess passes a judge."""
        return 0.0
