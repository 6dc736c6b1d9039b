"""NUL, lone surrogates and oversized bodies, sent to every route by someone whom it lets in."""

import json
from urllib.parse import quote

import pytest
from django.conf import settings
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from sombench_site.middleware.request_limits import UPLOADS
from tests.access.callers import HTMX
from tests.access.who_may import someone_who_may
from tests.blindness.sweep import routes

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data; boundary=cut"
broken = pytest.mark.parametrize("bad", ["\x00", "\ud800"], ids=["NUL", "surrogate"])


def raw(text):
    return text.encode(errors="surrogatepass")


def multipart(value):
    return raw(f'--cut\r\nContent-Disposition: form-data; name="note"\r\n\r\n{value}\r\n--cut--\r\n')


def is_refused(response):
    return response.status_code == 400 and "broken Unicode" in response.text


@broken
def test_every_address_refuses_it_in_its_path_and_its_query(lab, bad):
    escaped = quote(raw(bad))
    for path in {path for *_route, path in lab.calls()}:
        for address in (f"{path}{escaped}", f"{path}?q={escaped}"):
            assert is_refused(lab.call("lead", "GET", address, **HTMX)), address


@broken
def test_every_form_refuses_it(lab, bad):
    for name, method, _template, path in lab.calls():
        if method == "POST" and not path.startswith("/api/"):
            for body, kind in ((f"note=a{quote(raw(bad))}", FORM), (multipart(f"a{bad}"), MULTIPART)):
                assert is_refused(lab.call(someone_who_may(name, method), method, path, body, kind, **HTMX)), name


@pytest.fixture(scope="module")
def schema(_lab):
    return SchemaGenerator().get_schema(public=True)


@broken
@pytest.mark.slow
@pytest.mark.postgres
def test_every_field_of_the_apis_schema_refuses_it(lab, schema, bad):
    tried = 0
    operations = {path.replace("{", "").replace("}", ""): methods for path, methods in schema["paths"].items()}
    for name, method, template, path in lab.calls():
        plain = "/".join(part.rpartition(":")[2].strip(">") for part in template.split("/"))
        bodies = operations.get(plain, {}).get(method.lower(), {}).get("requestBody", {}).get("content", {})
        for kind, body in bodies.items():
            shape = schema["components"]["schemas"].get(body["schema"].get("$ref", "").rpartition("/")[2], {})
            sent = [(json.dumps({field: f"a{bad}"}), kind) for field in shape.get("properties", ())]
            for each in [(multipart(bad), MULTIPART)] if kind.startswith("multipart") else sent:
                assert is_refused(lab.call(someone_who_may(name, method), method, path, *each)), (name, each)
                tried += 1
    assert tried > 200


@broken
def test_it_is_found_deep_in_a_body_and_in_a_fields_name(lab, bad):
    path = f"/api/v1/items/{lab.values['item_id'][0]}/meta"
    for meta in ({"a": [{"b": bad}]}, {bad: 1}):
        assert is_refused(lab.call("lead", "PUT", path, json.dumps({"meta": meta})))


def test_a_form_says_where_the_unseen_character_is_unless_in_a_password(lab):
    assert "她没有 看见" in lab.cast.lead.browser.post("/p/som/settings", {"name": "她没有\x00看见"}).text
    assert "plum" not in Client().post("/login", {"username": "ann", "password": "plum\x00"}).text


def test_a_cookie_that_holds_nul_is_refused(lab):
    assert is_refused(Client().get("/login", HTTP_COOKIE=r'sessionid="abcdefgh\000"'))


def test_every_route_refuses_a_body_over_its_limit_unread(lab):
    assert {name for _path, name, _view in routes()} >= UPLOADS
    for name, method, _template, path in lab.calls():
        if method != "GET":
            size = (settings.UPLOAD_LIMIT if name in UPLOADS else settings.DATA_UPLOAD_MAX_MEMORY_SIZE) + 1
            assert lab.call("lead", method, path, "{}", CONTENT_LENGTH=str(size), **HTMX).status_code == 413, name


def test_an_upload_may_be_larger_than_other_bodies(lab):
    body = json.dumps({"version": "1.0", "models": ["model"], "judges": ["model"], "dry_run": True}) + " " * (6 << 20)
    assert lab.call("lead", "POST", "/api/v1/projects/som/runs", body).status_code == 200
    assert lab.call("lead", "POST", "/api/v1/projects/som/releases", body).status_code == 413


@pytest.mark.parametrize(
    ("path", "body", "valid"),
    [
        ("projects/som/items", {"type": "essay"}, "single, multi, judgment, open"),
        ("projects/som/invitations", {"roles": ["editor", "boss"]}, "lead, reviewer, adjudicator, editor"),
        ("projects/som/rewrites", {"writer": "model", "kind": ["length"], "filter": {"status": "done"}}, "in_review"),
        ("projects/som/items/bulk", {"action": "burn"}, "hold"),
    ],
)
def test_an_invalid_choice_lists_the_valid_ones(lab, path, body, valid):
    refused = lab.cast.lead.post(path, **body)
    assert (refused.status_code, valid in refused.text) == (400, True), refused.text
