from importlib import import_module

import pytest
from django.apps import apps

from accounts.models import AuditEvent
from review.models import Assignment
from tests.support import rows

VERSIONS = "projects/som/guidelines/versions"


@pytest.fixture(autouse=True)
def _ann_reads_chinese(cast):
    cast.ann.browser.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"


def test_a_project_starts_with_the_shipped_text_in_the_readers_language(cast):
    assert cast.ann.get("projects/som/guidelines").json()["version"] == 0
    assert "<h2>你要判断什么</h2>" in cast.ann.page("/p/som/guidelines")
    english = cast.ann.browser.get("/p/som/guidelines", headers={"Accept-Language": "en"})
    assert "<h2>What you are deciding</h2>" in english.text
    assert "**" not in cast.ann.page("/p/som/guidelines") + english.text


def test_a_lead_adds_versions_and_the_old_ones_are_kept(cast):
    first = cast.lead.post(VERSIONS, base=0, zh="第一版").json()
    assert (first["version"], first["author"]) == (1, "lead")
    assert cast.lead.browser.post("/p/som/guidelines/edit", {"base": 1, "zh": "第二版", "en": "Two"}).status_code == 302
    second, kept, shipped = cast.ann.get(VERSIONS).json()["results"]
    assert (second["zh"], kept, shipped["en"]) == ("第二版", first, first["en"])
    assert "<p>第一版</p>" in cast.ann.page("/p/som/guidelines?version=1")
    assert "<del>一</del><ins>二</ins>" in cast.ann.page("/p/som/guidelines")
    cast.ann.page("/p/som/guidelines?version=3", 404)
    assert AuditEvent.objects.filter(action="guidelines.edited").count() == 2


def test_a_stale_empty_or_unentitled_edit_is_refused_and_the_form_keeps_the_text(cast):
    cast.lead.post(VERSIONS, base=0, zh="第一版")
    assert cast.lead.post(VERSIONS, base=0, zh="过时").status_code == 409
    assert cast.lead.post(VERSIONS, base=1, zh=" ").status_code == 400
    assert cast.ann.post(VERSIONS, base=1, zh="我的").status_code == 403
    refused = cast.lead.browser.post("/p/som/guidelines/edit", {"base": 0, "zh": "写了很久", "en": "Long"})
    assert (refused.status_code, "写了很久" in refused.text) == (400, True)
    assert cast.ann.get("projects/som/guidelines").json()["zh"] == "第一版"


def test_html_and_script_links_stay_text(cast):
    cast.lead.post(VERSIONS, base=0, zh="<script>x</script> [点](javascript:x) ![图](/a.png)")
    page = cast.ann.page("/p/som/guidelines")
    assert "&lt;script&gt;x" in page
    assert 'href="javascript' not in page
    assert "<img" not in page


def test_a_review_records_the_version_and_the_next_round_says_that_it_changed(cast):
    cast.load(rows.single(), rows.single(story="另一个故事。"))
    first, second = cast.ann.review(), cast.ann.take()
    assert "有更新" not in cast.ann.page(f"/assignments/{second['id']}")
    cast.lead.post(VERSIONS, base=0, zh="第一版")
    assert "有更新" in cast.ann.page(f"/assignments/{second['id']}")
    cast.ann.review()
    assert [Assignment.objects.get(pk=seat["id"]).guidelines_version for seat in (first, second)] == [0, 1]


def test_a_lead_who_was_outrun_keeps_their_text_and_can_save_it(cast):
    def post(base, text):
        return cast.lead.browser.post("/p/som/guidelines/edit", {"base": base, "zh": text, "en": "Text"})

    post(0, "鼍")
    outrun = post(0, "我的指南")
    assert outrun.status_code == 400 and "<ins>鼍</ins>" in outrun.text and "我的指南</textarea>" in outrun.text
    assert 'name="base" value="1"' in outrun.text
    assert post(1, "我的指南").status_code == 302


@pytest.mark.parametrize("edited", [False, True])
def test_an_upgraded_project_keeps_its_version_0_and_its_lead_is_offered_the_new_sections(cast, edited):
    offer, heading = "guidelines/edit?newer", "## If the story is a variant"
    assert heading in cast.ann.get("projects/som/guidelines").json()["en"]
    assert offer not in cast.lead.page("/p/som/guidelines")
    import_module("review.migrations.0009_keep_first_guidelines").keep_version_0(apps, None)
    [first] = cast.ann.get(VERSIONS).json()["results"]
    assert (first["version"], first["author"], heading in first["en"]) == (0, None, False)
    if edited:
        assert cast.lead.post(VERSIONS, base=0, en="Our own.").json()["version"] == 1
    assert offer in cast.lead.page("/p/som/guidelines") and offer not in cast.ann.page("/p/som/guidelines")
    form = cast.lead.browser.get(f"/p/som/{offer}").context["form"].initial
    assert form["en"].startswith(f"{'Our own.' if edited else first['en']}\n\n{heading}")
    assert cast.lead.browser.post(f"/p/som/{offer}", form).status_code == 302
    assert offer not in cast.lead.page("/p/som/guidelines")
    assert cast.ann.get(VERSIONS).json()["results"][-1] == first


def test_a_project_from_before_episodes_keeps_its_text_and_is_offered_their_section(cast):
    heading = "## If it is an episode"
    assert heading in cast.ann.get("projects/som/guidelines").json()["en"]
    for _time in range(2):
        import_module("review.migrations.0014_keep_guidelines_before_episodes").keep_version_0(apps, None)
    [first] = cast.ann.get(VERSIONS).json()["results"]
    assert heading not in first["en"]
    form = cast.lead.browser.get("/p/som/guidelines/edit?newer").context["form"].initial
    assert form["en"].startswith(f"{first['en']}\n\n{heading}") and "## 如果是连续情境" in form["zh"]
