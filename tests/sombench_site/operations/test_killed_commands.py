"""An upgrade, a freeze, a backup or a restore that is killed at a chosen step."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.compatibility.sample_site import first_version
from tests.support.backups import SAMPLE

pytestmark = pytest.mark.slow
KILLING = """
import os, pkgutil, signal, sys
from sombench_site import cli

owner, name = sys.argv.pop(1).rsplit(".", 1)

def run(arguments, original=cli.execute_from_command_line):
    setattr(pkgutil.resolve_name(owner), name, lambda *args, **kwargs: os.kill(os.getpid(), signal.SIGKILL))
    original(arguments)

cli.execute_from_command_line = run
cli.main()
"""
AFTER_THE_FIRST_MIGRATION = "django.db.migrations.recorder.MigrationRecorder.record_applied"
AFTER_THE_LAST_MIGRATION = "django.core.management.commands.migrate.emit_post_migrate_signal"
AFTER_THE_TALLIES = "sombench_core.triggers._create"


def kill_at(step, site, *arguments):
    command = [sys.executable, "-c", KILLING, step, *map(str, arguments)]
    done = subprocess.run(command, env=site.environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == -signal.SIGKILL, done.stderr


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def assert_a_freeze_counts_its_reviews(site, tmp_path):
    site.run("release", "freeze", "som", "2.0")
    site.run("release", "export", "som", "2.0", tmp_path / "release")
    manifest = json.loads((tmp_path / "release" / "manifest.json").read_bytes())
    assert manifest["quality"]["reviews"]["total"] == 24
    assert "the guards are in place" in site.run("doctor").stdout


def test_a_killed_upgrade_has_changed_nothing_and_leaves_one_whole_copy(tmp_path):
    with first_version(tmp_path) as site:
        database = site.home / "sombench.sqlite3"
        before = dump(database)
        for step, command in [
            ("sombench_core.private_files.sync", ["status", "som"]),
            (AFTER_THE_FIRST_MIGRATION, ["status", "som"]),
            (AFTER_THE_LAST_MIGRATION, ["status", "som"]),
            (AFTER_THE_TALLIES, ["migrate"]),
        ]:
            kill_at(step, site, *command)
            assert dump(database) == before, step
        assert_a_freeze_counts_its_reviews(site, tmp_path)
        assert {tuple(dump(copy)) for copy in (site.home / "backups").iterdir()} == {tuple(before)}


def test_an_upgrade_that_an_earlier_version_left_unfinished_is_finished_by_any_command(tmp_path):
    with first_version(tmp_path) as site:
        site.run("project", "list")
        with closing(sqlite3.connect(site.home / "sombench.sqlite3")) as database:
            triggers = database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall()
            database.executescript("".join(f"DROP TRIGGER {name};" for (name,) in triggers))
            database.executescript("DELETE FROM review_tally; DELETE FROM review_reading")
        assert_a_freeze_counts_its_reviews(site, tmp_path)


def test_a_first_start_that_is_killed_leaves_no_tables(bare_site):
    kill_at(AFTER_THE_LAST_MIGRATION, bare_site, "project", "list")
    assert "no tables yet" in bare_site.run("doctor").stdout


def test_the_next_command_removes_what_a_killed_restore_freeze_or_backup_left(site, tmp_path):
    def left():
        return list(tmp_path.rglob(".partial-*"))

    kill_at("sombench_site.operations.backups.restore_files.sync", site, "restore", SAMPLE)
    assert left()
    site.run("restore", SAMPLE)
    assert not left()
    for step, command in [
        ("releases.storage.sync", ["release", "freeze", "som", "2.0"]),
        ("sombench_core.private_files.sync", ["backup", tmp_path / "site.zip"]),
    ]:
        kill_at(step, site, *command)
        assert left()
        site.run("key")
        assert not left()
