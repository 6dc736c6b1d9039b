"""A repair or a raised priority goes ahead of ordinary rounds, even for the exposed, if nobody else can take it."""

import pytest

from tests.review.helpers import bulk, family, items_of, last_active, skip, stored
from tests.support import rows
from tests.support.cast import REVISE, status_of


def ordinary(cast, count=2):
    return cast.load(*(rows.single(story=f"{number}：{rows.STORY}") for number in range(count)))


def repaired(cast):
    """Ann and Ben have both seen its earlier key."""
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    assert cast.editor.edit(item, question="那么，为什么？").status_code == 201
    return item


def variant_of_a_reviewed_parent(cast):
    _original, variant = family(cast)
    cast.ann.review()
    cast.ben.review()
    return variant


def test_both_seats_of_a_repair_go_before_new_and_begun_rounds_and_are_marked_exposed(cast):
    item = repaired(cast)
    ordinary(cast)
    first = cast.ann.review()
    assert items_of(cast.ann.review()) != {item.pk}
    second = cast.ben.review()
    assert [(items_of(seat), stored(seat).exposed) for seat in (first, second)] == [({item.pk}, True)] * 2
    assert status_of(item) == "verified"


@pytest.mark.parametrize(("priority", "first"), [(1, True), (0, False)])
def test_a_variant_goes_first_only_with_a_raised_priority(cast, priority, first):
    variant = variant_of_a_reviewed_parent(cast)
    ordinary(cast)
    if priority:
        bulk(cast, variant, "priority", priority=priority)
    assert (items_of(cast.ann.take()) == {variant.pk}) is first
    [wait] = [each for each in cast.lead.get("projects/som/queue").json()["results"] if each["item"] == variant.pk]
    assert wait["urgent"] is first
    assert ("before their ordinary rounds" in cast.lead.page("/p/som/queue")) is first


def test_a_repair_is_left_to_the_unexposed_until_they_are_absent(cast):
    item = repaired(cast)
    ordinary(cast)
    _carl, dora = cast.add("carl", "reviewer"), cast.add("dora", "reviewer")
    assert items_of(cast.ann.review()) != {item.pk}
    last_active(dora, hours_ago=49)
    assert items_of(cast.ann.take()) == {item.pk}
    assert items_of(cast.ben.take()) != {item.pk}  # the other seat is Carl's


def test_a_project_that_forbids_exposed_reviews_gets_none(cast):
    item = repaired(cast)
    ordinary(cast, 1)
    cast.set(allow_exposed=False)
    assert items_of(cast.ann.review()) != {item.pk}
    assert cast.ann.take() is None


@pytest.mark.parametrize(
    ("of_repair", "of_other", "first"), [(0, 1, False), (1, 1, True), (2, 1, True), (-1, 0, False), (0, -1, True)]
)
def test_priority_still_decides_between_an_exposed_repair_and_an_unexposed_round(cast, of_repair, of_other, first):
    item = repaired(cast)
    [other] = ordinary(cast, 1)
    for each, priority in ((item, of_repair), (other, of_other)):
        if priority:
            bulk(cast, each, "priority", priority=priority)
    assert items_of(cast.ann.take()) == {item.pk if first else other.pk}


def test_a_held_or_skipped_repair_does_not_go_first(cast):
    item = repaired(cast)
    ordinary(cast)
    skip(cast.ann, cast.ann.take())
    assert cast.lead.edit(item, question="到底为什么？").status_code == 201
    assert items_of(cast.ann.take()) != {item.pk}
    bulk(cast, item, "hold")
    assert items_of(cast.ben.take()) != {item.pk}


def test_an_exposed_adjudicator_gets_a_disputed_repair_first(cast):
    [item] = cast.load(rows.single())
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.adjudicator.adjudicate(REVISE)
    cast.editor.edit(item, question="那么，为什么？")
    ordinary(cast, 1)
    for _ in range(2):
        cast.ann.review()
        cast.ben.review(REVISE)
    assert items_of(cast.adjudicator.take("adjudications")) == {item.pk}
