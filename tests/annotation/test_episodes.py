import pytest

from annotation.changeset import ChangedMeanwhile, Changeset
from annotation.content import clean_item
from annotation.enums import Change, Via
from annotation.episodes import paths_to
from annotation.keys import reveal
from annotation.models import Exposure, Item
from annotation.triage import act_on
from review.rounds.voiding import void_work
from sombench_core.errors import Invalid
from tests.support.cast import DISCARD, PASS
from tests.support.episodes import add_episode, episode, mark_verified
from tests.support.rows import single


def now(turns, field):
    return [Item.objects.values_list(field, flat=True).get(pk=each.pk) for each in turns]


def act(cast, item, action):
    return cast.lead.post(f"items/{item.pk}/{action}", note="理由。")


@pytest.mark.parametrize(
    ("row", "change", "field"),
    [
        (0, {"reactions": ["一", "二"]}, "reactions"),
        (0, {"reactions": ["一", "", "三"]}, "reactions"),
        (2, {"reactions": ["一", "二", "三"]}, "reactions"),
        (3, {"reactions": []}, "reactions"),
        (1, {"event": " "}, "event"),
        (0, {"turn": 13}, "turn"),
        (0, {"turn": True}, "turn"),
        (0, {"turn": None}, "event"),
        (0, {"skill": "guess"}, "skill"),
        (0, {"moves": ["ask"]}, "moves"),
    ],
)
def test_an_ill_formed_turn_is_refused_by_its_field(row, change, field):
    with pytest.raises(Invalid) as refused:
        clean_item(episode()[row] | change, language="zh")
    assert list(refused.value.fields) == [field]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([episode()[0], episode()[2]], "no turn 2"),
        ([episode()[0], episode()[0]], "turn 1 twice"),
        ([*episode(), single()], "never both"),
        (episode(story=""), "needs a story"),
    ],
)
def test_an_ill_formed_episode_stores_nothing(cast, rows, words):
    with pytest.raises(Invalid, match=words):
        add_episode(cast.project, rows)
    assert not Item.objects.exists()


def test_a_change_reopens_its_turn_and_those_after_it(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    old = now(turns, "current")
    assert cast.lead.edit(turns[1], reactions=["甲", "乙", "丙"]).status_code == 201
    assert now(turns, "status") == ["verified", "in_review", "in_review", "in_review"]
    assert now(turns, "current__change") == ["created", "edited", "earlier_turn", "earlier_turn"]
    new = now(turns, "current")
    assert paths_to([old[3], new[3]]) == {old[3]: old[:3], new[3]: new[:3]}
    assert Exposure.objects.filter(user=cast.lead.user, revision=new[0]).exists()


def test_reopening_a_turn_unchanged_leaves_the_others(cast):
    turns = mark_verified(cast, add_episode(cast.project))
    assert act(cast, turns[1], "reopen").status_code == 200
    assert now(turns, "status") == ["verified", "in_review", "verified", "verified"]
    reveal(viewer=cast.editor.user, revision_ids=[turns[2].current_id], via=Via.PAGE)
    seen = set(Exposure.objects.filter(user=cast.editor.user).values_list("revision", flat=True))
    assert seen == {*now(turns[:3], "current"), turns[1].current_id}


def test_a_discard_takes_later_turns_along_and_undoing_it_brings_back_only_those(cast):
    turns = add_episode(cast.project)
    act(cast, turns[3], "discard")
    act(cast, turns[1], "discard")
    assert now(turns, "status") == ["in_review", "discarded", "discarded", "discarded"]
    assert act(cast, turns[2], "restore").status_code == 409
    assert act(cast, turns[1], "restore").status_code == 200
    assert now(turns, "status") == ["in_review", "in_review", "in_review", "discarded"]


def test_voiding_brings_back_no_turn_that_would_follow_a_gap(cast):
    turns = add_episode(cast.project)
    for person in (cast.ann, cast.ben):
        person.review(lambda item: DISCARD if item["id"] == turns[2].pk else PASS)
    assert now(turns, "status") == ["verified", "verified", "discarded", "discarded"]
    act(cast, turns[1], "discard")
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="敷衍。")
    assert now(turns, "status") == ["in_review", "discarded", "discarded", "discarded"]


def test_an_edit_is_refused_if_another_turn_changed_meanwhile(cast):
    turns = add_episode(cast.project)
    changes = Changeset(project=cast.project, author=None)
    content = clean_item(episode()[3] | {"question": "你怎么说？"}, language="zh")
    changes.revise_item(turns[3], turns[3].scenario, content, change=Change.EDITED, origin={})
    changes.settle_episodes()
    act(cast, turns[0], "reopen")
    with pytest.raises(ChangedMeanwhile):
        changes.store()


def test_an_episode_is_held_and_sent_whole_and_a_new_turn_joins_it(cast):
    turns = add_episode(cast.project, episode()[:3], draft=True)
    assert act_on(member=cast.lead.member, item_ids=[turns[1].pk], action="hold") == 3
    fourth = {name: value for name, value in episode()[3].items() if name != "story"}
    added = cast.lead.post("projects/som/items", scenario_id=turns[0].scenario_id, **fourth).json()
    assert (added["turn"], added["status"], added["held"]) == (4, "draft", True)
    assert act_on(member=cast.lead.member, item_ids=[turns[0].pk], action="send") == 4
