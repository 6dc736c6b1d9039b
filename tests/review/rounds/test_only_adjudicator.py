"""The only possible adjudicator of a round isn't offered its review seat while others can take it."""

import pytest

from tests.review.helpers import bulk, items_of, last_active, open_key, skip, stored
from tests.support import rows
from tests.support.cast import REVISE, status_of


@pytest.fixture
def both(cast):
    """Reviews and adjudicates. The cast's own adjudicator is paused."""
    cast.pause(cast.adjudicator)
    return cast.add("both", "reviewer", "adjudicator")


def test_they_are_kept_for_the_dispute_and_the_lead_is_told(cast, both):
    [item] = cast.load(rows.single())
    assert both.take() is None
    [wait] = cast.lead.get("projects/som/queue").json()["results"]
    assert (wait["can_take"], wait["kept_to_adjudicate"], wait["stuck"]) == (["ann", "ben"], ["both"], False)
    assert "while others can review it: both" in cast.lead.page("/p/som/queue")
    cast.ann.review()
    assert both.take() is None
    cast.ben.review(REVISE)
    both.adjudicate()
    assert status_of(item) == "verified"


LOSSES = {
    "paused": lambda cast: cast.pause(cast.ben),
    "absent": lambda cast: last_active(cast.ben, hours_ago=49),
    "skipped": lambda cast: skip(cast.ben, cast.ben.take()),
    "gone idle": lambda cast: cast.expire(cast.ben.take()),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_they_review_when_the_others_are_too_few(cast, both, loss):
    [item] = cast.load(rows.single())
    LOSSES[loss](cast)
    both.review()
    cast.ann.review()
    assert status_of(item) == "verified"


def test_of_two_who_have_both_roles_one_may_review(cast, both):
    second = cast.add("second", "reviewer", "adjudicator")
    cast.load(rows.single())
    assert both.take()
    assert second.take() is None


def test_another_adjudicator_frees_them_only_if_active_and_blind_to_the_round(cast, both):
    seen, unseen = cast.load(rows.single(), rows.single(story=f"另外，{rows.STORY}"))
    bulk(cast, seen, "priority", priority=1)
    lead = cast.add("other-lead", "lead", "adjudicator")
    open_key(lead, seen)
    last_active(lead, hours_ago=49)
    assert both.take() is None
    last_active(lead, hours_ago=0)
    assert items_of(both.review()) == {unseen.pk}
    assert both.take() is None


def test_a_lead_who_is_the_only_adjudicator_is_kept_too(cast):
    cast.pause(cast.adjudicator)
    lead = cast.add("other-lead", "lead", "reviewer", "adjudicator")
    cast.load(rows.single())
    assert lead.take() is None


@pytest.mark.parametrize("allowed", [True, False])
def test_they_and_the_exposed_never_wait_for_each_other(cast, both, allowed):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    cast.editor.edit(item, question="那么，为什么？")
    cast.set(allow_exposed=allowed)
    if not allowed:
        assert (cast.ann.take(), items_of(both.take())) == (None, {item.pk})
        return
    assert both.take() is None
    assert [stored(person.review()).exposed for person in (cast.ann, cast.ben)] == [True, True]
