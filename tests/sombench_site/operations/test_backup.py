import errno
import os
import sqlite3
import stat
import zipfile
from contextlib import closing

import psycopg
import pytest
from django.core.management import CommandError, call_command

from annotation.exporting import Export
from tests.compatibility.sample_site import first_version
from tests.support import rows
from tests.support.backups import SAMPLE, USERS, altered
from tests.support.site import Site


def with_file(name):
    def change(entries, manifest):
        entries[f"files/{name}"] = b"x"
        manifest["files"].append(name)

    return change


def refusal(file):
    with pytest.raises(CommandError) as refused:
        call_command("restore", file)
    return str(refused.value)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda entries, manifest: manifest.update(format_version=2, tables=None), "Upgrade SoMBench"),
        (lambda entries, manifest: manifest["migrations"].append(["review", "9999_later"]), "newer SoMBench"),
        (lambda entries, manifest: manifest["migrations"].remove(["accounts", "0001_initial"]), "has a gap"),
        (lambda entries, manifest: manifest.update(format="other"), "can't be read"),
        (lambda entries, manifest: entries.pop(USERS), "accounts_user.jsonl is missing"),
        (lambda entries, manifest: (entries.pop(USERS), manifest["tables"].pop("accounts_user")), "its tables"),
        (lambda entries, manifest: entries.update({"files/.env": b""}), "isn't listed"),
        *(
            (with_file(name), "no file that a backup holds")
            for name in (".env", "../out", "/tmp/out", "releases/re_1/../../../out", "releases/re_1/..\\..\\out")
        ),
    ],
)
def test_a_newer_or_doctored_backup_is_refused_before_the_database_is_touched(tmp_path, change, told):
    assert told in refusal(altered(tmp_path / "backup", change))


def test_a_backup_that_is_cut_short_or_has_a_changed_byte_is_refused(tmp_path):
    whole, file = SAMPLE.read_bytes(), tmp_path / "backup"
    with zipfile.ZipFile(SAMPLE) as archive:
        at = archive.getinfo(USERS).header_offset + 120
    for data in (b"", b"text", whole[: len(whole) // 2], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        file.write_bytes(data)
        assert "not a whole SoMBench backup" in refusal(file)


@pytest.mark.slow
def test_a_backup_is_private_waits_for_no_writer_and_replaces_only_a_backup(site, tmp_path):
    site.run("user", "add", "ann")
    (site.home / ".env").write_text("MODEL_KEY=not-for-the-backup")
    file, notes = tmp_path / "out" / "site.zip", tmp_path / "notes.txt"
    file.parent.mkdir()
    site.run("backup", file)
    url = site.environment["DATABASE_URL"]
    with closing(psycopg.connect(url) if url else sqlite3.connect(site.home / "sombench.sqlite3")) as writer:
        writer.execute("UPDATE accounts_user SET is_admin = TRUE")  # and doesn't commit
        assert "leaves out .env" in site.run("backup", file).stderr
    assert list(file.parent.iterdir()) == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with zipfile.ZipFile(file) as archive:
        assert [name for name in archive.namelist() if name.startswith("files/")] == ["files/secret_key"]
    notes.write_text("mine")
    assert "isn't a backup" in site.run("backup", notes, ok=False).stderr
    assert notes.read_text() == "mine"


@pytest.mark.slow
def test_a_damaged_release_or_database_never_replaces_a_good_backup(tmp_path):
    good = tmp_path / "good.zip"
    with first_version(tmp_path) as site:
        site.run("backup", good)
        before = good.read_bytes()
        next(site.home.glob("releases/*/items.jsonl")).write_text("")
        assert "may hold it whole" in site.run("backup", good, ok=False).stderr
        assert site.json("backup", tmp_path / "new.zip")["damaged_releases"] == ["som 1.0"]
        (site.home / "sombench.sqlite3").write_bytes(b"noise" * 1000)
        assert "into a new data folder" in site.run("restore", good, ok=False).stderr
    assert good.read_bytes() == before
    assert not list(tmp_path.glob(".partial-*"))


def test_an_export_that_fails_half_way_leaves_the_earlier_one(cast, tmp_path, monkeypatch):
    def until_the_disk_is_full(export, file_format):
        yield b"{}"
        raise OSError(errno.ENOSPC, "")

    cast.load(rows.single())
    file = tmp_path / "bank.jsonl"
    call_command("export", "som", "--out", file)
    before = file.read_bytes()
    call_command("export", "som", "--out", os.devnull)
    with pytest.raises(CommandError, match=r"absent.bank\.jsonl: No such file"):
        call_command("export", "som", "--out", tmp_path / "absent" / "bank.jsonl")
    monkeypatch.setattr(Export, "pieces", until_the_disk_is_full)
    with pytest.raises(CommandError, match="disk is full"):
        call_command("export", "som", "--out", file)
    assert rows.STORY.encode() in before
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {file: before}


@pytest.mark.slow
def test_a_mistyped_data_folder_is_neither_made_nor_backed_up(bare_site, tmp_path):
    good = tmp_path / "good.zip"
    good.write_bytes(SAMPLE.read_bytes())
    assert str(bare_site.home) in bare_site.run("backup", good, ok=False).stderr
    assert not bare_site.home.exists()
    assert good.read_bytes() == SAMPLE.read_bytes()
    assert "Started a new data folder" in bare_site.run("key").stderr
    assert "no users or projects" in bare_site.run("backup", good, ok=False).stderr


@pytest.mark.slow
def test_no_backup_is_replaced_by_an_empty_site_another_site_or_an_older_state_of_its_own(site, tmp_path):
    good, early, late = tmp_path / "good.zip", tmp_path / "early.zip", tmp_path / "late.zip"
    good.write_bytes(SAMPLE.read_bytes())
    site.run("project", "list")
    for file in (good, early):
        assert "no users or projects" in site.run("backup", file, ok=False).stderr
    assert not early.exists()
    site.run("user", "add", "ann")
    assert "another site's backup" in site.run("backup", good, ok=False).stderr
    assert good.read_bytes() == SAMPLE.read_bytes()

    site.run("backup", early)
    late.write_bytes(early.read_bytes())
    site.run("user", "add", "ben")
    assert site.json("backup", late)["users"] == 2
    with Site(tmp_path / "restored") as restored:
        restored.run("restore", early)
        site.run("backup", late)
        before = late.read_bytes()
        # The first site went on after the restore, so this one is a stale copy.
        assert "work that this site doesn't" in restored.run("backup", late, ok=False).stderr
    with Site(tmp_path / "another-database") as fresh:
        fresh.run("user", "add", "cho")
        (fresh.home / "secret_key").write_bytes((site.home / "secret_key").read_bytes())
        assert "work that this site doesn't" in fresh.run("backup", late, ok=False).stderr
    assert late.read_bytes() == before
    assert not list(tmp_path.glob(".partial-*"))


@pytest.mark.slow
def test_nightly_backups_go_on_after_an_older_one_is_restored_and_the_later_work_is_kept(site, tmp_path):
    weekly, nightly = tmp_path / "weekly.zip", tmp_path / "nightly.zip"
    site.run("user", "add", "ann")
    site.run("backup", weekly)
    site.run("user", "add", "ben")
    site.run("backup", nightly)
    later_work = nightly.read_bytes()
    with Site(tmp_path / "restored") as restored:
        restored.run("restore", weekly)
        told = restored.run("backup", nightly).stderr
        assert restored.json("backup", nightly)["users"] == 1
    [kept] = tmp_path.glob("nightly-*.zip")
    assert str(kept) in told
    assert kept.read_bytes() == later_work
