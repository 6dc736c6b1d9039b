"""A pytest plugin: the tables are made once in a run, by the real command, and every test database is a copy."""

import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from django.db import connection

from tests.support.site import Site

_SHARED = pytest.StashKey[Site]()


@contextmanager
def _migrating(site):
    with site:
        site.run("project", "list")
        yield site


def pytest_xdist_setupnodes(config):
    folder = tempfile.TemporaryDirectory(prefix="sombench-tests-")
    config.add_cleanup(folder.cleanup)
    config.stash[_SHARED] = Site(Path(folder.name, "home"))


def pytest_configure_node(node):
    site = node.config.stash[_SHARED]
    node.workerinput["migrated"] = {"home": str(site.home), "database": site.database}


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    """Under xdist, the main process migrates while the workers collect. They get no test until it has finished."""
    if _SHARED not in session.config.stash:
        return (yield)
    with _migrating(session.config.stash[_SHARED]):
        return (yield)


@pytest.fixture(scope="session")
def _migrated(request, tmp_path_factory):
    if hasattr(request.config, "workerinput"):
        shared = request.config.workerinput["migrated"]
        yield Site(Path(shared["home"]), database=shared["database"])
    else:
        with _migrating(Site(tmp_path_factory.mktemp("migrated") / "home")) as site:
            yield site


def _stop_autovacuum():
    """It sees no test's rows, so it records that the tables are empty. A join planned for that can take an hour."""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'ALTER TABLE "{table}" SET (autovacuum_enabled = false)')


@pytest.fixture(scope="session")
def django_db_setup(_migrated, django_db_blocker, tmp_path_factory):
    """In place of pytest-django's own, which would run the migrations again."""
    with Site(tmp_path_factory.mktemp("database") / "home", copy_of=_migrated) as copy:
        with django_db_blocker.unblock():
            connection.close()
            connection.settings_dict["NAME"] = copy.database if copy.postgres else "file:tests?mode=memory&cache=shared"
            if copy.postgres:
                _stop_autovacuum()
            else:
                connection.connect()
                with closing(sqlite3.connect(copy.home / "sombench.sqlite3")) as file:
                    file.backup(connection.connection)
        yield
