import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in
from tests.generation.test_hardening import Probe
from tests.generation.test_passing_over import OPTIONS, reply
from tests.support import rows, writer
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.browser
LONG_NAME = "deepseek-r1-distill-qwen-32b-local"


@pytest.mark.slow
def test_a_hardened_items_measurements_fit_a_phone(site, visitor):
    site.team({"lead": ["lead"]}, password=PASSWORD)
    site.load([rows.single(story=writer.story(0, size=100)["story"], question="母题1", options=OPTIONS)])
    with ModelServer(reply) as writing, ModelServer(Probe()) as probing:
        for name, server in (("writer", writing), (LONG_NAME, probing)):
            site.run("endpoint", "add", name, "--base-url", server.url, "--model", "m")
        job = site.json("harden", "som", "--writer", "writer", "--probe", LONG_NAME)
    assert job["outcomes"] == {"hardened": 1}
    site.serve()
    page = log_in(visitor(width=360), "lead")
    page.goto(f"/jobs/{job['job']}/results")
    beside_parent = page.locator("a[href$='/parent']").get_attribute("href")
    for path in (page.url, beside_parent, beside_parent.removesuffix("/parent")):
        page.goto(path)
        page.evaluate("document.querySelectorAll('main details').forEach(each => each.open = true)")
        expect(page.locator(".facts .tag", has_text=LONG_NAME).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
