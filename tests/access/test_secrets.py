"""No secret in a reply, an export or the log; and what only a real server can show."""

import stat

import httpx
import pytest
from django.conf import settings

from accounts import throttling, users
from accounts.models import ApiToken, Invitation, PasswordLink
from evaluation.models import Participant, StudyLink
from gateway.models import Endpoint
from sombench_site.logs import without_secrets
from tests.access.test_guessing import LINKS
from tests.access.who_may import someone_who_may
from tests.blindness.probes import probes_for
from tests.blindness.sweep import text_of

KEY, PASSWORD = "key-that-opens-the-model", "plum-rain-in-june"
EXPORTS = ("export", "download", "audit", "team", "receipt", "endpoint", "signing-key", "study", "members", "site")


def test_no_export_or_list_holds_a_secret_or_its_hash(lab, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", KEY)
    Endpoint.objects.update(api_key_env="MODEL_API_KEY")
    users.set_password(user=lab.cast.outsider.user, password=PASSWORD)
    secrets = [KEY, PASSWORD, settings.SECRET_KEY, (settings.HOME / "signing_key").read_text().splitlines()[1]]
    secrets += [lab.values[name][0] for name in ("secret", "link_secret", "participant_secret")]
    secrets += lab.cast.project.members.values_list("user__password", flat=True)
    for model in (ApiToken, Invitation, PasswordLink, Participant, StudyLink):
        secrets += model.objects.values_list("secret_hash", flat=True)
    probes, files = probes_for(lab.world), 0
    for name, method, template, path in lab.calls():
        if "secret>" in template or not any(word in name for word in EXPORTS):
            continue
        client = lab.clients[someone_who_may(name, method)][path.startswith("/api/")]
        asked = [each.query or each.body for each in probes.get(name, []) if each.method == method.lower()]
        for data in [{}, {"csv": ""}, *asked] if method == "GET" else asked:
            response = getattr(client, method.lower())(path, data)
            text, files = text_of(response), files + ("Content-Disposition" in response)
            assert [secret for secret in secrets if secret in text] == [], name
    assert files >= 15


def test_the_secret_of_every_kind_of_link_is_kept_out_of_the_log():
    assert [link for link in LINKS if "wrong" in without_secrets(f"Internal Server Error: {link}")] == []


@pytest.mark.slow
def test_a_real_server_keeps_its_files_and_its_log_private_and_its_processes_share_one_count(site):
    site.environment |= {"MODEL_API_KEY": KEY}
    site.home.mkdir(exist_ok=True)
    site.home.chmod(0o755)
    before = set(site.home.rglob("*"))
    site.serve("serve", "--processes", 2)

    def status(method, path, **request):
        # On a new connection, which either process may take.
        return httpx.request(method, site.url + path, trust_env=False, timeout=60, **request).status_code

    assert [status("GET", "/join/wrong") for _guess in range(throttling.LIMIT + 2)][-3:] == [404, 429, 429]
    assert status("POST", "/api/v1/projects", content=iter([b"x" * 100])) == 411
    assert status("POST", "/api/v1/projects", content=iter([])) == 401
    assert status("GET", "/login?next=/", headers={"Content-Type": "text/plain; charset=hex"}) == 200

    done = site.run(
        *("shell", "--no-imports", "-c"),
        "import logging; from django.db import connection\n"
        "connection.cursor().execute('DROP TABLE accounts_invitation')\n"
        f"logging.error('%s', 'somb_abcdef postgres://lab:{PASSWORD}@db/som {KEY}')",
    )
    assert "[secret] postgres://lab:[secret]@db/som [secret]" in done.stderr
    assert status("GET", "/join/alinkthatworks") == 500
    assert "Internal Server Error: /join/[secret]\nTraceback" in site.log.read_text()
    assert "alinkthatworks" not in site.log.read_text()

    made = set(site.home.rglob("*")) - before
    assert {"secret_key", "address"} <= {path.name for path in made}
    assert [path for path in made if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


@pytest.mark.slow
def test_djangos_deployment_check_is_clean_behind_https(bare_site):
    bare_site.environment["SOMBENCH_URL"] = "https://lab.example"
    assert "no issues" in bare_site.run("check", "--deploy", "--fail-level", "WARNING").stdout
