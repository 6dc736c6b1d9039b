"""What a person does on the pages, found by the words that they would read."""

from django.utils import translation
from playwright.sync_api import expect

from sombench_site.templating.pages import GROUPS

PASSWORD = "correct-horse-9"


def zh(text):
    with translation.override("zh-hans"):
        translated = translation.gettext(text)
    assert translated != text, f"not translated: {text}"
    return translated


def press(page, name):
    page.get_by_role("button", name=zh(name), exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=zh(name), exact=True).first.click()


def open_tab(page, route):
    """As a lead does: the group in the menu, then the tab."""
    [(group, tab)] = [(group, tab) for group in GROUPS for tab in group.tabs if tab.route == route]
    with translation.override("zh-hans"):
        labels = {".top nav": str(group.label), ".group-tabs": str(tab.label)}
    for row, label in labels.items():
        page.locator(row).get_by_role("link", name=label, exact=True).click()
        page.wait_for_load_state()


def log_in(page, name, password=PASSWORD):
    if "/login" not in page.url:
        page.goto("/login")
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(password)
    press(page, "Log in")
    expect(page.locator(".top .user")).to_be_attached()  # on a phone it is under “More”
    return page


def at_stage(page, name):
    expect(page.locator(".stages [aria-current]")).to_have_text(zh(name))


def check_story(page):
    at_stage(page, "Read the story")
    page.locator("[name=coherent][value=yes]").check()
    page.locator("[name=boundaries_clear][value=yes]").check()
    press(page, "Submit and see the questions")
    at_stage(page, "Solve blind")


def solve(page, answer_for):
    """`answer_for(question)` gives letters, or the text for an open item."""
    for card in page.locator("[data-item]").all():
        answer = answer_for(card.locator(".question").inner_text())
        if isinstance(answer, str):
            card.locator("textarea").fill(answer)
        else:
            for letter in answer:
                card.locator(f"input[value={letter}]").check()
    press(page, "Submit and see the keys")
    at_stage(page, "Inspect the key")


def judge(page, *, object_to=None, note="成立。"):
    for card in page.locator("[data-item]").all():
        if card.locator("[name^=matched-]").count():
            card.locator("[name^=matched-][value=yes]").check()
        if card.locator(".question").inner_text() == object_to:
            card.get_by_label(zh("Revise"), exact=True).check()
            card.get_by_label(zh("Wrong key")).check()
        else:
            card.get_by_label(zh("Pass"), exact=True).check()
        card.locator("[name^=note-]").fill(note)


def whole_round(page, answer_for, **verdicts):
    page.goto("/")
    press(page, "Start a round")
    check_story(page)
    solve(page, answer_for)
    judge(page, **verdicts)
    press(page, "Submit and stop")
    expect(page.locator("#alerts")).to_contain_text(zh("Your review is saved."))


def set_password(page, button):
    page.locator("[name=password]").fill(PASSWORD)
    page.locator("[name=repeat]").fill(PASSWORD)
    press(page, button)


def invite(lead, page, name, role):
    open_tab(lead, "team")
    lead.locator(f"#id_roles [value={role}]").check()
    press(lead, "Make an invitation link")
    page.goto(lead.locator(".secret").input_value())
    page.locator("[name=username]").fill(name)
    set_password(page, "Join")
    return page


def upload(lead, files):
    lead.goto("/p/som/import")
    lead.locator("input[type=file]").set_input_files(files)
    press(lead, "Upload and preview")
