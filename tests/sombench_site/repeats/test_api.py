import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.test.client import encode_multipart
from rest_framework.test import APIClient

from accounts import tokens
from accounts.models import Invitation
from sombench_site.repeats.identity import HEADER
from tests.access.callers import methods_of
from tests.blindness.sweep import routes
from tests.support import rows

ITEMS = "/api/v1/projects/som/items"
ITEM = {"story": rows.STORY, "type": "open", "question": "为什么？", "reference": "因为。"}


def post(client, path, body, key="one", **extra):
    return client.post(path, body, headers={HEADER: key}, **extra)


def test_a_call_sent_again_is_answered_as_the_first_was(cast):
    first, again = (post(cast.lead.api, ITEMS, ITEM) for _each in "12")
    assert (again.status_code, again.json(), again["Content-Type"]) == (201, first.json(), "application/json")
    assert [each.get("Idempotent-Replayed") for each in (first, again)] == [None, "true"]
    assert cast.project.items.count() == 1


def test_a_key_belongs_to_its_caller_and_route(cast):
    post(cast.lead.api, ITEMS, ITEM)
    assert post(cast.add("second", "lead").api, ITEMS, ITEM | {"question": "何故？"}).status_code == 201
    assert post(cast.lead.api, "/api/v1/projects/som/invitations", {"roles": ["editor"]}).json()["url"]
    assert post(cast.ann.api, ITEMS, ITEM).status_code == 403
    assert post(APIClient(), ITEMS, ITEM).status_code == 401
    assert cast.project.items.count() == 2


def test_a_key_with_another_body_is_refused(cast):
    post(cast.lead.api, ITEMS, ITEM)
    refused = post(cast.lead.api, ITEMS, ITEM | {"question": "何故？"})
    assert (refused.status_code, "another body" in refused.json()["detail"]) == (409, True)
    assert cast.project.items.count() == 1


def test_a_refused_call_does_not_use_up_its_key(cast):
    assert post(cast.lead.api, ITEMS, ITEM | {"question": ""}).status_code == 400
    assert post(cast.lead.api, ITEMS, ITEM).status_code == 201


def test_a_repeat_has_its_role_and_its_token_checked_again(cast):
    second = cast.add("second", "lead")
    post(second.api, ITEMS, ITEM)
    cast.pause(second)
    assert post(second.api, ITEMS, ITEM).status_code == 403
    cast.pause(second, paused=False)
    assert post(second.api, ITEMS, ITEM).status_code == 201
    tokens.revoke_tokens(user=second.user, actor=None)
    assert post(second.api, ITEMS, ITEM).status_code == 401


def test_a_link_or_secret_is_not_given_again(cast):
    def twice(client, path, name, **body):
        first, again = (post(client, f"/api/v1/{path}", body) for _each in "12")
        assert (again.status_code, again.json()) == (201, first.json() | {name: ""})
        return first.json()[name]

    assert twice(cast.lead.api, "projects/som/invitations", "url", roles=["editor"])
    assert Invitation.objects.count() == 1
    cast.released(*rows.scenario())
    design = {"name": "研究", "consent": "同意。", "populations": ["学生"], "scenarios_each": 1, "attention_checks": 0}
    study = cast.lead.post("projects/som/studies", version="1.0", **design).json()
    link = twice(cast.lead.api, f"studies/{study['id']}/links", "url").rpartition("/")[2]
    assert twice(APIClient(), f"join-study/{link}", "secret", population="学生", consent=True)


def test_an_upload_is_the_same_whatever_its_boundary(cast, tmp_path):
    def upload(boundary, story):
        file = tmp_path / "rows.jsonl"
        file.write_bytes(rows.jsonl([rows.single(story=story)]))
        with file.open("rb") as opened:
            body = encode_multipart(boundary, {"files": opened})
        kind = f"multipart/form-data; boundary={boundary}"
        return cast.lead.api.generic("POST", "/api/v1/projects/som/imports", body, kind, headers={HEADER: "one"})

    first, again, other = upload("aaa", rows.STORY), upload("bbb", rows.STORY), upload("aaa", "另。" + rows.STORY)
    assert first.status_code < 300
    assert (again.json(), other.status_code, cast.project.items.count()) == (first.json(), 409, 1)


def test_a_body_past_the_ordinary_limit_reaches_a_route_for_uploads(cast, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    taxonomy = json.loads(cast.lead.get("projects/som/taxonomy/export").getvalue())
    assert post(cast.lead.api, "/api/v1/projects/som/taxonomy/import", taxonomy).status_code == 200


@pytest.mark.parametrize("key", ["", "k" * 256])
def test_a_key_of_the_wrong_length_is_refused(cast, key):
    refused = post(cast.lead.api, ITEMS, ITEM, key)
    assert (refused.status_code, HEADER in refused.text, cast.project.items.count()) == (400, True, 0)


def test_the_schema_offers_the_header_on_every_post(client, db):
    posts = [each["post"] for each in client.get("/api/v1/schema").json()["paths"].values() if "post" in each]
    assert len(posts) == sum(path.startswith("/api/") and "POST" in methods_of(view) for path, _name, view in routes())
    assert all(HEADER in [each["name"] for each in call["parameters"]] for call in posts)


@pytest.mark.slow
def test_calls_that_arrive_together_at_two_processes_act_once(site):
    token = site.team({"lead": ["lead"]})["lead"]
    site.serve("serve", "--processes", 2)
    clients = [site.client(token) for _each in range(6)]
    with ThreadPoolExecutor(len(clients)) as pool:
        for number in range(5):
            sent = {"json": ITEM | {"question": f"第{number}问？"}, "headers": {HEADER: str(number)}}
            replies = list(pool.map(lambda client, sent=sent: client.post("projects/som/items", **sent), clients))
            assert {(each.status_code, each.text) for each in replies} == {(201, replies[0].text)}
    assert len(clients[0].get("projects/som/items").json()["results"]) == 5
