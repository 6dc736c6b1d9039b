import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, at_stage, log_in, press, zh
from tests.browser.test_workbench import another_tab, draft_is, keys
from tests.support.episodes import episode

pytestmark = pytest.mark.browser
TURNS = episode()


@pytest.mark.slow
def test_an_episode_is_played_by_keyboard_and_on_a_phone(site, visitor):
    site.team({"ann": ["reviewer"], "ben": ["reviewer"]}, password=PASSWORD)
    site.load(TURNS)
    site.serve()
    by_keyboard_with_a_stale_tab_and_no_connection(begin(visitor(), "ann"))
    each_turn_opens_at_its_reaction_and_the_story_stays_pinned(begin(visitor(width=390), "ben"))


def begin(page, name):
    log_in(page, name)
    press(page, "Start a round")
    expect(page.locator("[data-step].current")).to_be_focused()
    keys(page, "y y Control+Enter")
    return at_turn(page, 1)


def at_turn(page, number):
    expect(page.locator("[data-turn] .event")).to_have_text(TURNS[number - 1]["event"])
    expect(page.locator("[data-turn]")).to_be_focused()
    return page


def by_keyboard_with_a_stale_tab_and_no_connection(page):
    stale = another_tab(page)
    stale.route("**/draft", lambda route: route.abort())
    keys(page, "c 2 Control+Enter")
    at_turn(page, 2)
    said = page.locator("[data-turn]").aria_snapshot().splitlines()[0]
    assert said.index("吴阿姨皱了皱眉") < said.index(TURNS[1]["event"]) < said.index(TURNS[1]["question"])
    keys(stale, "a Control+Enter")
    refusal = zh("You have already answered this turn, and the answer can’t be changed.")
    expect(stale.locator("#alerts").get_by_text(refusal)).to_be_in_viewport()
    stale.close()

    keys(page, "a")
    page.get_by_role("button", name=zh("Answer and go on")).dblclick()
    at_turn(page, 3)
    expect(page.locator(":checked, .fault")).to_have_count(0)
    keys(page, "b Control+Enter")
    at_turn(page, 4)
    page.route("**/draft", lambda route: route.abort())
    keys(page, "m")
    page.keyboard.insert_text("是我写错了")
    draft_is(page, "offline")
    tab = another_tab(page)
    expect(tab.locator("textarea")).to_have_value("是我写错了")
    draft_is(tab, "saved")
    tab.reload()
    expect(tab.locator(".said").first).to_contain_text("请她自己去找上级")
    keys(at_turn(tab, 4), "Control+Enter")

    at_stage(tab, "Inspect the key")
    expect(tab.get_by_text(TURNS[3]["reactions"][0]).first).to_be_in_viewport()
    expect(tab.locator(".judged").first.locator(".reaction")).to_have_text(TURNS[0]["reactions"])
    expect(tab.locator(".judged").last).to_contain_text("是我写错了")
    keys(tab, "1 1 1 y 1 Control+Shift+Enter")
    expect(tab.locator("#alerts")).to_contain_text(zh("Your review is saved."))


def each_turn_opens_at_its_reaction_and_the_story_stays_pinned(page):
    for number in (2, 3, 4):
        page.locator("[data-turn] .option").first.click()
        press(page, "Answer and go on")
        at_turn(page, number)
        for part in ("#last-reaction", "[data-turn] .event"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        if number == 2:
            press(page, "Story")
    story, reaction = (page.locator(each).bounding_box() for each in (".story-pane", "#last-reaction"))
    assert 0 <= story["y"] < story["y"] + story["height"] <= reaction["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("[data-turn] textarea").fill("是我写错了")
    press(page, "Answer and go on")
    # Turn 2's first option has all three tags: its move, the answer given and the key.
    tagged = page.locator(".judged").nth(1).locator("li.option").first
    expect(tagged.locator(".tag")).to_have_count(3)
    assert tagged.locator(".text").bounding_box()["width"] > 200
