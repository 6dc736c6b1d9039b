from tests.review.helpers import bulk, items_of
from tests.support import rows
from tests.support.cast import REVISE, status_of


def unrelated(cast, count):
    return cast.load(*(rows.single(story=f"{number}：{rows.STORY}") for number in range(count)))


def test_a_held_item_is_not_offered_until_it_is_released(cast):
    [item] = cast.load(rows.single())
    bulk(cast, item, "hold")
    assert cast.ann.take() is None
    bulk(cast, item, "unhold")
    assert items_of(cast.ann.take()) == {item.pk}


def test_a_round_opens_without_its_scenarios_held_items_and_drafts(cast):
    held, free = cast.load(rows.single(), rows.multi())
    cast.load(rows.judgment(), draft=True)
    bulk(cast, held, "hold")
    assert items_of(cast.ann.take()) == {free.pk}


def test_a_draft_is_offered_once_it_is_sent_to_review(cast):
    [item] = cast.load(rows.single(), draft=True)
    assert cast.ann.take() is None
    bulk(cast, item, "send")
    assert items_of(cast.ann.take()) == {item.pk}


def test_holding_an_open_round_stops_new_seats_and_loses_no_review(cast):
    [item] = cast.load(rows.single())
    cast.ann.take()
    bulk(cast, item, "hold")
    cast.ann.review()
    assert cast.ben.take() is None
    bulk(cast, item, "unhold")
    cast.ben.review()
    assert status_of(item) == "verified"


def test_holding_part_of_an_open_round_leaves_its_contents_as_they_are(cast):
    held, _free = cast.load(rows.single(), rows.multi())
    first = cast.ann.take()
    bulk(cast, held, "hold")
    assert items_of(cast.ben.take()) == items_of(first)


def test_a_held_dispute_is_not_offered_to_the_adjudicator(cast):
    [item] = cast.load(rows.single())
    cast.ann.review()
    cast.ben.review(REVISE)
    bulk(cast, item, "hold")
    assert (status_of(item), cast.adjudicator.take("adjudications")) == ("in_adjudication", None)


def test_higher_priority_goes_first(cast):
    items = unrelated(cast, 5)
    for item, priority in zip(items, (100, 7, 1, -1, -100), strict=True):
        bulk(cast, item, "priority", priority=priority)
    assert [items_of(cast.ann.review()) for _item in items] == [{item.pk} for item in items]


def test_one_urgent_item_brings_its_whole_scenario_forward(cast):
    unrelated(cast, 5)
    urgent, sibling = cast.load(rows.single(), rows.multi())
    bulk(cast, urgent, "priority", priority=1)
    bulk(cast, sibling, "priority", priority=-1)
    assert items_of(cast.ann.take()) == {urgent.pk, sibling.pk}


def test_within_a_priority_begun_rounds_go_first_and_then_repairs(cast):
    items = unrelated(cast, 8)
    begun = items_of(cast.ann.take())
    repaired, urgent, *_rest = (item for item in items if item.pk not in begun)
    cast.lead.edit(repaired, answer=["B"])
    bulk(cast, urgent, "priority", priority=1)
    assert [items_of(cast.ben.review()) for _round in range(3)] == [{urgent.pk}, begun, {repaired.pk}]


def test_hold_and_priority_make_no_revision_and_are_audited(cast):
    [item] = cast.verified(rows.single())
    bulk(cast, item, "hold")
    bulk(cast, item, "priority", priority=3)
    record = cast.lead.get(f"items/{item.pk}").json()
    assert (record["revision"], record["status"], record["held"], record["priority"]) == (1, "verified", True, 3)
    assert cast.project.events.filter(target=item.pk, actor=cast.lead.user).count() == 2
