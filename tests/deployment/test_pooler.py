"""A site behind a real PgBouncer in transaction mode, where each transaction may get another connection."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests.compatibility.sample_site import PASSWORD, log_in
from tests.deployment.test_cluster import review_all
from tests.faults.services import reserved_port, until
from tests.support import rows, writer
from tests.support.model_server import ModelServer
from tests.support.site import POSTGRES, Site, missing

# DISCARD ALL after each transaction makes certain the loss that a busy pool only makes likely.
SETTINGS = """
[databases]
* = host={server.hostname} port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = 3
server_reset_query_always = 1
"""


def _answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True


@pytest.fixture
def pooler():
    if not POSTGRES:
        missing("PostgreSQL: set SOMBENCH_TEST_POSTGRES")
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or missing("PgBouncer")
    server = urlsplit(POSTGRES)
    with tempfile.TemporaryDirectory() as folder, reserved_port() as port:
        Path(folder, "users").write_text(f'"{server.username}" "{server.password or ""}"\n')
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(SETTINGS.format(server=server, server_port=server.port or 5432, port=port, folder=folder))
        if os.getuid() == 0:  # it refuses to run as root
            for path in (folder, *Path(folder).iterdir()):
                shutil.chown(path, "nobody")
        with subprocess.Popen([program, "-q", settings], user="nobody" if os.getuid() == 0 else None) as process:
            try:
                url = server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()
                until(lambda: _answers(url), "PgBouncer answers")
                yield url
            finally:
                process.kill()


def test_reviews_jobs_releases_and_backups_work_through_a_pooler(pooler, tmp_path):
    with Site(tmp_path / "home", postgres=pooler) as site, ModelServer(writer.scenario) as model:
        tokens = site.team({"lead": ["lead"]} | {f"r{number}": ["reviewer"] for number in range(4)}, password=PASSWORD)
        site.load([rows.single(story=f"{number}。{rows.STORY}") for number in range(12)])
        site.serve("serve", "--processes", 2)
        lead = site.client(tokens.pop("lead"))
        with ThreadPoolExecutor(len(tokens)) as pool:
            list(pool.map(review_all, [[site.client(token)] * 2 for token in tokens.values()]))
        assert lead.post("/projects/som/releases", json={"version": "1.0"}).is_success
        with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as browser:
            log_in(browser, "lead")
            assert "1.0" in browser.get("/p/som/audit?csv").raise_for_status().text

        site.run("endpoint", "add", "writer", "--base-url", model.url, "--model", "m")
        site.run("generate", "som", "--writer", "writer", "--paradigm", "1.1.1")
        items = lead.get("/projects/som/status").json()["candidates"]
        assert items > 12
        site.run("doctor")
        site.run("backup", tmp_path / "site.zip")
        assert "Traceback" not in site.log.read_text()
    with Site(tmp_path / "restored", postgres=pooler) as site:
        site.run("restore", tmp_path / "site.zip")
        assert site.json("status", "som")["candidates"] == items
