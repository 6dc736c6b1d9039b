"""A file as people save it gives the same items as a clean one, or a message that names the place."""

import json
from pathlib import Path

import pytest

from tests.annotation.importing.helpers import exported
from tests.support import rows

CLEAN = (Path(__file__).parent / "files/clean.jsonl").read_text()
RECORDS = [json.loads(line) for line in CLEAN.splitlines()]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("gb18030"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.strip().encode(),
        f"```json\n{CLEAN}```\n".encode(),
        json.dumps(RECORDS, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
        rows.jsonl([{name.upper(): value for name, value in record.items()} for record in RECORDS]),
        rows.jsonl([{name: value for name, value in record.items() if name != "type"} for record in RECORDS]),
    ],
    ids=range(13),
)
def test_every_way_of_saving_the_clean_file_gives_its_four_items_in_two_scenarios(cast, data):
    assert cast.import_bytes(data).counts == {"created": 4, "updated": 0, "unchanged": 0, "invalid": 0}
    found = exported(cast.project)
    assert [{name: record[name] for name in RECORDS[0]} for record in found] == RECORDS
    assert len({record["scenario_id"] for record in found}) == 2


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (rows.single(answer="b"), {"answer": ["B"]}),
        (rows.single(answer="Ｂ．"), {"answer": ["B"]}),
        (rows.single(answer="茶水间的墙上"), {"answer": ["B"]}),
        (rows.single(answer="B. 茶水间的墙上"), {"answer": ["B"]}),
        (rows.single(options=["Good", "Bad", "Sad", "Mad"], answer="bad"), {"answer": ["B"]}),
        (rows.multi(answer="C、A"), {"answer": ["A", "C"]}),
        (rows.multi(answer="A and C", type=""), {"answer": ["A", "C"], "type": "multi"}),
        (rows.single(options=["A. 甲", "B.乙", "C: 丙", "D.. 丁"]), {"options": ["甲", "乙", "丙", "丁"]}),
        (rows.single(options=["A. Smith", "Bo", "Asteria"]), {"options": ["A. Smith", "Bo", "Asteria"]}),
        (rows.single(options={"B": "乙", "A": "甲"}), {"options": ["甲", "乙"]}),
        (rows.single(options=[3, 4.5, float("nan")]), {"options": ["3", "4.5"]}),
        (rows.single(options=["是", "否"], type=None), {"type": "single"}),
        (rows.judgment(answer=False), {"answer": ["B"], "options": ["是", "否", "无法确定"]}),
        (rows.judgment(options=["错", "对"], answer="A"), {"answer": ["B"]}),
        (
            rows.judgment(story="Lin left.", question="She knows.", answer="yes"),
            {"options": ["Yes", "No", "Cannot tell"]},
        ),
        (
            {"question": "为什么？", "answer": "因为她没看见。"},
            {"type": "open", "reference": "因为她没看见。", "story": ""},
        ),
        (rows.single(id=7, 难度="高"), {"source_id": "7", "meta": {"难度": "高"}}),
        (rows.single(story="甲\u2028乙\r\n丙"), {"story": "甲\u2028乙\n丙"}),
        (rows.single(knowledge={"林晓": "以为在抽屉"}), {"knowledge": [{"who": "林晓", "knows": "以为在抽屉"}]}),
    ],
)
def test_values_are_read_as_people_write_them(cast, given, expected):
    cast.load(given)
    [record] = exported(cast.project)
    assert {name: record[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("bad", "column", "words"),
    [
        (rows.multi(answer="A、F"), "answer", "F"),
        (rows.single(answer=["A", "B"]), "answer", "exactly one"),
        (rows.single(answer=1), "answer", "from 0 or from 1"),
        (rows.single(answer="Bad"), "answer", "neither"),
        (rows.single(answer="A. 仓库"), "answer", "neither"),
        (rows.single(answer=None), "answer", "exactly one"),
        (rows.single(options=["甲", None, "丙"]), "options", "B is empty"),
        (rows.single(options=["甲"]), "options", "two"),
        (rows.single(options="甲|乙"), "options", "list"),
        ({"question": "谁？", "answer": "B"}, "options", "no options"),
        (rows.judgment(options=["甲", "乙", "丙"]), "options", "always"),
        (rows.judgment(options=["是", "否"], answer="C"), "answer", "C"),
        (rows.open_item(reference=""), "reference", "empty"),
        (rows.single(question=" "), "question", "empty"),
        (rows.single(question=["谁"]), "question", "text"),
        (rows.single(question="问" * 20_001), "question", "longer"),
        (rows.single(story="a\x00b"), "story", "NUL"),
        (rows.single(type="essay"), "type", "essay"),
        (rows.single(paradigm="9.9.9"), "paradigm", "9.9.9"),
        (rows.single(perspective="second"), "perspective", "second"),
        (rows.single(option_reasons=["一个"]), "option_reasons", "each option"),
    ],
)
def test_a_bad_row_is_named_by_file_line_and_column_and_nothing_is_stored(cast, bad, column, words):
    report = cast.import_bytes(rows.jsonl([rows.open_item(question="好题？")]) + b"\n" + rows.jsonl([bad]))
    [problem] = report.problems
    assert (problem.file, problem.line, problem.column) == ("items.jsonl", 3, column)
    assert words in problem.message
    assert report.refused
    assert not cast.project.items.exists()
    assert not cast.project.batches.exists()


@pytest.mark.parametrize(
    "line",
    [b'{"question": "cut off', b'{"question": "q", "answer": "\\ud800"}', b'{"answer": "A", "answer": "B"}', b"[1]",
     b'{"a": ' + b"[" * 100_000, b'{"a": ' + b"9" * 5000 + b"}", b'{"prompt": "q"}'],
    ids=range(7),
)  # fmt: skip
def test_a_broken_line_spoils_no_other_when_invalid_rows_are_skipped(cast, line):
    report = cast.import_bytes(
        rows.jsonl([rows.single()]) + line + b"\n" + rows.jsonl([rows.multi()]), skip_invalid=True
    )
    assert [problem.line for problem in report.problems] == [2]
    assert report.created == 2


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "no rows"),
        (b"PK\x03\x04....", "workbook"),
        ("甲,乙\n丙,丁\n".encode(), "No column holds the question"),
        ('{"question": "Café déjà vu, naïve élève?"}'.encode("cp1252"), "UTF-8"),
        (CLEAN.encode()[:20] + CLEAN.encode()[21:], "UTF-8"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_is_refused_even_when_invalid_rows_are_skipped(cast, data, words):
    report = cast.import_bytes(data, skip_invalid=True)
    assert report.refused
    assert words in report.problems[0].message


def test_a_fault_in_an_indented_object_is_named_by_its_line_and_frees_no_row_of_its_story(cast):
    told = {
        "story": "她走了。",
        "questions": [{"question": "谁？", "answer": "她"}, {"question": "哪？", "answer": "家"}],
    }
    text = json.dumps([told, rows.single()], indent=2, ensure_ascii=False).replace('"她"', '"她",')
    report = cast.import_bytes(text.encode(), skip_invalid=True)
    assert (report.created, [problem.line for problem in report.problems]) == (1, [8])


def test_a_comment_above_json_lines_does_not_make_them_a_table(cast):
    report = cast.import_bytes(f"# 第三批\n{CLEAN}".encode(), skip_invalid=True)
    assert (report.created, [problem.line for problem in report.problems]) == (4, [1])


BILINGUAL = {
    "能力\nABILITY": "Belief",
    "故事": "小明走了。",
    "问题": "他知道吗？",
    "选项A": "A. 知道",
    "选项B": "B.不知道",
    "选项C": float("nan"),
    "STORY": "Ming left.",
    "QUESTION": "Does he know?",
    "OPTION-A": "Yes",
    "OPTION-B": "No",
    "OPTION-C": float("nan"),
    "答案\nANSWER": "B. ",
}


@pytest.mark.parametrize(
    ("language", "story", "options", "other"),
    [("", "小明走了。", ["知道", "不知道"], "STORY"), ("en", "Ming left.", ["Yes", "No"], "故事")],
)
def test_a_bilingual_file_gives_the_chosen_language_and_keeps_the_other_in_meta(cast, language, story, options, other):
    cast.load(BILINGUAL, language=language)
    [record] = exported(cast.project)
    assert (record["story"], record["options"], record["answer"], record["language"]) == (
        story,
        options,
        ["B"],
        language or "zh",
    )
    assert record["meta"][other] == BILINGUAL[other]


@pytest.mark.parametrize(("absent", "column"), [("选项A", "options"), ("故事", "story")])
def test_a_cell_absent_in_one_language_is_not_filled_in_from_the_other(cast, absent, column):
    row = {name: value for name, value in BILINGUAL.items() if name != absent}
    assert [problem.column for problem in cast.import_bytes(rows.jsonl([row])).problems] == [column]


def test_an_unknown_story_column_is_warned_of_and_can_be_mapped(cast):
    row = rows.single()
    row["背景材料"] = row.pop("story")
    assert "story=COLUMN" in " ".join(cast.import_bytes(rows.jsonl([row]), dry_run=True).warnings)
    cast.load(row, mapping={"story": "背景材料"})
    assert exported(cast.project)[0]["story"] == rows.STORY
