"""Rounds on an episode: replays, who is exposed, and what happens when a turn changes meanwhile."""

from accounts.models import InboxEntry
from annotation.models import Exposure, Item
from review.models import Answer, Outcome, Reading, Tally
from review.rounds.seats import would_lose_seat
from tests.review.helpers import open_key, skip, stored
from tests.support.cast import DISCARD, PASS, REVISE, status_of, verdicts_for
from tests.support.episodes import add_episode, mark_verified


def by_turn(verdicts):
    return lambda item: verdicts.get(item["turn"], PASS)


def numbers(items):
    return [each["turn"] for each in items]


def statuses(turns):
    return [status_of(each) for each in turns]


def reopen(cast, turn):
    assert cast.lead.post(f"items/{turn.pk}/reopen", note="再看一遍。").status_code in (200, 201)


def test_an_adjudicator_replays_the_turns_between_and_they_count_nowhere(cast):
    turns = add_episode(cast.project)
    cast.ann.review()
    cast.ben.review(by_turn({2: REVISE, 4: REVISE}))
    seat = cast.adjudicator.play(cast.adjudicator.check(cast.adjudicator.take("adjudications")), 2, right=False)
    assert numbers(seat["items"]) == [1, 2, 3] and seat["items"][0].keys() == seat["items"][1].keys()
    seat = cast.adjudicator.play(seat)
    assert (numbers(seat["items"]), numbers(seat["replayed"])) == ([2, 4], [1, 3])
    assert seat["replayed"][0]["own_answer"] == ["A"] and "reviews" not in seat["replayed"][0]
    assert Exposure.objects.filter(user=cast.adjudicator.user).count() == 4
    page = cast.adjudicator.page(f"/assignments/{seat['id']}")
    assert (page.count("card replayed"), page.count("card judged")) == (2, 2)
    extra = verdicts_for(seat) | {turns[0].pk: REVISE}
    refused = cast.adjudicator.post(f"assignments/{seat['id']}/verdicts", verdicts=extra)
    assert refused.status_code == 400 and "replayed" in refused.text
    cast.adjudicator.judge(seat)
    assert statuses(turns) == ["verified"] * 4
    assert Answer.objects.filter(assignment=seat["id"]).count() == 2
    assert set(Tally.objects.exclude(adjudicator=None).values_list("item_id", flat=True)) == {turns[1].pk, turns[3].pk}
    assert len(set(Reading.objects.values_list("characters", flat=True))) == 1


def test_play_ends_at_the_last_turn_that_waits_and_replays_the_turns_as_they_now_stand(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    reopen(cast, turns[0])
    cast.ann.review()
    cast.ben.review()
    reopen(cast, turns[2])
    seat = cast.ann.solve(cast.ann.take())
    assert (numbers(seat["replayed"]), numbers(seat["items"])) == ([1, 2], [3])
    assert stored(seat).turn_ids == [f"{turns[0].pk}.2", f"{turns[1].pk}.1", f"{turns[2].pk}.2"]
    assert stored(seat).exposed


def test_someone_who_played_and_skipped_gets_no_second_seat_and_is_exposed_from_then_on(cast):
    turns = add_episode(cast.project)
    cast.set(allow_exposed=False)
    skip(cast.ann, cast.ann.play(cast.ann.check(cast.ann.take()), 2))
    assert cast.ann.take() is None
    assert cast.lead.edit(turns[0], rationale="新的解析。").status_code == 201
    assert cast.ann.take() is None
    cast.set(allow_exposed=True)
    assert stored(cast.ann.review()).exposed and not stored(cast.ben.review()).exposed


def test_a_seat_that_is_taken_over_or_paused_goes_on_from_its_turn(cast):
    add_episode(cast.project)
    seat = cast.ann.play(cast.ann.check(cast.ann.take()), 1)
    cast.ben.take()
    cast.expire(seat)
    assert cast.add("cat", "reviewer").take()["items"] == []
    cast.pause(cast.ann)
    assert (
        cast.ann.post(f"assignments/{seat['id']}/turns", item=seat["items"][1]["id"], answer=["A"]).status_code == 403
    )
    cast.pause(cast.ann, False)
    assert cast.ann.judge(cast.ann.play(seat))["uncounted"]["reason"] == "taken_over"


def test_a_seat_voided_part_way_names_only_the_turns_reached(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.play(cast.ann.check(cast.ann.take()), 1)
    voided = cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="理由。", pause=False)
    assert voided.status_code == 200
    assert cast.ann.get(f"assignments/{seat['id']}").json()["uncounted"]["items"] == [turns[0].pk, turns[1].pk]
    assert cast.ann.post(f"assignments/{seat['id']}/turns", item=turns[1].pk, answer=["A"]).status_code == 409


def test_opening_a_later_turns_key_gives_up_the_seat_even_if_that_turn_is_not_played(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    reopen(cast, turns[1])
    pat = cast.add("pat", "lead", "reviewer")
    seat = pat.play(pat.check(pat.take()), 1)
    assert "give up" in pat.page(f"/items/{turns[3].pk}").replace("gives up", "give up")
    open_key(pat, turns[3])
    assert pat.post(f"assignments/{seat['id']}/turns", item=turns[1].pk, answer=["A"]).status_code == 409
    assert stored(seat).state == "saw_key"


def test_a_turn_edited_mid_episode_is_played_as_it_was_and_only_the_earlier_turns_count(cast):
    turns = add_episode(cast.project)
    cast.ben.review()
    seat = cast.ann.play(cast.ann.check(cast.ann.take()), 1)
    assert cast.lead.edit(turns[2], event="傍晚，老何来找你。").status_code == 201
    done = cast.ann.judge(cast.ann.play(seat))
    assert done["items"][2]["event"] == turns[2].current.event
    assert set(done["uncounted"]["items"]) == {turns[2].pk, turns[3].pk}
    assert statuses(turns) == ["verified", "verified", "in_review", "in_review"]
    again = cast.ann.solve(cast.ann.take())
    assert (numbers(again["items"]), again["items"][0]["earlier"]["event"]) == ([3, 4], turns[2].current.event)


def test_a_turn_added_while_a_round_is_open_gets_a_round_of_its_own(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.play(cast.ann.check(cast.ann.take()), 1)
    fifth = {
        "type": "judgment",
        "question": "该道歉。",
        "answer": ["A"],
        "event": "有人来电。",
        "reactions": ["挂了。"],
    }
    added = cast.lead.post("projects/som/items", scenario_id=turns[0].scenario_id, turn=5, **fifth)
    assert added.status_code == 201, added.text
    assert numbers(cast.ann.judge(cast.ann.play(seat))["items"]) == [1, 2, 3, 4]
    assert numbers(cast.ben.review()["items"]) == [1, 2, 3, 4]
    for person in (cast.ann, cast.ben):
        assert numbers(person.review()["items"]) == [5]
    assert set(Item.objects.values_list("status", flat=True)) == {"verified"}


def test_a_discard_takes_along_turns_that_had_their_own_outcome_and_nobody_is_called_to_them(cast):
    turns = add_episode(cast.project)
    cast.ann.review(by_turn({2: DISCARD, 4: REVISE}))
    done = cast.ben.review(by_turn({2: DISCARD, 3: REVISE, 4: REVISE}))
    assert statuses(turns) == ["verified", "discarded", "discarded", "discarded"]
    assert (done["uncounted"], Outcome.objects.count(), InboxEntry.objects.count()) == (None, 4, 0)
    assert cast.adjudicator.take("adjudications") is None


def test_a_turn_is_adjudicated_while_a_later_one_waits_for_its_repair(cast):
    turns = add_episode(cast.project)
    cast.ann.review(by_turn({4: REVISE}))
    cast.ben.review(by_turn({2: REVISE, 4: REVISE}))
    assert cast.editor.edit(turns[3], question="你会怎样更正？").status_code == 201
    assert numbers(cast.ann.review()["replayed"]) == [1, 2, 3]
    assert numbers(cast.adjudicator.adjudicate()["items"]) == [2]
    cast.ben.review()
    assert statuses(turns) == ["verified"] * 4


def test_talk_of_any_turn_waits_while_its_reader_plays_the_episode(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    assert cast.lead.post(f"items/{turns[3].pk}/discussion", text="第二回合也可疑。").status_code == 201
    reopen(cast, turns[1])
    seat = cast.ann.check(cast.ann.take())
    assert cast.ann.get(f"items/{turns[3].pk}/discussion").status_code == 409
    assert "可疑" not in cast.ann.page("/p/som/inbox")
    questions = f"assignments/{seat['id']}/questions"
    assert cast.ann.post(questions, text="请问？", item=turns[1].pk).status_code == 400
    thread = cast.ann.post(questions, text="请问？", item=turns[0].pk).json()["id"]
    assert cast.lead.post(f"threads/{thread}", text="下一回合会说。").status_code == 201
    assert cast.ann.get(f"threads/{thread}", keys=True).json()["closed"] == "withheld"
    cast.ann.judge(cast.ann.play(seat))
    assert "可疑" in cast.ann.get(f"items/{turns[3].pk}/discussion", keys=True).text


def test_the_later_turns_are_read_at_stage_3_up_to_one_that_waits_in_another_round(cast):
    turns = add_episode(cast.project)
    cast.ann.review(lambda item: REVISE if item["turn"] == 2 else PASS)
    cast.ben.review()
    assert cast.lead.post(f"items/{turns[3].pk}/reopen", note="再看看。").status_code == 200
    person = cast.adjudicator
    seat = person.play(person.check(person.take("adjudications")), 1)
    assert "later" not in seat and not Exposure.objects.filter(user=person.user).exists()
    seat = person.play(seat)
    assert [(each["turn"], each["answer"]) for each in seat["later"]] == [(3, ["B"])]
    page = person.page(f"/assignments/{seat['id']}")
    assert turns[2].current.event in page and turns[3].current.event not in page and "waits in another round" in page
    seen = Exposure.objects.filter(user=person.user).values_list("revision", flat=True)
    assert set(seen) == {each.current_id for each in turns[:3]}
    verdicts = {each.pk: PASS for each in turns[1:3]}
    assert person.post(f"assignments/{seat['id']}/verdicts", verdicts=verdicts).status_code == 400
    assert person.judge(seat)["later"] == seat["later"]


def test_one_adjudicator_settles_two_rounds_of_an_episode_the_earlier_turn_first(cast):
    turns, person = add_episode(cast.project), cast.adjudicator
    cast.ann.review()
    cast.ben.review(by_turn({4: REVISE}))
    reopen(cast, turns[1])
    # Turn 4 would show them the key of turn 2, which may yet come to them.
    assert person.take("adjudications") is None
    [waits] = [each for each in cast.lead.get("projects/som/queue").json()["results"] if each["role"] == "adjudicator"]
    assert (waits["stuck"], waits["can_take"], waits["after_earlier_turn"]) == (False, [], [person.user.username])
    cast.ann.review()
    cast.ben.review(REVISE)
    assert [numbers(person.adjudicate()["items"]) for _each in range(2)] == [[2], [4]]
    assert statuses(turns) == ["verified"] * 4


def test_an_adjudicator_is_told_when_the_earlier_turn_no_longer_keeps_them_waiting(cast):
    turns = add_episode(cast.project)
    cast.ann.review()
    cast.ben.review(by_turn({4: REVISE}))
    reopen(cast, turns[1])
    InboxEntry.objects.all().delete()
    cast.ann.review()
    cast.ben.review()
    assert [each.member for each in InboxEntry.objects.filter(kind="adjudication")] == [cast.adjudicator.member]
    assert numbers(cast.adjudicator.adjudicate()["items"]) == [4]


def test_a_reviewer_gets_the_earlier_turn_first_though_the_later_ones_round_has_begun(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    reopen(cast, turns[3])
    cast.ann.review()
    reopen(cast, turns[1])
    assert [numbers(person.review()["items"]) for person in (cast.ben, cast.ben, cast.ann)] == [[2], [4], [2]]
    assert statuses(turns) == ["verified"] * 4


def test_only_the_key_of_a_turn_that_they_judge_costs_an_adjudicator_the_seat(cast):
    turns = add_episode(cast.project)
    cast.ann.review()
    cast.ben.review(by_turn({3: REVISE}))
    pat = cast.add("pat", "lead", "adjudicator")
    seat = pat.check(pat.take("adjudications"))
    assert [would_lose_seat(pat.member, [each.current_id]) for each in turns] == [False, False, True, True]
    open_key(pat, turns[0])
    seat = pat.play(seat, 1)
    open_key(pat, turns[3])
    assert pat.post(f"assignments/{seat['id']}/turns", item=turns[1].pk, answer=["A"]).status_code == 409
