"""The header at its fullest: an admin who holds every role, with long names and a full inbox."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in, press, zh

pytestmark = [pytest.mark.browser, pytest.mark.slow]

NAME = "a-lead-with-a-very-long-user-name-and-every-role"
_FILL = """
from accounts.enums import InboxKind
from accounts.inbox import tell
from accounts.models import Member, Project, User
User.objects.update(is_admin=True)
Project.objects.update(name="面向大语言模型的中文社会推理与心理理论基准" * 4)
for _ in range(120):
    tell([Member.objects.get().pk], InboxKind.values[0])
print(1)
"""
_ROWS = """(row) => new Set([...row.querySelectorAll("a, button")].map((each) => {
  const box = each.getBoundingClientRect();
  return Math.floor((box.top + box.height / 2 - row.offsetTop) / 36);
})).size"""


def too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def test_the_menu_and_the_tabs_take_one_row_each_and_fold_on_a_phone(site, visitor):
    site.team({NAME: ["lead", "reviewer", "adjudicator", "editor"]}, password=PASSWORD)
    site.python(_FILL)
    site.serve("serve", "--processes", 1)
    page = log_in(visitor(width=1280), NAME)
    for _language in ("zh", "en"):
        for group in page.locator(".top nav a").all():
            page.goto(group.get_attribute("href"))
            assert [page.locator(row).evaluate(_ROWS) for row in (".top", ".group-tabs")] == [1, 1], page.url
            assert not too_wide(page)
        with page.expect_navigation():
            page.locator("#language button").click()

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/p/som/jobs")
    for link in page.locator(".top nav a, .top .inbox, .group-tabs [aria-current=page]").all():
        expect(link).to_be_in_viewport(ratio=0.99)
    page.get_by_text(zh("More"), exact=True).click()
    assert not too_wide(page)
    press(page, "Log out")
    expect(page.get_by_role("button", name=zh("Log in"))).to_be_visible()
