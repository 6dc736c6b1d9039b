"""Backups and restores that take too long for `make test`, each on both databases."""

import json
import sqlite3
import threading
import zipfile
from contextlib import closing

import psycopg
import pytest

from tests.compatibility.sample_site import assert_holds, first_answers, first_version
from tests.support.backups import SAMPLE, USERS, altered
from tests.support.site import POSTGRES, Site


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, servers, tmp_path):
    with Site(tmp_path / "home", postgres=POSTGRES if request.param == "postgresql" else "") as site:
        yield site


def test_a_backup_of_earlier_tables_is_migrated_as_it_is_restored(site, tmp_path):
    with first_version(tmp_path) as first:
        first.run("backup", tmp_path / "first.zip")
        assert not (first.home / "backups").exists()  # so it wasn't migrated there
    site.run("restore", tmp_path / "first.zip")
    assert "are applied, and the guards are in place" in site.run("doctor").stdout
    site.serve()
    assert_holds(site, first_answers())


def lose_a_user(entries, manifest):
    entries[USERS] = entries[USERS].partition(b"\n")[2]
    manifest["tables"]["accounts_user"]["rows"] -= 1


def test_a_restore_that_fails_leaves_the_site_as_it_was_and_one_in_use_is_never_overwritten(site, tmp_path):
    site.run("project", "list")
    key = (site.home / "secret_key").read_text()
    assert "isn't there" in site.run("restore", altered(tmp_path / "backup", lose_a_user), ok=False).stderr
    # The last step fails, after the rows are in and a release has been moved into place.
    (site.home / "backups").touch(mode=0o600)
    assert "backups" in site.run("restore", SAMPLE, ok=False).stderr
    assert "guards are in place" in site.run("doctor").stdout

    site.run("project", "create", "mine")
    assert "has users or projects" in site.run("restore", SAMPLE, ok=False).stderr
    assert site.json("project", "list") == {"projects": ["mine"]}
    assert (site.home / "secret_key").read_text() == key
    assert not list(site.home.glob("releases/*"))


def test_a_backup_of_a_busy_site_is_of_one_moment(site, tmp_path):
    site.run("user", "add", "ann")
    url, stop, made = site.environment["DATABASE_URL"], threading.Event(), []

    def write_pairs():
        """To a table that is read early and one that is read late, in one transaction."""
        with closing(psycopg.connect(url) if url else sqlite3.connect(site.home / "sombench.sqlite3")) as database:
            while not stop.wait(0.002):
                database.execute(f"INSERT INTO auth_group (name) VALUES ('{len(made)}')")
                database.execute(f"INSERT INTO jobs_worker (id, alive_until) VALUES ('{len(made)}', '2000-01-01')")
                database.commit()
                made.append(True)

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        site.run("backup", tmp_path / "busy.zip")
    finally:
        stop.set()
        writer.join()
    with zipfile.ZipFile(tmp_path / "busy.zip") as archive:
        tables = json.loads(archive.read("backup.json"))["tables"]
    assert 0 < tables["auth_group"]["rows"] == tables["jobs_worker"]["rows"] < len(made)
