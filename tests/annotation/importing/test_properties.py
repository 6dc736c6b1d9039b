"""Whatever the bytes, reading gives rows or problems; and what an export writes is read back as it was."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from annotation import spreadsheets
from annotation.importing.files import SourceFile
from annotation.importing.options import Options
from annotation.importing.parsing.file_parser import FileParser
from annotation.importing.readers.number_formats import shown
from sombench_core.tables import csv_lines
from tests.annotation.importing.test_spreadsheets import SAVED, rezipped

quickly = settings(max_examples=100, deadline=None, database=None, derandomize=True)
NAMES = "story question options answer type A B label text choices correct_answers wrong_answers meta questions id"
names = st.sampled_from(NAMES.split())
cells = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 4) | st.floats() | st.text("AB1.,[]'对\n ", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
texts = st.lists(
    st.sampled_from([*"=+-@'\"\t\n ,;[]A.甲\x0b\u2028😀", "nan", "同上", "_x000D_", "<r>", "</r>", "A, B"]),
    min_size=1,
    max_size=5,
).map(lambda parts: "".join(parts).strip() or "0")


def read(data):
    reading = FileParser([SourceFile("file", data)], Options(language="zh"))
    assert reading.rows or reading.problems
    assert all(problem.message for problem in reading.problems)
    return reading


@quickly
@given(st.sampled_from(sorted(SAVED)), st.integers(0, 6000), st.binary(max_size=6), st.integers(0, 6))
def test_a_damaged_file_gives_items_or_a_message(name, at, noise, lost):
    data = SAVED[name]
    at %= len(data)
    read(data[:at] + noise + data[at + lost :])


@quickly
@given(st.integers(0, 2000), st.text('019AZ"<>/-e', max_size=3))
def test_a_damaged_sheet_gives_items_or_a_message(at, noise):
    read(rezipped(SAVED["a workbook"], lambda xml: xml[:at] + noise.encode() + xml[at + 1 :]))


@quickly
@given(st.dictionaries(names, cells, max_size=4), cells, cells)
def test_a_row_of_any_shape_gives_an_item_or_a_message(more, options, answer):
    read(json.dumps({"question": "谁？", "options": options, "answer": answer} | more).encode())


@quickly
@given(st.floats(), st.text('0#?.,/%;"\\[]ymdhsE+- ', max_size=8))
def test_any_number_format_gives_a_text_or_none(number, code):
    assert shown(repr(number), code) != ""


@settings(quickly, max_examples=60)
@given(texts, texts, st.lists(texts, min_size=2, max_size=4), st.sampled_from(["csv", "xlsx"]))
def test_any_text_comes_back_from_a_spreadsheet_unchanged(story, text, options, file_format):
    written = {
        "story": story, "question": text, "type": "multi", "options": options, "answer": ["A", "B"],
        "rationale": text, "evidence": options, "option_reasons": options, "knowledge": [{"who": text}],
    }  # fmt: skip
    header = spreadsheets.header_for(4)
    cells = [spreadsheets.cells_of(dict.fromkeys(header) | written | {"id": "it_1", "revision": 1}, 4)]
    data = "".join(csv_lines(header, cells)).encode() if file_format == "csv" else spreadsheets.workbook(header, cells)
    [row] = read(data).rows
    assert {name: row.content[name] for name in written} == written
