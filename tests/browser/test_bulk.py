import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, follow, log_in, press
from tests.support import rows

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_cancel_keeps_the_ticks_and_back_reaches_the_list(site, visitor):
    site.team({"lead": ["lead"]}, password=PASSWORD)
    site.load([rows.single(question=f"第{n}次，她会去哪里找？") for n in "一二三"])
    site.serve()
    lead = log_in(visitor(), "lead")
    lead.goto("/p/som/items?status=in_review")
    boxes, ticked = lead.locator("[name=item][type=checkbox]"), lead.locator("[name=item]:checked")
    boxes.first.check()
    for leave in (lambda: follow(lead, "Cancel"), lead.go_back):
        press(lead, "Discard…")
        lead.wait_for_selector("[name=note]")
        lead.wait_for_load_state()
        leave()
        expect(ticked).to_have_count(1)

    lead.locator("[name=scope][value=matching]").check()
    press(lead, "Put on hold")
    expect(lead.locator("#scope")).to_be_visible()
    site.load([rows.single(question="后来的？")])
    press(lead, "Confirm")
    expect(lead.locator(".figures dd").first).to_have_text("4")
    press(lead, "Confirm")
    expect(lead.locator("#alerts")).to_contain_text("4")
    expect(ticked).to_have_count(0)
    for _confirmation in range(2):
        lead.go_back()
        expect(boxes).to_have_count(4)
