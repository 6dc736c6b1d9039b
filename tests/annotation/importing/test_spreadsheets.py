"""CSV, workbooks and Parquet, as people save them."""

import csv
import io
import zipfile
from collections import Counter
from datetime import date, time

import pyarrow
import pyarrow.parquet
import pytest

from annotation.importing import files
from tests.annotation.importing.helpers import CLEAN, FILES, HEADER, TABLE, book_of, content, saved


def text_of(lines, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(lines)
    return text.getvalue()


def parquet(records):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    return file.getvalue()


def rezipped(data, change, part="sheet1.xml"):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(part) else old.read(name))
    return file.getvalue()


DECORATED = ["故事 / Story", "题型（必填）", "*题目：", "Option 1", "Option 2", "Option 3", "Option 4", "参考答案"]
SAVED = {
    **{
        name: (FILES / name).read_bytes()
        for name in ("excel-gb18030.csv", "title-and-blank-rows.csv", "unicode-text.txt")
    },
    "old Mac line ends": text_of([HEADER, *TABLE], lineterminator="\r").encode(),
    "UTF-16 with no mark": text_of([HEADER, *TABLE], delimiter="\t").encode("utf-16-be"),
    "bars and a sep line": ("sep=|\n" + text_of([HEADER, *TABLE], delimiter="|")).encode(),
    "a code fence": f"```csv\n{text_of([HEADER, *TABLE])}```\n".encode("utf-8-sig"),
    "empty columns": text_of([["", *line, "", ""] for line in [HEADER, *TABLE]]).encode(),
    "a remark in a column with no name": text_of([[*HEADER, ""], *([*line, "待查"] for line in TABLE)]).encode(),
    "lists as NumPy prints them": text_of(
        [list(CLEAN[0]), *([str(cell).replace("', '", "'\n '") for cell in row.values()] for row in CLEAN)]
    ).encode(),
    "the header again": text_of([HEADER, *TABLE[:2], HEADER, *TABLE[2:]]).encode(),
    "two header lines": text_of([[*HEADER[:3], "选项", "", "", "", "答案"], ["", "", "", *"ABCD"], *TABLE]).encode(),
    "remarks in the header": text_of([[*DECORATED[:-1], "答案（字母）"], *TABLE]).encode(),
    "参考答案 as the key": text_of([DECORATED, *TABLE]).encode(),
    "同上": text_of([HEADER, TABLE[0], ["同上", *TABLE[1][1:]], *TABLE[2:]]).encode(),
    "lists as Python prints them": text_of([list(CLEAN[0]), *(row.values() for row in CLEAN)]).encode(),
    "a workbook": saved(book_of(一=[["第三批"], [], HEADER, *TABLE[:3]], 二=[HEADER, TABLE[3]])),
    "Parquet": parquet(CLEAN),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_items_of_the_clean_file_with_no_flag(cast, name):
    assert cast.import_bytes(SAVED[name]).problems == []
    assert content(cast.project) == CLEAN
    assert cast.project.scenarios.count() == 2


def test_a_bad_key_is_named_by_line_and_column(cast):
    data = (FILES / "bad-key-on-line-3.csv").read_bytes()
    assert "line 3, 正确答案 (answer): “F”" in str(cast.import_bytes(data).problems[0])
    assert not cast.project.items.exists()
    assert cast.import_bytes(data, skip_invalid=True).created == 3


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('story,question,A,B,answer\n"一\n二",谁？,甲,乙,A\n三,谁,是谁？,甲,乙,A', 4, "beyond the last column"),
        ('question,A,B,answer\n"谁？,甲,乙,A\n哪？,甲,乙,B', 0, "quote on line 2"),
        ("question,A,B,answer,answer\n谁？,甲,乙,A,B", 0, "Several columns"),
        ("question,甲项,乙项,answer\n谁？,甲,乙,2", 2, "no options were found"),
        ("question,options,answer\n谁？,A.甲 B.乙 D.丁,A", 2, "list"),
        ("question,A,C,answer\n谁？,甲,乙,A", 2, "B is empty"),
        ("question,type,answer\n对吗？,判断,1", 2, "neither"),
        ("谁？,甲,乙,A\n哪？,甲,乙,B", 0, "--no-header"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(cast, text, line, words):
    [problem] = cast.import_bytes(text.encode()).problems
    assert (problem.line, words in problem.message) == (line, True)


def test_a_table_with_no_header_is_read_by_column_numbers(cast):
    mapping = {"question": "#1", "A": "#2", "B": "#3", "answer": "#4"}
    assert cast.import_bytes("谁？;甲;乙;A\n哪？;丙;丁;B".encode(), no_header=True, mapping=mapping).created == 2
    assert content(cast.project)[1]["options"] == ["丙", "丁"]


def test_a_quote_in_unquoted_tsv_is_text_and_another_encoding_can_be_named(cast):
    data = 'story\tquestion\tanswer\n"Café?" she asked.\tWhy?\tThirst'.encode("cp1252")
    assert "--encoding" in cast.import_bytes(data).problems[0].message
    cast.import_bytes(data, encoding="cp1252")
    assert content(cast.project)[0]["story"] == '"Café?" she asked.'


@pytest.mark.parametrize(
    ("question", "encoding"), [("当Nathan", "utf-8"), ("a\x1b[0m\u200b\u200b?", "utf-16-le"), ("他在哪里", "gb18030")]
)
def test_a_short_file_is_read_in_its_own_encoding(cast, question, encoding):
    cast.import_bytes(f"story,question,A,B,C,D,answer\r\n,{question},A. Nat,x,,,A\r\n".encode(encoding))
    assert content(cast.project)[0]["question"] == question


@pytest.mark.parametrize(
    ("question", "encoding"), [("老師走進教室，他在哪", "big5"), ("It’s Tom’s. She’s sure he’d go", "cp1252")]
)
def test_another_encoding_that_is_also_valid_gb18030_is_asked_for(cast, question, encoding):
    data = f"question,answer\n{question},x".encode(encoding)
    assert data.decode("gb18030")
    assert "--encoding" in cast.import_bytes(data).problems[0].message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("question", ["Who?", "谁在那里？"])
def test_utf_16_that_is_cut_short_is_refused(cast, question, encoding):
    [problem] = cast.import_bytes(f"question,answer\n{question},x\n".encode(encoding)[:-1]).problems
    # With no byte-order mark, English in UTF-16 is valid UTF-8 with a NUL after each letter.
    assert ("NUL" if question == "Who?" and encoding != "utf-16" else "--encoding") in problem.message


@pytest.mark.parametrize(
    ("cell", "note"),
    [
        ('t="inlineStr"><is><t><![CDATA[<!DOCTYPE html>]]></t></is>', "<!DOCTYPE html>"),
        ('t="inlineStr"><is><t>x</t><phoneticPr type="other"/></is>', "x"),
        ("><v>n/a</v>", "n/a"),
    ],
)
def test_an_unusual_cell_is_read_as_its_text(cast, cell, note):
    data = saved(book_of(一=[["question", "answer", "note"], ["谁？", "小明"]]))
    end = b"</row></sheetData>"
    cast.import_bytes(rezipped(data, lambda xml: xml.replace(end, f'<c r="C2" {cell}</c>'.encode() + end)))
    assert cast.project.items.get().meta == {"note": note}


def test_a_very_long_cell_spoils_only_its_row(cast):
    data = saved(book_of(一=[["question", "answer"], ["LONG", "小明"], ["谁？", "小红"]]))
    data = rezipped(data, lambda xml: xml.replace(b"LONG", b"x" * 6_000_000), ".xml")
    report = cast.import_bytes(data, skip_invalid=True)
    assert (report.created, [problem.line for problem in report.problems]) == (1, [2])


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (".xml", b"schemas.openxmlformats.org/spreadsheetml/2006/main", b"purl.oclc.org/ooxml/spreadsheetml/main"),
        ("styles.xml", b"</fills>", b"<fill/></fills>"),
        ("sheet1.xml", b"</sheetData>", b'</sheetData><dataValidations><dataValidation id="1"/></dataValidations>'),
        (".xml", "<t>情境</t>".encode(), '<r><rPr><family val="34"/></rPr><t>情境</t></r>'.encode()),
    ],
    ids=["the Strict namespace", "an empty fill", "an unknown attribute", "an unusual font"],
)
def test_a_workbook_from_another_program_gives_the_same_items(cast, part, old, new):
    data = rezipped(SAVED["a workbook"], lambda xml: xml.replace(old, new), part)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert any(new in archive.read(name) for name in archive.namelist())
    cast.import_bytes(data)
    assert content(cast.project) == CLEAN


@pytest.mark.parametrize(("meaning", "story"), [("above", TABLE[0][0]), ("none", "")])
def test_an_empty_story_under_a_story_is_asked_about(cast, meaning, story):
    data = text_of([HEADER, TABLE[0], ["", *TABLE[1][1:]]]).encode()
    assert "--blank-story" in cast.import_bytes(data).problems[0].message
    cast.import_bytes(data, blank_story=meaning)
    assert content(cast.project)[1]["story"] == story


def test_a_merged_story_belongs_to_each_row_and_other_sheets_are_reported(cast):
    book = book_of(说明=[["每行一题"]], 题目=[HEADER, *TABLE], 旧=[HEADER, ["旧故事", *TABLE[0][1:]]])
    book["题目"].merge_cells("A2:A4")
    book["旧"].sheet_state = "hidden"
    notes, hidden = cast.import_bytes(saved(book)).warnings
    assert ("“说明”" in notes, "“旧”: This sheet is hidden" in hidden) == (True, True)
    assert content(cast.project) == CLEAN
    assert cast.import_bytes(saved(book), sheet=["旧"]).created == 1


def test_a_wide_sheet_with_unknown_headers_is_asked_about_and_not_left_out(cast):
    data = saved(book_of(一=[HEADER, *TABLE], 二=[list("甲乙丙丁戊己庚辛"), *TABLE]))
    [problem] = cast.import_bytes(data, skip_invalid=True).problems
    assert (problem.sheet, cast.project.items.count()) == ("二", 0)


def test_numbers_and_dates_are_kept_as_they_were_shown(cast):
    shown = {
        "50%": (0.5, "0%"), "3.10": (3.1, "0.00"), "0.3": (0.1 + 0.2, "General"), "007": (7, "000"),
        "¥1,200.00": (1200, '"¥"#,##0.00'), "(5)": (-5, "0;[Red]\\(0\\)"), "1 1/2": (1.5, "# ?/?"),
        "3月1日": (date(2024, 3, 1), 'm"月"d"日"'), "2024-03-01": (date(2024, 3, 1), "yyyy\\-mm\\-dd"),
        "2024/3/1": (date(2024, 3, 1), "mm-dd-yy"), "1-Mar": (date(2024, 3, 1), "d-mmm"), "9:05": (time(9, 5), "h:mm"),
        "2:30 PM": (time(14, 30), "h:mm AM/PM"), "1.23E+04": (12345, "0.00E+00"), "TRUE": (True, "General"),
    }  # fmt: skip
    header = ["question", "answer", *(f"option {letter}" for letter in "ABCDEFGHIJKLMNO")]
    book = book_of(一=[header, ["哪个？", "A", *(value for value, _code in shown.values())]])
    for cell, (_value, code) in zip(book["一"][2][2:], shown.values(), strict=True):
        cell.number_format = code
    assert cast.import_bytes(saved(book)).problems == []
    assert content(cast.project)[0]["options"] == list(shown)


@pytest.mark.parametrize(("value", "code"), [("=1+1", "General"), ("#NAME?", "General"), (3, "[DBNum1]General")])
def test_a_cell_whose_text_cannot_be_told_is_named(cast, value, code):
    book = book_of(一=[["question", "A", "B", "answer"], ["几？", "一", value, "A"]])
    book["一"]["C2"].number_format = code
    [problem] = cast.import_bytes(saved(book)).problems
    assert (problem.sheet, problem.line, problem.column) == ("一", 2, "B")


def test_a_huge_sparse_sheet_costs_only_its_cells(cast):
    book = book_of(一=[HEADER, *TABLE])
    book["一"]["XFD1048576"] = "尾"
    merged = b'</sheetData><mergeCells><mergeCell ref="J1:XFC1048576"/></mergeCells>'
    report = cast.import_bytes(rezipped(saved(book), lambda xml: xml.replace(b"</sheetData>", merged)))
    assert [problem.line for problem in report.problems] == [1048576]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), ".xls or .et"),
        (lambda: b"%PDF-1.7", "none of"),
        (lambda: b"\x1f\x8b\x08", "archive"),
        (lambda: SAVED["Parquet"][:-9], "Parquet file can't be read"),
        (lambda: SAVED["a workbook"][:999], "damaged"),
        (lambda: rezipped(SAVED["a workbook"], lambda xml: xml + b" " * 30_000_000), "times its size"),
        (lambda: rezipped(SAVED["a workbook"], lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml), "damaged"),
        (lambda: rezipped(SAVED["a workbook"], lambda xml: b"<!--" + b" " * 6_000_000 + b"-->" + xml), "damaged"),
        (lambda: rezipped(SAVED["a workbook"], lambda xml: b"<a>" * 101 + xml + b"</a>" * 101), "damaged"),
        (lambda: b"question,answer" + b",x" * 600 + b"\n1,2", "500 columns"),
    ],
    ids=range(10),
)
def test_another_kind_of_file_or_a_bomb_gets_a_clear_refusal(cast, make, words):
    report = cast.import_bytes(make(), skip_invalid=True)
    assert (report.refused, words in report.problems[0].message) == (True, True)


@pytest.mark.parametrize("name", ["a workbook", "Parquet"])
@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_ROWS", "1 rows"), ("MAX_CELLS", "1 cells"), ("MAX_UNPACKED_BYTES", "Unpacked")]
)
def test_each_limit_holds_for_packed_files(cast, monkeypatch, name, limit, words):
    monkeypatch.setattr(files, limit, 1)
    assert words in cast.import_bytes(SAVED[name]).problems[0].message


@pytest.mark.slow
def test_tombenchs_workbook_gives_its_visible_sheets(cast, tombench):
    [book] = tombench[0].parent.glob("*.xlsx")
    report = cast.import_bytes(book.read_bytes(), dry_run=True)
    assert report.counts == {"created": 2860, "updated": 0, "unchanged": 0, "invalid": 0}
    assert [warning for warning in report.warnings if "OLD====" in warning and "hidden" in warning]
    assert Counter(row.item.answer[0] for row in report.rows) == {"A": 768, "B": 967, "C": 619, "D": 506}
    assert Counter(len(row.item.options) for row in report.rows) == {4: 2376, 2: 484}
