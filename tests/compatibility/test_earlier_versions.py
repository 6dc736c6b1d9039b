import json
import sqlite3
import stat
from contextlib import closing
from io import StringIO

import pytest
from django.core.management import call_command

from tests.compatibility.sample_jobs import assert_goes_on
from tests.compatibility.sample_site import FIXTURES, assert_holds, first_answers, first_version, unpacked

BACKUPS = sorted(FIXTURES.glob("backup-*.zip"))
FOLDERS = sorted([*FIXTURES.glob("release-*.zip"), *FIXTURES.glob("run-*.zip")])
WITH_JOBS = sorted(path.stem for path in FIXTURES.glob("jobs-*.json"))


@pytest.fixture
def first_site(tmp_path):
    with first_version(tmp_path) as site:
        yield site


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def test_the_first_versions_release_verifies():
    printed = StringIO()
    call_command("verify", FIXTURES / "first-version-release.zip", "--json", stdout=printed)
    assert json.loads(printed.getvalue())["digest"] == first_answers()["digest"]


@pytest.mark.slow
def test_serve_copies_the_first_versions_database_and_then_upgrades_it(first_site):
    before = dump(first_site.home / "sombench.sqlite3")
    first_site.serve()
    assert_holds(first_site, first_answers())
    [copy] = (first_site.home / "backups").iterdir()
    assert dump(copy) == before
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert str(copy) in first_site.log.read_text()


@pytest.mark.slow
def test_nothing_upgrades_a_database_that_it_cannot_copy_and_doctor_never_does(first_site):
    before = dump(first_site.home / "sombench.sqlite3")
    (first_site.home / "backups").touch(mode=0o600)
    for command in (["status", "som"], ["migrate"]):
        assert "wasn't upgraded" in first_site.run(*command, ok=False).stderr
    assert "Not yet applied" in first_site.run("doctor", ok=False).stdout
    assert dump(first_site.home / "sombench.sqlite3") == before


@pytest.mark.parametrize("backup", BACKUPS or [FIXTURES / "no backup"], ids=lambda path: path.stem)
@pytest.mark.slow
def test_each_versions_backup_restores(site, backup):
    site.run("restore", backup)
    site.serve()
    assert_holds(site, json.loads(backup.with_suffix(".json").read_bytes()))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.stem)
def test_each_versions_release_and_runs_verify(folder):
    printed = StringIO()
    call_command("verify", folder, "--json", stdout=printed)
    assert json.loads(printed.getvalue())["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_JOBS)
def test_each_versions_data_folder_keeps_its_runs_and_resumes_its_jobs(name, tmp_path):
    with unpacked(FIXTURES / f"{name}.tar.xz", tmp_path) as site:
        assert_goes_on(site, json.loads((FIXTURES / f"{name}.json").read_bytes()))


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_JOBS)
def test_each_versions_backup_keeps_its_runs_and_resumes_its_jobs(name, site):
    site.run("restore", FIXTURES / f"{name}.zip")
    assert_goes_on(site, json.loads((FIXTURES / f"{name}.json").read_bytes()))


def test_the_last_published_version_has_every_kind_of_fixture():
    assert "jobs-0.1.0" in WITH_JOBS
    assert {"release-0.1.0", "run-0.1.0", "run-public-0.1.0"} <= {path.stem for path in FOLDERS}
