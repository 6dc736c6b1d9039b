import logging

import pytest
from django.db import connection

from gateway import api_keys
from gateway.models import Endpoint
from jobs.errors import PauseJob
from jobs.runner import work_here
from tests.gateway.harness import KEY
from tests.support.model_server import Fault


@pytest.fixture
def env_file(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(api_keys, "_at_start_up", {})
    return tmp_path / ".env"


def every_table():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return "\n".join(str(cursor.execute(f'SELECT * FROM "{table}"').fetchall()) for table in tables)


def test_nothing_of_the_sdks_own_variables_reaches_a_server(bench, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{bench.server.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    monkeypatch.setenv("WRITER_KEY", KEY)
    bench.ask("without")
    bench.set(api_key_env="WRITER_KEY")
    bench.ask("with")
    bench.set(api_key_env="")
    bench.ask("without again")
    assert [each.get("authorization") for each in bench.server.headers] == [None, f"Bearer {KEY}", None]
    assert "ambient" not in str(bench.server.headers)


@pytest.mark.parametrize("value", ["", "sk-密钥", "sk-one\nsk-two"])
def test_an_unset_or_garbled_key_pauses_the_job_before_any_call(bench, monkeypatch, value):
    monkeypatch.setenv("WRITER_KEY", value)
    bench.set(api_key_env="WRITER_KEY")
    with pytest.raises(PauseJob, match="WRITER_KEY") as pause:
        bench.ask()
    assert (pause.value.cause, bench.requests) == ("no_key", [])
    assert "sk-" not in pause.value.detail


def test_a_key_added_to_the_env_file_after_start_up_is_used(bench, env_file):
    bench.set(api_key_env="WRITER_KEY")
    env_file.write_text(f"WRITER_KEY={KEY}\n")
    bench.ask()
    assert bench.server.headers[0]["authorization"] == f"Bearer {KEY}"


def test_a_corrected_env_file_beats_its_old_copy_but_not_the_real_environment(env_file, monkeypatch):
    env_file.write_text("WRITER_KEY=old\n")
    monkeypatch.setenv("WRITER_KEY", "old")
    api_keys.note_start_up()
    env_file.write_text("WRITER_KEY=corrected\n")
    assert api_keys.read_key("WRITER_KEY") == "corrected"
    monkeypatch.setenv("WRITER_KEY", "exported")
    assert api_keys.read_key("WRITER_KEY") == "exported"


def test_an_echoed_key_is_in_no_table_page_or_log(cast, admin, bench, monkeypatch, caplog, capfd):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.DEBUG, "openai")
    monkeypatch.setenv("WRITER_KEY", KEY)
    bench.set(api_key_env="WRITER_KEY")
    bench.script(
        Fault(200, f"<html>Bearer {KEY}</html>"),
        Fault(500, "x " * 290 + KEY),
        Fault(200, {"model": KEY, "choices": [{"message": {"content": KEY, "reasoning": KEY}, "finish_reason": KEY}]}),
        Fault.error(400, f"Bad header {KEY[:20]}"),
        Fault.error(401, f"Incorrect API key provided: {KEY}, that is {KEY[:5]}******{KEY[-4:]}."),
    )
    job = bench.job(3)
    work_here(job)
    assert (job.cause, len(bench.requests)) == ("bad_key", 5)
    shown = [
        every_table(),
        admin.browser.post("/site/endpoints/writer/test", follow=True).text,
        admin.post("endpoints/writer/test").text,
        cast.lead.page(f"/jobs/{job.pk}"),
    ]
    assert all("Incorrect API key provided: [key]" in text for text in shown)
    shown += [admin.page("/site/endpoints/writer"), admin.page("/site"), admin.get("endpoints").text]
    everything = "\n".join([*shown, caplog.text, *capfd.readouterr()])
    assert KEY[:12] not in everything
    assert f"*{KEY[-4:]}" not in everything


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("api_key_env", "sk-{}"),
        ("api_key_env", "gsk_{}"),
        ("api_key_env", "WRITER_KEY={}"),
        ("base_url", "https://me:{}@localhost/v1"),
        ("base_url", "https://localhost/v1?key={}"),
        ("extra_body", '{{"api_key": "{}"}}'),
        ("extra_body", '{{"k": "sk-{}"}}'),
        ("model", "in-use-{}"),
    ],
)
def test_a_pasted_key_is_refused_and_not_shown_again(admin, monkeypatch, field, value):
    secret = "7Hq2mXv9LbT4cRw8ZpK3nYd6"
    monkeypatch.setenv("WRITER_KEY", f"in-use-{secret}")
    form = {"name": "mine", "base_url": "http://localhost/v1", "model": "m", "concurrency": 1, "timeout": 9}
    form |= {"max_retries": 0, "json_mode": "none", field: value.format(secret)}
    page = admin.browser.post("/site/new-endpoint", form)
    assert (page.status_code, list(page.context["form"].errors)) == (400, [field])
    assert 'value="mine"' in page.text
    reply = admin.post("endpoints", **form)
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert secret not in page.text + reply.text
    assert not Endpoint.objects.exists()
