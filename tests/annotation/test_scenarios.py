"""The bank by scenario, and a scenario's page with its family."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Item
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.families import MOVED, variant_of
from tests.support.flagging import flag

OTHER = "另一个故事。"


def page_of(item):
    return f"/scenarios/{item.scenario_id}"


def revisions(*items):
    return {item.current_id for item in items}


def tree_on(page):
    return [(int(depth), pk) for depth, pk in re.findall(r'class="depth-(\d)".+?href="/scenarios/(\w+)"', page, re.S)]


def test_the_list_has_the_scenarios_that_a_filter_touches_and_the_switch_keeps_the_filter(cast):
    single, multi, _other = cast.load(rows.single(paradigm="1.1.1"), rows.multi(), rows.single(story=OTHER))
    flag(single)
    page = cast.lead.page("/p/som/scenarios?type=multi&page=1")
    assert page_of(multi) in page and OTHER not in page and "1 of 2 match" in page
    assert 'href="/p/som/items?type=multi"' in page
    assert 'href="/p/som/scenarios?type=multi"' in cast.lead.page("/p/som/items?type=multi")
    assert seen_by(cast.lead) == revisions(single, multi)
    first = cast.lead.get("projects/som/scenarios", limit=1).json()
    [row] = first["results"]
    assert (row["statuses"], row["flagged"], row["paradigms"]) == ({"in_review": 2}, 1, ["1.1.1"])
    assert [each["story"] for each in cast.lead.api.get(first["next"]).json()["results"]] == [OTHER]


def test_someone_who_takes_seats_gets_the_list_with_no_part_of_a_key(cast):
    [item] = cast.load(rows.single(paradigm="1.1.1", variant="power"))
    flag(item)
    pat = cast.add("pat", "lead", "reviewer")
    table = pat.page("/p/som/scenarios").partition("<table")[2].partition("</table")[0]
    assert page_of(item) in table and not re.search("1.1.1|authority|Flagged", table)
    for found in (pat.get("projects/som/scenarios").json()["results"][0], pat.get(page_of(item)[1:]).json()):
        assert not found.keys() & {"variant", "family_id", "paradigms", "flagged", "family"}
    assert (pat.get("projects/som/scenarios", flag="any").status_code, seen_by(pat)) == (400, set())


def test_the_page_shows_items_flags_and_the_family_as_a_tree_with_differences(cast):
    [original] = cast.load(rows.single())
    [moved] = variant_of(cast, [original], [rows.single(story=MOVED)], "knowledge")
    [longer] = variant_of(cast, [original], [rows.single(story=rows.STORY + "天黑了。")])
    [harder] = variant_of(cast, [moved], [rows.single(story=MOVED, question="林晓最后会先去哪里找钥匙？")], "hardened")
    flag(moved, reason="仓库也说得通。")
    page = cast.lead.page(page_of(moved))
    family = [(0, original), (1, moved), (2, harder), (1, longer)]
    assert tree_on(page) == [(depth, item.scenario_id) for depth, item in family]
    assert "仓库也说得通。" in page and "<ins>天黑了。</ins>" in page and "<ins>最后</ins>" in page
    assert seen_by(cast.lead) == revisions(original, moved, longer, harder)
    parents_page = cast.lead.page(f"/items/{original.pk}")
    assert all(link in parents_page for link in (f"/items/{moved.pk}", f"/items/{longer.pk}", page_of(original)))
    found = cast.lead.get(page_of(moved)[1:]).json()
    assert (found["item_ids"], [each["depth"] for each in found["family"]]) == ([moved.pk], [0, 1, 2, 1])


def test_someone_who_is_solving_is_warned_and_opens_the_family_apart(cast):
    single, multi = cast.load(rows.single(), rows.multi())
    pat = cast.add("pat", "lead", "reviewer")
    pat.take()
    [variant] = variant_of(cast, [single], [rows.single(story=MOVED)], "knowledge")
    assert "gives up your seat" in pat.page(page_of(single)) and seen_by(pat) == set()
    page = pat.browser.post(page_of(single), {"open_key": "1"}, follow=True).text
    assert "Show the family" in page and variant.scenario_id not in page
    assert variant.pk not in pat.page(f"/items/{single.pk}") and seen_by(pat) == revisions(single, multi)
    family = f"{page_of(single)}?family=1"
    assert "Open these keys?" in pat.page(family)
    assert variant.scenario_id in pat.browser.post(family, {"open_key": "1"}, follow=True).text
    assert variant.pk in pat.page(f"/items/{single.pk}") and seen_by(pat) == revisions(single, multi, variant)


def test_flags_are_withheld_from_someone_whose_verdicts_are_to_come(cast):
    [item] = cast.load(rows.single())
    flag(item, reason="仓库也说得通。")
    pat = cast.add("pat", "lead", "reviewer")
    seat = pat.solve(pat.take())
    assert not re.search("仓库也说得通|Flagged|Repair", pat.page(page_of(item)).partition("<h1")[2])
    assert pat.get(page_of(item)[1:], keys=True).json()["flagged"] == 0
    pat.judge(seat)
    assert "仓库也说得通。" in pat.page(page_of(item))


def test_scenarios_that_are_each_others_parent_are_each_listed_once_and_a_catch_is_not(cast):
    one, two = cast.load(
        rows.single(id="a", parent_id="b"), rows.single(id="b", parent_id="a", story=OTHER), draft=True
    )
    assert tree_on(cast.lead.page(page_of(one))) == [(0, one.scenario_id), (1, two.scenario_id)]
    Item.objects.filter(pk=two.pk).update(set_aside=True)
    assert two.scenario_id not in cast.lead.page("/p/som/scenarios") + cast.lead.page(page_of(one))
    cast.lead.page(page_of(two), status=404)


@pytest.mark.slow
def test_a_large_family_and_a_long_story_come_in_pages_with_no_more_queries(cast):
    def queries(address):
        cast.lead.page(address)  # the first sight is also stored
        with CaptureQueriesContext(connection) as made:
            cast.lead.page(address)
        return len(made)

    first, _variant = cast.load(rows.single(id="a"), rows.single(story=OTHER, parent_id="a"))
    addresses = ["/p/som/scenarios", page_of(first)]
    few = list(map(queries, addresses))
    cast.load(*(rows.single(question=f"第{n}题？") for n in range(120)))
    *_rest, last = cast.load(*(rows.single(story=f"故事{n}。", parent_id=first.pk) for n in range(30)))
    assert list(map(queries, addresses)) == few
    page = cast.lead.page(page_of(first))
    assert (page.count('name="item"'), len(tree_on(page))) == (50, 20)
    assert "第119题" in cast.lead.page(f"{page_of(first)}?page=3")
    assert tree_on(cast.lead.page(page_of(last)))[-1] == (1, last.scenario_id)
    assert "And 100 more" in cast.lead.page(f"/items/{first.pk}")


def test_the_family_names_the_items_that_a_variant_left_out(cast):
    single, multi = cast.load(rows.single(), rows.multi(question="没有带上的题？"))
    variant_of(cast, [single], [rows.single(story=MOVED)], "knowledge")
    tree = cast.lead.page(page_of(single)).partition('class="tree"')[2]
    assert f'/items/{multi.pk}">没有带上的题？' in tree and f"/items/{single.pk}" not in tree
    assert "doesn’t have (1)" in tree and "The items are the same" not in tree


def test_the_list_shows_a_scenarios_priority(cast):
    single, multi = cast.load(rows.single(), rows.multi())
    for item, shown in ((single, ">Priority 0 to 5<"), (multi, ">Priority 5<")):
        cast.lead.post("projects/som/items/bulk", action="priority", priority=5, ids=[item.pk])
        assert shown in cast.lead.page("/p/som/scenarios")
