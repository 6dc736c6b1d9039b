"""A key that an admin pastes: used, replaced and dropped, and never shown."""

import io
import logging

import pytest
from django.core.management import CommandError, call_command

from accounts.models import AuditEvent
from gateway.endpoints import endpoint_named
from gateway.models import Endpoint
from jobs.runner import work_here
from tests.gateway.harness import KEY
from tests.gateway.test_api_keys import every_table
from tests.gateway.test_endpoints import command
from tests.support.model_server import Fault, ModelServer

OTHER = "9f3c1b7e5a2d4c68.Zk4Wq8Lm2Xp7"
PAGE = "/site/endpoints/writer"


@pytest.fixture(autouse=True)
def key_file(settings, tmp_path):
    settings.HOME = tmp_path
    return tmp_path / "encryption_key"


def form(bench, **more):
    usual = {"name": "new", "base_url": bench.server.url, "model": "m-1", "concurrency": 4, "timeout": 9}
    return usual | {"max_retries": 0, "json_mode": "none"} | more


def patch(admin, **body):
    return admin.api.patch("/api/v1/endpoints/writer", body)


def sent(admin, server, name="writer"):
    assert admin.post(f"endpoints/{name}/test").json()["ok"]
    return server.headers[-1].get("authorization", "").removeprefix("Bearer ")


def test_the_form_stores_keeps_replaces_and_removes_a_key_which_wins_over_the_variable(admin, bench, monkeypatch):
    monkeypatch.setenv("WRITER_KEY", "from-the-variable")
    for change, used, said in [
        ({"api_key": f"\u200b {KEY}\r\n"}, KEY, "<code>WRITER_KEY</code> isn’t used"),
        ({"concurrency": 2}, KEY, "Stored encrypted"),
        ({"api_key": OTHER}, OTHER, "Stored encrypted"),
        ({"remove_key": "on"}, "from-the-variable", "Is set"),
    ]:
        assert said in admin.browser.post(PAGE, form(bench, api_key_env="WRITER_KEY", **change), follow=True).text
        assert sent(admin, bench.server) == used
    changes = [each.detail["changed"] for each in AuditEvent.objects.filter(actor=admin.user).order_by("pk")]
    assert ["api_key" in each for each in changes] == [True, False, True, True]


def test_a_key_is_in_no_table_page_reply_or_log_even_when_the_provider_echoes_it(cast, admin, bench, caplog):
    caplog.set_level(logging.INFO)
    body = {"name": "new", "base_url": bench.server.url, "model": "m", "api_key": OTHER}
    replies = [admin.api.post("/api/v1/endpoints", body, HTTP_IDEMPOTENCY_KEY="once") for _each in "12"]
    assert [each.status_code for each in replies] == [201, 201]
    assert (replies[0].json()["key_source"], "api_key" in replies[0].json()) == ("stored", False)
    refused = admin.browser.post(PAGE, form(bench, api_key=OTHER, concurrency=0))
    assert (refused.status_code, "paste it again before you save" in refused.text) == (400, True)
    replies += [refused, patch(admin, api_key=OTHER), admin.get("endpoints")]
    bench.script(Fault.error(401, f"Incorrect API key provided: {OTHER}"))
    work_here(job := bench.job())
    assert (job.cause, "provided: [key]" in job.detail) == ("bad_key", True)
    shown = [admin.page(each) for each in ("/site", "/site/endpoints", PAGE)] + [cast.lead.page(f"/jobs/{job.pk}")]
    everything = "".join([*shown, *(each.text for each in replies), every_table(), caplog.text])
    assert OTHER[:12] not in everything
    assert OTHER[-12:] not in everything


def test_a_new_address_drops_the_key_and_says_so_unless_one_comes_with_it(admin, bench):
    with ModelServer(lambda body: "好。") as other:
        patch(admin, api_key=KEY)
        assert not patch(admin, base_url=f"{bench.server.url}/", model="m-2").json()["key_dropped"]
        moved = patch(admin, base_url=other.url).json()
        assert (moved["key_dropped"], moved["key_source"], sent(admin, other)) == (True, "none", "")
        assert not patch(admin, base_url=bench.server.url, api_key=OTHER).json()["key_dropped"]
        assert sent(admin, bench.server) == OTHER
        assert "stored key was removed" in admin.browser.post(PAGE, form(bench, base_url=other.url), follow=True).text
        assert sent(admin, other) == ""


def test_a_unit_at_work_takes_a_replaced_key_but_not_the_key_of_a_new_address(admin, bench):
    bench.set(api_key=KEY)
    bench.ask("first")
    patch(admin, api_key=OTHER)
    bench.ask("second")
    patch(admin, base_url=f"{bench.server.url}/elsewhere", api_key="only-for-elsewhere")
    bench.ask("third")
    assert [each["authorization"][7:] for each in bench.server.headers] == [KEY, OTHER, KEY]


def test_a_job_that_paused_for_a_bad_key_resumes_with_the_new_one(cast, admin, bench):
    bench.set(api_key=KEY)
    bench.script(Fault.bad_key(), "好。")
    work_here(job := bench.job())
    patch(admin, api_key=OTHER)
    cast.lead.post(f"jobs/{job.pk}/resume")
    work_here(job)
    assert (job.state, bench.server.headers[-1]["authorization"]) == ("done", f"Bearer {OTHER}")


def test_a_key_that_no_header_can_hold_is_refused_and_the_old_one_stays_until_it_is_removed(admin, bench):
    bench.set(api_key=KEY)
    for key in ("sk-one\nX-Other: two", "sk-密钥", "Bearer sk-one", "  ", "k" * 8001, "sk-\x00", 12345, ["sk-one"]):
        refused = patch(admin, api_key=key)
        assert (refused.status_code, list(refused.json()), "sk-" in refused.text) == (400, ["api_key"], False)
    assert sent(admin, bench.server) == KEY
    assert patch(admin, api_key=None).json()["key_source"] == "none"


def test_a_stored_or_pasted_key_is_refused_in_a_field_that_is_shown(admin, bench):
    twice = admin.browser.post(PAGE, form(bench, api_key=OTHER, model=OTHER))
    assert (list(twice.context["form"].errors), OTHER in twice.text) == (["model"], False)
    bench.set(api_key=OTHER)
    assert list(patch(admin, extra_body={"user": OTHER}).json()) == ["extra_body"]


@pytest.mark.parametrize("content", [None, b"", b"\xffanother"])
def test_without_its_encryption_key_a_job_pauses_the_pages_say_why_and_pasting_again_mends_it(
    admin, bench, key_file, content
):
    bench.set(api_key=KEY)
    key_file.unlink() if content is None else key_file.write_bytes(content)
    work_here(job := bench.job())
    assert (job.cause, bench.requests) == ("unreadable_key", [])
    assert "encryption_key in the data folder is missing" in admin.page("/site/endpoints")
    assert "paste its key again" in admin.browser.post(f"{PAGE}/test", follow=True).text
    assert admin.get("endpoints/writer").json()["key_is_missing"]
    patch(admin, api_key=KEY)
    assert sent(admin, bench.server) == KEY


def test_the_command_reads_a_key_from_standard_input(admin, bench, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{KEY}\n".encode())))
    assert command("set", "writer", "--api-key-stdin")["key_source"] == "stored"
    with pytest.raises(CommandError, match="held no key"):
        command("set", "writer", "--api-key-stdin")
    assert sent(admin, bench.server) == KEY
    assert command("set", "writer", "--remove-api-key")["key_source"] == "none"
    assert endpoint_named("writer").encrypted_key == ""


@pytest.mark.slow
def test_doctor_names_the_missing_encryption_key(bench, key_file):
    bench.set(api_key=KEY)
    key_file.unlink()
    with pytest.raises(CommandError):
        call_command("doctor", stdout=(printed := io.StringIO()))
    assert f"{key_file} is missing" in printed.getvalue()
    assert Endpoint.objects.get().encrypted_key
