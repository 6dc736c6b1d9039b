"""Which column of a row holds which field of the item record."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.export_columns import EXPORT_COLUMNS, META_CHECKSUM
from annotation.importing.column_names import (
    MAKE_A_TURN,
    RECORD_FIELDS,
    WRONG,
    language_of,
    plain,
    rarer_field,
    turn_field,
    usual_field,
)
from annotation.importing.options import hinted
from annotation.turns import TURN_FIELDS
from sombench_core.errors import Invalid
from sombench_core.text import printable

SLOT = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class Columns:
    """`fields` maps a field, or an option's letter, to its column. `language` is set if the row has two."""

    fields: dict[str, str]
    unused: list[str]
    language: str
    wrong: list[str]  # the columns of wrong answers, in a layout that has no list of options
    patterns: dict[str, str]  # a story or a question that is put together from columns
    left_out: frozenset[str]  # the fields that no column is to fill
    inner: dict[str, tuple[str, str]]  # a field that lies in a column's object, as (column, name)
    instead_of: dict[str, str]  # by field, the empty column that another stands in for
    broad: bool  # whether rarer names, and the layouts of tables and other benchmarks, are read too

    @cached_property
    def letters(self) -> list[str]:
        """The option letters, up to the last one given, so that a missing column shifts no option."""
        last = max((name for name in self.fields if len(name) == 1), default="")
        return list(LETTERS[: LETTERS.index(last) + 1]) if last else []

    @cached_property
    def other_keys(self) -> list[str]:
        """The unused columns that are named as a key is."""
        return [name for name in self.unused if rarer_field(name) == "answer"] if "answer" in self.fields else []

    def holds(self, field: str) -> bool:
        return field in self.fields or field in self.patterns or field in self.inner

    @cached_property
    def exported(self) -> bool:
        return "id" in self.fields and "revision" in self.fields

    @cached_property
    def export_headers(self) -> dict[str, str]:
        """The headers of an export's own columns, in whatever case. Empty if the file is no export."""
        found = {name: header for name in EXPORT_COLUMNS if (header := _named(name, self.unused))}
        # The checksum marks an export even if `id` and `revision` were deleted, to import its rows as new items.
        if META_CHECKSUM in found:
            return found
        return {name: name for name in EXPORT_COLUMNS if self.exported and name in self.unused}


def _named(column: str, headers: Sequence[str]) -> str | None:
    return column if column in headers else next((each for each in headers if plain(each) == plain(column)), None)


def _candidates(headers: Sequence[str], *, broad: bool) -> dict[str, list[str]]:
    usual: dict[str, list[str]] = {}
    rarer: dict[str, list[str]] = {}
    for header in headers:
        if found := usual_field(header):
            usual.setdefault(found, []).append(header)
        elif broad and (found := rarer_field(header)):
            rarer.setdefault(found, []).append(header)
    numbered = {int(name): rarer.pop(name) for name in list(rarer) if name.isdecimal()}
    if len(numbered) > 1 and "A" not in usual | rarer and max(numbered) < len(LETTERS):
        rarer |= {LETTERS[number - (0 not in numbered)]: found for number, found in numbered.items()}
    if "A" in usual and "B" in usual:
        rarer.pop("options", None)
    if len(rarer.get("id", ())) > 1:
        del rarer["id"]
    return rarer | usual


def _turn_candidates(headers: Sequence[str], *, broad: bool) -> dict[str, list[str]]:
    usual: dict[str, list[str]] = {}
    rarer: dict[str, list[str]] = {}
    for header in headers:
        if found := turn_field(header, broad=False):
            usual.setdefault(found, []).append(header)
        elif broad and (found := turn_field(header)):
            rarer.setdefault(found, []).append(header)
    return rarer | usual


def _keep_to_one_language(fields: dict[str, str], candidates: dict[str, list[str]], language: str) -> None:
    """A column that is absent in the chosen language must not be filled in from the other."""
    letters = [field for field in candidates if len(field) == 1]
    if any(len(candidates[letter]) > 1 for letter in letters):
        for letter in letters:
            if language_of(fields[letter]) != language:
                del fields[letter]
    for field in candidates.keys() & {"story", "question"}:
        if language_of(fields[field]) != language:
            raise Invalid({field: _("This is given only in the other language.")})


def find_columns(
    headers: Sequence[str], *, language: str, mapping: Mapping[str, str], broad: bool, empty: Collection[str] = ()
) -> Columns:
    """`broad` lets rarer names count too. The `empty` columns give way to their synonyms."""
    fields, patterns, inner = {}, {}, {}
    for field, column in mapping.items():
        if column and (named := _named(column, headers)) is not None:
            fields[field] = named
        elif field in ("story", "question") and (slots := SLOT.findall(column)) and set(slots) <= set(headers):
            patterns[field] = column
        elif field in (*RECORD_FIELDS, *TURN_FIELDS) and (path := column.partition("."))[2] and path[0] in headers:
            inner[field] = (path[0], path[2])
    left_out = frozenset(field for field, column in mapping.items() if not column)
    # Of several files or sheets, only some may have the column that is named.
    settled = {*fields, *patterns, *inner, *left_out} if broad else set(mapping)
    if any(len(field) == 1 for field in fields):
        settled.add("options")
    free = [header for header in headers if header not in fields.values() and header not in empty]
    candidates = {field: found for field, found in _candidates(free, broad=broad).items() if field not in settled}
    of_turn = {
        field: found
        for field, found in _turn_candidates(free, broad=broad).items()
        if field.partition(".")[0] not in settled
    }
    if {field.partition(".")[0] for field in [*fields, *inner, *of_turn]}.issuperset(MAKE_A_TURN):
        candidates |= of_turn
    else:
        fields = {field: header for field, header in fields.items() if field not in TURN_FIELDS}
        inner = {field: place for field, place in inner.items() if field not in TURN_FIELDS}
    wrong = [fields.pop(WRONG)] if WRONG in fields else candidates.pop(WRONG, [])
    bilingual = False
    for field, found in candidates.items():
        if len({language_of(header) for header in found}) > 1:
            found = [header for header in found if language_of(header) == language]
            bilingual = bilingual or field in ("story", "question")
        if len(found) > 1 and field not in found:
            message = hinted(_("Several columns could hold this: %(columns)s. Choose one."), f"--map {field}=COLUMN")
            raise Invalid({field: message % {"columns": ", ".join(map(printable, found))}})
        fields[field] = field if field in found else found[0]
    if bilingual:
        _keep_to_one_language(fields, candidates, language)
    if "options" in fields:
        fields = {field: header for field, header in fields.items() if len(field) > 1}
    if fields.keys() & {"options", "A"}:
        wrong = []
    used = {*fields.values(), *wrong}
    instead_of = {field: header for header in empty if (field := usual_field(header) or "") in candidates}
    unused = [header for header in headers if header not in used and header not in instead_of.values()]
    return Columns(fields, unused, language if bilingual else "", wrong, patterns, left_out, inner, instead_of, broad)
