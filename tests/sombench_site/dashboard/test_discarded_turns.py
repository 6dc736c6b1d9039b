"""A turn that an earlier turn's discard took along has no discard or outcome of its own to count by."""

import pytest

from review.rounds.voiding import impact_of, void_work
from tests.sombench_site.dashboard.test_home import days_ago, tables
from tests.support.cast import DISCARD, PASS, status_of
from tests.support.episodes import add_episode, episode, mark_verified


def discard(cast, turn):
    assert cast.lead.post(f"items/{turn.pk}/discard", note="不要了。").status_code == 200


def discard_by_review(cast, turn):
    for person in (cast.ann, cast.ben):
        person.review(lambda item: DISCARD if item["id"] == turn.pk else PASS)


def discards_today(cast):
    """All, those by leads and those withdrawn, once the lead's pages have opened and agree with the funnel."""
    cast.lead.page("/p/som"), cast.lead.page("/p/som/targets")
    days, funnel = tables(cast.lead)["progress"], cast.funnel()
    assert (days[-1]["verified_so_far"], days[-1]["discarded_so_far"]) == (funnel["verified"], funnel["discarded"])
    return [days[-1][name] for name in ("discarded", "discarded_by_leads", "withdrawn")]


@pytest.mark.parametrize("status", ["draft", "in_review", "verified"])
def test_they_count_as_the_leads_discards_on_the_day_of_the_discard(cast, status):
    turns = add_episode(cast.project, draft=status == "draft")
    if status == "verified":
        with days_ago(2):
            mark_verified(cast, turns)
    discard(cast, turns[1])
    assert discards_today(cast) == [3, 3, 0]


def test_they_count_with_an_outcome_and_a_later_discard_counts_by_itself(cast):
    turns = add_episode(cast.project)
    with days_ago(2):
        discard(cast, turns[1])
        assert cast.lead.post(f"items/{turns[1].pk}/restore", note="还要。").status_code == 200
    discard_by_review(cast, turns[2])
    assert discards_today(cast) == [2, 0, 0]


def test_they_count_as_withdrawn_with_a_ruling(cast):
    turns = cast.released(*episode())
    assert cast.ann.post("projects/som/disputes", item=turns[2].pk, reason="不对。").status_code == 201
    cast.adjudicator.adjudicate(DISCARD)
    assert discards_today(cast) == [2, 0, 2]


def test_voiding_counts_and_reopens_them_only_with_the_turn_that_took_them_along(cast):
    kept = mark_verified(cast, add_episode(cast.project))
    discard(cast, kept[2])
    undone = add_episode(cast.project, episode("你是新来的出纳。"))
    discard_by_review(cast, undone[1])
    # With a new turn 3, the old turn 4 would fit again.
    third = {name: value for name, value in episode()[2].items() if name != "story"}
    added = cast.lead.post("projects/som/items", **third, scenario_id=kept[0].scenario_id)
    assert added.status_code == 201, added.text
    assert impact_of(cast.ann.member)[2:] == (6, 3)
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="乱答。")
    assert [status_of(each) for each in kept + undone] == ["in_review"] * 2 + ["discarded"] * 2 + ["in_review"] * 4
