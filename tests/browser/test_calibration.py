import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, check_story, judge, log_in, press, solve, zh
from tests.support import rows

pytestmark = [pytest.mark.browser, pytest.mark.slow]
LONG_NAME = "a_reviewer_with_a_name_wider_than_a_phone"
KNOWS = dict.fromkeys(["character", "knows", "does_not_know", "believes"], "Misunderstandings")


def test_a_calibration_on_a_phone_from_its_name_to_its_conclusions(site, visitor):
    site.team({"lead": ["lead"], LONG_NAME: ["reviewer"]}, password=PASSWORD)
    site.load(rows.scenario(knowledge=[KNOWS]))
    site.serve()
    lead = log_in(visitor(width=360), "lead")
    lead.goto("/p/som/calibrations/new")
    lead.locator("[name=scenarios]").check()
    lead.locator("[name=name]").fill("第一周")
    lead.keyboard.press("Enter")
    expect(lead.locator("h1")).to_contain_text("第一周")

    ann = log_in(visitor(width=360), LONG_NAME)
    press(ann, "Start a round")
    check_story(ann)
    solve(ann, lambda question: "回答" if "抽屉" in question else ["A"])
    judge(ann, object_to=rows.single()["question"])
    press(ann, "Submit and stop")
    expect(ann.locator("#alerts")).to_contain_text(zh("Your review is saved."))

    lead.reload()
    lead.locator("#conclusions").fill("以角色所知为准。")
    press(lead, "Close it")
    expect(lead.locator("#alerts")).to_contain_text(zh("The calibration is closed."))
    ann.goto(lead.url)
    expect(ann.locator("main")).to_contain_text("以角色所知为准。")
    for page in (ann, lead):
        page.get_by_text(zh("Everyone’s answers and notes")).first.click()
    for page in (ann, lead):
        too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
        assert page.locator("html, .scroll").evaluate_all(too_wide) == 0
