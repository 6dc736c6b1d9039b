import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, check_story, follow, log_in, open_tab, press, zh
from tests.support import writer
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_lead_pilots_a_prompt_and_fills_the_review_queue(site, visitor):
    site.team({"lead": ["lead"], "ann": ["reviewer"]}, password=PASSWORD)
    with ModelServer(writer.scenario) as server:
        site.run("endpoint", "add", "writer", "--base-url", server.url, "--model", "m")
        site.serve(worker=True)
        lead = log_in(visitor(), "lead")
        open_tab(lead, "generate")
        follow(lead, "Prompts")
        prompt = lead.locator("[name=text]")
        prompt.fill(prompt.input_value() + "\n多写职场故事。")
        press(lead, "Save as a new version")
        expect(lead.locator("#alerts")).to_contain_text("2")

        follow(lead, "New scenarios")
        lead.locator("[name=paradigm][value='2.1.1']").check()
        lead.locator("[name=draft]").check()
        press(lead, "Preview")
        expect(lead.locator("#preview .figures").first.locator("dd")).to_have_text(["4", "24", "8", "36"])
        expect(lead.locator("#preview pre")).to_contain_text("多写职场故事。")
        lead.locator("[name=length]").select_option("short")
        press(lead, "Start the job")
        expect(lead.locator("#preview .figures dd").first).to_have_text("2")
        assert server.requests == []

        press(lead, "Start the job")
        expect(lead.locator("a.main[href$='/results']")).to_be_visible(timeout=60_000)
        lead.locator("a[href$='/results']").click()
        expect(lead.locator(".story")).to_have_count(2)
    lead.locator("[data-ticks]").check()
    # Enter on a tick must press no button.
    lead.locator("[name=scenario]").first.press("Enter")
    lead.locator("[name=scope][value=matching]").check()
    press(lead, "Send drafts to review")
    press(lead, "Confirm")
    expect(lead.locator("#alerts")).to_contain_text("12")
    ann = log_in(visitor(), "ann")
    press(ann, "Start a round")
    check_story(ann)
    expect(ann.locator("[data-item]")).to_have_count(6)
    expect(ann.get_by_text(zh("Rationale"))).to_have_count(0)
