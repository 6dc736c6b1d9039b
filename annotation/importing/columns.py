"""Which column of a row holds which field of the item record."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotation.content import LETTERS, detect_language
from sombench_core.errors import Invalid
from sombench_core.text import printable

RECORD_FIELDS = (
    "story", "question", "type", "options", "answer", "reference", "rationale", "perspective", "length", "variant",
    "id", "revision", "source_id", "scenario_id", "family_id", "parent_id",
    "paradigm", "language", "evidence", "knowledge", "option_reasons", "origin", "meta",
)  # fmt: skip
_OTHER_NAMES = {
    "story": "scenario context passage 故事 情境 情景 场景",
    "question": "问题 题干 题目",
    "type": "questiontype 题型",
    "options": "choices 选项",
    "answer": "answers key correctanswer 答案 正确答案",
    "reference": "referenceanswer 参考答案",
    "rationale": "explanation 解析 理由",
}


def _plain(header: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", header)).lower()


_FIELD_BY_NAME = {_plain(field): field for field in RECORD_FIELDS} | {
    name: field for field, names in _OTHER_NAMES.items() for name in names.split()
}


@dataclass(frozen=True)
class Columns:
    """`fields` maps a field, or an option's letter, to its column. `language` is set if the row has two."""

    fields: dict[str, str]
    unused: list[str]
    language: str

    @property
    def letters(self) -> list[str]:
        return sorted(name for name in self.fields if len(name) == 1)


def clean_mapping(pairs: Sequence[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _equals, column = pair.partition("=")
        if field.strip() not in RECORD_FIELDS or not column:
            message = _("Write FIELD=COLUMN, not “%(pair)s”. The fields are: %(fields)s.")
            raise Invalid({"map": message % {"pair": printable(pair), "fields": ", ".join(RECORD_FIELDS)}})
        mapping[field.strip()] = column
    return mapping


def _field_of(header: str) -> str | None:
    # A header may say the same thing on two lines, in two languages.
    for name in map(_plain, [header, *header.splitlines()]):
        if name in _FIELD_BY_NAME:
            return _FIELD_BY_NAME[name]
        if option := re.fullmatch(r"(?:option|choice|选项)([a-z])|([a-h])(?:选项)?", name):
            return (option[1] or option[2]).upper()
    return None


def _keep_to_one_language(fields: dict[str, str], candidates: dict[str, list[str]], language: str) -> None:
    """A column that is absent in the chosen language must not be filled in from the other."""
    letters = [field for field in fields if len(field) == 1]
    if any(len(candidates[letter]) > 1 for letter in letters):
        for letter in letters:
            if detect_language(fields[letter]) != language:
                del fields[letter]
    for field in candidates.keys() & {"story", "question"}:
        if detect_language(fields[field]) != language:
            raise Invalid({field: _("This is given only in the other language.")})


def find_columns(headers: Sequence[str], *, language: str, mapping: Mapping[str, str]) -> Columns:
    fields = {}
    for field, column in mapping.items():
        named = [header for header in headers if header == column] or [
            each for each in headers if _plain(each) == _plain(column)
        ]
        if named:
            fields[field] = named[0]
    candidates: dict[str, list[str]] = {}
    for header in headers:
        found = _field_of(header)
        if found and found not in mapping and header not in fields.values():
            candidates.setdefault(found, []).append(header)
    bilingual = False
    for field, options in candidates.items():
        if len({detect_language(header) for header in options}) > 1:
            options = [header for header in options if detect_language(header) == language]
            bilingual = bilingual or field in ("story", "question")
        if len(options) > 1 and field not in options:
            message = _("Several columns could hold this: %(columns)s. Name one with FIELD=COLUMN.")
            raise Invalid({field: message % {"columns": ", ".join(map(printable, options))}})
        fields[field] = field if field in options else options[0]
    if bilingual:
        _keep_to_one_language(fields, candidates, language)
    if "options" in fields:
        fields = {field: header for field, header in fields.items() if field not in set(LETTERS)}
    unused = [header for header in headers if header not in fields.values()]
    return Columns(fields, unused, language if bilingual else "")
