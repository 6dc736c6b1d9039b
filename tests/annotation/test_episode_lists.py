"""Episodes in the bank's lists, filters and bulk actions, with keys and without."""

import pytest

from annotation.filters import ItemFilter
from annotation.models import Exposure, Item
from annotation.status import SetStatus, change_status
from tests.support.episodes import add_episode, episode, mark_verified
from tests.support.rows import single


@pytest.fixture
def turns(cast):
    cast.load(single())
    return add_episode(cast.project)


def listed(person, **query):
    return [row.get("turn") for row in person.get("projects/som/items", **query).json()["results"]]


def test_a_lead_filters_by_structure_and_finds_events_and_reactions(cast, turns):
    assert listed(cast.lead, structure="episode") == [1, 2, 3, 4]
    assert listed(cast.lead, structure="single_turn") == [None]
    assert listed(cast.lead, q="书面通知") == listed(cast.lead, q="不归他管") == [2]
    assert ItemFilter.clean(cast.project, {"structure": ""}).given() == {}
    assert "Episodes: 1, of which verified whole: 0" in cast.lead.page("/p/som")


def test_without_keys_an_episode_is_its_first_turn(cast, turns):
    lin = cast.add("lin", "lead", "reviewer")
    assert listed(lin) == [None, 1] and listed(lin, q="拦住") == [1]
    for query in ({"q": "书面通知"}, {"q": "高兴地"}, {"type": "judgment"}, {"q": turns[1].pk}):
        assert listed(lin, **query) == []
    scenario = lin.get(f"scenarios/{turns[0].scenario_id}").json()
    assert (scenario["items"], scenario["statuses"], scenario["item_ids"]) == (1, {"in_review": 1}, [turns[0].pk])
    pages = ["/p/som/items", "/p/som/items?csv=items", "/p/som/scenarios", f"/items/{turns[0].pk}"]
    shown = "".join(lin.browser.get(each).getvalue().decode() for each in pages)
    assert not any(each.pk in shown for each in turns[1:])
    shown += lin.page(f"/items/{turns[2].pk}") + lin.page(f"/items/{turns[2].pk}/edit")
    shown += lin.get(f"items/{turns[2].pk}").text
    assert not any(row[name] in shown for row in episode()[1:] for name in ("event", "question"))
    assert lin.post("projects/som/items/bulk", action="hold", ids=[turns[0].pk]).json() == {"changed": 1}
    assert Item.objects.filter(held=True).count() == 4 and not Exposure.objects.filter(user=lin.user).exists()
    assert listed(lin, keys=True) == [None, 1, 2, 3, 4]


def test_without_keys_an_episode_is_verified_only_if_all_its_turns_are(cast):
    turns, lin = mark_verified(cast, add_episode(cast.project)), cast.add("lin", "lead", "reviewer")
    for last, shown in (("in_review", "in_review"), ("discarded", "verified")):
        change_status([SetStatus(last, turns[3].current_id)])
        verified = shown == "verified"
        for address in ("/p/som/items", "/p/som/scenarios"):
            assert ("Verified" in lin.page(address).partition("<table")[2].partition("</table>")[0]) == verified
        assert f",{shown}," in lin.browser.get("/p/som/items?csv=items").getvalue().decode()
        assert listed(lin, status="verified") == [1] * verified
        assert lin.get(f"items/{turns[0].pk}").json()["episode_status"] == shown
        assert lin.get(f"scenarios/{turns[0].scenario_id}").json()["statuses"] == {shown: 1}


def test_an_editor_who_takes_seats_finds_a_later_turns_repair_under_the_first(cast, turns):
    change_status([SetStatus("needs_revision", turns[2].current_id)])
    page = cast.add("eve", "editor", "reviewer").page("/p/som/items")
    assert f"/items/{turns[0].pk}/edit-scenario" in page and turns[2].pk not in page
    assert listed(cast.editor) == [3]


def test_a_discard_counts_the_turns_that_it_takes_along_and_their_pages_say_so(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    ticked = {"action": "discard", "item": turns[1].pk}
    assert "lose their reviews. If you undo" in cast.lead.browser.post("/p/som/items/bulk", ticked).text
    asked = {"action": "discard", "ids": [turns[1].pk], "note": "不好。"}
    counted = cast.lead.post("projects/som/items/bulk", **asked, dry_run=True).json()
    assert counted == {"changed": 0, "items": 3, "verified": 3, "reviews": 6, "other_turns": 2}
    page = cast.lead.page(f"/items/{turns[1].pk}")
    assert "Later turns that a discard takes along: 2" in page and "lose their reviews: 3." in page
    assert cast.lead.post("projects/som/items/bulk", **asked).json() == {"changed": 1, "other_turns": 2}
    assert "doesn’t make them verified again" in cast.lead.page(f"/items/{turns[1].pk}")
    page = cast.lead.page(f"/items/{turns[3].pk}")
    assert "discarded with turn 2" in page and f'href="/items/{turns[1].pk}"' in page and 'value="restore"' not in page
