"""An upload in the browser: preview first, then the import."""

import io
import re
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.importing import uploads
from annotation.models import Exposure, Upload, UploadPiece
from jobs.models import Job
from jobs.runner import work_here
from tests.annotation.importing.helpers import CLEAN, FILES, TABLE, content, exported, saved
from tests.support import rows

GOOD = (FILES / "excel-gb18030.csv").read_bytes()


def upload(person, data):
    return person.browser.post("/p/som/import", {"uploads": SimpleUploadedFile("题.csv", data), "preview": "1"}).url


def send(person, address, button, **fields):
    return person.browser.post(address, {button: "1", "update": "on", **fields}, follow=True).text


def test_nothing_is_stored_until_the_previewed_upload_is_imported_and_then_it_is_removed(cast):
    address = upload(cast.lead, GOOD)
    assert "Found: 正确答案" in cast.lead.page(address)
    assert not cast.project.items.exists()
    for _click in range(2):
        assert "<dt>New</dt><dd>4</dd>" in send(cast.lead, address, "import", batch="第三批")
    assert (content(cast.project), cast.project.batches.get().name) == (CLEAN, "第三批")
    assert not UploadPiece.objects.exists()


def test_columns_and_the_base_can_be_changed_and_are_previewed_before_they_are_used(cast):
    address = upload(cast.lead, "甲,乙,A,B,答案\n她走了。,去哪？,东,西,1".encode())
    assert "No column holds the question" in cast.lead.page(address)
    chosen = {"column-story": "0", "column-question": "1"}
    assert "from 0 or from 1" in send(cast.lead, address, "check", **chosen)
    assert "from 0 or from 1" in cast.lead.page(f"{address}?csv=problems")
    assert "Checked." in send(cast.lead, address, "check", key_base="1", **chosen)
    assert "Look at this new preview" in send(cast.lead, address, "import", key_base="0", **chosen)
    assert "The import is done" in send(cast.lead, address, "import", key_base="0", **chosen)
    assert [(each["story"], each["answer"]) for each in content(cast.project)] == [("她走了。", ["B"])]


def test_a_changed_row_is_shown_as_a_difference_and_the_old_key_counts_as_seen(cast):
    [item] = cast.load(rows.single())
    pat = cast.add("pat", "lead", "reviewer")
    address = upload(pat, rows.jsonl([rows.single(id=item.pk, question="去哪？", answer=["B"])]))
    assert Exposure.objects.filter(user=pat.user, item=item).exists()
    assert "<del>A</del><ins>B</ins>" in pat.page(address)
    send(pat, address, "import")
    assert exported(cast.project)[0]["revision"] == 2


def test_an_upload_is_its_uploaders_alone_and_is_removed_when_asked_or_after_a_day(cast):
    old, unwanted = upload(cast.lead, GOOD), upload(cast.lead, GOOD)
    cast.add("pat", "lead").page(old, 404)
    send(cast.lead, unwanted, "remove")
    assert UploadPiece.objects.count() == 1
    Upload.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert "no longer kept" in send(cast.lead, old, "import")
    assert (UploadPiece.objects.count(), cast.project.items.count()) == (0, 0)
    assert [each.preview for each in Upload.objects.all()] == [{}, {}]


def test_a_large_upload_is_checked_and_imported_by_jobs(cast, monkeypatch):
    monkeypatch.setattr(uploads, "LARGE_BYTES", 10)
    address = upload(cast.lead, GOOD)
    assert "sombench worker" in cast.lead.page(address)
    check = Job.objects.get()
    work_here(check)
    assert address in cast.lead.page(f"/jobs/{check.pk}")
    assert (Upload.objects.get().rows_read, cast.project.items.count()) == (4, 0)
    send(cast.lead, address, "import")
    job = Job.objects.latest("number")
    cast.lead.browser.post(f"/jobs/{job.pk}/cancel")
    assert "didn’t finish" in cast.lead.page(address)
    cast.lead.browser.post(f"/jobs/{job.pk}")
    work_here(job)
    assert "The import is done" in cast.lead.page(address)
    assert content(cast.project) == CLEAN


def test_a_script_that_posts_the_form_imports_at_once(cast):
    assert (
        "The import is done" in cast.lead.browser.post("/p/som/import", {"uploads": SimpleUploadedFile("a", GOOD)}).text
    )
    assert content(cast.project) == CLEAN


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_the_template_imports_once_it_is_filled_in(cast, language):
    reply = cast.lead.browser.get("/p/som/import/template", headers={"Accept-Language": language})
    book = openpyxl.load_workbook(io.BytesIO(reply.content))
    for line in TABLE:
        book.worksheets[0].append([*line[:7], None, line[7]])
    assert cast.import_bytes(saved(book)).problems == []
    assert content(cast.project) == CLEAN
    assert not any(record["meta"] for record in exported(cast.project))


def test_edited_meta_is_shown_as_a_difference(cast):
    cast.load(rows.single(难度=1))
    address = upload(cast.lead, rows.jsonl([exported(cast.project)[0] | {"meta": {"难度": 2}}]))
    page = cast.lead.page(address)
    assert ("<del>1</del><ins>2</ins>" in page, "need no new review" in page) == (True, True)
    assert "go back to review" not in page and "To be updated" in page and "Updated" not in page
    assert "<dt>Updated</dt><dd>1</dd>" in send(cast.lead, address, "import")
    assert exported(cast.project)[0]["meta"] == {"难度": 2}


def test_somevals_dim_can_be_chosen_as_the_paradigm(cast):
    address = upload(cast.lead, (FILES / "someval.jsonl").read_bytes())
    chosen = {"column-paradigm": Upload.objects.get().preview["headers"].index("meta.dim")}
    for button in ("check", "import"):
        send(cast.lead, address, button, **chosen)
    assert exported(cast.project)[0]["paradigm"] == "1.1.1"


FAULTY = {
    "several faults": "情境,题型,题干,选项A,选项B,答案,视角\n走了。,论述,,甲,,1,第二人称\n,单选,谁？,甲,乙,1,".encode(),
    "no question": "甲,乙\n丙,丁".encode(),
    "no options": "题干,答案\n谁？,B".encode(),
    "two keys": "题干,答案,正确答案\n谁？,甲,乙".encode(),
    "no key": rows.jsonl([{"题干": "谁？"}]),
    "no story": rows.jsonl([{"正文": "老李把钥匙留给了邻居，没有告诉儿子。", "题干": "谁？", "答案": "邻居"}]),
    "broken": '{"题干" "谁？"}'.encode(),
    "another encoding": "question,answer\nCafé déjà vu?,naïve".encode("cp1252"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_page_names_no_flag_and_no_field_by_its_code(cast, name):
    cast.lead.browser.cookies["django_language"] = "zh-hans"
    upload(cast.lead, FAULTY[name])
    preview = Upload.objects.get().preview
    said = [*preview["warnings"], *(each["column"] + each["message"] for each in preview["problems"])]
    assert said
    assert not re.findall(r"--|[a-z]{4}|COLUMN", " ".join(said).replace("（meta）", ""))


def test_the_preview_lists_each_fault_of_a_row(cast):
    page = cast.lead.page(upload(cast.lead, FAULTY["several faults"]))
    for words in ("has no question", "<br>题型: “论述” isn&#x27;t one of: Single choice", "<br>视角: “第二人称”"):
        assert words in page


@pytest.mark.parametrize("large_bytes", [uploads.LARGE_BYTES, 0])
def test_a_change_that_the_preview_did_not_show_is_previewed_before_it_is_made(cast, monkeypatch, large_bytes):
    def after_the_worker():
        for job in Job.objects.filter(state="running"):
            work_here(job)
        return cast.lead.page(address)

    monkeypatch.setattr(uploads, "LARGE_BYTES", large_bytes)
    [item] = cast.load(rows.single())
    # With no checksum, as in an export of an earlier version, the row's meta would replace a newer one.
    address = upload(cast.lead, rows.jsonl([exported(cast.project)[0] | {"answer": ["B"], "meta_checksum": ""}]))
    after_the_worker()
    cast.import_bytes(rows.jsonl([exported(cast.project)[0] | {"meta": {"备注": "刚写的"}}]), update=True)
    send(cast.lead, address, "import")
    page = after_the_worker()
    assert "changed since the preview" in page and "刚写的" in page
    item.refresh_from_db()
    assert (item.meta, item.current.number) == ({"备注": "刚写的"}, 1)
    send(cast.lead, address, "import")
    assert "The import is done" in after_the_worker()
    assert exported(cast.project)[0]["answer"] == ["B"]
