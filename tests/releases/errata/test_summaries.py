"""Open disputes and errata on the lead's home page, the release's page and the freeze preview."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Exposure
from tests.releases.conftest import printed, refusal
from tests.support import rows
from tests.support.cast import PASS

OBJECTION, NOTE = "我认为应该选B。", "各地习俗不同。"
CONTESTED = {"verdict": "contested", "note": NOTE}
PAGES = ("/p/som", "/p/som/releases/1.0", "/p/som/freeze", "/p/som/releases/1.0/errata")


def released(cast, count):
    return cast.released(*(rows.single(story=f"故事{each}。", question=f"第{each}问？") for each in range(count)))


def dispute(person, item, reason=OBJECTION):
    return person.post("projects/som/disputes", item=item.pk, reason=reason).json()["id"]


def one_of_each(cast):
    ruled, waiting = released(cast, 2)
    dispute(cast.ann, ruled, "不对。")
    cast.adjudicator.adjudicate(CONTESTED)
    dispute(cast.ann, waiting)
    return ruled, waiting


def seen_by(person):
    return set(Exposure.objects.filter(user=person.user).values_list("item", flat=True))


def previewed(person, **query):
    found = person.get("projects/som/release-preview", **query).json()
    return [[(each["question"], each["reason"]) for each in found[name]] for name in ("open_disputes", "errata")]


@pytest.mark.slow
def test_each_page_shows_the_question_and_the_reason_and_records_the_sight(cast):
    items = one_of_each(cast)
    for number, path in enumerate(PAGES):
        lead = cast.add(f"lead{number}", "lead")
        page = lead.page(path)
        assert all(text in page for text in ("第0问？", NOTE, "第1问？", OBJECTION)), path
        assert not any(f">{item.pk}<" in page for item in items)
        assert seen_by(lead) == {item.pk for item in items}
    assert previewed(cast.lead) == [[("第1问？", OBJECTION)], [("第0问？", NOTE)]]
    lead = cast.add("pat", "lead")
    assert "第0问？" in lead.browser.get(f"{PAGES[-1]}?csv=errata").text
    assert lead.browser.get("/p/som?csv=funnel").status_code == 200 and seen_by(lead) == set()


@pytest.mark.slow
def test_a_lead_who_adjudicates_gets_no_reason_and_can_still_rule_blind(cast):
    one_of_each(cast)
    pat = cast.add("pat", "lead", "adjudicator")
    for path in PAGES:
        page = pat.page(path)
        assert "第1问？" in page and "is hidden" in page and OBJECTION not in page and NOTE not in page
    assert previewed(pat) == [[("第1问？", None)], [("第0问？", None)]]
    assert OBJECTION not in printed("release", "freeze", "som", "2.0", "--dry-run", "--json", "--as", "pat")
    assert seen_by(pat) == set()
    seat = pat.check(pat.take("adjudications"))

    pat.member.is_adjudicator = False
    pat.member.save()
    assert OBJECTION not in pat.page("/p/som") and seen_by(pat) == set()
    pat.member.is_adjudicator = True
    pat.member.save()

    pat.judge(pat.solve(seat), PASS | {"note": "答案成立。"})
    page = pat.page("/p/som")
    assert "答案成立。" in page and NOTE not in page and "Open disputes" not in page


@pytest.mark.slow
def test_a_release_and_a_preview_list_only_the_disputes_of_what_they_hold(cast):
    edited, _other = released(cast, 2)
    dispute(cast.ann, edited)
    dispute(cast.ben, edited, "我也这么想。")
    assert "The first of 2 objections" in cast.lead.page("/p/som")
    assert cast.lead.edit(edited, question="改过的问题？").status_code == 201
    cast.ann.review(), cast.ben.review()
    assert previewed(cast.lead) == [[], []]
    assert cast.lead.post("projects/som/releases", version="2.0").status_code == 201
    assert OBJECTION in cast.lead.page("/p/som/releases/1.0")
    assert OBJECTION not in cast.lead.page("/p/som/releases/2.0")


@pytest.mark.slow
def test_the_command_lists_them_before_and_after_a_freeze(cast):
    one_of_each(cast)
    assert "exists" in refusal("release", "freeze", "som", "1.0", "--dry-run")
    dry = json.loads(printed("release", "freeze", "som", "2.0", "--dry-run", "--json"))
    assert cast.project.releases.count() == 1
    assert (dry["items"], dry["open_disputes"][0]["reason"], dry["errata"][0]["reason"]) == (2, OBJECTION, NOTE)
    warnings = io.StringIO()
    call_command("release", "freeze", "som", "2.0", stdout=io.StringIO(), stderr=warnings)
    assert f"Open dispute: 第1问？\n  Reason: {OBJECTION}" in warnings.getvalue() and NOTE in warnings.getvalue()
    earlier = cast.lead.page("/p/som/releases/2.0/errata").partition("earlier releases")[2]
    assert "第0问？" in earlier


@pytest.mark.slow
def test_the_home_page_lists_five_and_makes_as_many_queries_for_many_as_for_one(cast):
    def queries():
        cast.lead.page("/p/som")  # the first sight is stored
        with CaptureQueriesContext(connection) as made:
            cast.lead.page("/p/som")
        return len(made)

    items = released(cast, 9)
    for item in items[:2]:
        dispute(cast.ann, item)
    cast.adjudicator.adjudicate(CONTESTED)
    few = queries()
    for item in items[2:]:
        dispute(cast.ann, item)
    cast.adjudicator.adjudicate(CONTESTED)
    assert queries() == few
    page = cast.lead.page("/p/som")
    assert "Open disputes: 7" in page and page.count(OBJECTION) == 5
