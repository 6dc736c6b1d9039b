"""Options and keys as people write them. What could mean two things is refused, never guessed."""

import re
import unicodedata
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.importing.hints import hinted
from annotation.importing.options import KeyBase
from sombench_core.errors import Invalid
from sombench_core.text import clean_text, printable

_JUDGMENT_WORDS = {
    "A": "是 是的 对 正确 √ ✓ yes true",
    "B": "否 不是 不对 错 错误 × ✗ no false",
    "C": "无法确定 无法判断 不能确定 不确定 cannottell can'ttell cannotbedetermined undetermined unknown",
}
_JUDGMENT_LETTER = {word: letter for letter, words in _JUDGMENT_WORDS.items() for word in words.split()}
_NOT_OF_A_WORD = re.compile(r"[\s。.]")
# Word processors and phones curl quotes as they are typed.
_CURLY = re.compile("[‘’ʼ´`“”]")
_STRAIGHT = str.maketrans("‘’ʼ´`“”", "'''''\"\"")
# After the label's own mark, a stray second one is part of the label too: "C. : text", "D.. text".
_LABEL = re.compile(
    r"(?:[(（\[【]([A-Za-zＡ-Ｚ])[)）\]】]|([A-Za-zＡ-Ｚ])\s*[.．:：、)）])(?:\s*[:：]|\.(?=\s))?\s*(?=\S)"
)


class UnclearBase(Invalid):
    """`proves` holds the base that this key alone would show, if any."""

    def __init__(self, key: str, proves: set[str]) -> None:
        message = _(
            "“%(key)s” could count the options from 0 or from 1. Write the option's letter, or say what a number means."
        )
        super().__init__({"answer": hinted(message % {"key": key}, "--key-base 0, 1 or text")})
        self.proves = proves


def fold(text: str) -> str:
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
    return _JUDGMENT_LETTER.get(_NOT_OF_A_WORD.sub("", _comparable(str(value))))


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
    labels = [_LABEL.match(option) for option in options]
    fitting = [
        label if label and fold(label[1] or label[2]).upper() == LETTERS[index : index + 1] else None
        for index, label in enumerate(labels)
    ]
    # One "A. Smith" among plain options is a name.
    found = [label for label in fitting if label]
    if len(found) == 1 and found[0].string[found[0].end()].isascii():
        return options
    return [option[label.end() :] if label else option for option, label in zip(options, fitting, strict=True)]


def _letter_at(key: str, options: list[str], base: str, sure: bool) -> str:
    """`sure` is false for a base that other rows showed, which can't tell a place from an option that is a number."""
    index = int(key) - int(base or 0)
    is_text = key in map(fold, options)
    if not base or (is_text and not sure):
        proves = {KeyBase.ZERO.value} if index == 0 else {KeyBase.ONE.value} if index == len(options) else set()
        raise UnclearBase(key, set() if is_text else proves)
    if not 0 <= index < len(options):
        message = _("Counted from %(base)s, there is no option %(key)s.")
        raise Invalid({"answer": message % {"base": base, "key": key}})
    return LETTERS[index]


def _letters_of(value: Any, options: list[str], judgment: bool, base: str, sure: bool) -> list[str]:
    text = str(value).lower() if isinstance(value, bool) else cell_text(value, "answer")
    if len(text) == 1 and text in LETTERS[: len(options)]:
        return [text]
    folded = fold(text)
    bare = re.sub(r"[\s,，、;/&+.:。()\[\]'\"和与]|\band\b", "", folded)
    letters = list(bare.upper()) if re.fullmatch(r"[A-Za-z]+", bare) else []
    if len(letters) == 1 and (letters[0] in LETTERS[: len(options)] or text not in options):
        return letters
    if folded.isdecimal() and len(folded) < 10 and base != KeyBase.TEXT and (base or int(folded) <= len(options)):
        return [_letter_at(folded, options, base, sure)]
    if options.count(text) == 1:
        return [LETTERS[options.index(text)]]
    label = _LABEL.match(text)
    for wanted in (text, text[label.end() :] if label else text):
        named = [LETTERS[index] for index, option in enumerate(options) if _comparable(option) == _comparable(wanted)]
        if len(named) == 1 and (wanted == text or not label or fold(label[1] or label[2]).upper() == named[0]):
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


def read_key(value: Any, options: list[str], *, judgment: bool, base: str = "", sure: bool = True) -> list[str]:
    letters: set[str] = set()
    unclear = []
    for part in value if isinstance(value, list) else [value]:
        try:
            if part not in (None, ""):
                letters.update(_letters_of(part, options[: len(LETTERS)], judgment, base, sure))
        except UnclearBase as error:
            unclear.append(error)
    if unclear:
        unclear[0].proves = set().union(*(error.proves for error in unclear))
        raise unclear[0]
    if len(options) == len(value if isinstance(value, list) else ()) > 2 and set(map(str, value)) == {"0", "1"}:
        raise Invalid({"answer": _("This seems to mark each option with 0 or 1. Write the right options' letters.")})
    return sorted(letters)
