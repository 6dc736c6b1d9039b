"""A site goes from SQLite to PostgreSQL and back."""

import json
import sqlite3
from contextlib import closing

import httpx
import psycopg
import pytest

from tests.compatibility.sample_site import assert_holds, fill, log_in
from tests.support.site import Site

pytestmark = pytest.mark.usefixtures("servers")
_ODD_ROWS = """
from django.db.models import JSONField, Value
from accounts.models import Member
from annotation.importing import uploads
from annotation.importing.files import SourceFile
from gateway.endpoints import change_endpoint
from gateway.models import Endpoint
uploads.keep(member=Member.objects.earliest("pk"), sources=[SourceFile("every byte", bytes(range(256)) * 9000)])
change_endpoint(endpoint=Endpoint.objects.earliest("pk"), actor=None, api_key="a-stored-key")
Endpoint.objects.update(price_in="0.123456", timeout=1 / 3, model="\\\\N\\t\\r\\n\\u2028😀%s")
Endpoint.objects.update(extra_body=Value(None, JSONField()))
print(1)
"""


def _comparable(value):
    # PostgreSQL keeps JSON's meaning, not the order of its names.
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return json.dumps(json.loads(value), sort_keys=True)
        except ValueError:
            pass
    return value


def every_row(site):
    """Read without the product's code."""
    with closing(sqlite3.connect(site.home / "sombench.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        return {
            name: sorted(
                repr(sorted((column, _comparable(value)) for column, value in dict(row).items()))
                for row in database.execute(f"SELECT * FROM {name}")
            )
            for name in names - {"django_migrations", "sqlite_sequence"}
        }


def every_file(site):
    paths = [*site.home.glob("*_key"), *site.home.glob("releases/**/*")]
    return {path.relative_to(site.home): path.read_bytes() for path in paths if path.is_file()}


def test_every_row_and_file_comes_through_and_the_work_goes_on(tmp_path):
    with (
        Site(tmp_path / "first", postgres="") as first,
        Site(tmp_path / "first") as second,  # in the same folder
        Site(tmp_path / "third", postgres="") as third,
        httpx.Client(trust_env=False, timeout=60) as browser,
    ):
        expected = fill(first)
        first.python(_ODD_ROWS)
        browser.base_url = first.serve()
        assert log_in(browser, "ann").status_code == 302
        made = first.json("backup", tmp_path / "first.zip")
        assert made["reviews"] > 30
        first.kill()

        assert second.json("restore", tmp_path / "first.zip")["reviews"] == made["reviews"]
        second.run("backup", tmp_path / "second.zip")
        third.run("restore", tmp_path / "second.zip")
        assert every_row(third) == every_row(first)
        assert every_file(third) == every_file(first)
        assert not (first.home / "backups").exists()

        for site in (second, third):
            assert "guards are in place" in site.run("doctor").stdout
            assert "Log out" in browser.get(f"{site.serve()}/p/som", headers={"Accept-Language": "en"}).text
            assert_holds(site, expected)
        with psycopg.connect(second.environment["DATABASE_URL"]) as database, pytest.raises(psycopg.IntegrityError):
            database.execute("DELETE FROM review_outcome")
