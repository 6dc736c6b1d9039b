"""The lead's list of flagged items, and what they can do from it."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from annotation.models import Flag, Item
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import status_of
from tests.support.flagging import as_shown, flag

LIST = "/p/som/flags"


def boxes(page):
    return re.findall(r'name="shown" value="([^"]+)"', page)


def act(cast, action, items, **more):
    return cast.lead.post("projects/som/flags/bulk", **{"action": action, "items": items, "note": "理由。", **more})


def test_the_list_shows_questions_and_filters_by_kind_source_and_status(cast):
    [verified] = cast.verified(rows.single())
    [waiting, gone] = cast.load(rows.multi(), rows.open_item())
    flag(verified, quote="<b>抽屉</b>"), flag(verified, "rationale"), flag(gone)
    flag(waiting, "reviewer_doubt", "person", author=cast.ann.user)
    cast.lead.post(f"items/{gone.pk}/discard", note="不要。")
    page = cast.lead.page(LIST)
    assert verified.current.question in page
    assert "&lt;b&gt;抽屉" in page
    for query, expected in (
        ("", [(verified, 2), (waiting, 1)]),
        ("kind=rationale", [(verified, 1)]),
        ("source=person", [(waiting, 1)]),
        ("status=verified&source=person", []),
    ):
        found = [(box.split()[0], box.count(" ")) for box in boxes(cast.lead.page(f"{LIST}?{query}"))]
        assert found == [(item.current_id, count) for item, count in expected]
    cast.lead.page(f"{LIST}?kind=odd", status=400)
    assert cast.lead.get("projects/som/flags", source="person").json()["results"][0]["flags"][0]["raised_by"] == "ann"


def test_the_list_makes_as_many_queries_for_four_items_as_for_one(cast):
    items, counts = cast.load(*rows.scenario()), []
    for some in (items[:1], items[1:]):
        for item in some:
            flag(item, author=cast.ann.user)
        cast.lead.page(LIST)
        with CaptureQueriesContext(connection) as queries:
            cast.lead.page(LIST)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_home_page_leads_to_flagged_verified_items_and_the_bank_marks_them(cast):
    items = cast.verified(*rows.scenario())
    assert f"{LIST}?status=verified" not in cast.lead.page("/p/som")
    flag(items[0])
    assert f"{LIST}?status=verified" in cast.lead.page("/p/som")
    bank = cast.lead.page("/p/som/items?flag=any")
    assert [item for item in items if f'href="/items/{item.pk}"' in bank] == items[:1]


def test_a_lead_who_takes_seats_is_warned_first_and_the_sight_is_recorded(cast):
    items = cast.load(*rows.scenario())
    flag(items[0])
    pat = cast.add("pat", "lead", "reviewer")
    warning = pat.page(LIST)
    assert "也说得通" not in warning
    assert items[0].current.question not in warning
    assert pat.get("projects/som/flags").status_code == 400
    assert not seen_by(pat)
    assert "也说得通" in pat.browser.post(LIST, {"open_key": "1"}, follow=True).text
    assert seen_by(pat) == {items[0].current_id}


def test_before_the_warning_is_accepted_a_filter_tells_nothing(cast):
    [item], pat = cast.load(rows.single()), cast.add("pat", "lead", "reviewer")
    flag(item, "wrong_key")

    def words(kind):
        return strip_tags(pat.page(f"{LIST}?status=in_review&kind={kind}"))

    assert words("wrong_key") == words("rationale")
    assert "No flagged item matches" in pat.browser.post(f"{LIST}?kind=rationale", {"open_key": "1"}).text
    assert not seen_by(pat)


def test_a_lead_sees_no_flag_of_the_round_whose_verdicts_they_still_owe(cast):
    [item] = cast.load(rows.single())
    flag(item)
    pat = cast.add("pat", "lead", "reviewer")
    seat = pat.solve(pat.take())
    assert "也说得通" not in pat.page(LIST) + pat.page(f"/items/{item.pk}")
    pat.judge(seat)
    assert "也说得通" in pat.page(f"/items/{item.pk}")


def test_dismissing_touches_only_what_was_shown_and_says_what_it_passed_over(cast):
    items = cast.load(*rows.scenario())
    first = [flag(item) for item in items]
    shown = as_shown(cast.lead)
    later = flag(items[0], "rationale")
    cast.lead.post(f"items/{items[1].pk}/reopen", note="再看。")
    cast.lead.post(f"items/{items[2].pk}/discard", note="不要。")
    assert act(cast, "dismiss", shown, note=" ").status_code == 400
    passed_over = {items[1].pk: "changed", items[2].pk: "discarded"}
    assert act(cast, "dismiss", shown).json() == {"changed": 2, "passed_over": passed_over}
    assert set(Flag.objects.filter(closure="")) == {later, first[1], first[2]}
    assert act(cast, "dismiss", shown).json()["passed_over"][items[0].pk] == "closed"
    elsewhere = cast.outsider.post("projects/other/flags/bulk", action="repair", items=as_shown(cast.lead)).json()
    assert (elsewhere["changed"], set(elsewhere["passed_over"].values())) == (0, {"unknown"})


def test_reopening_keeps_the_flag_and_passes_over_what_is_still_in_review(cast):
    [verified], [waiting] = cast.verified(rows.single()), cast.load(rows.multi())
    flag(verified), flag(waiting)
    assert act(cast, "reopen", as_shown(cast.lead)).json() == {"changed": 1, "passed_over": {waiting.pk: "in_review"}}
    assert (status_of(verified), Item.objects.get(pk=verified.pk).current.number) == ("in_review", 2)
    assert len(as_shown(cast.lead)) == 2


def test_the_reason_for_a_repair_reaches_the_editor_and_closes_with_it(cast):
    [item] = cast.verified(rows.single())
    flag(item)
    cast.lead.post("projects/som/flags/bulk", action="repair", items=as_shown(cast.lead), note="把问法改清楚。")
    assert "把问法改清楚。" in cast.editor.page(f"/items/{item.pk}/edit")
    cast.editor.edit(item, question="改过的问题？")
    assert as_shown(cast.lead) == []


@pytest.mark.slow
def test_an_item_sent_for_repair_reaches_the_editor_even_from_the_middle_of_a_round(cast):
    [verified], [waiting] = cast.verified(rows.single()), cast.load(rows.multi(story="另。" + rows.STORY))
    cast.ann.review()
    seat = cast.ben.solve(cast.ben.take())
    flag(verified), flag(waiting)
    assert act(cast, "repair", as_shown(cast.lead)).json()["changed"] == 2
    cast.ben.judge(seat)
    for item in (verified, waiting):
        assert status_of(item) == "needs_revision"
        cast.editor.page(f"/items/{item.pk}/edit")
        assert cast.editor.edit(item, question="改过的问题？").status_code == 201
    assert as_shown(cast.lead) == []


def test_on_an_items_page_one_flag_is_dismissed_and_moves_to_its_history(cast):
    [item] = cast.load(rows.single())
    flag(item), flag(item, "rationale", reason="解析不对。")
    ticks = boxes(cast.lead.page(f"/items/{item.pk}"))
    sent = {"shown": ticks[0], "action": "dismiss", "note": "其实说不通。"}
    page = cast.lead.browser.post(f"{LIST}/bulk?item={item.pk}", sent, follow=True).text
    assert boxes(page) == ticks[1:]
    assert page.index("解析不对。") < page.index("B 也说得通。") < page.index("其实说不通。")


def test_the_page_names_what_it_passed_over_and_keeps_its_filter(cast):
    items = cast.load(*rows.scenario())
    flag(items[0])
    sent = {"shown": boxes(cast.lead.page(LIST)), "action": "reopen", "note": "理由。"}
    reply = cast.lead.browser.post(f"{LIST}/bulk?source=person", sent, follow=True)
    assert reply.redirect_chain == [(f"{LIST}?source=person", 302)]
    assert f"“{items[0].current.question}”" in reply.text
    assert "notice error" in cast.lead.browser.post(f"{LIST}/bulk", {"action": "repair"}, follow=True).text
