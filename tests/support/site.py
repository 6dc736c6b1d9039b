"""A real site: the `sombench` command in processes of its own, with its own data folder and database."""

import json
import os
import re
import secrets
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest
import redis

from tests.support.rows import jsonl

POSTGRES = os.environ.get("SOMBENCH_TEST_POSTGRES", "")
REDIS = os.environ.get("SOMBENCH_TEST_REDIS", "")
if REDIS:
    # A numbered database for each of pytest's processes, or they would take each other's messages.
    REDIS = urlsplit(REDIS)._replace(path=f"/{os.environ.get('PYTEST_XDIST_WORKER', '0').removeprefix('gw')}").geturl()


def missing(what):
    """In CI nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


class Site:
    def __init__(self, home, *, copy_of=None, postgres=POSTGRES, database=None):
        self.home = home
        self.postgres = postgres
        self.copy_of = copy_of
        self.database = database or f"sombench_{secrets.token_hex(6)}"
        self.environment = {**os.environ, "SOMBENCH_HOME": str(home), "DATABASE_URL": ""}
        self.server = None
        self.url = ""
        self.clients = []
        self.started = []

    def __enter__(self):
        if REDIS:
            self.environment["CELERY_BROKER_URL"] = REDIS
            with redis.from_url(REDIS) as broker:
                broker.delete("sombench")
        if self.postgres:
            template = f"TEMPLATE {self.copy_of.database}" if self.copy_of else ""
            self._postgres(f"CREATE DATABASE {self.database} {template}")
            self.environment["DATABASE_URL"] = urlsplit(self.postgres)._replace(path=f"/{self.database}").geturl()
        elif self.copy_of:
            shutil.copytree(self.copy_of.home, self.home, ignore=shutil.ignore_patterns("*_key"))
        return self

    def __exit__(self, *error):
        for client in self.clients:
            client.close()
        self.kill()
        for process in self.started:
            process.kill()
            process.communicate()
        if self.postgres:
            self._postgres(f"DROP DATABASE {self.database} WITH (FORCE)")

    def _postgres(self, statement):
        with psycopg.connect(self.postgres, autocommit=True) as connection:
            connection.execute(statement)

    def messages(self):
        """How many the broker holds."""
        if REDIS:
            with redis.from_url(REDIS) as broker:
                return broker.llen("sombench")
        with closing(sqlite3.connect(self.home / "broker.sqlite3", timeout=30)) as broker:
            return broker.execute("SELECT COUNT(*) FROM kombu_message").fetchone()[0]

    def command(self, *arguments):
        return [sys.executable, "-m", "sombench_site", *map(str, arguments)]

    def run(self, *arguments, ok=True):
        done = subprocess.run(
            self.command(*arguments), env=self.environment, capture_output=True, text=True, timeout=300
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def start(self, *arguments):
        """A command in the background, such as `worker`. It is killed at the end of the test, if not before."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                self.command(*arguments), env=self.environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.started.append(process)
        return process

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def python(self, code):
        """Runs code inside the site, and returns what it prints, read as JSON. Faster than a command for each user."""
        if not self.copy_of:
            self.run("project", "list")  # `shell` is Django's, and doesn't migrate
        return json.loads(self.run("shell", "--no-imports", "-c", code).stdout)

    def team(self, roles, *, password=None, slug="som"):
        """Creates the project with people, given as {name: [role, …]}. Returns their API tokens."""
        return self.python(
            "import json\n"
            "from django.contrib.auth.hashers import make_password\n"
            "from accounts import team, tokens, users\n"
            "from annotation.projects import create_project\n"
            f"project, made = create_project(slug={slug!r}, actor=None), {{}}\n"
            f"hashed = make_password({password!r})\n"  # once, since it is slow on purpose
            f"for name, roles in {roles!r}.items():\n"
            "    user = users.new_user(name=name)\n"
            "    user.password = hashed\n"
            "    user = users.save_user(user, actor=None)\n"
            "    team.add_member(project=project, user=user, roles=roles, actor=None)\n"
            "    made[name] = tokens.make_token(user=user, actor=None)\n"
            "print(json.dumps(made))"
        )

    def load(self, rows, slug="som"):
        file = self.home.parent / "rows.jsonl"
        file.write_bytes(jsonl(rows))
        return self.json("import", slug, file)

    @property
    def log(self):
        return self.home.parent / "server.log"

    def serve(self, command="serve", *flags, worker=None):
        """On a free port; after a kill, on the same one again. Only the demo starts a worker unless asked."""
        if not (command == "demo" if worker is None else worker):
            flags = (*flags, "--no-worker")
        with self.log.open("a") as log:
            self.server = subprocess.Popen(
                self.command(command, "--port", urlsplit(self.url).port or 0, *flags),
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        first_line = self.server.stdout.readline()
        assert "http://" in first_line, self.log.read_text()
        self.url = re.search(r"http://\S+", first_line)[0]
        assert httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False).status_code == 200
        return self.url

    def kill(self):
        """`kill -9` on the server and all its processes. Returns the rest of what it printed."""
        if self.server is None:
            return ""
        server, self.server = self.server, None
        os.killpg(server.pid, signal.SIGKILL)
        return server.communicate()[0]

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        self.clients.append(httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False))
        return self.clients[-1]
