import hashlib

import pytest
from django.test import Client

from accounts.models import ApiToken, AuditEvent
from tests.accounts.helpers import events, secret_on


@pytest.fixture
def token(cast):
    return secret_on(cast.ann.browser.post("/account", {"name": "my script"}))


def call(token):
    return Client().get("/api/v1/projects", headers={"Authorization": f"Bearer {token}"})


def revoke(person):
    return person.browser.post(f"/account/tokens/{ApiToken.objects.get(name='my script').pk}/revoke")


def test_a_token_acts_as_its_owner(token):
    assert [(each["slug"], each["roles"]) for each in call(token).json()["results"]] == [("som", ["reviewer"])]
    assert events("token.created") == [("ann", "ann")]


def test_a_token_is_shown_once_and_only_its_hash_is_stored(cast, token):
    later = cast.ann.page("/account")
    assert "my script" in later
    assert token not in later + str([*ApiToken.objects.values(), *AuditEvent.objects.values()])
    assert ApiToken.objects.get().secret_hash == hashlib.sha256(token.encode()).hexdigest()


def test_the_stored_hash_is_no_token(token):
    assert call(ApiToken.objects.get().secret_hash).status_code == 401


def test_revoking_a_token_ends_it_and_no_other(cast, token):
    assert cast.ann.get("projects").status_code == 200
    revoke(cast.ann)
    assert (call(token).status_code, cast.ann.get("projects").status_code) == (401, 200)
    assert events("token.revoked") == [("ann", "ann")]


def test_nobody_can_revoke_anothers_token(cast, token):
    assert revoke(cast.lead).status_code == 404
    assert call(token).status_code == 200


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer somb_unknown", "Bearer ÿ", "Basic YW5uOmFubg=="])
def test_without_a_known_token_the_api_answers_401(cast, header):
    reply = Client().get("/api/v1/projects", headers={"Authorization": header})
    assert (reply.status_code, reply["WWW-Authenticate"]) == (401, "Bearer")


def test_a_browsers_login_does_not_open_the_api_nor_a_token_the_pages(cast):
    assert cast.lead.browser.get("/api/v1/projects").status_code == 401
    assert cast.lead.api.get("/p/som").url.startswith("/login")


def test_a_form_from_another_site_cannot_make_a_token(cast):
    client = Client(enforce_csrf_checks=True)
    client.cookies = cast.ann.browser.cookies
    assert client.post("/account").status_code == 403
    assert not ApiToken.objects.exists()
