import json
import socket
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from gateway.endpoints import add_endpoint
from gateway.models import Endpoint
from releases.models import Release
from releases.storage import folder_of
from sombench_core.triggers import drop_guards
from tests.jobs.handlers import start
from tests.support import rows
from tests.support.model_server import Fault, ModelServer


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path):
    settings.HOME = tmp_path


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def faults(*flags):
    printed, failed = StringIO(), False
    try:
        call_command("doctor", "--json", *flags, stdout=printed)
    except CommandError:
        failed = True
    result = json.loads(printed.getvalue())
    found = {
        each["name"]: f"{each['detail']} {each['advice']}" for each in result["checks"] if each["status"] == "fault"
    }
    assert failed == bool(found) == (not result["ok"])
    return found


@pytest.mark.slow
def test_doctor_names_an_open_folder_a_damaged_release_a_job_without_a_worker_and_lost_guards(cast, tmp_path):
    cast.released(rows.single())
    assert faults() == {}
    (folder_of(Release.objects.get()) / "items.jsonl").write_text("")
    (tmp_path / "signing_key").chmod(0o644)
    tmp_path.chmod(0o755)
    start(cast.project, {})
    found = faults()
    assert set(found) == {"folder", "releases", "worker"}
    assert f"chmod go-rwx {tmp_path} {tmp_path / 'signing_key'}" in found["folder"]
    assert "som 1.0" in found["releases"]
    connection.check_constraints()
    drop_guards(plan=["any"])
    assert "sombench serve" in faults()["migrations"]


def test_doctor_names_a_folder_that_no_release_uses(db, tmp_path):
    (tmp_path / "releases" / "re_unused").mkdir(parents=True)
    printed = StringIO()
    call_command("doctor", stdout=printed)
    assert "warning  releases: No release uses" in printed.getvalue()


def test_doctor_calls_a_model_only_when_asked(db, closed_port):
    asked = []
    with ModelServer(lambda body: asked.append(body) or Fault.bad_key()) as server:
        add_endpoint(name="up", base_url=server.url, model="m", actor=None)
        add_endpoint(name="down", base_url=f"http://127.0.0.1:{closed_port}/v1", model="m", actor=None)
        add_endpoint(name="keyless", base_url=server.url, model="m", api_key_env="UNSET_API_KEY", actor=None)
        found = faults()
        assert set(found) == {"endpoint down", "endpoint keyless"}
        assert "UNSET_API_KEY" in found["endpoint keyless"]
        assert asked == []
        Endpoint.objects.exclude(name="up").update(retired=True)
        assert set(faults("--call-endpoints")) == {"endpoint up"}
        assert len(asked) == 1


@pytest.mark.slow
def test_doctor_names_a_database_and_a_broker_that_are_down_without_their_passwords(bare_site, closed_port):
    bare_site.environment["DATABASE_URL"] = f"postgres://me:hunter2@127.0.0.1:{closed_port}/som"
    bare_site.environment["CELERY_BROKER_URL"] = f"redis://:hunter2@127.0.0.1:{closed_port}/0"
    done = bare_site.run("doctor", ok=False)
    assert "At fault: database, broker." in done.stderr
    assert "DATABASE_URL" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
