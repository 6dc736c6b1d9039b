import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, at_stage, check_story, follow, judge, log_in, press, solve, zh
from tests.support import rows

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def running(site):
    tokens = site.team({"lead": ["lead"], "ann": ["reviewer"]}, password=PASSWORD)
    site.load(rows.scenario(story=rows.STORY + MARKUP))
    site.serve()
    return tokens


def solving(visitor, **how):
    page = log_in(visitor(**how), "ann")
    press(page, "Start a round")
    expect(page.locator(".story")).to_have_text(rows.STORY + MARKUP)
    check_story(page)
    page.locator("textarea").fill("写了很久的回答")
    page.locator("[type=checkbox][value=C]").check()
    return page


def still_typed(page):
    at_stage(page, "Solve blind")
    expect(page.locator("textarea")).to_have_value("写了很久的回答")
    expect(page.locator("[type=checkbox][value=C]")).to_be_checked()


def test_answers_survive_a_refusal_a_reload_a_lost_connection_and_an_expired_login(running, visitor):
    page = solving(visitor)
    press(page, "Submit and see the keys")
    expect(page.locator(".fault")).to_have_count(2)
    still_typed(page)

    page.reload()
    still_typed(page)

    page.context.set_offline(True)
    press(page, "Submit and see the keys")
    expect(page.locator("#alerts .error")).to_be_visible()
    still_typed(page)
    page.context.set_offline(False)

    page.context.clear_cookies(name="sessionid")
    press(page, "Submit and see the keys")
    page.wait_for_url(lambda url: "/login" in url)
    log_in(page, "ann")
    still_typed(page)


def test_enter_submits_nothing_and_the_back_button_shows_no_key_after_logout(running, visitor):
    page = solving(visitor, width=390)
    posts = []
    page.on("request", lambda request: posts.append(request.url))
    page.locator("[type=checkbox][value=C]").press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    solve(page, lambda question: "回答" if "抽屉" in question else ["A"])
    assert len(posts) == 1
    judge(page, note="含答案的备注")
    press(page, "Log out")
    page.go_back()
    expect(page.locator("[name=password]")).to_be_visible()
    assert page.evaluate("JSON.stringify(sessionStorage)").count("含答案") == 0


def test_a_lead_writes_an_item_and_is_warned_before_a_story_edit_reopens_its_siblings(running, site, visitor):
    page = log_in(visitor(), "lead")
    follow(page, "Items")
    page.get_by_role("link", name=rows.single()["question"]).click()
    follow(page, "Write another item on this story")
    page.locator("[name=question]").fill("钥匙现在在哪里？")
    page.locator("[name=option_A]").fill("抽屉")
    page.locator("[name=option_C]").fill("茶水间")
    press(page, "Save and send to review")
    expect(page.locator(".fault")).to_contain_text(zh("Choose exactly one option."))
    page.locator("[name=answer][value=C]").check()
    press(page, "Save and send to review")
    expect(page.locator(".option.right")).to_contain_text("茶水间")

    follow(page, "Edit")
    page.locator("[name=story]").fill(rows.STORY.replace("周一", "周二") + MARKUP)
    page.locator("[name=note]").fill("改日期。")
    press(page, "Save as a new revision")
    expect(page.locator(".notice.warn li")).to_have_count(4)
    lead = site.client(running["lead"])
    assert {item["revision"] for item in lead.get("/projects/som/items").json()["results"]} == {1}
    press(page, "Save, and reopen them")
    expect(page.locator(".diff del")).to_have_text("一")
    expect(page.locator(".diff ins")).to_have_text("二")
    assert {item["revision"] for item in lead.get("/projects/som/items").json()["results"]} == {2}
