"""The home page walks a new site through project, team, model and first items."""

import re

import pytest
from django.test import Client

from accounts.models import User
from gateway.models import Endpoint
from tests.support import rows

PROJECT = {"name": "社会推理", "slug": "new", "language": "zh"}


def steps(page):
    return dict(re.findall(r'id="step-(\w+)">\s*<h3>[^<]*<span[^>]*>(?:✓ )?([^<]+)', page))


@pytest.fixture
def admin(db):
    browser = Client(headers={"Accept-Language": "en"})
    browser.force_login(
        User.objects.create(username="root", is_admin=True), "django.contrib.auth.backends.ModelBackend"
    )
    return browser


def home(browser):
    return browser.get("/", follow=True).text


def test_the_first_admin_makes_a_project_and_goes_on_as_its_lead(admin):
    assert steps(home(admin)) == {"project": "To do", "team": "To do", "model": "Optional", "items": "To do"}
    assert 'action="/site"' in home(admin)
    page = admin.post("/site", PROJECT | {"lead": "on"}, follow=True).text
    assert steps(page) == {"project": "Done", "team": "To do", "model": "Optional", "items": "To do"}
    assert {"/p/new/team", "/site/new-endpoint", "/p/new/import"} <= set(re.findall(r'href="([^"]+)"', page))


def test_an_admin_whose_project_has_no_lead_can_invite_one_or_become_it(admin):
    admin.post("/site", PROJECT)
    assert steps(home(admin))["project"] == "To do" and "/p/new" not in home(admin)
    [action] = re.findall(r'action="([^"]+invite-lead)"', home(admin))
    admin.post(re.search(r"/join/[\w-]+", admin.post(action).text)[0])
    assert steps(home(admin))["project"] == "Done" and "/p/new/team" in home(admin)


def test_a_lead_is_told_whom_to_ask_for_a_model_and_can_do_without_one(cast):
    root = cast.add("root", admin=True)
    page = cast.lead.page("/p/som")
    assert steps(page) == {"project": "Done", "team": "Done", "model": "Optional", "items": "To do"}
    assert "Ask root." in page and "/site/new-endpoint" not in page
    assert steps(root.page("/")) == steps(page) and steps(cast.ann.page("/p/som")) == {}
    cast.load(rows.single())
    assert steps(cast.lead.page("/p/som")) == {}
    assert root.browser.get("/")["Location"] == "/site"


def test_a_retired_model_does_not_count(cast):
    Endpoint.objects.create(name="writer", base_url="http://model.test/v1", model="m")
    assert steps(cast.lead.page("/p/som"))["model"] == "Done"
    Endpoint.objects.update(retired=True)
    assert steps(cast.lead.page("/p/som"))["model"] == "Optional"


def test_the_steps_do_not_come_back_when_a_working_team_shrinks(cast):
    cast.verified(rows.single())
    cast.pause(cast.ann)
    page = cast.lead.page("/p/som")
    assert steps(page) == {} and "The team is too small" in page
