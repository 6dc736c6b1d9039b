"""An editor takes a proposal and hands an item back, and a reviewer disputes an item from their own work."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, follow, log_in, press, zh
from tests.support import rows
from tests.support.cast import PASS, REVISE, verdicts_for

pytestmark = [pytest.mark.browser, pytest.mark.slow]

QUESTION = "林晓回来后会先去哪里找钥匙？"


def review(client, verdict):
    path = f"/assignments/{client.post('/projects/som/reviews/next').json()['id']}"
    seat = client.post(f"{path}/scenario-check", json={"coherent": True, "boundaries_clear": True, "note": ""}).json()
    answers = {each["id"]: ["C" if each["type"] == "judgment" else "A"] for each in seat["items"]}
    seat = client.post(f"{path}/answers", json={"answers": answers}).json()
    client.post(f"{path}/verdicts", json={"verdicts": verdicts_for(seat, verdict)}).raise_for_status()


def test_a_proposal_a_handing_back_and_a_dispute_need_no_id(site, visitor):
    roles = {"lead": ["lead"], "editor": ["editor"], "ann": ["reviewer"], "ben": ["reviewer"]}
    tokens = site.team(roles, password=PASSWORD)
    site.load([rows.single(), rows.multi(), rows.judgment()])
    site.serve()
    lead = site.client(tokens["lead"])
    verdicts = {"single": REVISE | {"proposal": {"question": QUESTION}}, "multi": REVISE, "judgment": PASS}
    for name in ("ann", "ben"):
        review(site.client(tokens[name]), lambda item: verdicts[item["type"]])
    lead.post("/projects/som/releases", json={"version": "1.0"}).raise_for_status()
    single, _multi, judgment = lead.get("/projects/som/items").json()["results"]

    page = log_in(visitor(), "editor")
    page.goto(f"/items/{single['id']}/edit")
    # What is typed into the form isn't part of the proposal, so the editor is asked.
    page.locator("[name=rationale]").fill("我自己写的解析。")
    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Take it, and save")
    expect(page.locator("[name=rationale]")).to_have_value("我自己写的解析。")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Take it, and save")
    page.wait_for_url("**/revisions/2")
    page.go_back()
    expect(page.locator(".diff ins")).to_have_text("回来后")
    expect(page).to_have_url(f"/items/{single['id']}/revisions/2")
    follow(page, "Repair the next item")
    page.get_by_text(zh("It needs no change: hand it back")).click()
    page.get_by_label(zh("Why does it need no change?")).fill("两个说法都成立。")
    press(page, "Hand it back")
    expect(page.locator("h1")).to_contain_text(zh("Handed back unchanged"))

    page = log_in(visitor(width=360), "ann")
    page.goto("/p/som/my-work")
    page.locator("td summary").click()
    follow(page, "Dispute it")
    expect(page.locator(".question")).to_have_text(judgment["question"])
    page.get_by_label(zh("What is wrong with it?")).fill("从故事看，他不是故意的。")
    press(page, "Enter the dispute")
    expect(page.locator("[data-table=disputes]")).to_contain_text(zh("Waits for an adjudicator"))
    expect(page.locator("[data-table=disputes]")).to_contain_text("从故事看，他不是故意的。")
