"""An admin with no shell: from the printed link to a model with its key, and a digest."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_every_page import checker
from tests.gateway.harness import KEY
from tests.support.chat_server import ChatServer
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_new_admin_makes_their_account_stores_a_key_and_tests_a_digest(site, visitor):
    site.serve("serve", "--processes", 1)
    site.server.stdout.readline()
    link, page = site.server.stdout.readline().strip(), visitor()
    faults_shown = checker(page)

    def press(button, *, then):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_text(then)).to_be_visible()

    page.goto("/")
    expect(page.get_by_text("本站还没有账号")).to_be_visible()
    page.goto(link)
    assert faults_shown() == []
    for name, value in {"username": "林", "password": "plum-rain-in-june", "repeat": "plum-rain-in-june"}.items():
        page.fill(f"[name={name}]", value)
    page.get_by_role("button", name="创建账号").dblclick()
    expect(page).to_have_url(f"{site.url}/")

    with ModelServer(lambda body: "好。") as model:
        page.goto("/site/new-endpoint")
        for name, value in {"name": "writer", "base_url": model.url, "model": "m", "api_key": f" {KEY} "}.items():
            page.fill(f"main [name={name}]", value)
        press("保存", then="已加密保存")
        page.get_by_role("button", name="测试连接").click()
        expect(page.locator("[id^=trial] .success")).to_be_visible()
        assert model.headers[0]["authorization"] == f"Bearer {KEY}"

    with ChatServer() as chat:
        page.goto("/site")
        page.get_by_role("link", name="收件箱摘要").first.click()
        page.fill("[name=address]", chat.address)
        press("添加这个地址", then="地址已保存")
        press("发送测试消息", then="测试消息已发出")
        assert chat.messages[0]["message"].endswith(site.url)
        chat.status = 404
        press("发送测试消息", then="发送失败。")
        assert faults_shown() == []
