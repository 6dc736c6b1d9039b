"""An export that is edited and imported again: no change in it is dropped without a word."""

import csv
import io

import pytest

from annotation.changeset import ChangedMeanwhile, Changeset
from annotation.models import Item
from tests.annotation.importing.helpers import counts, export, exported
from tests.support import rows
from tests.support.cast import status_of


def edit(cast, **fields):
    return counts(cast, [exported(cast.project)[0] | fields], update=True)


def edit_as_csv(cast, **cells):
    first, *others = csv.DictReader(io.StringIO(export(cast.project, "csv").decode("utf-8-sig")))
    text = io.StringIO()
    csv.writer(text).writerows([first | cells, (first | cells).values(), *(row.values() for row in others)])
    return cast.import_bytes(text.getvalue().encode(), update=True)


def test_reasons_follow_their_swapped_options_in_a_file_and_in_an_edit(cast):
    row = rows.single(option_reasons=["甲", "乙", "丙", "丁"])
    cast.load(row)
    edited = exported(cast.project)[0] | {"options": row["options"][::-1], "answer": ["D"]}
    assert "moved with them: 1" in " ".join(cast.import_bytes(rows.jsonl([edited]), update=True).warnings)
    assert exported(cast.project)[0]["option_reasons"] == ["丁", "丙", "乙", "甲"]
    assert counts(cast, [edited], update=True) == (0, 0, 1, 0)

    assert cast.lead.edit(Item.objects.get(), options=row["options"], answer=["A"]).status_code == 201
    assert exported(cast.project)[0]["option_reasons"] == row["option_reasons"]


@pytest.mark.parametrize(
    ("order", "key", "warned"), [("BACD", "AC", True), ("BACD", "BC", False), ("CDAB", "AC", False)]
)
def test_a_key_that_stays_on_its_letters_while_its_options_move_is_reported(cast, order, key, warned):
    cast.load(rows.multi())
    [row] = exported(cast.project)
    row |= {"options": [row["options"]["ABCD".index(letter)] for letter in order], "answer": list(key)}
    report = cast.import_bytes(rows.jsonl([row]), update=True)
    assert (report.updated, "another option is now right: 1" in " ".join(report.warnings)) == (1, warned)


def test_a_key_can_be_changed_and_changed_back(cast):
    cast.load(rows.single())
    assert [edit(cast, answer=[key]) for key in "BAA"] == [(0, 1, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)]
    assert [(each["revision"], each["answer"]) for each in exported(cast.project)] == [(3, ["A"])]


def test_a_revision_as_a_data_frame_writes_it_is_a_whole_number(cast):
    cast.load(rows.single())
    assert edit_as_csv(cast, revision="1.0", answer="B").updated == 1


def test_an_edit_that_makes_an_item_equal_another_is_an_edit(cast):
    cast.load(rows.single(), rows.single(answer=["B"]))
    assert edit(cast, answer=["B"]) == (0, 1, 0, 0)


def test_an_old_file_changes_nothing_and_the_report_says_so(cast):
    cast.load(rows.single())
    old = exported(cast.project)
    edit(cast, answer=["B"])
    for records in (old, [rows.single()]):
        report = cast.import_bytes(rows.jsonl(records), update=True)
        assert (report.unchanged, "earlier revision" in report.warnings[0]) == (1, True)
    assert exported(cast.project)[0]["answer"] == ["B"]


@pytest.mark.parametrize(
    ("name", "value"), [("perspective", "third_person"), ("length", "short"), ("knowledge", [{"who": "林晓"}])]
)
def test_an_emptied_field_of_the_scenario_is_an_edit(cast, name, value):
    cast.load(rows.single(**{name: value}), rows.multi())
    assert counts(cast, [rows.single(**{name: None})]) == (0, 0, 1, 0)
    assert edit_as_csv(cast, **{name: ""}).updated == 1
    assert not any(each[name] for each in exported(cast.project))


def test_edited_meta_is_stored_with_no_new_review(cast):
    [item] = cast.verified(rows.single(难度=1, 来源="甲"))
    changed = [exported(cast.project)[0] | {"meta": {"难度": 2}}]
    assert counts(cast, changed) == (0, 0, 0, 1)
    assert [counts(cast, changed * 2, update=True) for _time in range(2)] == [(0, 1, 1, 0), (0, 0, 2, 0)]
    assert edit_as_csv(cast, 备注="待查").updated == 1
    assert (exported(cast.project)[0]["meta"], status_of(item)) == ({"难度": 2, "备注": "待查"}, "verified")
    assert cast.project.events.filter(action="item.meta").count() == 2


def test_meta_that_is_no_longer_json_is_refused(cast):
    cast.load(rows.single(难度=1))
    assert [problem.column for problem in edit_as_csv(cast, meta="{“难度”: 2}").problems] == ["meta"]


def test_meta_that_changed_meanwhile_is_not_overwritten(cast):
    [item] = cast.load(rows.single())
    changes = Changeset(project=cast.project, author=None)
    changes.set_meta(item, {"a": 1})
    Item.objects.update(meta={"b": 2})
    with pytest.raises(ChangedMeanwhile):
        changes.store()


def test_an_id_that_no_import_can_change_is_reported(cast):
    cast.load(rows.single(id="q1"))
    assert edit_as_csv(cast).warnings == []
    assert "stay as they are" in edit_as_csv(cast, source_id="q2").warnings[0]


def test_a_catch_items_row_makes_no_second_item(cast):
    cast.load(rows.single(), draft=True)
    [record] = exported(cast.project)
    Item.objects.update(set_aside=True)
    assert [counts(cast, [record | {"answer": [key]}], update=True) for key in "AB"] == [(0, 0, 1, 0), (0, 0, 0, 1)]


def test_a_corrected_file_is_warned_of_unless_the_first_item_is_discarded(cast):
    [item] = cast.load(rows.single())
    corrected = rows.jsonl([rows.multi(), rows.single(answer=["B"])])
    [warning] = cast.import_bytes(corrected, dry_run=True).warnings
    assert "same story and question as an item already in the bank: 1 (items.jsonl line 2)" in warning
    cast.lead.post(f"items/{item.pk}/discard", note="答案错了。")
    assert cast.import_bytes(corrected).warnings == []


def test_an_item_can_be_edited_in_a_file_again_and_again_and_keeps_its_writer(cast):
    cast.load(rows.single(origin={"kind": "model", "model": "writer-1"}))
    assert [edit(cast, question=f"第{number}问？") for number in range(14)] == [(0, 1, 0, 0)] * 14
    origin = exported(cast.project)[0]["origin"]
    assert (origin["stated"]["model"], origin["model_written"]) == ("writer-1", True)


@pytest.mark.parametrize("cells", [{"variant": ""}, {"origin": '{"kind": "model"}'}])
def test_a_change_of_variant_or_writer_is_reported_as_not_made(cast, cells):
    cast.load(rows.single(variant="surface"))
    assert edit_as_csv(cast).warnings == []
    report = edit_as_csv(cast, **cells)
    assert (report.unchanged, "can't change those" in " ".join(report.warnings)) == (1, True)


def test_a_stale_row_that_takes_an_edit_back_is_refused_as_stale(cast):
    cast.load(rows.single())
    applied = exported(cast.project)[0] | {"answer": ["B"]}
    counts(cast, [applied], update=True)
    taken_back = exported(cast.project)[0] | {"answer": ["A"]}
    edit(cast, question="去哪？")
    assert counts(cast, [applied], update=True) == (0, 0, 1, 0)
    [problem] = cast.import_bytes(rows.jsonl([taken_back]), update=True).problems
    assert "stale" in problem.message


@pytest.mark.parametrize("copy_line", [1, 2])
def test_a_copied_row_that_keeps_its_id_never_overwrites_the_original(cast, copy_line):
    cast.load(rows.single())
    [original] = exported(cast.project)
    copy = original | {"question": "复制行的新问题？"}
    records = [copy, original] if copy_line == 1 else [original, copy]
    report = cast.import_bytes(rows.jsonl(records), update=True)
    [problem] = report.problems
    assert (report.refused, problem.line) == (True, copy_line)
    assert f"items.jsonl, line {3 - copy_line}" in problem.message and "clear the copy's id" in problem.message
    assert counts(cast, records, update=True, skip_invalid=True) == (0, 0, 1, 1)
    assert counts(cast, [original, original, copy | {"id": "", "revision": None}], update=True) == (1, 0, 2, 0)
    assert [each["question"] for each in exported(cast.project)] == [original["question"], copy["question"]]


def test_rows_that_repeat_an_id_from_elsewhere_are_both_added(cast):
    assert counts(cast, [rows.single(id="q1"), rows.multi(id="q1")], update=True) == (2, 0, 0, 0)


def test_a_paradigm_that_a_spreadsheet_turned_into_a_date_is_named_as_that(cast):
    cast.load(rows.single(paradigm="2.5.2"))
    for cell in ("2002/5/2", "2-5-02", "2002年5月2日", "02.05.2002", "9.9.9"):
        [problem] = edit_as_csv(cast, paradigm=cell).problems
        assert ("Export as xlsx" in problem.message) == (cell != "9.9.9")


@pytest.mark.parametrize("respell", [str.upper, lambda header: header.replace("_", " ").title()])
def test_an_export_whose_header_is_in_another_case_changes_nothing(cast, respell):
    cast.load(rows.single())
    header, body = export(cast.project, "csv").decode("utf-8-sig").split("\n", 1)
    report = cast.import_bytes(f"{respell(header)}\n{body}".encode(), update=True)
    assert (report.updated, report.unchanged, report.warnings) == (0, 1, [])
