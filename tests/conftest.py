import functools
import gc
import os
from pathlib import Path

import httpcore2
import pytest
from django.db.backends.signals import connection_created
from django.utils import translation

from tests.support.cast import Cast
from tests.support.replay import forget_old_recordings, from_empty_tables
from tests.support.site import Site, missing
from tests.support.status_writes import watch_status_writes

pytest_plugins = ["tests.support.databases"]
connection_created.connect(watch_status_writes)
# Each scripted server gets a client of its own, which would read all of the system's certificates again.
httpcore2.default_ssl_context = functools.cache(httpcore2.default_ssl_context)


def pytest_configure():
    gc.set_threshold(100_000)  # at Python's own 700, a tenth of the time goes into looking for cycles


def pytest_collection_finish():
    # What is imported by now lives for good, and each full collection would walk all of it.
    gc.freeze()


def _repeats_on_postgres(test):
    """Of the slow tests in pytest's own process, only review's repeat: most of the raw SQL is there."""
    fixtures, marks = set(test.fixturenames), {mark.name for mark in test.iter_markers()}
    if marks & {"browser", "sweep"}:
        return False
    if fixtures & {"site", "bare_site"}:
        return True
    uses_database = bool(fixtures & {"db", "django_db_setup"}) or "django_db" in marks
    return uses_database and ("slow" not in marks or test.nodeid.startswith("tests/review/"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in filter(_repeats_on_postgres, items):
        test.add_marker("postgres")


@pytest.fixture(autouse=True)
def _english():
    # A request in Chinese leaves its language active in the thread.
    with translation.override("en"):
        yield


@pytest.fixture
def db(db):
    forget_old_recordings()
    with from_empty_tables():
        yield


@pytest.fixture
def cast(db):
    return Cast()


@pytest.fixture
def site(tmp_path, _migrated):
    """A site of its own, reached only by commands and HTTP. Its tables are there, and empty."""
    with Site(tmp_path / "home", copy_of=_migrated) as site:
        yield site


@pytest.fixture
def bare_site(tmp_path):
    """A site with no data folder and no tables yet."""
    with Site(tmp_path / "home") as site:
        yield site


@pytest.fixture
def tombench():
    files = sorted(Path(os.environ.get("SOMBENCH_PUBLIC_DATA", "/nowhere"), "tombench").glob("*.jsonl"))
    if not files:
        missing("ToMBench: set SOMBENCH_PUBLIC_DATA to a folder that holds tombench/*.jsonl")
    return files
