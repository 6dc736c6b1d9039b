import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, follow, log_in, press
from tests.browser.test_every_page import checker
from tests.support import rows, writer
from tests.support.flagging import CELL
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.browser
PASS = {"verdict": "pass"}
LEAD = "lead@example"  # a name that the checker does not take for English


def verify_all(site, tokens):
    for name in ("ann", "ben"):
        api = site.client(tokens[name])
        while (taken := api.post("/projects/som/reviews/next")).status_code == 200:
            seat = f"/assignments/{taken.json()['id']}"
            checks = {"coherent": True, "boundaries_clear": True, "note": ""}
            ids = [item["id"] for item in api.post(f"{seat}/scenario-check", json=checks).json()["items"]]
            api.post(f"{seat}/answers", json={"answers": {pk: rows.single()["answer"] for pk in ids}})
            api.post(f"{seat}/verdicts", json={"verdicts": dict.fromkeys(ids, PASS)}).raise_for_status()


@pytest.mark.slow
def test_a_lead_settles_flagged_verified_items_and_freezes_without_the_rest(site, visitor):
    tokens = site.team({LEAD: ["lead"], "ann": ["reviewer"], "ben": ["reviewer"]}, password=PASSWORD)
    site.load([rows.single(question=f"第{n}次，她会去哪里找？", evidence=["故事里没有的话"], **CELL) for n in "一二三"])
    with ModelServer(writer.scenario) as server:
        site.run("endpoint", "add", "model", "--base-url", server.url, "--model", "m")
        site.serve(worker=True)
        verify_all(site, tokens)
        lead = log_in(visitor(), LEAD)
        faults = checker(lead)
        follow(lead, "See the flags")
        expect(lead.locator(".flagged")).to_have_count(3)
        lead.locator("[data-ticks]").check()
        expect(lead.locator("[name=shown]:checked")).to_have_count(3)
        lead.locator("[data-ticks]").uncheck()
        lead.locator("[name=shown]").first.check()
        lead.locator("[name=note]").fill("只是转述。")
        press(lead, "Dismiss the flags")
        expect(lead.locator(".flagged")).to_have_count(2)

        lead.locator(".flagged a").first.click()
        expect(lead.locator("#flags")).to_contain_text("故事里没有的话")
        press(lead, "Regenerate…")
        press(lead, "Preview")
        expect(lead.locator("#preview .figures").first).to_be_visible()
        assert faults() == []
        press(lead, "Start the job")
        expect(lead.locator("a.main[href$='/results']")).to_be_visible(timeout=60_000)
    lead.goto("/p/som/freeze")
    expect(lead.locator("#preview .notice")).to_contain_text("第三次")
    expect(lead.locator("#preview .figures dd").first).to_have_text("1")
    lead.locator("[name=with_flagged]").check()
    expect(lead.locator("#preview .figures dd").first).to_have_text("2")
    lead.locator("[name=with_flagged]").uncheck()
    expect(lead.locator("#preview .figures dd").first).to_have_text("1")
    lead.locator("[name=version]").fill("1.0")
    press(lead, "Freeze")
    expect(lead.locator("h1")).to_contain_text("1.0")
    assert site.client(tokens[LEAD]).get("/projects/som/releases/1.0").json()["items"] == 1
    frozen = site.json("release", "freeze", "som", "2.0")
    assert (frozen["items"], frozen["flagged"]) == (2, 1)
