"""What a file takes, in memory and in the bank, stays in proportion to its size."""

import pytest

from annotation.importing import files
from tests.annotation.importing.helpers import exported
from tests.support import rows

ASKED = [{"question": f"第{n}题", "options": ["甲", "乙"], "answer": "A"} for n in range(300)]


@pytest.mark.parametrize("name", ["notes", "meta"])
def test_a_large_column_beside_the_rows_is_left_out_and_a_small_one_is_kept(cast, name):
    report = cast.import_bytes(rows.jsonl([{name: {"log": ["字" * 1000] * 50}, "version": 2, "data": ASKED}]))
    assert f"left out: {name}." in report.warnings[0]
    assert [each["meta"] for each in exported(cast.project)] == [{"version": 2}] * 300


def test_a_long_story_beside_its_questions_is_no_copy(cast):
    report = cast.import_bytes(rows.jsonl([{"story": "字" * 20_000, "questions": ASKED}]))
    assert (report.created, report.warnings) == (300, [])


@pytest.mark.parametrize(
    "outer",
    [
        {"evidence": ["字" * 20_000] * 5, "data": ASKED},
        {"story": "字" * 20_000, "data": [ASKED[0] | {"scenario_id": n} for n in range(2000)]},
    ],
    ids=["evidence", "story"],
)
def test_a_field_that_would_be_copied_out_of_proportion_is_refused(cast, outer):
    [problem] = cast.import_bytes(rows.jsonl([outer]), skip_invalid=True).problems
    assert (problem.line, "repeats a long text" in problem.message) == (0, True)


def test_a_long_header_is_not_copied_into_every_item(cast):
    lines = ["question,A,B,answer," + "头" * 19_000, *(f"{n},甲,乙,A,x" for n in range(300))]
    assert "left out" in cast.import_bytes("\n".join(lines).encode()).warnings[0]
    assert not any(each["meta"] for each in exported(cast.project))


def test_short_rows_under_many_headers_cost_only_their_cells(cast, monkeypatch):
    header = ["question", "A", "B", "answer", "reference", *(f"x{n}" for n in range(495))]
    lines = [",".join(header), *(f"{n},甲,乙,A" for n in range(100)), "末,甲,乙,B,,,七"]
    report = cast.import_bytes("\n".join(lines).encode())
    assert (report.created, report.parts[0].headers, exported(cast.project)[-1]["meta"]) == (101, header, {"x1": "七"})
    assert sum(len(row.columns.unused) for row in report.rows) < 500
    monkeypatch.setattr(files, "MAX_CELLS", 50_000)
    assert "50000 cells, counting the empty" in cast.import_bytes("\n".join(lines).encode()).problems[0].message


def test_the_cells_that_inner_rows_take_on_count_towards_the_limit(cast, monkeypatch):
    monkeypatch.setattr(files, "MAX_CELLS", 50_000)
    outer = {f"x{n}": 0 for n in range(400)}
    assert "50000 cells" in cast.import_bytes(rows.jsonl([outer | {"data": ASKED}])).problems[0].message
