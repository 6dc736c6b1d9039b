"""A story's repair with the siblings that it breaks, and the browser's draft of them."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in, press, zh
from tests.browser.test_closed_tabs import reopened
from tests.support import rows
from tests.support.families import MOVED, quoting

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def lead(site):
    tokens = site.team({"lead": ["lead"]}, password=PASSWORD)
    site.load(quoting())
    site.serve()
    return site.client(tokens["lead"])


def items(lead):
    return lead.get("/projects/som/items").json()["results"]


def test_a_mended_sibling_outlives_its_tab_and_is_saved_with_the_story(lead, visitor):
    single, multi, judgment, _open = (each["id"] for each in items(lead))
    address, page = f"/items/{single}/edit", log_in(visitor(), "lead")
    page.goto(address)
    page.locator("[name=story]").fill(MOVED)
    page.locator("[name=note]").fill("钥匙改为带回家。")
    press(page, "Save as a new revision")
    page.locator(f"[name={multi}-evidence]").fill("带回了家")

    page = reopened(page, address)
    expect(page.locator("[name=story]")).to_have_value(MOVED)
    page.locator("[name=rationale]").fill("她没看见。")
    press(page, "Save as a new revision")
    expect(page.locator(f"[name={multi}-evidence]")).to_have_value("带回了家")
    page.locator(f"[name={judgment}-evidence]").fill("把钥匙带回了家")
    press(page, "Save, and reopen them")
    expect(page.locator("h1")).to_contain_text(zh("What changed"))
    assert [(each["revision"], each["flags"]) for each in items(lead)] == [(2, [])] * 4


def test_a_whole_scenarios_draft_keeps_each_items_ticks_and_meets_a_conflict(lead, visitor):
    single, multi, judgment, open_item = (each["id"] for each in items(lead))
    address, page = f"/items/{open_item}/edit-scenario", log_in(visitor(), "lead")
    page.goto(address)
    page.locator("select[name=language]").select_option("en")
    expect(page.locator(f"#{judgment} .for-yes-no")).to_contain_text("Cannot tell")
    page.locator("select[name=language]").select_option("zh")
    page.locator(f"[name={single}-answer][value=B]").check()
    page.locator("[name=note]").fill("答案改为B。")
    lead.post(f"/items/{single}/revisions", json={"base": 1, "note": "问法。", "question": "先找哪里？"})

    page = reopened(page, address)
    expect(page.locator(f"[name={single}-answer]:checked")).to_have_value("B")
    expect(page.locator(f"[name={multi}-answer]:checked")).to_have_count(2)
    press(page, "Save as a new revision")
    expect(page.locator(f"[name={single}-question]")).to_have_value("先找哪里？")
    press(page, "Save as a new revision")
    expect(page.locator("h1")).to_contain_text(zh("What changed"))
    saved = items(lead)
    assert (saved[0]["question"], saved[0]["answer"]) == ("先找哪里？", ["B"])
    assert [each["revision"] for each in saved] == [3, 1, 1, 1]


def test_restored_text_is_not_said_to_hold_a_parents_later_change(site, visitor):
    tokens = site.team({"lead": ["lead"]}, password=PASSWORD)
    longer = rows.single(story="外面下着雨。" + rows.STORY, variant="length", parent_id="p")
    site.load([rows.single(id="p"), longer])
    site.serve()
    lead = site.client(tokens["lead"])
    parent, variant = (each["id"] for each in items(lead))
    address, page = f"/items/{variant}/edit-scenario", log_in(visitor(), "lead")
    page.goto(address)
    page.locator("[name=rationale]").fill("她没看见。")
    lead.post(f"/items/{parent}/revisions", json={"base": 1, "note": "答案。", "answer": ["B"]})

    page = reopened(page, address)
    carried, follows = page.get_by_text(zh("What has been carried into the form")), page.locator("[name=follows]")
    expect(page.locator("[data-if-restored]")).to_be_visible()
    expect(carried).to_be_hidden()
    expect(follows).not_to_be_checked()
    page.locator("#alerts button").last.click()
    expect(carried).to_be_visible()
    expect(follows).to_be_checked()
    expect(page.locator("[name=answer]:checked")).to_have_value("B")

    page.locator("[name=note]").fill("跟随母题。")
    page = reopened(page, address)
    page.locator("[name=follows]").check()
    press(page, "Save as a new revision")
    expect(page.locator("h1")).to_contain_text(zh("What changed"))
    assert [(each["answer"], each["flags"]) for each in items(lead)] == [(["B"], [])] * 2
