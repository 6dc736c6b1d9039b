"""The words that people read and write for the item record's fields, and for their fixed values."""

from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import TextChoices
from django.utils import translation
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.enums import Language
from annotation.content import LETTERS, codes_of
from annotation.enums import ItemType, Length, Perspective, Skill, Variant
from annotation.importing.column_names import WRONG
from annotation.importing.options import on_a_page
from annotation.importing.parsing.options_and_keys import cell_text, fold
from annotation.item_types import TYPES
from sombench_core.errors import Invalid

MAIN_LABELS = {"story": _("Story"), "question": _("Question"), "type": _("Type"), "answer": _("Key")}
OTHER_LABELS = {
    "options": _("All options in one column"),
    WRONG: _("Wrong answers"),
    "reference": _("Reference answer"),
    "points": _("Scoring points"),
    "rationale": _("Rationale"),
    "evidence": _("Evidence"),
    "paradigm": _("Paradigm"),
    "perspective": _("Perspective"),
    "length": _("Length"),
    "language": _("Language"),
    "variant": _("Variant"),
    "turn": _("Turn"),
    "event": _("Event"),
    "reactions": _("Reactions"),
    "skill": _("Skill"),
    "moves": _("Moves"),
}
CHOICES: dict[str, type[TextChoices]] = {
    "type": ItemType, "perspective": Perspective, "length": Length, "language": Language, "variant": Variant,
}  # fmt: skip
_CODED: dict[str, type[TextChoices]] = CHOICES | {"skill": Skill}
_SYNONYMS = {
    "type": {
        "单选": "single", "单选题": "single", "single_choice": "single",
        "多选": "multi", "多选题": "multi", "multi_select": "multi",
        "判断": "judgment", "判断题": "judgment", "judgement": "judgment",
        "开放": "open", "开放题": "open", "问答题": "open", "简答题": "open",
        "单项选择": "single", "单项选择题": "single", "多项选择": "multi", "多项选择题": "multi",
        "不定项选择题": "multi", "short_answer": "open",
        "是非题": "judgment", "true_false": "judgment", "true/false": "judgment", "yes/no": "judgment",
        "问答": "open", "简答": "open", "主观题": "open", "开放式": "open", "open_ended": "open",
        **{rules.someval_code.lower(): code for code, rules in TYPES.items()},
        # These leave it to the key whether one option is right or several.
        "选择题": "", "multiple_choice": "", "mcq": "",
    },
    "perspective": {
        "first": "first_person", "third": "third_person", "第一人称": "first_person", "第三人称": "third_person",
    },
    "length": {"短": "short", "长": "long"},
    "language": {"中文": "zh", "chinese": "zh", "zh_cn": "zh", "zh_hans": "zh", "英文": "en", "english": "en"},
    "variant": {"base": "original", "hardest": "hardened"},
    "skill": {"提问": "ask", "追问": "ask", "请示": "defer", "修复": "repair", "更新": "update", "坚守": "hold"},
}  # fmt: skip


def field_label(field: str) -> str:
    if len(field) == 1 and field in LETTERS:
        return gettext("Option %(letter)s") % {"letter": field}
    name, _dot, letter = field.partition(".")
    if letter and name in OTHER_LABELS:
        return f"{OTHER_LABELS[name]} {letter}"
    return str((MAIN_LABELS | OTHER_LABELS).get(field, ""))


def _as_code(text: str) -> str:
    return fold(text).lower().replace("-", "_").replace(" ", "_")


@cache
def _codes(field: str) -> dict[str, str]:
    """What the pages call a value, in any language, is accepted too."""
    codes = {code: code for code in codes_of(_CODED[field])}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            codes |= {_as_code(str(label)): code for code, label in _CODED[field].choices}
    return codes | _SYNONYMS[field]


def code_of(value: Any, field: str, *, like: str = "") -> str:
    """`like` names another field, whose codes this one holds."""
    if not (text := cell_text(value, field)):
        return ""
    if (code := _codes(like or field).get(_as_code(text))) is None:
        choices = _CODED[like or field]
        allowed = choices.labels if on_a_page() else choices.values
        if choices is Skill and not on_a_page():
            with translation.override("zh-hans"):
                allowed = [f"{skill.value} ({skill.label})" for skill in Skill]
        message = gettext("“%(value)s” isn't one of: %(allowed)s.")
        raise Invalid({field: message % {"value": text[:40], "allowed": ", ".join(map(str, allowed))}})
    return code
