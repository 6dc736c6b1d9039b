"""What the editor and the form for a new item tell the timesheet."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in
from tests.support import rows

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_typing_is_reported_once_a_minute_without_its_text_and_an_open_tab_never(site, visitor):
    tokens = site.team({"lead": ["lead"]}, password=PASSWORD)
    site.load([rows.single()])
    site.serve()
    [item] = site.client(tokens["lead"]).get("/projects/som/items").json()["results"]
    page, address, sent = log_in(visitor(), "lead"), reverse("typing", args=["som"]), []
    page.on("request", lambda request: sent.append(request) if request.url.endswith(address) else None)
    page.clock.install()
    for form in (reverse("edit", args=[item["id"]]), reverse("new-item", args=["som"])):
        sent.clear()
        page.goto(form)
        page.clock.fast_forward("30:00")
        assert sent == []
        question = page.locator("[name=question]")
        for _ in range(2):
            with page.expect_response(f"**{address}") as reply:
                question.press_sequentially("why")
            assert reply.value.status == 204
            page.clock.fast_forward("05:00")
        assert [request.post_data for request in sent] == [None, None]
    page.context.set_offline(True)
    with page.expect_event("requestfailed"):
        question.press_sequentially("?")
    expect(page.locator("#alerts")).to_be_empty()
