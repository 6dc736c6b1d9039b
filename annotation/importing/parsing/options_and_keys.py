"""Options and keys as people write them. What could mean two things is refused, never guessed."""

import re
import unicodedata
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.enums import KeyBase
from annotation.importing.options import hinted
from sombench_core.errors import Invalid
from sombench_core.text import clean_text, printable

# A row's values, by field.
Values = dict[str, Any]
# Two more entries in them, for what a row gives for each option. The first says where each option stood in the row,
# if it has moved, and is empty if they stood in no order. The second says that a letter doesn't tell the option.
WRITTEN_ORDER, UNCLEAR_LETTERS = "written_order", "unclear_letters"
_JUDGMENT_WORDS = {
    "A": "是 是的 对 正确 √ ✓ yes true",
    "B": "否 不是 不对 错 错误 × ✗ no false",
    "C": "无法确定 无法判断 不能确定 不确定 cannottell can'ttell cannotbedetermined undetermined unknown",
}
_JUDGMENT_LETTER = {word: letter for letter, words in _JUDGMENT_WORDS.items() for word in words.split()}
_SPACES_AND_STOPS = re.compile(r"[\s。.]")
# Word processors and phones curl quotes as they are typed.
_CURLY = re.compile("[‘’ʼ´`“”]")
_STRAIGHT = str.maketrans("‘’ʼ´`“”", "'''''\"\"")
# After the label's own mark, a stray second one is part of the label too: "C. : text", "D.. text".
_LABEL = re.compile(
    r"(?:[(（\[【]([A-Za-zＡ-Ｚ])[)）\]】]|([A-Za-zＡ-Ｚ])\s*[.．:：、)）])(?:\s*[:：]|\.(?=\s))?\s*(?=\S)"
)
# A capital with no mark after it, as in "A仓库" or "A - box". It may be a label, or someone's name.
_BARE_LABEL = re.compile(r"([A-Z])(?![A-Za-z0-9])[\s\-–—]*(.+)", re.DOTALL)


class UnclearBase(Invalid):
    """A numeric key that could count from 0 or from 1. `proves` holds the base that this key shows, if any."""

    def __init__(self, key: str, proves: set[str]) -> None:
        message = _(
            "“%(key)s” could count the options from 0 or from 1. Write the option's letter, or say what a number means."
        )
        super().__init__({"answer": hinted(message % {"key": key}, "--key-base 0, 1 or text")})
        self.proves = proves


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def fold(text: str) -> str:
    """Full-width letters and digits become plain ones."""
    return unicodedata.normalize("NFKC", text).strip()


def _comparable(text: str) -> str:
    return fold(text.translate(_STRAIGHT) if _CURLY.search(text) else text).lower()


def cell_text(value: Any, field: str) -> str:
    """A number in a cell is the text that it shows."""
    if value is None:
        return ""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return str(int(value) if value == int(value) else value)
    return clean_text(value, field)


def judgment_letter(value: Any) -> str | None:
    return _JUDGMENT_LETTER.get(_SPACES_AND_STOPS.sub("", _comparable(str(value))))


def by_letter(value: dict[str, Any], field: str) -> list[Any]:
    """`{"A": …, "B": …}` as a list."""
    lettered = {fold(letter).upper(): text for letter, text in value.items()}
    if len(lettered) < len(value) or not lettered.keys() <= set(LETTERS):
        raise Invalid({field: _("This must be a list, or an object with the keys A, B, C and so on.")})
    return [lettered.get(letter) for letter in LETTERS[: LETTERS.index(max(lettered)) + 1]] if lettered else []


def label_of(option: str) -> str:
    return fold(found[1] or found[2]).upper() if (found := _LABEL.match(option)) else ""


def without_label(option: str) -> str:
    return option[found.end() :] if (found := _LABEL.match(option)) else option


def read_options(value: Any, *, keep_labels: bool) -> list[str]:
    if isinstance(value, dict):
        value = by_letter(value, "options")
    if value in (None, ""):
        return []
    if not isinstance(value, list):
        raise Invalid({"options": _("This must be a list.")})
    options = [cell_text(option, "options") for option in value]
    while options and not options[-1]:
        options.pop()
    if keep_labels:
        return options
    labelled = [index for index, option in enumerate(options[: len(LETTERS)]) if label_of(option) == LETTERS[index]]
    # One "A. Smith" among plain options is a name.
    if len(labelled) == 1 and without_label(options[labelled[0]])[0].isascii():
        return options
    return [without_label(option) if index in labelled else option for index, option in enumerate(options)]


def _letter_at(key: str, options: list[str], base: str, inferred: bool) -> str:
    """If the base was inferred from other rows, a key that is also an option's text is still unclear."""
    index = int(key) - int(base or 0)
    is_text = key in map(fold, options)
    if not base or (is_text and inferred):
        proves = {KeyBase.ZERO.value} if index == 0 else {KeyBase.ONE.value} if index == len(options) else set()
        raise UnclearBase(key, set() if is_text else proves)
    if not 0 <= index < len(options):
        message = _("Counted from %(base)s, there is no option %(key)s.")
        raise Invalid({"answer": message % {"base": base, "key": key}})
    return LETTERS[index]


def _letters_of(value: Any, options: list[str], judgment: bool, base: str, inferred: bool) -> list[str]:
    text = str(value).lower() if isinstance(value, bool) else cell_text(value, "answer")
    if len(text) == 1 and text in LETTERS[: len(options)]:
        return [text]
    folded = fold(text)
    bare = re.sub(r"[\s,，、;/&+.:。()\[\]'\"和与]|\band\b", "", folded)
    letters = list(bare.upper()) if re.fullmatch(r"[A-Za-z]+", bare) else []
    if len(letters) == 1 and (letters[0] in LETTERS[: len(options)] or text not in options):
        return letters
    if folded.isdecimal() and len(folded) < 10 and base != KeyBase.TEXT and (base or int(folded) <= len(options)):
        return [_letter_at(folded, options, base, inferred)]
    if options.count(text) == 1:
        return [LETTERS[options.index(text)]]
    for wanted in (text, without_label(text)):
        named = [LETTERS[index] for index, option in enumerate(options) if _comparable(option) == _comparable(wanted)]
        if len(named) == 1 and (wanted == text or label_of(text) == named[0]):
            return named
    if judgment and (meaning := judgment_letter(text)):
        return [LETTERS[index] for index, option in enumerate(options) if judgment_letter(option) == meaning]
    # "A、F" is letters, one of them wrong; "Bad" is a word.
    if (
        letters
        and len(set(letters)) == len(letters)
        and (bare.isupper() or bare != folded or letters == sorted(letters))
    ):
        return letters
    raise Invalid(
        {"answer": _("“%(key)s” is neither option letters nor one option's text.") % {"key": printable(text, 40)}}
    )


def read_key(value: Any, options: list[str], *, judgment: bool, base: str = "", inferred: bool = False) -> list[str]:
    letters: set[str] = set()
    unclear = []
    for part in as_list(value):
        try:
            if part not in (None, ""):
                letters.update(_letters_of(part, options[: len(LETTERS)], judgment, base, inferred))
        except UnclearBase as error:
            unclear.append(error)
    if unclear:
        unclear[0].proves = set().union(*(error.proves for error in unclear))
        raise unclear[0]
    if len(options) == len(value if isinstance(value, list) else ()) > 2 and set(map(str, value)) == {"0", "1"}:
        raise Invalid({"answer": _("This seems to mark each option with 0 or 1. Write the right options' letters.")})
    return sorted(letters)


def _named_letters(key: Any, options: list[str]) -> list[str]:
    """The letters that the key names. None if it is an option's text, since the labels then don't matter."""
    parts = [str(part).strip() for part in as_list(key)]
    try:
        return read_key([part for part in parts if part not in options], [""] * len(options), judgment=False)
    except Invalid:
        return []


def _is_number(key: Any) -> bool:
    return any(re.fullmatch(r"\d+", fold(str(part))) for part in as_list(key))


def _check_bare_labels(key: Any, options: list[str]) -> None:
    """Refuses an unclear key where three or more different options begin with A, B, C… out of order."""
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


def options_by_label(values: Values, notes: list[str]) -> list[str]:
    """The options without their labels, in the labels' order, since a key names a label. Their reasons move too."""
    given, key = values.get("options"), values.get("answer")
    options = read_options(given, keep_labels=True)
    labels, places = list(map(label_of, options)), list(LETTERS[: len(options)])
    if isinstance(given, dict) and list(given) != sorted(given):
        values.setdefault(WRITTEN_ORDER, [])
    if not any(labels):
        _check_bare_labels(key, options)
        return options
    moved = {label: place for label, place in zip(labels, places, strict=False) if label and label != place}
    # One "B. Smith" among plain options is a name.
    if not moved or (sum(map(bool, labels)) == 1 and without_label(options[labels.index(max(labels))]).isascii()):
        return read_options(options, keep_labels=False)
    unclear = _("The options are labelled %(labels)s, so the key could mean two of them. Mend the labels.")
    refusal = Invalid({"options": unclear % {"labels": ", ".join(label or "–" for label in labels)}})
    unclear_letters = {*moved, *(place for label, place in moved.items() if label in LETTERS[: len(options) + 1])}
    named = unclear_letters & set(_named_letters(key, options))
    # An option in the column B may have the label C.
    if named and (isinstance(given, dict) or sorted(labels) != places):
        raise refusal
    if sorted(labels) != places:
        return read_options(options, keep_labels=False)
    if _is_number(key):
        raise refusal
    order = [labels.index(place) for place in places]
    values |= {WRITTEN_ORDER: order, UNCLEAR_LETTERS: isinstance(given, dict)}
    if isinstance(reasons := values.get("option_reasons"), list) and len(reasons) == len(order):
        values["option_reasons"] = [reasons[index] for index in order]
    notes.append(_("The options' labels are out of order. The options are put in their order."))
    return [without_label(options[index]) for index in order]
