"""A screener plays an episode, and then criticises every path."""

from annotation.flags.raising import open_flags
from annotation.models import Screening
from tests.annotation.flags.test_turns import edit
from tests.support import rows
from tests.support.episodes import add_episode, episode
from tests.support.screener import finding


def by_turn(findings):
    return lambda turn, _times: findings.get(turn["number"], [])


def flagged():
    return sorted(open_flags().values_list("revision__turn", "kind", "quote"))


def test_a_filter_on_one_turn_screens_the_episode_whole_and_shows_no_turn_early(cast, lab):
    told, _turns = episode(), add_episode(cast.project)
    cast.load(*rows.scenario())
    found = {2: [finding("吴阿姨高兴地走了", "broken_path")], 3: [finding("老何说这不归他管", "early_giveaway")]}
    script = lab.screener(by_turn(found), answer="C")
    one = {"filter": {"q": "你会在群里说什么"}}
    assert [lab.preview(limit=1, **one)[name] for name in ("items", "calls")] == [4, 8]
    job = lab.screen(**one)

    sent = [request["messages"] for request in script.server.requests]
    assert [len(messages) for messages in sent] == [1, 3, 5, 7, 1, 1, 1, 1]
    for reached, messages in enumerate(sent[:4], 1):
        text = str(messages)
        assert [turn["event"] in text for turn in told] == [number < reached for number in range(4)]
        assert "吴阿姨高兴地走了" not in text and ("吴阿姨皱了皱眉" in text) == (reached > 1)
    assert all(text in script.criticised[0] for turn in told for text in (turn["event"], *turn["reactions"]))
    assert flagged() == [(2, "broken_path", "吴阿姨高兴地走了"), (3, "early_giveaway", "老何说这不归他管")]
    assert Screening.objects.get(revision__turn=2).answers == {"blind": ["C"], "without_story": ["C"]}
    assert told[2]["event"] in cast.lead.page(f"/jobs/{job['id']}/results")


def test_a_finding_on_the_wrong_turn_or_from_a_later_one_is_sent_back(cast, lab):
    add_episode(cast.project)
    misplaced = {2: [finding("老何说这不归他管", "early_giveaway")], 1: [finding("维修已批准", "wrong_key")]}
    placed = {3: misplaced[2]}
    script = lab.screener(lambda turn, times: (misplaced if times == 1 else placed).get(turn["number"], []))
    lab.screen()
    complaint = script.server.requests[-1]["messages"][-1]["content"]
    assert "第 1 回合的 wrong_key" in complaint and "第 2 回合的 early_giveaway" in complaint
    assert flagged() == [(3, "early_giveaway", "老何说这不归他管")]


def test_an_edit_outdates_the_screening_of_that_turn_and_those_after_it(cast, lab):
    turns = add_episode(cast.project)
    script = lab.screener()
    job = lab.start()
    edit(turns[2], reactions=["那位住户走了。"])
    lab.work(job)
    assert sorted(Screening.objects.values_list("revision__turn", flat=True)) == [1, 2]
    lab.screen()
    assert "编号的题目：3, 4。" in script.criticised[-1] and lab.preview()["items"] == 0
    edit(turns[1], event="周敏来电话：维修批了。")
    assert lab.preview()["items"] == 3


def test_a_job_that_pauses_in_the_conversation_goes_on_with_it_and_asks_nothing_twice(cast, lab):
    add_episode(cast.project)
    script = lab.screener()
    job = lab.screen(token_budget=1)
    assert job["state"] == "paused" and 0 < len(script.server.requests) < 4
    assert lab.work(lab.act(job["id"], "resume", token_budget=10**6))["state"] == "done"
    assert len(script.server.requests) == 8 and Screening.objects.count() == 4
