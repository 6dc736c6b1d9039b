"""No later turn, and no reaction that wasn't chosen, reaches anyone early by any route."""

import re
from unittest import mock

import pytest
from django.db import transaction

from review.workbench.stages import revisions_of
from tests.blindness.episodes import Episodes, marks_of_questions
from tests.blindness.sweep import sweep
from tests.blindness.test_differential import differences
from tests.blindness.test_sweep import marks, unasked
from tests.blindness.world import marks_in, parts_of

pytestmark = [pytest.mark.slow, pytest.mark.sweep]
ABOUT_OTHER_THINGS = re.compile("/(jobs|runs|releases|studies|judge-checks|endpoints|taxonomy|prompts)/|/schema")


def swept(episodes, person, **how):
    replies = sweep(episodes.world, person, probes=episodes.probes, **how, **episodes.addresses)
    assert [reply.call for reply in replies if reply.status >= 500] == []
    assert [reply.call for reply in replies if reply.html and "<script>" in reply.text] == []
    return replies


def beyond(replies, allowed):
    return {reply.call: reply.marks - allowed for reply in replies if reply.marks - allowed}


def of_seats(path, probe):
    return "/assignments/" in path


def test_a_player_with_every_role_gets_one_more_turn_for_an_answer_and_nothing_else_unrecorded(world, cast):
    episodes, person = Episodes(world), cast.add("pat", "lead", "editor", "reviewer", "adjudicator")
    episodes.ask_a_model()
    episodes.ask_a_participant()
    episodes.seat(person)
    replies, reached, next_turn = swept(episodes, person), episodes.marks_reached(1), episodes.marks_reached(2)
    assert beyond(unasked(replies), reached) == {}
    assert marks(unasked(replies)) == reached
    assert {reply.route for reply in unasked(replies) if reply.marks} >= {"assignment", "take-study", "api-take-study"}
    answering = [reply for reply in replies if reply.route in ("turns", "api-turns")]
    assert marks(answering) == next_turn
    others = [reply for reply in replies if reply not in answering]
    assert {reply.call: reply.unrecorded - reached for reply in others if reply.unrecorded - reached} == {}


def test_a_model_gets_no_turn_early_and_a_leads_every_sight_of_one_is_recorded(world, cast):
    episodes = Episodes(world)
    played = [each for each in episodes.ask_a_model() if "业委会" in repr(each) and "阅卷人" not in each[0]["content"]]
    # The model's replies can't be read, so it is given no reaction at all.
    for turn, messages in enumerate(played):
        assert marks_in(repr(messages)) == marks_of_questions(episodes.released[: turn + 1])
    assert len(played) == 4
    replies = swept(episodes, cast.add("pat", "lead", "editor"))
    assert {reply.call: reply.unrecorded for reply in replies if reply.unrecorded} == {}
    assert parts_of(marks(replies) & episodes.marks) >= {"event", "question", "option", "reaction"}


def read_or_of_seats(path, probe):
    return not probe.opens and (
        of_seats(path, probe) or (probe.method == "get" and not ABOUT_OTHER_THINGS.search(path))
    )


def other_future(turns):
    """The same up to the question of turn 2, and for someone who chose B at turn 1."""
    first, second, third, _fourth = turns
    first |= {"skill": "defer", "moves": ["hold", "defer", None]}
    first["reactions"] = ["她走了。", first["reactions"][1], "她没说话，转身上了楼。"]
    second |= {"answer": ["C"], "skill": "update", "moves": [], "reactions": ["一。", "二。", "三。"]}
    return [first, second, third | {"event": "夜里停电了。", "question": "你该等到天亮。", "answer": ["A"]}]


def replies_with(world, change):
    """All that a reviewer can read or send to a seat; and what their seats show once they are a lead too."""
    made = world.marks_made
    with transaction.atomic():
        episodes, person = Episodes(world, change), world.cast.add("pat", "reviewer", "adjudicator")
        episodes.seat(person)
        replies = swept(episodes, person, keep=read_or_of_seats)
        world.cast.project.members.filter(pk=person.member.pk).update(is_lead=True)
        replies += swept(episodes, person, keep=lambda path, probe: of_seats(path, probe) and probe.method == "get")
        queue = person.get("projects/som/queue").json()["results"]
        assert [each["items"] for each in queue if each["item"] == episodes.waiting[0].pk] == [1]
        answered = swept(episodes, person, keep=lambda path, probe: path.endswith("/turns") and probe.opens)
        transaction.set_rollback(True)
    world.marks_made = made
    return replies, answered


def test_episodes_that_differ_only_in_what_is_still_to_come_look_the_same_until_the_next_answer(world):
    (one, one_answered), (other, other_answered) = (replies_with(world, each) for each in (list, other_future))
    assert differences(one, other) == {}
    assert set(differences(one_answered, other_answered)) == {"turns", "api-turns"}


def test_the_sweep_finds_a_question_form_that_lists_every_turn(world, cast):
    episodes, person = Episodes(world), cast.add("pat", "reviewer", "adjudicator")
    episodes.seat(person)
    with mock.patch("review.views.discussion.reached_revisions", revisions_of):
        replies = swept(episodes, person, keep=lambda path, probe: of_seats(path, probe) and probe.method == "get")
    leaking = [reply for reply in unasked(replies) if reply.marks - episodes.marks_reached(1)]
    assert {reply.route for reply in leaking} == {"questions"}
