from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.test_every_page import checker
from tests.support.wording import ROOT

pytestmark = pytest.mark.browser

_OPEN = """
import json
from tests.evaluation.studies.conftest import Opened, singles
from tests.support.cast import Cast
cast = Cast()
cast.verified(*singles(2))
cast.lead.post("projects/som/releases", version="1.0")
study = Opened(cast, simulated=True)
print(json.dumps([study.link, study.new_link(cap=3)]))
"""


@pytest.mark.slow
def test_a_participant_answers_on_a_phone_resumes_and_withdraws_and_a_rush_doesnt_pass_the_cap(site, visitor):
    site.environment.update(PYTHONPATH=str(ROOT), SOMBENCH_ALLOWED_HOSTS="testserver")
    link, narrow = site.python(_OPEN)
    site.serve("serve", "--processes", 2, "--no-worker")

    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as client, ThreadPoolExecutor(8) as pool:
        body = {"population": "南方", "consent": True}
        replies = pool.map(lambda _each: client.post(f"/api/v1{narrow}", json=body).status_code, range(16))
        assert sorted(replies) == [201] * 3 + [409] * 13

    page = visitor(width=360)
    page.goto(link)
    page.get_by_label("北方").check()
    page.locator("[name=consent]").check()
    page.get_by_role("button", name="开始").click()
    page.locator("[name=answer-1][value=B]").check()
    expect(page.locator("[data-when=saved]")).to_be_visible()

    page.close()
    page = page.context.new_page()
    faults = checker(page)
    page.goto(link)
    page.get_by_role("link", name="继续作答").click()
    expect(page.locator("[name=answer-1][value=B]")).to_be_checked()
    page.get_by_role("button", name="提交并继续").click()
    expect(page.locator(".fault")).to_be_visible()
    assert faults() == []
    page.reload()
    for number in (1, 2):
        expect(page.locator("#sheet")).to_have_attribute("data-stage", str(number))
        page.locator("[name=answer-1][value=B]").check()
        page.get_by_label("80%").check()
        page.get_by_role("button", name="提交并继续").click()
    expect(page.locator(".completion-code")).not_to_be_empty()

    own = page.url
    page.get_by_role("link", name="退出研究").click()
    page.get_by_role("button", name="确认删除").click()
    expect(page.get_by_role("heading")).to_have_text("你的作答已删除")
    assert page.goto(own).status == 404
