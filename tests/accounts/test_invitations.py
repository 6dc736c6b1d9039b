from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from accounts import team, users
from accounts.links import find_link
from accounts.models import Invitation, Member, User
from sombench_core.errors import NotFound
from tests.accounts.helpers import PASSWORD, choose_password, events, link_on, log_in


@pytest.fixture
def link(cast):
    return link_on(cast.lead.browser.post("/p/som/team", {"roles": ["reviewer", "editor"], "label": "小王"}))


def roles_of(name):
    return Member.objects.get(project__slug="som", user__username=name).roles


def is_dead(link):
    statuses = Client().get(link).status_code, choose_password(link, username="late").status_code
    return statuses == (404, 404) and not User.objects.filter(username="late").exists()


def test_an_invitation_makes_an_account_with_its_roles_and_logs_it_in(link):
    client = Client()
    assert choose_password(link, username="小王", client=client).url == "/p/som"
    assert client.get("/p/som").status_code == 200
    assert roles_of("小王") == ["reviewer", "editor"]
    assert log_in("小王").status_code == 302
    assert events("member.joined")[-1] == ("小王", "小王")


def test_the_form_cannot_raise_the_invitations_roles(link):
    choose_password(link, username="wang", roles="lead", is_admin="on", admin="on")
    assert roles_of("wang") == ["reviewer", "editor"]
    assert not User.objects.get(username="wang").is_admin


def test_an_existing_account_joins_by_confirming_and_not_by_looking(cast, link):
    cast.outsider.page(link)
    cast.outsider.page("/p/som", 404)
    assert cast.outsider.browser.post(link).url == "/p/som"
    assert roles_of("outsider") == ["reviewer", "editor"]


def test_a_member_keeps_their_roles_and_gains_the_invitations(cast, link):
    cast.adjudicator.browser.post(link)
    assert roles_of("adjudicator") == ["reviewer", "adjudicator", "editor"]


def test_an_invitation_does_not_end_a_pause(cast, link):
    cast.pause(cast.ann)
    cast.ann.browser.post(link)
    cast.ann.page("/p/som", 403)


def test_an_invitation_works_once(link):
    assert choose_password(link, username="wang").status_code == 302
    assert is_dead(link)


def test_of_two_people_who_opened_one_invitation_only_the_first_gets_an_account(link):
    held = find_link(Invitation, link.rpartition("/")[2])
    choose_password(link, username="wang")
    with pytest.raises(NotFound):
        team.accept_invitation(invitation=held, user=users.new_user(name="late"))
    assert is_dead(link)


def test_an_invitation_expires(link):
    Invitation.objects.update(expires_at=timezone.now())
    assert is_dead(link)


def test_a_revoked_invitation_is_dead_and_leaves_the_list(cast, link):
    assert "小王" in cast.lead.page("/p/som/team")
    cast.lead.browser.post(f"/p/som/invitations/{Invitation.objects.get().pk}/revoke")
    assert is_dead(link)
    assert "小王" not in cast.lead.page("/p/som/team")
    assert events("invitation.revoked") == [("lead", "")]


@pytest.mark.parametrize(
    ("sent", "field"),
    [
        *(({"username": name}, "username") for name in ("ann", "ANN", "ａｎｎ", "Operator", "two words")),
        *(({"password": weak}, "password") for weak in ("short", "4815162342", "password")),
        ({"repeat": PASSWORD + "!"}, "repeat"),
    ],
)
def test_a_taken_name_or_a_weak_password_keeps_the_link_usable(link, sent, field):
    refused = choose_password(link, **{"username": "wang", **sent})
    assert (refused.status_code, set(refused.context["form"].errors)) == (400, {field})
    assert choose_password(link, username="wang").status_code == 302


def test_the_link_is_shown_once_and_is_not_stored(cast, link):
    secret = link.rpartition("/")[2]
    assert secret not in cast.lead.page("/p/som/team") + cast.lead.page("/p/som/audit")
    assert secret not in str(Invitation.objects.values().get())


def test_a_lead_invites_through_the_api(cast):
    reply = cast.lead.post("projects/som/invitations", roles=["adjudicator"])
    choose_password(urlsplit(reply.json()["url"]).path, username="wang")
    assert (reply.status_code, roles_of("wang")) == (201, ["adjudicator"])


@pytest.mark.parametrize("roles", [[], ["king"]])
def test_an_invitation_needs_known_roles(cast, roles):
    assert set(cast.lead.post("projects/som/invitations", roles=roles).json()) == {"roles"}
    assert cast.lead.browser.post("/p/som/team", {"roles": roles}).status_code == 400
    assert not Invitation.objects.exists()


def test_only_a_lead_invites(cast):
    assert cast.ann.post("projects/som/invitations", roles=["lead"]).status_code == 403
    assert cast.editor.browser.post("/p/som/team", {"roles": ["lead"]}).status_code == 403
    assert not Invitation.objects.exists()


def test_a_lead_who_is_paused_leaves_no_working_invitation_behind(cast, client):
    leaving = cast.add("leaving", "lead")
    link = leaving.post("projects/som/invitations", roles=["lead"]).json()["url"]
    assert client.get(link).status_code == 200
    cast.pause(leaving)
    assert client.get(link).status_code == 404
