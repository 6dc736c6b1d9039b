import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import rows


@pytest.mark.slow
def test_tombench_imports_whole_and_only_once(site, tombench):
    site.run("project", "create", "tom")
    assert site.json("import", "tom", *tombench) == {"created": 2860, "updated": 0, "unchanged": 0, "invalid": 0}
    assert site.json("import", "tom", *tombench) == {"created": 0, "updated": 0, "unchanged": 2860, "invalid": 0}
    records = [json.loads(line) for line in site.run("export", "tom").stdout.splitlines()]
    assert Counter((record["type"], len(record["options"])) for record in records) == {
        ("single", 4): 2376,
        ("single", 2): 484,
    }
    assert Counter(record["answer"][0] for record in records) == {"A": 768, "B": 967, "C": 619, "D": 506}
    options = {option for record in records for option in record["options"]}
    assert "Asteria上水晶的螺旋生长。" in options
    assert not [
        option for option in options if option.lower() == "nan" or (option[1:2] in (".", ":") and option[0] in "ABCD")
    ]
    assert len({record["scenario_id"] for record in records}) == len({record["story"] for record in records})


@pytest.mark.slow
def test_the_command_fails_with_a_message_that_names_the_place(site, tmp_path):
    site.run("project", "create", "som")
    file = tmp_path / "题目.jsonl"
    file.write_bytes(rows.jsonl([rows.single(), rows.judgment(), rows.multi(answer="A、F")]))
    assert "题目.jsonl, line 3, answer: “F”" in site.run("import", "som", file, ok=False).stderr
    assert "No such file" in site.run("import", "som", file, tmp_path / "absent.jsonl", ok=False).stderr
    assert 'no project "other"' in site.run("import", "other", file, ok=False).stderr
    assert "FIELD=COLUMN" in site.run("import", "som", file, "--map", "tale=x", ok=False).stderr
    assert site.json("status", "som")["candidates"] == 0
    assert site.json("import", "som", file, "--skip-invalid") == {
        "created": 2,
        "updated": 0,
        "unchanged": 0,
        "invalid": 1,
    }


def test_the_api_imports_an_upload_and_reports_problems(cast):
    def upload(records):
        file = SimpleUploadedFile("a.jsonl", rows.jsonl(records))
        return cast.lead.api.post(
            "/api/v1/projects/som/imports", {"files": [file], "batch": "试点"}, format="multipart"
        )

    refused = upload([rows.single(answer=["F"])])
    assert (refused.status_code, refused.json()["problems"][0]["line"]) == (400, 1)
    assert upload(rows.scenario()).json()["created"] == 4
    assert upload([rows.single(story="别的。")]).json()["batch"] == "试点 (2)"
