import pytest

from review.models import Outcome, Review
from tests.review.helpers import OTHER_STORY, counted, items_of, stored
from tests.support import rows
from tests.support.cast import REVISE, status_of


@pytest.fixture
def pair(cast):
    return cast.load(rows.single(), rows.multi())


def reach(person, stage):
    seat = person.take()
    return seat if stage == "scenario" else person.check(seat) if stage == "solve" else person.solve(seat)


def finish(person, seat):
    return person.judge(seat if seat["stage"] == "inspect" else person.solve(seat))


@pytest.mark.parametrize("stage", ["scenario", "solve", "inspect"])
def test_an_edit_fails_no_submission_and_uncounts_only_that_items_reviews(cast, pair, stage):
    edited, sibling = pair
    cast.ann.review()
    seat = reach(cast.ben, stage)
    assert cast.lead.edit(edited, answer=["B"]).status_code == 201
    done = finish(cast.ben, seat)
    assert (done["items"][0]["answer"], done["items"][0]["matched"]) == (["A"], True)
    assert (status_of(edited), status_of(sibling)) == ("in_review", "verified")
    assert Review.objects.filter(answer__revision__item=edited).count() == 2
    assert not Outcome.objects.filter(revision__item=edited).exists()


@pytest.mark.parametrize("stage", ["scenario", "solve", "inspect"])
def test_after_a_story_edit_the_holder_keeps_the_old_story_and_nothing_counts(cast, pair, stage):
    cast.ann.review()
    seat = reach(cast.ben, stage)
    cast.lead.edit(pair[0], story=OTHER_STORY)
    assert finish(cast.ben, seat)["scenario"]["story"] == rows.STORY
    assert not Outcome.objects.exists()
    fresh = cast.add("cai", "reviewer").take()
    assert (fresh["scenario"]["story"], items_of(fresh)) == (OTHER_STORY, {item.pk for item in pair})


def test_a_new_revision_needs_two_new_reviews(cast, pair):
    edited, _sibling = pair
    cast.ann.review()
    cast.lead.edit(edited, answer=["B"])
    cai, dan = cast.add("cai", "reviewer"), cast.add("dan", "reviewer")
    cast.ben.review()
    cai.review()
    assert status_of(edited) == "in_review"
    dan.review()
    assert (status_of(edited), counted(edited)) == ("verified", {"cai", "dan"})


def test_the_second_reviewer_is_spared_an_item_that_is_already_outdated(cast, pair):
    first = cast.ann.take()
    cast.lead.edit(pair[0], answer=["B"])
    second = cast.ben.take()
    assert (stored(second).round, items_of(second)) == (stored(first).round, {pair[1].pk})


def test_an_item_added_after_the_first_seat_was_taken_waits_for_the_next_round(cast, pair):
    cast.ann.take()
    [late] = cast.load(rows.judgment())
    assert items_of(cast.ben.take()) == {item.pk for item in pair}
    assert items_of(cast.add("cai", "reviewer").take()) == {late.pk}


def test_a_scenarios_repairs_travel_together(cast, pair):
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    for item in pair:
        assert cast.editor.edit(item, rationale="补上理由。").status_code == 201
    assert items_of(cast.ann.take()) == {item.pk for item in pair}


@pytest.mark.parametrize(("actions", "status"), [(["discard"], "discarded"), (["discard", "restore"], "in_review")])
def test_reviews_of_an_item_discarded_meanwhile_do_not_count_even_if_it_is_restored(cast, pair, actions, status):
    cast.ann.review()
    seat = reach(cast.ben, "inspect")
    for action in actions:
        assert cast.lead.post(f"items/{pair[0].pk}/{action}", note="重复。").status_code == 200
    cast.ben.judge(seat)
    assert [status_of(item) for item in pair] == [status, "verified"]


def test_an_edit_during_adjudication_sends_the_item_back_to_two_reviewers(cast, pair):
    cast.ann.review()
    cast.ben.review(REVISE)
    seat = cast.adjudicator.take("adjudications")
    cast.lead.edit(pair[0], answer=["B"])
    finish(cast.adjudicator, seat)
    assert [status_of(item) for item in pair] == ["in_review", "verified"]


def test_the_page_says_when_nothing_in_the_round_will_count(cast, pair):
    page = f"/assignments/{cast.ann.take()['id']}"
    cast.lead.edit(pair[0], answer=["B"])
    assert "won’t count" not in cast.ann.page(page)
    cast.lead.edit(pair[1], answer=["B"])
    assert "won’t count" in cast.ann.page(page)


def test_the_editor_is_told_first_how_many_reviews_a_story_edit_reopens(cast, pair):
    cast.ann.review()
    cast.ben.review()
    assert cast.lead.edit(pair[0], story=OTHER_STORY, dry_run=True).json()["reopened"] == {"items": 2, "reviews": 4}
    assert {status_of(item) for item in pair} == {"verified"}


def test_an_edit_from_a_stale_revision_is_refused(cast, pair):
    cast.lead.edit(pair[0], answer=["B"])
    assert cast.lead.edit(pair[0], answer=["C"], base=1).status_code == 409
    assert cast.lead.get(f"items/{pair[0].pk}").json()["answer"] == ["B"]
