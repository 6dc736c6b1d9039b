"""Export, edit in a spreadsheet, import again."""

import csv
import io
import json

import openpyxl
import pytest
from django.core.management import call_command

from annotation.models import Exposure, Item
from tests.annotation.importing.helpers import counts, exported, saved
from tests.support import rows
from tests.support.cast import status_of
from tests.support.lists import form_of

FORMULAS = ["=1+1", "+86", "-5", "@林晓", "'=真引号"]
RICH = {
    "paradigm": "1.1.1", "rationale": "她没看见。\n第二行", "evidence": ["随后去了仓库", "甲\n乙"], "难度": {"级": [3]},
    "knowledge": [{"who": "林晓", "knows": "在抽屉"}], "option_reasons": ["对", "", "错", "错"], "length": "short",
}  # fmt: skip


def fetch(person, file_format, **query):
    return person.get("projects/som/export", format=file_format, **query)


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_every_field_survives_in_this_project_and_in_a_new_one(cast, file_format):
    cast.load(
        rows.single(origin={"kind": "model"}, **RICH),
        rows.multi(options=FORMULAS, story=""),
        rows.judgment(),
        rows.open_item(),
    )
    data, before = fetch(cast.lead, file_format).content, exported(cast.project)
    assert cast.import_bytes(data, update=True).counts == {"created": 0, "updated": 0, "unchanged": 4, "invalid": 0}
    cast.project = cast.outsider.project
    cast.import_bytes(data)
    after = exported(cast.project)
    identity = dict.fromkeys(["id", "source_id", "scenario_id", "family_id", "origin"])
    assert [each | identity for each in after] == [each | identity for each in before]
    assert after[0]["origin"]["model_written"]


def test_no_cell_is_a_formula(cast):
    cast.load(rows.single(options=FORMULAS))
    cells = openpyxl.load_workbook(io.BytesIO(fetch(cast.lead, "xlsx").content)).active[2][5:9]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in FORMULAS[:4]]
    _header, line = csv.reader(io.StringIO(fetch(cast.lead, "csv").text))
    assert line[5:10] == [f"'{text}" for text in FORMULAS]


def test_an_edited_cell_makes_a_new_revision_and_a_stale_one_is_refused(cast):
    item, other = cast.verified(rows.single(), rows.multi())
    book = openpyxl.load_workbook(io.BytesIO(fetch(cast.lead, "xlsx").content))
    book.active["J2"] = "b"
    assert cast.import_bytes(saved(book), update=True).counts == {
        "created": 0,
        "updated": 1,
        "unchanged": 1,
        "invalid": 0,
    }
    assert (status_of(item), status_of(other)) == ("in_review", "verified")
    assert exported(cast.project)[0]["answer"] == ["B"]
    book.active["J2"] = "C"
    assert "stale" in cast.import_bytes(saved(book), update=True).problems[0].message


def test_a_lead_who_takes_seats_must_ask_for_the_keys_and_the_sight_is_recorded(cast):
    cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    assert (fetch(pat, "csv").status_code, pat.browser.post("/p/som/export").status_code) == (400, 400)
    assert (fetch(cast.ann, "csv").status_code, fetch(cast.lead, "pdf").status_code) == (403, 400)
    assert not Exposure.objects.filter(user=pat.user).exists()
    assert rows.STORY in pat.browser.post("/p/som/export", {"format": "csv", "keys": "on"}).text
    assert Exposure.objects.filter(user=pat.user).count() == 1


@pytest.mark.slow
def test_the_commands_write_a_workbook_and_read_it_back(site, tmp_path):
    site.run("project", "create", "som")
    (tmp_path / "in.csv").write_text("question,A,B,C,answer\n谁？,甲,乙,丙,1")
    assert site.json("import", "som", tmp_path / "in.csv", "--key-base", "0")["created"] == 1
    assert site.json("export", "som", "--format", "xlsx", "--out", tmp_path / "out.xlsx")["items"] == 1
    assert site.json("import", "som", tmp_path / "out.xlsx")["unchanged"] == 1


def test_an_export_takes_the_banks_filters_and_records_only_what_it_holds(cast, tmp_path):
    [verified] = cast.verified(rows.single())
    cast.load(rows.multi(story="别的故事。", paradigm="1.1.1"), batch="乙")
    call_command("export", "som", "--status", "verified", "--out", tmp_path / "a.jsonl")
    assert json.loads((tmp_path / "a.jsonl").read_text())["id"] == verified.pk
    pat = cast.add("pat", "lead", "reviewer")
    assert json.loads(pat.get("projects/som/export", keys=True, without_batch="乙").content)["id"] == verified.pk
    assert list(Exposure.objects.filter(user=pat.user).values_list("item", flat=True)) == [verified.pk]
    assert pat.get("projects/som/export", keys=True, paradigm="2").status_code == 400


@pytest.mark.parametrize("listed", ["items", "scenarios"])
def test_a_list_exports_its_filter_with_status_and_batch(cast, listed):
    _single, multi = cast.load(rows.single(), rows.multi(), batch="甲", draft=True)
    address, sent = form_of(cast.lead.page(f"/p/som/{listed}?type=multi"), "/export")
    file = cast.lead.browser.post(address, sent | {"format": "csv"})
    [row] = csv.DictReader(io.StringIO(file.text.removeprefix("\ufeff")))
    assert (row["id"], row["status"], row["batch"]) == (multi.pk, "draft", "甲")
    report = cast.import_bytes(file.content, update=True)
    assert (report.unchanged, report.updated, report.warnings) == (1, 0, [])


def test_status_and_batch_verify_nothing_and_stay_out_of_meta(cast):
    cast.load(rows.single(), batch="甲")
    claimed = exported(cast.project)[0] | {"status": "verified", "batch": "乙"}
    report = cast.import_bytes(rows.jsonl([claimed]), update=True)
    assert report.unchanged == 1 and "only for reading" in report.warnings[0]
    copied = {name: value for name, value in claimed.items() if name not in ("id", "revision")}
    assert counts(cast, [claimed | {"answer": ["B"]}, copied | {"question": "新的？"}], update=True) == (1, 1, 0, 0)
    found = Item.objects.order_by("position").values_list("status", "batch__name", "meta")
    assert list(found) == [("in_review", "甲", {}), ("in_review", "items", {})]


def test_an_old_export_undoes_no_change_to_meta(cast):
    [item] = cast.load(rows.single(难度=1))
    [old] = exported(cast.project)
    cast.lead.api.put(f"/api/v1/items/{item.pk}/meta", {"meta": {"难度": 2}})
    report = cast.import_bytes(rows.jsonl([old]), update=True)
    assert report.unchanged == 1 and "The newer meta stays" in report.warnings[0]
    assert counts(cast, [old | {"meta": {"难度": 3}}], update=True) == (0, 0, 0, 1)
    assert counts(cast, [old | {"answer": ["B"]}], update=True) == (0, 1, 0, 0)
    assert [(each["answer"], each["meta"]) for each in exported(cast.project)] == [(["B"], {"难度": 2})]


def test_an_old_export_undoes_no_edit_even_without_its_revision(cast):
    [item] = cast.load(rows.single())
    [old] = exported(cast.project)
    cast.lead.edit(item, question="改过的？")
    for row in (old, old | {"revision": None}):
        assert counts(cast, [row], update=True) == (0, 0, 1, 0)
        assert counts(cast, [row | {"answer": ["B"]}], update=True) == (0, 0, 0, 1)
    assert exported(cast.project)[0]["question"] == "改过的？"
