from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.test_every_page import checker
from tests.support.episodes import episode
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


_OPEN_WITH_AN_EPISODE = """
import json
from tests.evaluation.studies.conftest import Opened
from tests.evaluation.studies.test_episodes import release
from tests.support.cast import Cast
cast = Cast()
release(cast)
print(json.dumps(Opened(cast, scenarios_each=1).join()["secret"]))
"""


@pytest.mark.slow
def test_a_participant_plays_an_episode_by_keyboard_on_a_phone_through_reloads_and_double_clicks(site, visitor):
    site.environment.update(PYTHONPATH=str(ROOT), SOMBENCH_ALLOWED_HOSTS="testserver")
    secret, turns = site.python(_OPEN_WITH_AN_EPISODE), episode()
    site.serve("serve", "--processes", 1, "--no-worker")
    page = visitor(width=390)
    faults, form, reaction = checker(page), page.locator("#sheet"), page.locator(".reaction").last
    page.goto(f"/participants/{secret}")
    page.locator("[name=answer-1][value=C]").check()
    page.get_by_label("80%").check()
    page.get_by_role("button", name="提交并继续").dblclick()
    expect(reaction).to_have_text(turns[0]["reactions"][2])
    expect(reaction).to_be_focused()
    expect(reaction).to_be_in_viewport()

    for key in ("Tab", "ArrowDown", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("[data-when=saved]")).to_be_visible()
    page.reload()
    expect(page.locator("[name=answer-1][value=B]")).to_be_checked()
    assert faults() == []
    page.get_by_role("button", name="提交并继续").press("Enter")
    expect(reaction).to_have_text(turns[1]["reactions"][1])

    page.locator("[name=answer-1][value=B]").check()
    page.get_by_label("80%").check()
    page.get_by_role("button", name="提交并继续").click()
    expect(form).to_have_attribute("data-stage", "1.4")
    page.get_by_role("button", name="继续作答").click()
    expect(reaction).to_have_text(turns[3]["reactions"][0])
    page.get_by_role("link", name="继续作答").click()
    expect(page.locator(".completion-code")).not_to_be_empty()
    page.go_back()
    expect(reaction).to_have_text(turns[3]["reactions"][0])
    page.go_back()
    expect(page.locator(".completion-code")).not_to_be_empty()
