from django.utils.translation import gettext as _

from annotation.enums import ItemType
from annotation.item_types.base import TypeRules
from sombench_core.errors import Invalid

JUDGMENT_OPTIONS = {"zh": ["是", "否", "无法确定"], "en": ["Yes", "No", "Cannot tell"]}


class Judgment(TypeRules):
    """The question is a statement, which the story shows to be true or false, or leaves open."""

    code = ItemType.JUDGMENT.value
    someval_code = "Q3"
    fixed_options = JUDGMENT_OPTIONS
    is_yes_no = True
    cannot_tell = "C"

    def clean_options(self, options: list[str], language: str) -> list[str]:
        if options and options not in self.fixed_options.values():
            fixed = " / ".join(self.fixed_options[language])
            raise Invalid({"options": _("A judgment item's options are always: %(options)s.") % {"options": fixed}})
        return list(self.fixed_options[language])
