"""What a reviewer sees in Chromium when the server can't store their work."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import chromium  # noqa: F401 - a fixture
from tests.browser.steps import PASSWORD, check_story, judge, log_in, press, solve, zh
from tests.support import rows
from tests.support.site import Site

NOTE = "写了很久的意见。"


@pytest.fixture
def write_through(chromium):  # noqa: F811
    """A note is typed and submitted during the fault, and submitted again after it."""

    def write(site, *, strike, mend, notice):
        site.team({"ann": ["reviewer"]}, password=PASSWORD)
        site.load([rows.single()])
        site.serve("serve", "--processes", 1)
        page = log_in(chromium.new_page(base_url=site.url, locale="zh-CN"), "ann")
        press(page, "Start a round")
        check_story(page)
        solve(page, lambda question: ["A"])

        strike()
        judge(page, note=NOTE)
        expect(page.locator("[data-when=offline]")).to_be_visible()
        press(page, "Submit and stop")
        expect(page.locator("#alerts")).to_contain_text(zh(notice))
        expect(page.locator("[name^=note-]")).to_have_value(NOTE)

        mend()
        expect(page.locator("[data-when=saved]")).to_be_visible()
        press(page, "Submit and stop")
        expect(page.locator("#alerts")).to_contain_text(zh("Your review is saved."))
        notes = (
            "import json\nfrom review.models import Review\nprint(json.dumps([r.note for r in Review.objects.all()]))"
        )
        assert site.python(notes) == [NOTE]

    return write


def test_the_page_keeps_its_text_on_a_full_disk(write_through, small_site, disk):
    notice = "The disk is full, so this wasn’t saved. Try again once room has been made on the server."
    write_through(small_site, strike=disk.fill, mend=disk.make_room, notice=notice)


def test_the_page_keeps_its_text_while_postgresql_is_down(write_through, postgres, tmp_path):
    notice = "The server can’t be reached. What you typed is still here: try again in a moment."
    with Site(tmp_path / "home", postgres=postgres.url) as site:
        write_through(site, strike=lambda: postgres.stop("immediate"), mend=postgres.start, notice=notice)
