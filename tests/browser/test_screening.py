import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in
from tests.support import rows
from tests.support.model_server import ModelServer
from tests.support.screener import Screener, finding

pytestmark = pytest.mark.browser
LONG_NAME = "deepseek-r1-distill-qwen-32b-local"


@pytest.mark.slow
def test_a_lead_screens_the_bank_on_a_phone_and_reads_the_findings(site, visitor):
    site.team({"lead": ["lead"]}, password=PASSWORD)
    site.load(rows.scenario())
    found = {rows.single()["question"]: [finding("随后去了仓库", reason="她也可能先去仓库。")]}
    with ModelServer(Screener(found)) as server:
        site.run("endpoint", "add", LONG_NAME, "--base-url", server.url, "--model", "m")
        site.serve(worker=True)
        page = log_in(visitor(width=360), "lead")
        page.goto("/p/som/screen")
        page.get_by_label(LONG_NAME).check()
        page.locator("main button.main").click()
        page.locator("button[name=start]").click()
        page.locator("a.main[href$='/results']").click(timeout=60_000)
    for path in (page.url, page.locator("h3 a").first.get_attribute("href")):
        page.goto(path)
        expect(page.locator(".review", has_text=LONG_NAME).first).to_be_visible()
        expect(page.get_by_text("她也可能先去仓库。").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
