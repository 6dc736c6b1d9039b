from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from accounts import team
from accounts.links import find_link
from accounts.models import Invitation, PasswordLink, StoredReply, User
from sombench_site.operations.cleanup import clean_up
from sombench_site.repeats import store
from tests.sombench_site.repeats.forms import form_at, forms_in
from tests.support import rows

TEAM, PASSWORD = "/p/som/team", "plum-rain-in-june"


def link_on(response):
    [switch] = [form for form in forms_in(response.text, "/") if form.action == "/language"]
    return switch.fields["secret"][0]


@pytest.fixture
def invitation(cast):
    return form_at(cast.lead.browser, TEAM).filled(roles="reviewer")


def test_a_reload_shows_the_same_invitation_and_stores_no_trace_of_its_link(cast, invitation):
    first, again = (cast.lead.browser.post(TEAM, invitation) for _each in "12")
    assert link_on(first) == link_on(again)
    assert Invitation.objects.count() == 1
    stored = repr(
        [(*row[:-1], bytes(row[-1])) for row in StoredReply.objects.values_list("pk", "body_hash", "encrypted")]
    )
    assert link_on(first).rpartition("/")[2] not in stored
    assert invitation["form_id"][0] not in stored


def test_a_new_page_or_a_changed_form_is_a_new_action(cast, invitation):
    changed = invitation | {"label": ["另一位"]}
    for fields in (invitation, changed, form_at(cast.lead.browser, TEAM).filled(roles="reviewer")):
        cast.lead.browser.post(TEAM, fields)
    assert Invitation.objects.count() == 3


def test_the_form_of_a_page_that_was_gone_back_to_makes_a_new_invitation(cast, invitation):
    links = set()
    for _visit in "12":
        page = cast.lead.browser.post(TEAM, invitation)
        [form] = [form for form in forms_in(page.text, TEAM) if "label" in form.fields]
        links |= {link_on(page), link_on(cast.lead.browser.post(TEAM, form.filled(roles="reviewer")))}
    assert len(links) == Invitation.objects.count() == 3


def test_someone_else_who_sends_the_same_form_does_not_get_its_reply(cast, invitation):
    link = link_on(cast.lead.browser.post(TEAM, invitation))
    assert cast.ann.browser.post(TEAM, invitation).status_code == 403
    assert link_on(cast.add("second", "lead").browser.post(TEAM, invitation)) != link


@pytest.mark.parametrize("change", [{"paused": True}, {"roles": ["reviewer"]}])
def test_a_repeat_is_refused_once_the_role_is_gone(cast, invitation, change):
    cast.add("second", "lead")
    link = link_on(cast.lead.browser.post(TEAM, invitation))
    team.change_member(project=cast.project, member_id=cast.lead.member.pk, actor=None, **change)
    again = cast.lead.browser.post(TEAM, invitation)
    assert (again.status_code, link in again.text) == (403, False)


def test_a_repeat_is_refused_to_someone_who_is_no_longer_a_site_admin(cast):
    admin, address = cast.add("root", admin=True), f"/site/users/{cast.ann.user.pk}/password-link"
    fields = form_at(admin.browser, "/site", address).fields
    assert admin.browser.post(address, fields).status_code == 200
    User.objects.filter(pk=admin.user.pk).update(is_admin=False)
    assert admin.browser.post(address, fields).status_code == 403


def test_a_lead_who_pauses_themselves_twice_is_told_that_it_worked(cast):
    cast.add("second", "lead")
    address = f"{TEAM}/{cast.lead.member.pk}"
    fields = form_at(cast.lead.browser, TEAM, address).filled(paused="yes")
    assert [cast.lead.browser.post(address, fields).get("Location") for _each in "12"] == ["/", "/"]


def test_joining_logs_in_even_if_the_first_reply_never_arrived(cast):
    address = "/join/" + team.invite(project=cast.project, roles=["reviewer"], actor=cast.lead.user)
    browser = Client(enforce_csrf_checks=True)
    fields = form_at(browser, address).filled(username="new", password=PASSWORD, repeat=PASSWORD)
    before = browser.cookies.output(attrs=[], header="", sep=";")
    for _click in "12":
        browser = Client(enforce_csrf_checks=True)
        browser.cookies.load(before)
        assert browser.post(address, fields)["Location"] == "/p/som"
    assert browser.get("/p/som").status_code == 200
    assert browser.post(address, fields)["Location"] == "/p/som"
    assert Client().post(address, fields).status_code == 404


def test_a_form_that_was_refused_can_be_sent_again(cast):
    fields = form_at(cast.lead.browser, "/p/som/catches").filled(count="1")
    assert cast.lead.browser.post("/p/som/catches", fields).status_code == 400
    cast.load(*rows.scenario())
    assert cast.lead.browser.post("/p/som/catches", fields).status_code == 302


def failing(*args, **kwargs):
    raise OperationalError("away")


@pytest.mark.parametrize(("broken", "status"), [("team.invite", 200), ("render_form", 409)])
def test_after_a_failure_a_form_runs_again_only_if_nothing_was_written(cast, invitation, monkeypatch, broken, status):
    browser = cast.lead.browser
    browser.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(f"accounts.views.projects.{broken}", failing)
        assert browser.post(TEAM, invitation).status_code == 503
    assert browser.post(TEAM, invitation).status_code == status
    assert Invitation.objects.count() == 1


def test_a_reply_that_cannot_be_stored_still_goes_out_and_its_repeat_does_nothing(cast, invitation, monkeypatch):
    monkeypatch.setattr(store, "save", failing)
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.1)
    assert link_on(cast.lead.browser.post(TEAM, invitation))
    again = cast.lead.browser.post(TEAM, invitation)
    assert (again.status_code, "interrupted" in again.text, Invitation.objects.count()) == (409, True, 1)


def test_replies_are_kept_for_a_day(cast, invitation):
    cast.lead.browser.post(TEAM, invitation)
    StoredReply.objects.update(created_at=timezone.now() - timedelta(hours=25))
    cast.lead.browser.post(TEAM, invitation | {"label": ["另一位"]})
    clean_up()
    assert StoredReply.objects.count() == 1


def test_the_language_switch_keeps_a_link_that_is_shown_once(cast):
    admin, address = cast.add("root", admin=True), f"/site/users/{cast.ann.user.pk}/password-link"
    page = admin.browser.post(address, form_at(admin.browser, "/site", address).fields, HTTP_REFERER="/site")
    link = link_on(page)
    for language, words in (("zh-hans", "退出"), ("en", "Log out")):
        [switch] = [form for form in forms_in(page.text, "/") if form.action == "/language"]
        here = page.request["PATH_INFO"]
        page = admin.browser.post("/language", switch.filled(language=language), HTTP_REFERER=here, follow=True)
        assert (page.request["PATH_INFO"], words in page.text, link_on(page)) == ("/site", True, link)
    assert find_link(PasswordLink, link.rpartition("/")[2]).user == cast.ann.user


def test_the_language_switch_leads_to_no_other_site(cast):
    response = cast.ann.browser.post("/language", {"language": "en", "form_page": "https://elsewhere.example/"})
    assert response["Location"] == "/"


def test_opening_a_forms_address_gives_a_page_that_says_so(cast):
    assert "has no page of its own" in cast.lead.page(f"{TEAM}/{cast.ann.member.pk}", status=405)


def test_an_item_saved_by_both_buttons_is_said_to_be_in_the_bank_already(cast):
    address = "/p/som/items/new"
    fields = form_at(cast.lead.browser, address).filled(
        story=rows.STORY, type="open", question="她为什么不说话？", reference="她在生气。", rationale="她摔了门。"
    )
    sent = (fields, fields | {"draft": ["1"]}, fields | {"question": ["他知道吗？"]})
    pages = [cast.lead.browser.post(address, each, follow=True).text for each in sent]
    assert ["The item is saved" in page for page in pages] == [True, True, True]
    assert ["already had an item" in page for page in pages] == [False, True, False]


def test_a_newcomers_form_makes_their_account_though_another_has_logged_in_since(cast):
    address = "/join/" + team.invite(project=cast.project, roles=["editor"], actor=cast.lead.user)
    fields = form_at(Client(), address).filled(username="new", password=PASSWORD, repeat=PASSWORD)
    assert cast.ann.browser.post(address, fields)["Location"] == "/p/som"
    cast.ann.member.refresh_from_db()
    assert cast.ann.member.roles == ["reviewer"]
    assert cast.project.members.get(user__username="new").roles == ["editor"]
    assert "If it was you who used it" in cast.ann.page(address, 404)
