import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import AuditEvent
from annotation.taxonomy.tree import signed_off
from tests.annotation.taxonomy.test_editing import API, PAGE, edit, paradigm


def exported(person):
    return person.get(f"projects/{person.project.slug}/taxonomy/export").json()


def send(person, file, query=""):
    body = file if isinstance(file, bytes) else json.dumps(file).encode()
    address = f"/api/v1/projects/{person.project.slug}/taxonomy/import?{query}"
    return person.api.post(address, body, content_type="application/json")


def node(file, code):
    return next(each for each in file["nodes"] if each["code"] == code)


def places(response):
    assert response.status_code == 400
    return {(problem["code"], problem["field"]) for problem in response.json()["problems"]}


@pytest.mark.slow
def test_a_dry_run_says_what_an_import_then_does_and_a_second_import_does_nothing(cast):
    cast.lead.post(f"{API}/1.1.4/retire")
    for code in ("1.1.1", "1.1.3"):
        cast.lead.post(f"{API}/{code}/sign-off", base=1)
    before, file = exported(cast.lead), exported(cast.lead)
    node(file, "1.1.1").update(paradigm("改名"))
    node(file, "1.1.4")["retired"] = False
    file["nodes"].remove(node(file, "1.1.2"))
    file["nodes"].insert(0, {"code": "1.1.9", **paradigm()})
    planned = send(cast.lead, file, "dry_run=true").json()
    assert exported(cast.lead) == before
    lists = [planned[name] for name in ("added", "changed", "renamed", "retired", "restored")]
    assert lists == [["1.1.9"], ["1.1.1"], ["1.1.1"], ["1.1.2"], ["1.1.4"]]
    assert send(cast.lead, file).json() == {**planned, "dry_run": False}
    assert signed_off(cast.project) == {"1.1.3"}
    after = exported(cast.lead)
    assert [node(after, code)["retired"] for code in ("1.1.2", "1.1.4", "1.1.9")] == [True, False, False]
    assert send(cast.lead, file).json()["unchanged"] == len(file["nodes"])
    assert exported(cast.lead) == after
    assert AuditEvent.objects.filter(action="taxonomy.imported").count() == 1


def test_another_project_gets_equal_text_and_marks_but_no_sign_off(cast):
    edit(cast.lead, zh={"definition": "第一行\n第二行 “引号” 😀"})
    cast.lead.post(API, parent_code="1.1", **paradigm())
    cast.lead.post(API, parent_code="1.1", model_written=True, **paradigm("另一个"))
    cast.lead.post(f"{API}/1.1.7/retire")
    cast.lead.post(f"{API}/1.1.6/sign-off", base=1)
    other = cast.outsider
    edit_there = other.post("projects/other/taxonomy/2/revisions", base=1, zh={"name": "别名"})
    assert edit_there.status_code == 201
    data = cast.ann.browser.get(f"{PAGE}/export").content
    assert "第二行".encode() in data
    assert send(other, data).status_code == 200

    def content(person):
        return [{**each, "revision": 0, "signed_off": 0} for each in exported(person)["nodes"]]

    assert content(other) == content(cast.lead)
    assert signed_off(other.project) == set()


def test_a_file_cannot_pass_shipped_text_off_as_a_persons(cast):
    file = exported(cast.lead)
    node(file, "1.1.1").update(model_written=False, signed_off=True)
    node(file, "1.1.2").update(paradigm(), model_written=False)
    file["nodes"].append({"code": "1.1.8", **{language: node(file, "1.1.3")[language] for language in ("zh", "en")}})
    assert send(cast.lead, file).json()["kept_model_written"] == ["1.1.1"]
    after = exported(cast.lead)
    assert [node(after, code)["model_written"] for code in ("1.1.1", "1.1.2", "1.1.8")] == [True, False, True]
    assert signed_off(cast.project) == set()


def test_every_fault_is_named_by_code_and_field_and_nothing_is_stored(cast):
    before, file = exported(cast.lead), exported(cast.lead)
    node(file, "1.1.1")["zh"]["name"] = "好的改动"
    node(file, "1.1.2")["en"]["rubric"][3]["levels"][1] = "\ud800"
    node(file, "1.1.3").update(retired="no", colour="red", revision="1", en=None)
    file["nodes"] += [node(file, "2"), {"code": "7.1.1", **paradigm()}, {"code": 1.5}, "x", {"code": "01"}]
    file["nodes"] += [{"code": "8", "retired": True, "zh": node(file, "1")["zh"], "en": node(file, "1")["en"]}]
    file["nodes"] += [{**node(file, "1.1"), "code": "8.1"}]
    assert places(send(cast.lead, file)) == {
        ("1.1.2", "en.rubric.3.levels.1"),
        *(("1.1.3", name) for name in ("retired", "colour", "revision", "en")),
        *((code, "code") for code in ("2", "7.1.1", "#94", "#95", "#96")),
        ("8.1", "retired"),
    }
    assert exported(cast.lead) == before


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"{", b"\xff\xfe\xfd", b"[" * 10**5, b'{"format": []}', b"3"], ids=range(7)
)
def test_what_is_no_taxonomy_is_refused_and_retires_nothing(cast, data):
    assert len(places(send(cast.lead, data))) == 1
    assert not cast.project.taxonomy.filter(retired=True).exists()


def test_an_old_export_overwrites_a_later_edit_only_when_told_to(cast):
    file = exported(cast.lead)
    edit(cast.lead, zh={"definition": "后来的修改"})
    assert places(send(cast.lead, file)) == {("1.1.1", "revision")}
    assert send(cast.lead, file, "overwrite=true").json()["changed"] == ["1.1.1"]


def test_a_file_cannot_give_a_retired_code_to_something_else(cast):
    cast.lead.post(f"{API}/1.1.1/retire")
    file = exported(cast.lead)
    node(file, "1.1.1").update(paradigm(), retired=False)
    assert places(send(cast.lead, file, "overwrite=true")) == {("1.1.1", "code")}


def test_the_page_checks_and_imports_a_bare_list_as_a_release_holds_it(cast):
    nodes = [each for each in exported(cast.lead)["nodes"] if each["code"] != "3.4.4"]
    for button, retired in (({"check": "1"}, False), ({}, True)):
        upload = SimpleUploadedFile("taxonomy.json", json.dumps(nodes).encode("utf-8-sig"))
        assert "3.4.4" in cast.lead.browser.post(f"{PAGE}/import", {"file": upload, **button}).text
        assert cast.lead.get(f"{API}/3.4.4").json()["retired"] is retired
    assert cast.lead.browser.post(f"{PAGE}/import", {}).status_code == 400


@pytest.mark.slow
def test_the_command_exports_and_imports_and_fails_with_a_message(site, tmp_path):
    site.run("project", "create", "som")
    file, path = json.loads(site.run("taxonomy", "export", "som").stdout), tmp_path / "分类.json"
    node(file, "2.1")["en"]["name"] = ""
    path.write_text(json.dumps(file))
    assert "2.1: en.name: This can't be empty." in site.run("taxonomy", "import", "som", path, ok=False).stderr
    node(file, "2.1")["en"]["name"] = "Talk"
    path.write_text(json.dumps(file))
    assert site.json("taxonomy", "import", "som", path)["changed"] == ["2.1"]
