import hashlib
import json
import shutil

import pytest

from sombench_site.operations.verify import verify
from tests.support import rows


@pytest.fixture
def folder(cast, export):
    cast.released(*rows.scenario())
    return export()


def forge(folder, name, old, new):
    """Changes a file, and mends its hash in the manifest as a careful forger would."""
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new, 1))
    manifest = json.loads((folder / "manifest.json").read_text())
    if name in manifest["files"]:
        data = (folder / name).read_bytes()
        manifest["files"][name] = {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}
        (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.slow
def test_the_command_accepts_a_folder_or_its_zip_and_needs_no_data_folder(folder, bare_site, tmp_path):
    bare_site.environment["DATABASE_URL"] = ""
    (folder / ".DS_Store").write_text("")
    archive = shutil.make_archive(tmp_path / "release", "zip", folder)
    assert bare_site.json("verify", folder) == bare_site.json("verify", archive)
    (folder / "items.jsonl").write_text((folder / "items.jsonl").read_text().replace("林晓", "林小", 1))
    assert "items.jsonl differs" in bare_site.run("verify", folder, ok=False).stderr
    assert "No such file" in bare_site.run("verify", tmp_path / "absent", ok=False).stderr
    assert not bare_site.home.exists()


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda folder: (folder / "taxonomy.json").unlink(), "taxonomy.json is missing"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda folder: (folder / "manifest.json").write_text("[]"), "can't be read"),
        (lambda folder: (folder / "more.jsonl").write_text(""), "more.jsonl isn't listed"),
        (lambda folder: (folder / "reviews.jsonl").write_bytes(b"\xff"), "reviews.jsonl differs"),
        (lambda folder: forge(folder, "manifest.json", '"format_version": 1', '"format_version": 9'), "format"),
        (lambda folder: forge(folder, "manifest.json", '"items": 4', '"items": 5'), "counts.items"),
        (lambda folder: forge(folder, "manifest.json", '"pending": 0', '"pending": 1'), "funnel"),
        (lambda folder: forge(folder, "manifest.json", '"taxonomy.json"', '"../x"'), "../x is missing"),
        (lambda folder: forge(folder, "items.jsonl", '"answer": ["A"]', '"answer": ["B"]'), "line 1: its key"),
        (lambda folder: forge(folder, "items.jsonl", '"single"', '"ranking"'), "line 1: its type, 'ranking', is unk"),
        (lambda folder: forge(folder, "reviews.jsonl", '"pass"', '"revise"'), "line 1: its reviews don't verify it"),
        (lambda folder: forge(folder, "reviews.jsonl", '"scripted": false', '"scripted": true'), "reviews.scripted"),
    ],
)
def test_each_kind_of_damage_is_named(folder, damage, named):
    assert verify(folder).differences == []
    damage(folder)
    assert named in " ".join(verify(folder).differences)


def test_a_consistent_forgery_is_caught_by_the_published_digest(folder):
    published = verify(folder).digest
    forge(folder, "items.jsonl", "林晓", "林小")
    assert "changed after signing" in verify(folder).differences[0]
    (folder / "signature.json").unlink()
    assert verify(folder).differences == []
    assert "digest" in verify(folder, digest=published).differences[0]
