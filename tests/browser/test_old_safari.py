"""Chromium without what Safari 15.0 lacks. It shows that the pages need none of it, not how Safari draws them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, check_story, log_in, press, solve, zh
from tests.browser.test_workbench import another_tab, draft_is
from tests.support import rows

pytestmark = [pytest.mark.browser, pytest.mark.slow]

_REMOVE = """
for (const [owner, names] of [
  [window, "BroadcastChannel structuredClone requestIdleCallback"],
  [AbortSignal, "timeout any"],
  [Object, "hasOwn groupBy"],
  [Document, "parseHTMLUnsafe"],
  [Array.prototype, "at findLast findLastIndex toSorted toReversed"],
  [String.prototype, "at"],
  [Crypto.prototype, "randomUUID"],
  [Navigator.prototype, "locks"],
  [SubmitEvent.prototype, "submitter"],
  [HTMLFormElement.prototype, "requestSubmit"],
  [HTMLDialogElement.prototype, "show showModal close open"],
]) for (const name of names.split(" ")) delete owner[name];
"""
# Misspelt, they are as unknown to Chromium as they are to Safari: a rule is dropped, and a script's selector throws.
_UNKNOWN = re.compile(r":has(?=\()|:focus-visible|field-sizing|accent-color|@container|@layer|color-mix|(?<=\d)[dsl]vh")


def as_old_safari(page):
    def misspell(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=_UNKNOWN.sub(r"\g<0>-unknown", reply.text()))

    page.context.add_init_script(_REMOVE)
    page.context.route(re.compile(r"/static/.*\.(css|js)"), misspell)
    return page


def test_a_round_an_edit_and_a_logout_on_a_phone(site, visitor):
    site.team({"ann": ["reviewer"], "lead": ["lead"]}, password=PASSWORD)
    site.load(rows.scenario(rows.STORY * 6))
    site.serve()
    page = log_in(as_old_safari(visitor(width=390)), "ann")
    press(page, "Start a round")
    note = page.locator("#note")
    note.fill("很长的备注。\n" * 8)
    draft_is(page, "saved")
    assert note.evaluate("note => note.scrollHeight - note.clientHeight") <= 1

    press(page, "Guidelines")
    expect(page.locator("dialog[open]")).to_be_in_viewport()
    press(page, "Close")
    expect(page.locator("dialog:visible")).to_have_count(0)

    check_story(page)
    expect(page.locator(".question").first).to_be_in_viewport()
    press(page, "Story")
    page.locator("textarea").scroll_into_view_if_needed()
    expect(page.locator(".story-pane")).to_be_in_viewport(ratio=1)
    solve(page, lambda question: "回答" if "抽屉" in question else ["A"])
    expect(page.locator(".stage-name")).to_be_in_viewport()

    cards = page.locator("[data-item]")
    expect(page.locator(".problems:visible")).to_have_count(0)
    for card in cards.all():
        card.get_by_label(zh("Revise"), exact=True).check()
        card.get_by_label(zh("Wrong key")).check()
        card.locator("[name^=note-]").fill("答案不对。")
    page.locator("[name^=matched-][value=yes]").check()
    page.keyboard.press("Control+Shift+Enter")
    expect(page.locator("#alerts")).to_contain_text(zh("Your review is saved."))

    tab = another_tab(page)
    page.get_by_text(zh("More"), exact=True).click()
    press(page, "Log out")
    expect(tab.locator("[name=password]")).to_be_visible()

    log_in(page, "lead").goto("/p/som/items/new")
    page.locator("[name=type][value=single]").check()
    for letter in "AB":
        page.locator(f"[name=answer][value={letter}]").check()
    expect(page.locator("[name=answer]:checked")).to_have_count(1)
    expect(page.locator("[name=reference]")).to_be_hidden()
    page.locator("[name=type][value=multi]").check()
    page.locator("[name=answer][value=A]").check()
    expect(page.locator("[name=answer]:checked")).to_have_count(2)
    expect(page.locator("[name=judgment][value=A]")).to_be_hidden()
    page.locator("[name=type][value=judgment]").check()
    expect(page.locator("[name=judgment][value=A]")).to_be_visible()
    expect(page.locator("[name=option_A]")).to_be_hidden()
    page.locator("[name=type][value=open]").check()
    expect(page.locator("[name=reference]")).to_be_visible()
    expect(page.locator("[name=option_A]")).to_be_hidden()
