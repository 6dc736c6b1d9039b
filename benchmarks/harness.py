"""A throwaway site for a benchmark: set up in this process, and served by the real command."""

import os
import platform
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import django
import httpx

from sombench_site.data_dir import prepare_data_dir

PASSWORD = "benchmark-only-7"


@contextmanager
def scratch_site(copy_of: Path | None = None, database_url: str = "") -> Iterator[None]:
    """The default set-up, SQLite unless told, in a temporary folder. Import the apps only inside this."""
    with tempfile.TemporaryDirectory(prefix="sombench-bench-") as home:
        if copy_of:
            shutil.copytree(copy_of, home, dirs_exist_ok=True)
        os.environ.update(
            SOMBENCH_HOME=home, DATABASE_URL=database_url, DJANGO_SETTINGS_MODULE="sombench_site.settings"
        )
        os.environ.pop("CELERY_BROKER_URL", None)
        prepare_data_dir()
        django.setup()
        from sombench_core.migrating import migrate

        migrate()
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        yield


@contextmanager
def served() -> Iterator[str]:
    command = [sys.executable, "-m", "sombench_site", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield re.findall(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGTERM)


def sombench(*arguments: str) -> str:
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "sombench_site", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def log_in(client: httpx.Client, name: str) -> httpx.Client:
    client.get("/login")
    client.post(
        "/login", data={"username": name, "password": PASSWORD, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    )
    client.headers.update({"X-CSRFToken": client.cookies["csrftoken"], "Accept-Language": "zh-CN"})
    return client


def tombench_files() -> list[Path]:
    files = sorted(Path(os.environ.get("SOMBENCH_PUBLIC_DATA", "."), "tombench").glob("*.jsonl"))
    if not files:
        sys.exit("Set SOMBENCH_PUBLIC_DATA to a folder that holds ToMBench as tombench/*.jsonl.")
    return files


def tombench_project(slug: str, *, reviewers: int, password: str | None = None) -> list[str]:
    """Returns the names of its scripted reviewers."""
    from accounts import team, users
    from annotation.projects import create_project

    project, names = create_project(slug=slug, actor=None), [f"{slug}-{number}" for number in range(reviewers)]
    sombench("import", slug, *map(str, tombench_files()))
    for name in names:
        user = users.save_user(users.new_user(name=name, password=password, scripted=True), actor=None)
        team.add_member(project=project, user=user, roles=["reviewer"], actor=None)
    return names


def median_and_p95(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.1f} / {statistics.quantiles(seconds, n=20)[-1] * 1000:.1f}"
