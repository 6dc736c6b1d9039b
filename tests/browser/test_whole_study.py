"""A lab's study, from `sombench serve` on an empty folder to a report, in the browser alone."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    check_story,
    follow,
    invite,
    judge,
    open_tab,
    press,
    set_password,
    solve,
    upload,
    whole_round,
    zh,
)
from tests.support import rows
from tests.support.model_server import ModelServer

pytestmark = [pytest.mark.browser, pytest.mark.slow]

KEY = "sk-pasted-in-the-browser"
SOUND, FLAWED = rows.multi(), rows.single(answer=["B"])
SENSIBLE = {SOUND["question"]: SOUND["answer"], FLAWED["question"]: ["A"]}.get


def open_inbox(page, unread):
    page.goto("/p/som")
    expect(page.locator(".top .inbox")).to_contain_text(str(unread))
    page.locator(".top .inbox").click()


def add_model(admin, url):
    admin.goto("/")
    follow(admin, "Add an endpoint")
    for name, value in {"name": "local", "base_url": url, "model": "m", "api_key": KEY}.items():
        admin.locator(f"[name={name}]").fill(value)
    press(admin, "Save")
    expect(admin.locator("main")).to_contain_text("local")
    assert KEY not in admin.content()


def ask_and_be_answered(ann, lead):
    """At stage 2, with an answer already chosen, which must still be there afterwards."""
    ann.locator("[data-item] input[value=A]").first.check()
    press(ann, "Ask the lead")
    ann.locator("#question-text").press_sequentially("h 多选题可以只选一项吗？")  # H also opens the dialog
    press(ann, "Send the question")
    expect(ann.locator("#ask")).to_contain_text(zh("No reply yet."))
    ann.keyboard.press("Escape")
    open_inbox(lead, 1)
    follow(lead, "Answer it")
    lead.locator("[name=text]").fill("可以。")
    lead.locator("[name=procedural]").check()
    press(lead, "Send the message")
    expect(lead.locator(".messages")).to_contain_text("可以。")
    press(ann, "Ask the lead")
    expect(ann.locator("#ask .messages li")).to_have_count(2)
    expect(ann.locator("#question-text")).to_have_value("")
    ann.keyboard.press("Escape")
    expect(ann.locator("[data-item] input[value=A]").first).to_be_checked()


def correct_the_slip(ann):
    """She passed the flawed item, and now objects with a new key and wording."""
    follow(ann, "See or correct it")
    ann.locator(".card", has_text=FLAWED["question"]).get_by_role("link", name=zh("Correct your verdict")).click()
    ann.get_by_label(zh("Revise"), exact=True).check()
    ann.get_by_label(zh("Wrong key")).check()
    ann.locator("[name^=note-]").fill("她没看见。")
    ann.locator(".proposal summary").click()
    ann.locator("[name^=proposed_answer-][value=A]").check()
    ann.locator("[name^=proposed_story-]").click()
    expect(ann.locator("[name^=proposed_story-]")).to_have_value(rows.STORY)
    ann.locator("[name=reason]").fill("点错了。")
    press(ann, "Save the correction")
    expect(ann.locator("#alerts")).to_contain_text(zh("Your verdict is corrected."))
    expect(ann.locator(".diff ins")).to_have_text("A")


@pytest.mark.parametrize("width", [1366, 360])
def test_five_people_get_from_an_empty_folder_to_a_release_and_a_report(site, visitor, width):
    site.serve("serve", "--processes", 1, worker=True)
    admin, lead, ann, ben, cai = (visitor(width=width) for _person in range(5))
    admin.goto(next(line for line in site.server.stdout if "/first-admin/" in line).strip())
    admin.locator("[name=username]").fill("管理员")
    set_password(admin, "Create the account")
    admin.locator("[name=name]").fill("社会推理")
    admin.locator("[name=slug]").fill("som")
    press(admin, "Create the project")
    invite(admin, lead, "组长", "lead")
    for page, name, role in ((ann, "ann", "reviewer"), (ben, "ben", "reviewer"), (cai, "cai", "adjudicator")):
        invite(lead, page, name, role)
    with ModelServer(lambda body: "\\boxed{A}") as model:
        add_model(admin, model.url)
        upload(lead, {"name": "items.jsonl", "mimeType": "text/plain", "buffer": rows.jsonl([FLAWED, SOUND])})
        press(lead, "Import")
        expect(lead.locator("#report")).to_contain_text("导入完成")

        ann.goto("/")
        press(ann, "Start a round")
        check_story(ann)
        ask_and_be_answered(ann, lead)
        solve(ann, SENSIBLE)
        judge(ann)
        press(ann, "Submit and stop")
        correct_the_slip(ann)
        whole_round(ben, SENSIBLE)
        open_inbox(cai, 1)
        whole_round(cai, SENSIBLE, object_to=FLAWED["question"], note="应为 A。")

        open_inbox(lead, 1)
        follow(lead, "Open it")
        follow(lead, "Repair")
        lead.locator("[name=take]").click()
        expect(lead.locator(".diff ins")).to_have_text("A")
        # Ann is now one of its authors, so the lead finds another reviewer.
        dee = invite(lead, visitor(width=width), "dee", "reviewer")
        for page in (dee, ben):
            whole_round(page, SENSIBLE)

        open_tab(lead, "new-release")
        lead.locator("[name=version]").fill("1.0")
        press(lead, "Freeze")
        open_tab(lead, "new-run")
        lead.locator("[name=models]").check()
        press(lead, "Preview")
        press(lead, "Start the job")
        lead.locator("a.main[href^='/runs/']").click(timeout=60_000)
        expect(lead.locator("[data-table=totals]")).to_contain_text("50.0%")
    assert {headers["authorization"] for headers in model.headers} == {f"Bearer {KEY}"}
