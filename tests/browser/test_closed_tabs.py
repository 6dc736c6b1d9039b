"""Typed text outlives its tab, and reaches nobody else who uses the browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, at_stage, log_in, press, zh
from tests.browser.test_workbench import draft_is, stored
from tests.support import rows

pytestmark = [pytest.mark.browser, pytest.mark.slow]
RESTORED = "What you typed earlier, and didn’t submit, is filled in again."


@pytest.fixture
def api(site):
    roles = {"lead": ["lead"], "other": ["lead"], "ann": ["reviewer"], "ben": ["reviewer"], "eve": ["editor"]}
    tokens = site.team(roles, password=PASSWORD)
    site.load([rows.single()])
    site.serve()
    return {name: site.client(token) for name, token in tokens.items()}


def reopened(page, address):
    tab = page.context.new_page()
    page.close()
    tab.goto(address)
    return tab


def as_another(page, name, address):
    """The login expires, and someone else sits down."""
    page.context.clear_cookies(name="sessionid")
    tab = log_in(reopened(page, "/login"), name)
    tab.goto(address)
    return tab


def sent_back(api):
    for name in ("ann", "ben"):
        seat = api[name].post("/projects/som/reviews/next").json()
        path = f"/assignments/{seat['id']}"
        seat = api[name].post(f"{path}/scenario-check", json={"coherent": True, "boundaries_clear": True}).json()
        item_id = seat["items"][0]["id"]
        api[name].post(f"{path}/answers", json={"answers": {item_id: ["A"]}})
        verdict = {"verdict": "revise", "problems": ["wrong_key"], "note": "不对。"}
        api[name].post(f"{path}/verdicts", json={"verdicts": {item_id: verdict}}).raise_for_status()
    return item_id


def test_a_repair_waits_for_its_author_alone_until_it_is_saved(api, visitor):
    item_id = sent_back(api)
    address, page = f"/items/{item_id}/edit", log_in(visitor(), "eve")
    page.goto(address)
    page.locator("[name=question]").fill("修好的问题？")
    page.locator("[name=note]").fill("改了问法。")

    page = as_another(page, "lead", address)
    expect(page.locator("[name=question]")).to_have_value(rows.single()["question"])
    assert "typed:" in stored(page) and "修好" not in stored(page)
    press(page, "Log out")

    page = as_another(page, "eve", address)
    expect(page.locator("#alerts")).to_contain_text(zh(RESTORED))
    page.context.clear_cookies(name="sessionid")
    press(page, "Save as a new revision")
    page.wait_for_url(lambda url: "/login" in url)
    page = as_another(page, "eve", address)
    press(page, "Save as a new revision")
    expect(page.locator("#alerts")).to_contain_text(zh("Saved as a new revision."))
    assert api["lead"].get(f"/items/{item_id}").json()["question"] == "修好的问题？"
    assert "typed:" not in stored(page)


def test_a_restored_edit_does_not_undo_a_newer_revision_and_can_be_thrown_away(api, visitor):
    [item] = api["lead"].get("/projects/som/items").json()["results"]
    address, page = f"/items/{item['id']}/edit", log_in(visitor(), "lead")
    page.goto(address)
    page.locator("[name=question]").fill("我的问题？")
    page.locator("[name=note]").fill("改了问法。")
    theirs = {"base": 1, "note": "改理由。", "rationale": "别人的理由。"}
    api["other"].post(f"/items/{item['id']}/revisions", json=theirs).raise_for_status()

    page = reopened(page, address)
    press(page, "Save as a new revision")
    expect(page.locator(".notice.warn")).to_contain_text(zh("Not saved yet: someone else saved first."))
    page = reopened(page, address)
    expect(page.locator("[name=question]")).to_have_value("我的问题？")
    expect(page.locator("[name=rationale]")).to_have_value("别人的理由。")
    press(page, "Throw it away")
    expect(page.locator("[name=question]")).to_have_value(item["question"])
    assert "typed:" not in stored(page)


def test_a_note_survives_an_expired_login_and_a_submit_from_a_second_device(api, visitor):
    page = log_in(visitor(), "ann")
    press(page, "Start a round")
    at_stage(page, "Read the story")
    address = page.url
    page.locator("#note").fill("第一句。")
    for name in ("coherent", "boundaries_clear"):
        page.locator(f"[name={name}][value=yes]").check()
    draft_is(page, "saved")
    phone = log_in(visitor(width=390), "ann")
    phone.goto(address)
    phone.route("**/draft", lambda route: route.abort())  # asleep in a pocket, it fetches nothing

    page.context.clear_cookies(name="sessionid")
    page.locator("#note").fill("第一句。第二句。")
    draft_is(page, "logged-out")
    page = as_another(page, "ben", "/")
    press(page, "Start a round")
    expect(page.locator("#note")).to_have_value("")
    page = as_another(page, "ann", address)
    expect(page.locator("#note")).to_have_value("第一句。第二句。")
    draft_is(page, "saved")

    press(phone, "Submit and see the questions")
    expect(phone.locator("#note")).to_have_value("第一句。第二句。")
    expect(phone.get_by_role("alert")).to_be_in_viewport()
    press(phone, "Submit and see the questions")
    at_stage(phone, "Solve blind")
