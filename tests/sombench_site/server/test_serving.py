import re
import stat
from urllib.parse import urlsplit

import httpx
import pytest
from django.core.management import call_command

from tests.support import rows


def logged_in(site, name, password):
    client = httpx.Client(
        base_url=site.url, follow_redirects=True, trust_env=False, headers={"Accept-Language": "en"}, timeout=60
    )
    site.clients.append(client)
    client.get("/login")
    page = client.post(
        "/login", data={"username": name, "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    )
    return page.text


@pytest.mark.slow
def test_serve_sets_up_an_empty_folder_and_keeps_its_secret_key(bare_site):
    bare_site.serve()
    key = bare_site.home / "secret_key"
    first = key.read_text()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    with httpx.Client(base_url=bare_site.url, trust_env=False, timeout=60) as client:
        assert client.get("/static/css/base.css").status_code == 200
        absent = client.get("/absent")
        assert absent.status_code == 404
        assert "DEBUG" not in absent.text
        assert client.get("/api/v1/absent").json()["detail"]
        assert "SOMBENCH_ALLOWED_HOSTS" in client.get("/login", headers={"Host": "elsewhere.example"}).text
    assert "--port" in bare_site.run("serve", "--port", urlsplit(bare_site.url).port, ok=False).stderr
    assert f"{bare_site.url}/first-admin/" in bare_site.kill()
    bare_site.serve()
    assert key.read_text() == first
    assert bare_site.run("user", "add", "ann").stdout.startswith(bare_site.url)


@pytest.mark.slow
def test_a_bad_setting_gets_a_message(site):
    site.environment["DATABASE_URL"] = "mongo://x"
    assert "DATABASE_URL" in site.run("status", "som", ok=False).stderr


@pytest.mark.slow
def test_the_demo_has_work_for_every_role_and_leaves_the_real_data_alone(site):
    site.serve("demo")
    logins = {}
    while len(logins) < 5:
        if found := re.fullmatch(r"  (\w+) +(\w{12}) +\w+\n", site.server.stdout.readline()):
            logins[found[1]] = found[2]
    pages = {name: logged_in(site, name, password) for name, password in logins.items()}
    for name in ("reviewer", "reviewer2", "adjudicator"):
        assert "Start a round" in pages[name]
    assert "Items that need revision: 1" in pages["editor"]
    assert "Freeze a release" in pages["lead"]
    assert "Model-written items: 142" in pages["lead"]
    assert "scripted account’s review: 77" in pages["lead"]
    assert "too small" not in pages["lead"]
    assert len(set(logins.values())) == 5
    assert site.json("project", "list") == {"projects": []}


def test_the_openapi_schema_is_valid_and_public(client, db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/assignments/{assignment_id}/verdicts" in client.get("/api/v1/schema").json()["paths"]


def test_the_first_review_page_with_all_that_it_loads_is_under_150_kb(cast):
    cast.load(*rows.scenario())
    page = cast.ann.page(f"/assignments/{cast.ann.take()['id']}")
    assets = re.findall(r'<(?:link|script|img)[^>]* (?:href|src)="([^"]+)"', page)
    sizes = [len(b"".join(cast.ann.browser.get(address).streaming_content)) for address in assets]
    assert any("htmx" in address for address in assets)
    assert len(page.encode()) + sum(sizes) < 150_000
