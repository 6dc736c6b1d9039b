import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, zh
from tests.support.wording import ROOT

pytestmark = [pytest.mark.browser, pytest.mark.slow]

_FILL = """
import json
from accounts import team, users
from tests.support import rows
from tests.support.cast import Cast
cast = Cast()
cast.verified(*rows.scenario())
for number in range(4):
    cast.load(*rows.scenario(f"{number}。{rows.STORY}"))
link = users.make_password_link(user=cast.lead.user, actor=None)
print(json.dumps([link, cast.ann.member.pk]))
"""
_COUNT = """
import json
from accounts.models import Invitation
from releases.models import Release
from review.models import Exercise
print(json.dumps([model.objects.count() for model in (Invitation, Release, Exercise)]))
"""


def click_twice(page, button):
    """The first click reaches the server, and its reply never arrives. No step depends on the machine's speed."""
    replies, signals = [], []

    def intercept(route):
        request = route.request
        if request.url.endswith("/second-click"):
            signals.append(route)
        elif request.method == "POST" and not replies:
            headers, body = request.all_headers(), request.post_data_buffer
            replies.append(httpx.post(request.url, headers=headers, content=body, timeout=60, trust_env=False))
        else:
            route.continue_()
        if replies and signals:
            signals.pop().fulfill(status=204)

    button.wait_for()
    page.wait_for_load_state()
    page.route("**", intercept)
    # Chromium takes no orders while a page is being left, so the page's own script waits for the signal.
    with page.expect_event("load"), page.expect_response(lambda reply: reply.request.method == "POST") as second:
        button.evaluate("(button) => { button.click(); fetch('/second-click').then(() => button.click()); }")
    page.unroute("**", intercept)
    assert [second.value.status] == [first.status_code for first in replies]
    assert second.value.status < 400
    expect(page.locator(".notice.error, .errorlist")).to_have_count(0)
    expect(page.get_by_role("heading", name=zh("That didn’t work"))).to_have_count(0)


def main_button(page, field):
    return page.locator(f"form:has([name={field}]) button").last


def choose_password(page):
    for name in ("password", "repeat"):
        page.locator(f"[name={name}]").fill(PASSWORD)
    click_twice(page, main_button(page, "password"))
    expect(page.get_by_role("button", name=zh("Log out"))).to_be_visible()


def test_two_clicks_act_once_and_the_page_says_that_it_worked(site, visitor):
    site.environment.update(PYTHONPATH=str(ROOT), SOMBENCH_ALLOWED_HOSTS="testserver")
    secret, ann = site.python(_FILL)
    site.serve()
    lead = visitor()
    lead.goto(f"/password/{secret}")
    choose_password(lead)

    lead.goto("/p/som/team")
    lead.locator("form:has([name=label]) [value=reviewer]").check()
    click_twice(lead, main_button(lead, "label"))
    link = lead.locator("input.secret").input_value()
    lead.reload()
    expect(lead.locator("input.secret")).to_have_value(link)
    lead.get_by_role("button", name="English").click()
    expect(lead.get_by_role("button", name="Log out")).to_be_visible()
    expect(lead.locator("input.secret")).to_have_value(link)
    lead.get_by_role("button", name="中文").click()
    expect(lead.get_by_role("button", name=zh("Log out"))).to_be_visible()

    newcomer = visitor()
    newcomer.goto(link)
    newcomer.locator("[name=username]").fill("new")
    choose_password(newcomer)

    lead.goto("/p/som/freeze")
    lead.locator("[name=version]").fill("1.0")
    click_twice(lead, main_button(lead, "version"))
    assert lead.url.endswith("/releases/1.0")

    lead.goto("/p/som/catches")
    lead.locator("[name=count]").fill("1")
    click_twice(lead, main_button(lead, "count"))
    assert site.python(_COUNT) == [1, 1, 1]

    lead.goto(f"/p/som/team/{ann}/void")
    lead.locator("[name=reason]").fill("没有认真读。")
    main_button(lead, "reason").click()
    click_twice(lead, lead.locator("main form button[name]").last)
    expect(lead.locator("#alerts .success")).to_be_visible()

    # The login expires and is renewed in another tab, which changes the token that this one's forms were given.
    lead.goto("/p/som/team")
    lead.context.clear_cookies(name="sessionid")
    other = lead.context.new_page()
    other.goto("/login")
    other.locator("[name=username]").fill("lead")
    other.locator("[name=password]").fill(PASSWORD)
    main_button(other, "password").click()
    expect(other.get_by_role("button", name=zh("Log out"))).to_be_visible()
    lead.locator("form:has([name=label]) [value=reviewer]").check()
    main_button(lead, "label").click()
    expect(lead.locator("input.secret")).to_be_visible()
