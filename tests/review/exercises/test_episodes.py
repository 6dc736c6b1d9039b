"""Calibrations, audits, catches and disputes, on episodes."""

import random

import pytest

from annotation.models import Exposure, Item
from review.exercises.audits import _draw
from tests.review.helpers import stored
from tests.support.cast import DISCARD, PASS, REVISE, status_of
from tests.support.episodes import add_episode, episode, mark_verified


def test_an_audit_draws_episodes_whole_and_plain_items_as_it_always_did():
    plain = [(f"item{number}", "story", False) for number in range(30)]
    assert _draw(plain, 5, 7) == random.Random(7).sample([each[0] for each in plain], 5)
    turns = [(f"turn{number}", "episode", True) for number in range(4)]
    samples = [_draw([*plain[:6], *turns], 3, seed) for seed in range(40)]
    assert {sum(each.startswith("turn") for each in sample) for sample in samples} == {0, 4}
    assert min(map(len, samples)) == 3


def test_an_audit_and_a_calibration_play_the_live_turns_in_order(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    assert cast.lead.post(f"items/{turns[3].pk}/discard", note="多余。").status_code == 200
    audit = cast.lead.post("projects/som/audits", size=1).json()["id"]
    cat = cast.add("cat", "reviewer")
    assert [each["turn"] for each in cat.review(REVISE)["items"]] == [1, 2, 3]
    assert '"flagged":3' in cast.lead.get(f"projects/som/audits/{audit}").text
    opened = cast.lead.post("projects/som/calibrations", name="试做", scenarios=[turns[0].scenario_id]).json()
    assert [each["turn"] for each in cast.ann.review()["items"]] == [1, 2, 3]
    assert "周敏回了一句" in cast.ann.page(f"/p/som/calibrations/{opened['id']}")


@pytest.mark.slow
def test_an_auditor_reads_on_in_the_episode_as_it_was_drawn(cast):
    turns = add_episode(cast.project)
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["turn"] == 4 else PASS)
    assert cast.lead.post("projects/som/audits", size=1).status_code == 201
    assert cast.lead.edit(turns[2], event="半夜有人敲门。").status_code == 201
    assert cast.lead.edit(turns[3], event="第二天停电了。").status_code == 201
    assert cast.lead.post(f"items/{turns[3].pk}/discard", note="多余。").status_code == 200
    seat = cast.add("cat", "reviewer").review()
    assert [(each["event"], each["discarded"]) for each in seat["later"]] == [(turns[3].current.event, True)]


def test_an_episode_is_never_a_catch_and_the_lead_is_told_why(cast):
    add_episode(cast.project)
    refused = cast.lead.post("projects/som/catches", count=1)
    assert refused.status_code == 400 and "An episode can’t be a catch" in refused.text


@pytest.fixture
def disputed(cast):
    """Turn 3 of a released episode."""
    turns = mark_verified(cast, add_episode(cast.project))
    assert cast.lead.post("projects/som/releases", version="1.0").status_code == 201
    case = cast.lead.post("projects/som/disputes", item=turns[2].pk, reason="第一回合的反应泄露了答案。").json()
    return turns, case["id"]


def erratum_of(cast, case_id):
    [erratum] = cast.lead.get(f"projects/som/disputes/{case_id}").json()["errata"]
    return erratum


def test_a_withdrawn_turn_takes_the_later_ones_and_its_erratum_says_so(cast, disputed):
    turns, case_id = disputed
    cast.adjudicator.adjudicate(DISCARD)
    assert [status_of(each) for each in turns] == ["verified", "verified", "discarded", "discarded"]
    assert (erratum_of(cast, case_id)["turn"], erratum_of(cast, case_id)["episode"]) == (3, "cut_short")
    for page in (f"/p/som/disputes/{case_id}", "/p/som/releases/1.0/errata"):
        assert "its episode ends before this turn" in cast.lead.page(page)
    assert cast.lead.post(f"items/{turns[2].pk}/restore", note="恢复。").status_code == 200
    assert erratum_of(cast, case_id)["episode"] == "held_back"
    assert cast.lead.post(f"items/{turns[1].pk}/discard", note="多余。").status_code == 200
    assert erratum_of(cast, case_id)["episode"] == "withdrawn"


def test_an_erratum_says_when_another_turn_has_taken_the_withdrawn_ones_place(cast, disputed):
    turns, case_id = disputed
    cast.adjudicator.adjudicate(DISCARD)
    cast.load(episode()[2] | {"scenario_id": turns[0].scenario_id, "event": "第二天停电了。"})
    assert erratum_of(cast, case_id)["episode"] == "goes_on"


def test_a_dispute_replays_the_episode_as_it_was_released(cast, disputed):
    turns, _case_id = disputed
    assert cast.lead.edit(turns[0], event="吴阿姨打来电话。").status_code == 201
    seat = cast.adjudicator.adjudicate(DISCARD)
    assert stored(seat).turn_ids == [each.current_id for each in turns[:3]]
    # Turn 4 waits for reviewers again, with the key that it was released with.
    assert (seat["later"], seat["later_left_out"]) == ([], True)
    # The turn follows other words now, and has reviews of its own to come.
    assert status_of(turns[2]) == "in_review"


def test_a_turn_can_be_repaired_by_mending_an_earlier_one(cast, disputed):
    turns, case_id = disputed
    cast.adjudicator.adjudicate(REVISE)
    assert erratum_of(cast, case_id)["episode"] == "held_back"
    assert cast.lead.edit(turns[0], reactions=["她走了。", "她点点头。", "她没说话。"]).status_code == 201
    mark_verified(cast, Item.objects.all())
    assert erratum_of(cast, case_id)["repair"] == {"state": "verified", "revision": 2}
    assert erratum_of(cast, case_id)["episode"] == "cleared"
    assert "stays out" not in cast.lead.page("/p/som/releases/1.0/errata")


def test_a_dispute_shows_the_later_turns_as_released_but_none_that_is_disputed_too(cast, disputed):
    turns, _case_id = disputed
    assert cast.lead.edit(turns[3], event="第二天停电了。").status_code == 201
    mark_verified(cast, turns)
    assert cast.lead.post("projects/som/disputes", item=turns[0].pk, reason="有误。").status_code == 201
    other = cast.add("other", "adjudicator")
    seats = [person.take("adjudications") for person in (cast.adjudicator, other)]
    of_first, of_third = cast.adjudicator.solve(seats[0]), other.solve(seats[1])
    assert [each["event"] for each in of_third["later"]] == [turns[3].current.event]
    assert ([each["turn"] for each in of_first["later"]], of_first["later_left_out"]) == ([2], True)


def test_a_disputed_turn_is_named_to_those_who_may_know_it(cast, disputed):
    turns, _case_id = disputed
    third = turns[2].current
    for page in (f"/p/som/disputes?item={third.item_id}", "/p/som/disputes?q=开工日期"):
        assert "Turn 3" in (text := cast.ann.page(page)) and third.event in text
    cast.adjudicator.adjudicate(DISCARD)

    def row(person, **query):
        [found] = person.get("projects/som/releases/1.0/errata", **query).json()["tables"]["errata"]
        seen = Exposure.objects.filter(user=person.user, revision=third).exists()
        return found["question"], found["turn"], found["episode"], seen

    lead, sam, kim = cast.add("lee", "lead"), cast.add("sam", "lead", "reviewer"), cast.add("kim", "lead")
    assert third.question in lead.page("/p/som/releases/1.0/errata?csv=errata")
    assert kim.get("projects/som/disputes").json()["results"][0]["question"] == third.question
    assert row(sam) == ("A later turn of an episode", None, None, False)
    assert "ends before this turn" not in sam.page("/p/som/releases/1.0/errata")
    assert row(lead) == row(sam, keys=True) == (third.question, 3, "cut_short", True)


def test_one_adjudicator_rules_on_two_turns_whichever_was_disputed_first(cast, disputed):
    turns, _case_id = disputed
    assert cast.lead.post("projects/som/disputes", item=turns[0].pk, reason="有误。").status_code == 201
    assert [cast.adjudicator.adjudicate()["items"][0]["turn"] for _each in range(2)] == [1, 3]
