import pytest

from annotation.models import Item
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import status_of
from tests.support.lists import asked, confirm, form_of


def bulk(person, action, **body):
    return person.post("projects/som/items/bulk", action=action, **{"filter": {}, **body})


def test_setting_a_paradigm_says_what_it_reopens_and_sends_only_changed_items_back(cast):
    same, other = cast.verified(rows.single(paradigm="1.1.1"), rows.multi())
    wanted = {"paradigm": "1.1.1", "note": "归类。"}
    assert bulk(cast.lead, "paradigm", **wanted, dry_run=True).json() == {
        "changed": 0,
        "items": 1,
        "verified": 1,
        "reviews": 2,
    }
    assert bulk(cast.lead, "paradigm", paradigm="1.1.1").status_code == 400
    assert bulk(cast.lead, "paradigm", paradigm="9.9.9", note="归类。").status_code == 400
    assert bulk(cast.lead, "paradigm", **wanted).json() == {"changed": 1}
    assert (status_of(same), status_of(other)) == ("verified", "in_review")
    assert Item.objects.get(pk=other.pk).current.paradigm.code == "1.1.1"


def test_a_lead_who_reviews_learns_a_paradigm_this_way_only_on_record(cast):
    [item] = cast.load(rows.single(paradigm="1.1.1"))
    pat = cast.add("pat", "lead", "reviewer")
    assert bulk(pat, "paradigm", paradigm="1.1.1", dry_run=True).json()["items"] == 1
    assert bulk(pat, "paradigm", paradigm="1.1.1", note="试探。").json() == {"changed": 0}
    assert seen_by(pat) == {item.current_id}


def held():
    return list(Item.objects.filter(held=True).order_by("position"))


def test_the_page_discards_a_filters_items_once_the_figures_shown_are_confirmed(cast):
    single, multi = cast.load(rows.single(), rows.multi())
    address, sent = form_of(cast.lead.page("/p/som/items?type=multi"), "/items/bulk")
    sent |= {"action": "discard", "scope": "matching"}
    _page, shown = asked(cast.lead, address, sent)
    [late] = cast.load(rows.multi(question="后来的？"))
    refused = cast.lead.browser.post(address, shown | {"note": "整批不要。"})
    assert "have changed" in refused.text and "整批不要。" in refused.text and status_of(multi) == "in_review"
    assert confirm(cast.lead, address, sent, note="整批不要。").url == "/p/som/items?type=multi"
    assert [status_of(item) for item in (single, multi, late)] == ["in_review", "discarded", "discarded"]
    assert "整批不要。" in cast.lead.page(f"/items/{multi.pk}")
    assert cast.lead.post(f"items/{multi.pk}/restore", note="还是要。").json()["status"] == "in_review"


def test_a_confirmation_is_for_the_items_shown_and_not_for_as_many_others(cast):
    first, second = cast.load(rows.single(question="甲？"), rows.multi(question="乙？"))
    address = "/p/som/items/bulk?q=甲"
    page, shown = asked(cast.lead, address, {"action": "hold", "scope": "matching"})
    assert "甲？" in page and "乙？" not in page and held() == []
    cast.lead.edit(first, question="丙？")
    cast.lead.edit(second, question="甲？")
    assert "have changed" in cast.lead.browser.post(address, shown).text and held() == []
    confirm(cast.lead, address, {"action": "hold", "scope": "matching"})
    assert held() == [second]


@pytest.mark.slow
def test_ticks_take_those_items_or_whole_scenarios_and_no_ticks_take_nothing(cast):
    single, multi, other = cast.load(rows.single(), rows.multi(), rows.single(story="别的故事。"))
    address, sent = form_of(cast.lead.page("/p/som/scenarios?type=single"), "/items/bulk")
    for action in ("hold", "discard"):
        for nothing in (sent, {}):
            assert "Tick at least" in cast.lead.browser.post(address, nothing | {"action": action}, follow=True).text
    assert held() == []
    cast.lead.browser.post(address, sent | {"action": "hold", "scenario": single.scenario_id})
    assert held() == [single, multi]
    elsewhere = cast.lead.browser.post(address, {"action": "unhold", "item": multi.pk, "back": "//example.org/"})
    assert (held(), elsewhere.url) == ([single], "/p/som/items?type=single")
    confirm(cast.lead, address, sent | {"action": "discard", "item": other.pk}, note="不要。")
    assert [status_of(item) for item in (single, multi, other)] == ["in_review", "in_review", "discarded"]


def test_a_missing_priority_or_paradigm_is_asked_for_and_the_ticks_are_kept(cast):
    ticked, _other = cast.load(rows.single(), rows.multi())
    address = "/p/som/items/bulk"
    confirm(cast.lead, address, {"action": "priority", "item": ticked.pk}, priority="3")
    _page, again = asked(cast.lead, address, {"action": "paradigm", "item": ticked.pk})
    confirm(cast.lead, address, again | {"paradigm": "1.1.2"}, note="归类。")
    found = Item.objects.order_by("position").values_list("priority", "current__paradigm__code")
    assert list(found) == [(3, "1.1.2"), (0, None)]


def test_the_api_takes_ids_and_never_reads_none_as_all(cast):
    single, multi, other = cast.load(rows.single(), rows.multi(), rows.single(story="别的故事。"))

    def hold(person=cast.lead, **chosen):
        return person.post(f"projects/{person.project.slug}/items/bulk", action="hold", **chosen)

    for chosen in ({}, {"ids": []}, {"scenario_ids": [], "filter": {}}, {"ids": [other.pk, "it_none"]}):
        assert hold(**chosen).status_code == 400
    assert (hold(cast.outsider, ids=[other.pk]).status_code, held()) == (400, [])
    assert hold(scenario_ids=[single.scenario_id], filter={"type": "multi"}).json() == {"changed": 1}
    assert (hold(ids=[other.pk]).json(), held()) == ({"changed": 1}, [multi, other])


@pytest.mark.slow
def test_each_action_says_what_it_did_and_why_it_passed_items_over(cast):
    [draft] = cast.load(rows.single(), draft=True)
    [sent] = cast.load(rows.multi(paradigm="1.1.2"))

    def said(action, items=(draft, sent), **more):
        address, fields = "/p/som/items/bulk", {"action": action, "item": [each.pk for each in items], **more}
        if action in ("discard", "paradigm"):
            fields = asked(cast.lead, address, fields)[1] | {"note": "理由。"}
        [message] = cast.lead.browser.post(address, fields, follow=True).context["messages"]
        return str(message)

    assert said("send") == "Drafts sent to review: 1. Passed over, since only drafts can be sent: 1 (In review 1)."
    assert said("send") == "No item was changed. Passed over, since only drafts can be sent: 2 (In review 2)."
    assert said("hold", [draft]) == "Items put on hold: 1."
    assert said("unhold") == "Items taken off hold: 1. Passed over, since they aren't on hold: 1."
    assert said("priority", priority=3) == "Items given priority 3: 2."
    assert said("paradigm", paradigm="1.1.2").endswith(
        "again: 1. Passed over, since they have this paradigm already: 1."
    )
    assert said("discard", [draft]) == "Items discarded: 1."
    assert said("discard") == "Items discarded: 1. Passed over, since they are discarded already: 1."


def test_a_confirmation_names_the_filter_in_words(cast):
    [item] = cast.load(rows.single(paradigm="1.1.1"))

    def scope(query):
        page, _sent = asked(cast.lead, f"/p/som/items/bulk?{query}", {"action": "hold", "scope": "matching"})
        return page.partition('id="scope"')[2].partition("</dl>")[0]

    words = scope("q=钥匙&status=in_review&held=false&paradigm=1.1.1&batch=items")
    assert all(f"<dd>{each}" in words for each in ("钥匙", "In review", "Not on hold", "1.1.1 ", "items"))
    words = scope(f"q={item.scenario_id}")
    assert rows.STORY[:20] in words and item.scenario_id not in words
