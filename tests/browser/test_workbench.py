import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, at_stage, check_story, judge, log_in, press, solve, zh
from tests.support import rows

pytestmark = pytest.mark.browser
EVIDENCE = "随后去了仓库"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def ann(site):
    """Her API client. Two rounds wait, each with one item of every type."""
    tokens = site.team({"ann": ["reviewer"]}, password=PASSWORD)
    stories = [rows.STORY.replace("一", day) + MARKUP for day in "一二"]
    site.load([row for story in stories for row in rows.scenario(story, evidence=[EVIDENCE])])
    site.serve()
    return site.client(tokens["ann"])


def begin(visitor, **how):
    page = log_in(visitor(**how), "ann")
    press(page, "Start a round")
    expect(page.locator("[data-step].current")).to_be_focused()
    return page


def keys(page, names):
    for name in names.split():
        page.keyboard.press(name)


def draft_is(page, state):
    expect(page.locator(f"[data-when={state}]")).to_be_visible()


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def stored(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_whole_round_by_keyboard_with_no_shortcut_in_a_text_field_or_a_composition(ann, visitor):
    page = begin(visitor)
    address, loads = page.url, []
    page.on("load", lambda _page: loads.append(page.url))

    for composing in ({"isComposing": True}, {"keyCode": 229}):
        page.dispatch_event(".current", "keydown", {"key": "y", **composing})
    expect(page.locator(":checked")).to_have_count(0)
    page.dispatch_event(".current", "keydown", {"key": "y"})
    expect(page.locator(":checked")).to_have_count(1)
    keys(page, "y g")
    expect(page.locator("dialog[open]")).to_contain_text("你要判断什么")
    keys(page, "n Escape Control+Enter")
    at_stage(page, "Solve blind")

    keys(page, "a 3 a c 2 b 1")
    page.keyboard.type("jk g1a")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "yi", "selectionStart": 2, "selectionEnd": 2})
    keys(page, "Escape")
    expect(page.locator("textarea")).to_be_focused()
    ime.send("Input.insertText", {"text": "意外"})
    keys(page, "Escape 2 m")
    expect(page.locator("textarea")).to_be_focused()
    keys(page, "Control+Enter")
    at_stage(page, "Inspect the key")

    expect(page.locator(".story mark.current")).to_have_text(EVIDENCE)
    # A held key passes one item, and no more.
    page.keyboard.down("1")
    page.keyboard.down("1")
    page.keyboard.up("1")
    expect(page.locator(":checked")).to_have_count(1)
    keys(page, "1 2 s m")
    page.keyboard.type("see 1")
    keys(page, "Escape j y 1")
    expect(page.locator(".bar .main")).to_be_in_viewport(ratio=1)
    keys(page, "Control+Enter")
    at_stage(page, "Read the story")
    assert page.url != address
    assert loads == []

    done = ann.get(f"/assignments/{address.rpartition('/')[2]}").json()["items"]
    assert [(item["own_answer"], item["confidence"], item["verdict"]) for item in done] == [
        (["A"], 3, "pass"),
        (["A", "C"], 2, "pass"),
        (["B"], 1, "revise"),
        ("jk g1a意外", 2, "pass"),
    ]
    assert (done[2]["problems"], done[2]["note"]) == (["wrong_key"], "see 1")


@pytest.mark.slow
def test_a_draft_survives_a_reload_a_dropped_connection_an_expired_login_and_a_second_tab(ann, visitor):
    page = begin(visitor)
    check_story(page)
    text = page.locator("textarea")

    def elsewhere():
        other = log_in(visitor(), "ann")
        other.goto(page.url)
        return other.locator("textarea")

    text.fill("一")
    page.reload()
    expect(text).to_have_value("一")
    draft_is(page, "saved")

    page.context.set_offline(True)
    text.fill("一二")
    draft_is(page, "offline")
    press(page, "Submit and see the keys")
    expect(page.locator("#alerts .error")).to_be_visible()
    page.context.set_offline(False)
    draft_is(page, "saved")
    expect(page.locator("#alerts .error")).to_have_count(0)

    page.context.clear_cookies(name="sessionid")
    text.fill("一二三")
    draft_is(page, "logged-out")
    press(page, "Submit and see the keys")
    page.wait_for_url(lambda url: "/login" in url)
    log_in(page, "ann")
    expect(text).to_have_value("一二三")
    draft_is(page, "saved")
    expect(elsewhere()).to_have_value("一二三")

    tab = another_tab(page)
    tab.locator("[type=checkbox][value=C]").check()
    tab.locator("textarea").fill("一二三，乙")
    draft_is(tab, "saved")
    text.fill("一二三，甲")
    expect(text).to_have_value("一二三，乙\n一二三，甲")
    expect(page.locator("[type=checkbox][value=C]")).to_be_checked()

    press(page, "Submit and see the keys")
    expect(page.locator(".fault")).to_have_count(2)
    expect(text).to_have_value("一二三，乙\n一二三，甲")
    solve(page, lambda question: "回答" if "抽屉" in question else ["A"])
    tab.locator("textarea").fill("太晚了")
    draft_is(tab, "refused")
    expect(tab.locator("textarea")).to_have_value("太晚了")


@pytest.mark.slow
def test_on_a_phone_words_are_quoted_and_going_back_shows_no_locked_stage_and_no_key_after_logout(ann, visitor):
    page = begin(visitor, width=390)
    expect(page.locator(".bar .main")).to_be_in_viewport(ratio=1)
    expect(page.locator(".story")).to_contain_text(MARKUP)
    page.locator(".story p").evaluate("p => getSelection().setBaseAndExtent(p.firstChild, 5, p.firstChild, 7)")
    press(page, "Quote")
    expect(page.locator("#note")).to_have_value("“林晓”")
    check_story(page)

    submitted = []
    page.on("request", lambda request: request.url.endswith("/answers") and submitted.append(request))
    page.locator("[type=checkbox][value=C]").press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.goto(page.url + "?again")
    solve(page, lambda question: "回答" if "抽屉" in question else ["A"])
    assert len(submitted) == 1
    page.go_back()
    at_stage(page, "Inspect the key")

    judge(page, note="含答案的备注")
    page.locator(".story mark").select_text()
    page.locator(".current[data-step]").focus()
    expect(page.locator("[data-quote]")).to_be_visible()
    keys(page, "v")
    expect(page.locator("[name^=note-]").last).to_have_value(f"含答案的备注“{EVIDENCE}”")

    address, tab = page.url, another_tab(page)
    tab.route("**/draft", lambda route: route.abort())
    tab.locator("[name^=note-]").nth(1).fill("含答案，未保存")
    assert "typed:" in stored(tab) and "含答案" not in stored(tab)
    page.locator("[name^=note-]").first.fill("含答案，最后一句")
    page.get_by_text(zh("More"), exact=True).click()
    press(page, "Log out")
    for each in (page, tab):
        expect(each.locator("[name=password]")).to_be_visible()
        assert "typed:" not in stored(each)
    page.go_back()
    expect(page.locator("[name=password]")).to_be_visible()
    log_in(page, "ann").goto(address)
    expect(page.locator("[name^=note-]").first).to_have_value("含答案，最后一句")
    expect(page.get_by_label(zh("Pass"), exact=True).first).to_be_checked()
