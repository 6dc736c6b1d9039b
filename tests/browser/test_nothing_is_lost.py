import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, follow, log_in, open_tab, press, zh
from tests.support import rows

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def running(site):
    tokens = site.team({"lead": ["lead"], "ann": ["reviewer"]}, password=PASSWORD)
    site.load(rows.scenario(story=rows.STORY + MARKUP))
    site.serve()
    return tokens


@pytest.mark.slow
def test_a_lead_writes_an_item_and_is_warned_before_a_story_edit_reopens_its_siblings(running, site, visitor):
    page = log_in(visitor(), "lead")
    open_tab(page, "bank")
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


@pytest.mark.slow
def test_a_key_pasted_into_an_endpoints_form_is_not_kept_as_a_draft(running, site, visitor):
    site.python("from accounts.models import User; print(User.objects.filter(username='lead').update(is_admin=True))")
    page = log_in(visitor(), "lead")
    page.goto(reverse("new-endpoint"))
    page.get_by_text(zh("Take the key from a variable instead")).click()
    page.locator("[name=api_key_env]").fill("sk-0123456789abcdef0123456789abcdef")
    page.reload()
    expect(page.locator("[name=api_key_env]")).to_have_value("")
