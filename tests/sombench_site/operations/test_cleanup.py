import os
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.importing import uploads
from annotation.importing.files import SourceFile
from annotation.models import Upload, UploadPiece
from sombench_core.partial_files import partial_folder
from sombench_site.operations import cleanup

WRITER = """
import sys
from pathlib import Path
from django.conf import settings
from sombench_core.partial_files import partial_folder

settings.configure(HOME=Path(sys.argv[1]))
with partial_folder(Path(sys.argv[2])) as folder:
    (folder / "keys").write_text("B")
    print(folder, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def home(settings, tmp_path):
    settings.HOME = tmp_path / "home"
    (settings.HOME / "releases").mkdir(parents=True)
    return settings.HOME


def aged(path, hours):
    os.utime(path, (time.time() - hours * 3600,) * 2)
    return path


def test_a_sweep_removes_expired_sessions_and_old_uploads_even_if_a_step_fails(cast, home, monkeypatch, caplog):
    now, member = timezone.now(), cast.project.members.get(user=cast.lead.user)
    Session.objects.create(pk="expired", expire_date=now - timedelta(seconds=1))
    Session.objects.create(pk="live", expire_date=now + timedelta(days=1))
    old, new = (uploads.keep(member=member, sources=[SourceFile("a.csv", b"keys")]) for _ in range(2))
    Upload.objects.filter(pk=old.pk).update(created_at=now - timedelta(hours=25))
    monkeypatch.setattr(cleanup, "STEPS", [lambda: 1 / 0, *cleanup.STEPS])
    cleanup.clean_up()
    assert [each.pk for each in Session.objects.filter(pk__in=["expired", "live"])] == ["live"]
    assert [piece.upload for piece in UploadPiece.objects.all()] == [new]
    assert "ZeroDivisionError" in caplog.text


def test_a_partial_folder_stays_while_its_writer_lives_however_old_and_goes_once_it_is_killed(db, home, tmp_path):
    command = [sys.executable, "-c", WRITER, home, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        folder = tmp_path / writer.stdout.readline().strip()
        aged(folder / "keys", 48), aged(folder, 48)
        cleanup.clean_up()
        assert (folder / "keys").exists()
        writer.kill()
    cleanup.clean_up()
    assert not folder.exists()
    assert list((home / "writing").iterdir()) == []


def test_a_sweep_spares_what_its_own_process_is_writing(db, home):
    with partial_folder(home / "releases") as folder:
        aged(folder, 48)
        cleanup.clean_up()
        assert folder.exists()


def test_what_an_earlier_version_left_goes_after_an_hour_and_other_programs_files_never(db, home, tmp_path):
    old, recent = home / "releases" / ".partial-abcd_123", home / ".partial-efgh_456"
    beside_a_backup, foreign = tmp_path / ".partial-ijkl_789", tmp_path / ".partial-film.iso"
    for path in (old, recent, beside_a_backup, foreign):
        path.touch()
        aged(path, 0.5 if path == recent else 2)
    cleanup.clean_up()
    with partial_folder(tmp_path):
        pass
    assert [path for path in (old, recent, beside_a_backup, foreign) if path.exists()] == [recent, foreign]


@pytest.mark.slow
@pytest.mark.parametrize("command", [["worker"], ["serve", "--port", 0, "--no-worker", "--processes", 1]], ids=str)
def test_a_worker_and_a_server_sweep_unasked(site, command):
    sessions = "from django.contrib.sessions.models import Session\n"
    site.python(f"{sessions}Session.objects.create(pk='old', expire_date='2020-01-01T00:00Z')\nprint(0)")
    process, deadline = site.start(*command), time.monotonic() + 90
    while site.python(f"{sessions}print(Session.objects.count())"):
        assert time.monotonic() < deadline
    process.terminate()
    process.wait(60)
