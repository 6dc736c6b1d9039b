import json
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidSignature
from django.test import Client

from accounts.models import AuditEvent
from releases.models import Release
from releases.storage import folder_of
from tests.evaluation.conftest import lab  # noqa: F401
from tests.releases import independent_verifier
from tests.releases.conftest import printed, refusal
from tests.support import rows

EARLIER = Path(__file__).with_name("earlier_release")  # frozen by the first version, its taxonomy left empty


@pytest.fixture
def key():
    return printed("key").strip()


@pytest.fixture
def folder(cast, export):
    cast.released(rows.single())
    return export()


def test_the_signer_is_checked_only_against_a_key_that_is_given(folder, key, tmp_path):
    assert "The signer wasn't checked" in printed("verify", folder)
    assert "by the key given" in printed("verify", folder, "--public-key", key.upper())
    (tmp_path / "key.txt").write_text(f"{key}\n")
    archive = shutil.make_archive(tmp_path / "release", "zip", folder)
    assert json.loads(printed("verify", archive, "--public-key", tmp_path / "key.txt", "--json"))["signer_checked"]
    assert "signed by another key" in refusal("verify", folder, "--public-key", "ab" * 32)
    for odd in ("", key[:-1], folder / "items.jsonl"):
        assert "64 hexadecimal digits" in refusal("verify", folder, "--public-key", odd)
    (folder / "signature.json").unlink()
    assert "no signature, so the signer wasn't checked" in printed("verify", folder)
    assert "signature.json is missing" in refusal("verify", folder, "--public-key", key)


def test_a_changed_signature_fails_even_without_a_key(folder):
    signature = json.loads((folder / "signature.json").read_text())
    for change, named in (
        ({"signed_at": "2020-01-01T00:00:00Z"}, "wasn't made by the key"),
        ({"signature": "00" * 64}, "wasn't made by the key"),
        ({"of": "sombench-run"}, "other contents"),
        ({"public_key": 7}, "can't be read"),
        ({"format_version": 2}, "format"),
    ):
        (folder / "signature.json").write_text(json.dumps(signature | change))
        assert named in refusal("verify", folder)


def test_a_stranger_can_check_a_release_and_a_run_by_the_documented_format(lab, export, key):  # noqa: F811
    lab.release(rows.single())
    lab.model("m", "\\boxed{A}")
    lab.evaluate()
    version = Release.objects.get().version
    printed("release", "receipt", "som", version, "--out", lab.folder / "receipt.json")
    for of, folder in (("sombench-release", export(version, "release")), ("sombench-run", lab.folder / "out")):
        independent_verifier.check_folder(folder, of, key)
        assert "by the key given" in printed(
            "verify", folder, "--public-key", key, "--receipt", lab.folder / "receipt.json"
        )
        with (folder / "manifest.json").open("a") as manifest:
            manifest.write(" ")
        with pytest.raises(InvalidSignature):
            independent_verifier.check_folder(folder, of, key)
        assert "changed after signing" in refusal("verify", folder)


def test_what_readers_leave_and_errata_are_named_and_skipped_but_other_files_are_not(folder):
    left = ["errata.json", "lm-eval/__pycache__/task.cpython-311.pyc", "logs/first.eval"]
    for name in left:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("")
    assert json.loads(printed("verify", folder, "--json"))["skipped"] == left
    (folder / "logs/items.jsonl").write_text("")
    assert "logs/items.jsonl isn't listed" in refusal("verify", folder)


def test_anyone_can_get_the_public_key(db, key):
    assert key in Client().get("/signing-key").text
    assert Client().get("/api/v1/signing-key").json()["public_key"] == key


@pytest.mark.slow
def test_processes_that_race_for_the_key_get_the_same_one_and_only_its_owner_reads_it(bare_site):
    racers = [
        subprocess.Popen(bare_site.command("key"), env=bare_site.environment, stdout=subprocess.PIPE) for _ in range(3)
    ]
    [key] = {racer.communicate()[0].strip() for racer in racers}
    assert len(key) == 64
    assert stat.S_IMODE((bare_site.home / "signing_key").stat().st_mode) == 0o600


def test_a_damaged_key_is_never_replaced_and_nothing_is_frozen(cast, settings, tmp_path):
    settings.HOME = tmp_path
    (tmp_path / "signing_key").write_text("half a key")
    cast.verified(rows.single())
    assert "signing key is damaged" in refusal("release", "freeze", "som", "1.0")
    assert (tmp_path / "signing_key").read_text() == "half a key"
    assert (Release.objects.count(), list((tmp_path / "releases").iterdir())) == (0, [])


def test_an_earlier_release_verifies_unsigned_and_is_signed_today_only_if_it_is_whole(cast, export, key):
    digest = json.loads(printed("verify", EARLIER, "--json"))["digest"]
    manifest = json.loads((EARLIER / "manifest.json").read_bytes())
    release = Release.objects.create(
        id="re_earlier", project=cast.project, version="1.0", digest=digest, manifest=manifest
    )
    shutil.copytree(EARLIER, folder_of(release), dirs_exist_ok=True)
    assert "Not yet" in cast.lead.page("/p/som/releases/1.0")
    (folder_of(release) / "items.jsonl").write_text("{}")
    assert cast.lead.get("projects/som/releases/1.0/receipt").status_code == 409
    shutil.copyfile(EARLIER / "items.jsonl", folder_of(release) / "items.jsonl")
    checked = json.loads(printed("verify", export(), "--digest", digest, "--public-key", key, "--json"))
    assert checked["signature"]["signed_at"] > manifest["frozen_at"]
    assert independent_verifier.check_receipt(printed("release", "receipt", "som", "1.0"), key)["digest"] == digest
    assert AuditEvent.objects.filter(action="release.signed").count() == 1
