"""Writing an episode, playing it before it is saved, and finding it again after a closed tab."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, log_in, press, zh
from tests.browser.test_closed_tabs import reopened
from tests.support.episodes import OPENING, episode

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def turn_at(page, place):
    return page.locator("form [data-turn]:visible").nth(place)


def fill(turn, row):
    turn.locator(f"[name$=type][value={row['type']}]").check()
    texts = {name: row[name] for name in ("event", "question", "reference") if name in row}
    if row["type"] == "single":
        for name in ("option", "reaction"):
            texts |= {f"{name}_{letter}": text for letter, text in zip("ABC", row[f"{name}s"], strict=True)}
        turn.locator(f"[name$=answer][value={row['answer'][0]}]").check()
    else:
        texts["reaction"] = row["reactions"][0]
    for name, text in texts.items():
        turn.locator(f"[name$='-{name}']").fill(text)


def test_an_episode_is_arranged_played_restored_and_saved(site, visitor):
    tokens = site.team({"lead": ["lead"]}, password=PASSWORD)
    site.serve()
    first, second, _judgment, last = episode()
    address, page = "/p/som/items/new?episode=1", log_in(visitor(), "lead")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(address)
    page.locator("[name=story]").fill(OPENING)
    turn_at(page, 0).locator("[name$=question]").fill("不要的问题")
    for place, row in enumerate((second, first, last), 1):
        if place > 1:
            press(page, "Add a turn")
        fill(turn_at(page, place), row)
    turn_at(page, 2).get_by_role("button", name=zh("Move up")).click()
    press(page, "Remove this turn")

    page = reopened(page, address)
    expect(page.locator("form [data-turn]:visible")).to_have_count(3)
    press(page, "Play it")
    played = page.locator("#play")
    played.get_by_text(first["options"][2]).click()
    press(page, "Give this answer")
    expect(played).to_contain_text(first["reactions"][2])
    for unreached in (first["reactions"][1], second["event"]):
        expect(played).not_to_contain_text(unreached)
    press(page, "Go on")
    expect(played).to_contain_text(second["event"])
    press(page, "Start again")
    expect(played).not_to_contain_text(second["event"])
    press(page, "Close")

    press(page, "Save as a draft")
    expect(page.locator("#alerts")).to_contain_text(zh("The episode is saved."))
    saved = site.client(tokens["lead"]).get("/projects/som/items").json()["results"]
    assert [each["reactions"] for each in saved] == [row["reactions"] for row in (first, second, last)]
    press(page, "Play it")
    for row in (first, second):
        played.get_by_text(row["options"][0], exact=True).click()
        press(page, "Give this answer")
        expect(played).to_contain_text(row["reactions"][0])
        press(page, "Go on")
    played.locator("textarea:visible").fill("是我写错了。")
    press(page, "Give this answer")
    press(page, "Go on")
    expect(played.get_by_text(last["reference"])).to_be_visible()


def test_two_tabs_each_keep_their_episode_and_both_are_found_once_closed(site, visitor):
    site.team({"lead": ["lead"]}, password=PASSWORD)
    site.serve()
    address, first = "/p/som/items/new?episode=1", log_in(visitor(), "lead")
    first.goto(address)
    # Like a duplicated tab, this one starts with a copy of the first one's sessionStorage.
    with first.context.expect_page() as opened:
        first.evaluate("void window.open(location.href)")
    second = opened.value
    second.wait_for_load_state()
    stories = {first: "第一个开头。", second: "第二个开头。"}
    press(first, "Add a turn")
    for tab, story in stories.items():
        tab.locator("[name=story]").fill(story)
    for tab, story in stories.items():
        tab.reload()
        expect(tab.locator("[name=story]")).to_have_value(story)
    first.close()
    page = reopened(second, address)
    for story, turns in (("第二个开头。", 2), ("第一个开头。", 3), ("第二个开头。", 2)):
        expect(page.locator("[name=story]")).to_have_value(story)
        expect(page.locator("form [data-turn]:visible")).to_have_count(turns)
        page.locator(".other-draft button").click()
    press(page, "Throw it away")
    page.reload()
    expect(page.locator("[name=story]")).to_have_value("第二个开头。")
