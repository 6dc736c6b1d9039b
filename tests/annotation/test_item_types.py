"""To add a type, add its module, its member of `ItemType` and a migration. These tests name the other places."""

import re
from itertools import chain, combinations
from pathlib import Path
from typing import get_args

import pytest

from annotation.enums import ItemType
from annotation.importing.parsing.field_labels import _SYNONYMS as SPELLINGS
from annotation.item_types import JUDGED_TYPES, TYPES, type_rules
from annotation.item_types.base import TypeRules
from evaluation.asking import prompts
from generation.scenarios.working import _OPTION_COUNT, ITEM_SET
from generation.writing.reply_schemas import WrittenItem
from releases.formats.dataset import COLUMNS
from releases.formats.shipped import harness_task
from sombench_core.errors import Invalid
from sombench_core.reading.answers import read_answer

ROOT = Path(__file__).parents[2]
WITH_OPTIONS = {code for code, rules in TYPES.items() if rules.has_options}
WITH_OWN_OPTIONS = {code for code, rules in TYPES.items() if rules.has_own_options}
CHINESE_SPELLINGS = {word: code for word, code in SPELLINGS["type"].items() if not word.isascii()}
# Each table, the types that it has, and those that it needs.
TABLES = {
    "annotation.item_types.TYPES": (TYPES, ItemType.values),
    "annotation.importing.parsing.field_labels._SYNONYMS": (CHINESE_SPELLINGS.values(), TYPES),
    "releases.formats.dataset.COLUMNS": (re.findall(r"\w+", {row[0]: row[2] for row in COLUMNS}["type"]), TYPES),
    "generation.writing.reply_schemas.WrittenItem": (get_args(WrittenItem.model_fields["type"].annotation), TYPES),
    "generation.scenarios.working.ITEM_SET": (ITEM_SET, TYPES),
    "generation.scenarios.working._OPTION_COUNT": (_OPTION_COUNT, WITH_OWN_OPTIONS),
    **{
        f"{module.__name__}.WORDS.{language}": (words, WITH_OPTIONS)
        for module in (prompts, harness_task)
        for language, words in module.WORDS.items()
    },
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_that_is_keyed_by_type_has_every_type(table):
    has, needs = TABLES[table]
    assert set(needs) - set(has) == set(), f"Add these to {table}."


@pytest.mark.parametrize("code", sorted(WITH_OPTIONS))
def test_the_shipped_reader_agrees_on_how_many_options_may_be_chosen(code):
    """`sombench_core.reading` is copied into releases, so it can't ask the type."""
    read = read_answer("\\boxed{A, B}", item_type=code, options=["x", "y", "z"])
    assert read == (["A", "B"] if type_rules(code).allows_several else None)


def test_open_is_the_only_type_that_is_judged_or_has_no_options():
    assert set(JUDGED_TYPES) == TYPES.keys() - WITH_OPTIONS == {"open"}, (
        "releases.formats.shipped and the links of evaluation.reports.report_tables name this type. "
        "evaluation.asking.ask has every answer in words judged, and a study takes only letters."
    )


def test_judgment_is_the_only_type_with_fixed_options():
    assert {"judgment"} == WITH_OPTIONS - WITH_OWN_OPTIONS, (
        "annotation.views.item_forms and annotation.importing.parsing.rows fill in only this type's options."
    )


def test_no_other_code_compares_a_type_with_a_name():
    name = r"""(ItemType\.[A-Z]+\b|["'](single|multi|judgment)["'])"""
    comparison = re.compile(rf"""([=!]=|\bin) [(\[{{]?{name}|type\W* ([=!]=|~=) ?["']open["']""")
    apps = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name != "tests"]
    paths = chain(*(app.rglob("*.py") for app in apps), (ROOT / "templates").rglob("*.html"))
    frozen = re.compile("reader_v1|sombench_core/reading|formats/shipped|migrations")
    found = [path for path in paths if not frozen.search(path.as_posix()) and comparison.search(path.read_text())]
    assert apps and found == [], "Ask annotation.item_types.type_rules instead."


@pytest.mark.parametrize("code", ["ranking", "Single", "", None, ["single"]])
def test_an_unknown_type_is_refused(code):
    with pytest.raises(Invalid, match="isn't one of: single, multi, judgment, open"):
        type_rules(code)


def test_each_type_states_what_has_no_default_and_has_a_someval_code_of_its_own():
    assert [name for rules in TYPES.values() for name in TypeRules.__annotations__ if not hasattr(rules, name)] == []
    assert len({rules.someval_code for rules in TYPES.values()}) == len(TYPES)


@pytest.mark.parametrize("code", TYPES)
def test_the_public_part_holds_no_key(code):
    keyed = {type_rules(code).key_field, "answer", "reference", "rationale", "evidence", "option_reasons", "paradigm"}
    assert not keyed & set(type_rules(code).public_fields)


@pytest.mark.parametrize("code", sorted(WITH_OPTIONS))
def test_chance_is_the_share_of_the_well_formed_answers_that_match(code):
    rules, answers = type_rules(code), []
    for letters in chain(*(combinations("ABC", size) for size in range(4))):
        try:
            answers.append(rules.clean_answer(list(letters), "answer", 3))
        except Invalid:
            continue
    assert rules.chance(3) == sum(rules.matches(each, answers[0]) for each in answers) / len(answers)
