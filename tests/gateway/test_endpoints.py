"""Endpoints in the pages, the API and the command."""

import json
import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from accounts.models import AuditEvent
from evaluation.asking.rubric import Marks
from gateway import connection_check
from gateway.endpoints import endpoint_named
from gateway.limiter import limiter_of
from gateway.models import Endpoint
from generation.writing.reply_schemas import WrittenScenario
from sombench_core.errors import Invalid
from tests.support.model_server import SERVED_MODEL, Fault
from tests.support.wording import english_in, prose


def command(*arguments):
    out = StringIO()
    call_command("endpoint", *arguments, "--json", stdout=out, stderr=StringIO())
    return json.loads(out.getvalue())


def test_an_admin_adds_edits_retires_and_restores_an_endpoint_in_the_browser(admin):
    assert "There is no endpoint yet" in admin.page("/site/endpoints")
    form = {"name": "qwen-2.5", "base_url": "http://localhost/v1/chat/completions", "model": "<q>", "concurrency": 8}
    form |= {"timeout": 60, "max_retries": 1, "json_mode": "none", "extra_body": '{"top_k": 20}'}
    page = admin.browser.post("/site/new-endpoint", form | {"api_key_env": "UNSET_KEY"}, follow=True).text
    assert "&lt;q&gt;" in page
    assert "Not set" in page
    assert "top_k" in admin.page("/site/endpoints/qwen-2.5")
    admin.browser.post("/site/endpoints/qwen-2.5", form | {"name": "other", "concurrency": 2, "stream": "on"})
    endpoint = endpoint_named("qwen-2.5")
    assert (endpoint.base_url, endpoint.concurrency, endpoint.stream) == ("http://localhost/v1", 2, True)
    admin.browser.post("/site/endpoints/qwen-2.5/retire")
    with pytest.raises(Invalid, match="no endpoint"):
        endpoint_named("qwen-2.5")
    admin.browser.post("/site/endpoints/qwen-2.5/retire", {"restore": ""})
    with pytest.raises(Invalid, match=r"writer: .* Endpoints: qwen-2\.5"):
        endpoint_named("qwen", "writer")
    assert AuditEvent.objects.filter(action="endpoint.saved", actor=admin.user).count() == 4


def test_a_lead_sees_names_and_models_only_and_changes_nothing(cast, bench):
    assert cast.lead.get("endpoints").json() == {"results": [{"name": "writer", "model": "m-1"}], "next": None}
    refused = [
        cast.ann.get("endpoints"),
        cast.lead.get("endpoints/writer"),
        cast.lead.post("endpoints", name="x", base_url=bench.server.url, model="m"),
        cast.lead.api.patch("/api/v1/endpoints/writer", {"model": "x"}),
        cast.lead.post("endpoints/writer/test"),
        cast.lead.browser.get("/site/endpoints"),
        cast.lead.browser.post("/site/new-endpoint"),
        *(cast.lead.browser.post(f"/site/endpoints/writer{tail}") for tail in ("", "/retire", "/test")),
    ]
    assert {reply.status_code for reply in refused} == {403}
    assert not bench.requests
    bench.set(retired=True)
    assert cast.lead.get("endpoints").json()["results"] == []


def test_bad_settings_are_refused_by_name(admin, bench):
    for field, value in [
        ("name", "writer"),
        ("name", "../x"),
        ("base_url", "ftp://localhost"),
        ("base_url", "http://[bad/v1"),
        ("base_url", "http://localhost:port/v1"),
        ("api_key_env", "DATABASE_URL"),
        ("concurrency", 0),
        ("concurrency", 10**30),
        ("timeout", "nan"),
        ("temperature", 3),
        ("extra_body", {"model": "other"}),
        ("extra_body", {"messages": []}),
        ("extra_body", {"stream": True}),
        ("extra_body", {"stop": "\x00"}),
        ("price_in", -1),
        ("api_key", "two words"),
    ]:
        reply = admin.post("endpoints", **{"name": "new", "base_url": bench.server.url, "model": "m", field: value})
        assert (reply.status_code, list(reply.json())) == (400, [field])
    assert list(admin.api.patch("/api/v1/endpoints/writer", {"price_in": 1}).json()) == ["price_out"]
    assert admin.get("endpoints/absent").status_code == 404
    assert Endpoint.objects.count() == 1


def test_the_connection_test_makes_one_call_and_says_what_happened(admin, bench):
    bench.script({"ok": True}, Fault.error(503, "<b>Down</b>"), Fault.no_credit())
    assert (
        f"The connection works: {SERVED_MODEL}" in admin.browser.post("/site/endpoints/writer/test", follow=True).text
    )
    fragment = admin.browser.post("/site/endpoints/writer/test", headers={"HX-Request": "true"}).text
    assert "HTTP 503: &lt;b&gt;Down" in fragment
    reply = admin.post("endpoints/writer/test").json()
    assert (reply["ok"], reply["cause"], reply["served_model"]) == (False, "no_credit", None)
    assert len(bench.requests) == bench.endpoint.calls.count() == 3


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}], ids=["page", "fragment"])
def test_a_failed_connection_test_speaks_the_readers_language_and_quotes_the_detail(admin, bench, headers):
    def notice():
        page = admin.browser.post("/site/endpoints/writer/test", headers=headers, follow=True).text
        return re.search(r'<p class="notice error">.*?</p>', page)[0]

    admin.browser.cookies["django_language"] = "zh-hans"
    bench.script(Fault.error(503, "<b>Down</b>"))
    down = notice()
    assert "HTTP 503: &lt;b&gt;Down" in down
    bench.set(api_key_env="UNSET_KEY")
    no_key = notice()
    assert "UNSET_KEY is not set" in no_key
    assert ".env" in " ".join(prose(no_key))
    assert english_in(down + no_key) == set()


@pytest.mark.parametrize(
    ("fault", "cause", "advice"),
    [
        (Fault(404, "404 page not found"), "bad_url", "base URL"),
        (Fault.error(404, "Invalid URL (POST /models/chat/completions)"), "bad_url", "base URL"),
        (Fault(405, {"detail": "Method Not Allowed"}), "bad_url", "base URL"),
        (Fault(403, "<html>Forbidden</html>"), "bad_url", "base URL"),
        (Fault(200, "<html>Sign in</html>"), "bad_reply", "base URL"),
        (Fault.error(404, 'model "m-1" not found, try pulling it first'), "no_model", "model’s id"),
        (Fault.error(404, "models/m-1 is not found for API version v1"), "no_model", "model’s id"),
        (Fault.error(400, "m-1 is not a valid model ID"), "no_model", "model’s id"),
        (Fault.error(400, "模型不存在，请检查模型代码。", "1211"), "no_model", "model’s id"),
        (Fault.error(403, "Project p does not have access to model m-1"), "no_model", "model’s id"),
        (Fault.bad_key(), "bad_key", "key"),
        (Fault(400, [{"error": {"message": "API key not valid."}}]), "bad_key", "key"),
    ],
)
def test_the_connection_test_tells_a_wrong_url_model_and_key_apart(admin, bench, fault, cause, advice):
    bench.script(fault)
    assert admin.post("endpoints/writer/test").json()["cause"] == cause
    page = admin.browser.post("/site/endpoints/writer/test", follow=True).text
    assert set(re.findall("Check the (base URL|model’s id|key)", page)) == {advice}


def keywords(schema):
    if isinstance(schema, list):
        return set().union(*map(keywords, schema))
    if not isinstance(schema, dict):
        return set()
    inner = [list(each.values()) if name in ("properties", "$defs") else each for name, each in schema.items()]
    return set(schema) | keywords(inner)


def test_the_connection_test_meets_what_a_real_schema_would(admin, bench):
    fitting = {"story": "OK", "items": [], "scores": [0, 1, 2]}
    too_rich = Fault.error(400, "Invalid schema: 'maxLength' is not permitted.")
    bench.server.reply = lambda body: too_rich if "maxLength" in str(body["response_format"]) else fitting
    assert admin.post("endpoints/writer/test").json()["fits_schema"]
    assert Endpoint.objects.get().quirks == ["no_json_schema"]
    sent = keywords(bench.requests[0]["response_format"]["json_schema"]["schema"])
    assert keywords([Marks.model_json_schema(), WrittenScenario.model_json_schema()]) - {"description"} <= sent
    bench.script("好。")
    assert "may fail as a writer or a judge" in admin.browser.post("/site/endpoints/writer/test", follow=True).text


def test_the_connection_test_does_not_wait_for_ever_on_a_busy_endpoint(admin, bench, monkeypatch):
    monkeypatch.setattr(connection_check, "QUEUE_SECONDS", 0)
    monkeypatch.setattr("gateway.limiter.CHECK_SECONDS", 0)
    bench.set(concurrency=1)
    limiter = limiter_of(bench.endpoint)
    with limiter.in_use(), limiter.slot(lambda: None):
        assert admin.post("endpoints/writer/test").status_code == 409
    assert admin.post("endpoints/writer/test").json()["ok"]


def test_the_command_adds_without_a_call_and_then_sets_lists_and_tests(bench):
    added = command("add", "local", "--base-url", bench.server.url, "--model", "m", "--temperature", "0.5")
    assert (added["temperature"], added["stream"], bench.requests) == (0.5, False, [])
    changed = command("set", "local", "--temperature", "", "--stream", "--price-in", "0.27", "--price-out", "1.1")
    assert changed == added | {"temperature": None, "stream": True, "price_in": 0.27, "price_out": 1.1}
    assert command("list")["endpoints"][0] == changed
    assert command("test", "local")["served_model"] == SERVED_MODEL
    bench.script(Fault.bad_key())
    with pytest.raises(CommandError, match="rejected the API key"):
        command("test", "local")
    with pytest.raises(CommandError, match="concurrency: This must be a number"):
        command("set", "local", "--concurrency", "many")
    with pytest.raises(CommandError, match="--api-key-stdin"):
        command("set", "local", "--api-key", "sk-1")
