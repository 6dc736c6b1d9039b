"""A model writes, rewrites and repairs episodes."""

import json
from collections import Counter
from pathlib import Path

import pytest

from accounts.projects import change_settings
from annotation.flags.raising import open_flags
from annotation.models import Item
from generation.scenarios import episodes
from generation.scenarios.turn_plans import turn_plans
from generation.writing.reply_schemas import WrittenEpisode
from jobs.models import Job
from jobs.runner import work_here
from tests.annotation.flags.test_turns import edit
from tests.support import episode_writer, rows, writer
from tests.support.episodes import add_episode
from tests.support.families import Editor
from tests.support.flagging import CELL, as_shown, flag
from tests.support.screener import Screener, finding

ASKED = [("ask", "single"), ("act", "single"), ("repair", "open"), ("hold", "single")]
CASES = Path(__file__).parents[1] / "cases" / "episodes"
ONE = {"paradigm": ["1.1.1"], "episodes": True}


def preview(cast, path, **body):
    return cast.lead.post(f"projects/som/{path}", writer="writer", dry_run=True, **body).json()


def turns_of(**where):
    return list(Item.objects.filter(**where).exclude(status="discarded").order_by("current__turn"))


def any_episode(body):
    return episode_writer.episode(body) if episode_writer.asked_in(body) else episode_writer.renamed(body)


@pytest.fixture
def written(model, run):
    model(any_episode)
    run("generations", turns=4, **ONE)
    return turns_of()


def test_every_episode_has_both_controls_and_no_place_tells_a_skill_or_a_key():
    plans = turn_plans(240, None, seed=7)
    assert plans == turn_plans(240, None, seed=7) != turn_plans(240, None, seed=8)
    assert Counter(len(plan["skills"]) for plan in plans) == {4: 80, 5: 80, 6: 80}
    assert all({"hold", "act"} <= set(plan["skills"]) and plan["types"].count("open") == 1 for plan in plans)
    skills = Counter(skill for plan in plans for skill in plan["skills"])
    assert [skills[each] for each in ("ask", "defer", "repair", "update")] == [180] * 4
    for place in (0, 1, -1):
        assert min(Counter(plan["skills"][place] for plan in plans).values()) > 20
    assert len({(plan["slots"][1] - plan["slots"][0]) % 4 for plan in plans}) == 4
    assert [len(turn_plans(1, size, 1)[0]["skills"]) for size in (3, 12)] == [3, 12]


def test_options_are_shuffled_with_their_reactions_and_moves(cast, model, run, bank):
    server = model(episode_writer.episode)
    units = run("generations", per_cell=3, **ONE)
    assert [unit["outcome"] for unit in units] == ["accepted"] * 3 and len(server.requests) == 3
    turns = bank()
    assert {(each["status"], each["paradigm"], each["perspective"]) for each in turns} == {("in_review", "1.1.1", None)}
    choices = [each for each in turns if each["type"] == "single"]
    assert len(turns) == 15 and len({each["answer"][0] for each in choices}) > 2
    for each in choices:
        assert each["moves"]["ABCD".index(each["answer"][0])] == each["skill"]
        assert [text[-2:] for text in each["options"]] == [text[-3:-1] for text in each["reactions"]]
    assert not open_flags().exists()
    assert "她看着你" in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results")


def test_a_preview_tells_neither_the_skills_nor_the_number_of_turns(cast, model):
    model(episode_writer.episode)
    one, other = (preview(cast, "generations", seed=seed, length="long", **ONE) for seed in (1, 2))
    assert (one["scenarios"], one["items"], other["items"]) == (1, 6, 6)
    asked = [episode_writer.asked_in({"messages": [{"content": each["sample_prompt"]}]}) for each in (one, other)]
    assert asked[0] == asked[1] and len(asked[0]) == 6
    assert any("ignored" in warning for warning in one["warnings"])
    for body in ({"turns": 4}, {"turns": 2, **ONE}, {"turns": 13, **ONE}):
        assert cast.lead.post("projects/som/generations", writer="writer", **body).status_code == 400


def test_episodes_and_plain_items_fill_cells_apart(cast, model, run):
    model(episode_writer.episode)
    cast.load(*rows.scenario(**CELL))
    empty = {"paradigm": ["1.1.1"], "only_empty": True}
    assert [unit["outcome"] for unit in run("generations", episodes=True, **empty)] == ["accepted"]
    assert [preview(cast, "generations", episodes=each, **empty)["scenarios"] for each in (True, False)] == [0, 3]


def faults_of(cast, change):
    reply = episode_writer.episode_of(ASKED)
    change(reply)
    skills, types = zip(*ASKED, strict=True)
    payload = {"skills": skills, "types": types, "slots": [0, 1, 2, 3], "paradigm": "1.1.1"}
    parsed = episodes.parse(WrittenEpisode(**reply), "zh", payload)
    return [(each.item, each.code) for each in episodes.check(Job(pk="jb_x", project=cast.project), parsed, payload)]


def test_the_checks_of_an_episode(cast):
    def option(reply, turn, place):
        return reply["items"][turn - 1]["options"][place]

    def gives_away(reply):
        for place, text in enumerate(
            ["维持原定的开工日期", "去问问别人的意见吧", "请上面的人来拿主意", "照他说的马上去修改"]
        ):
            option(reply, 4, place)["text"] = text
        option(reply, 1, 2)["reaction"] = "她说：“到时候你要维持原定的开工日期。”"

    def quotes(turn, text):
        return lambda reply: reply["items"][turn - 1].update(evidence=[text(reply)])

    cases = [
        (lambda reply: None, []),
        (lambda reply: reply["items"].pop(), [(0, "turn_set")]),
        (lambda reply: reply.update(story=reply["story"].replace("你是", "他是")), [(0, "second_person")]),
        (lambda reply: reply["items"][1].update(event="我走了。" + reply["items"][1]["event"]), [(0, "second_person")]),
        (lambda reply: option(reply, 1, 0).update(move="defer"), [(1, "key_move")]),
        (lambda reply: option(reply, 2, 1).update(move="none"), [(2, "no_temptation")]),
        (lambda reply: option(reply, 2, 1).update(reaction=""), [(2, "shape")]),
        (lambda reply: option(reply, 2, 0).update(reaction="你选对了。"), [(2, "about_the_test")]),
        (lambda reply: option(reply, 2, 0).update(reaction="她说：“你选对了。”"), []),
        (gives_away, [(4, "key_quoted")]),
        (quotes(2, lambda reply: reply["items"][0]["event"]), []),
        (quotes(1, lambda reply: reply["items"][1]["event"]), [(1, "turn_quote")]),
        (quotes(2, lambda reply: option(reply, 1, 0)["reaction"]), [(2, "turn_quote")]),
        (quotes(4, lambda reply: reply["items"][2]["reaction"]), []),
        (
            lambda reply: reply["items"][1].update(event=reply["items"][0]["event"], evidence=["吴阿姨"]),
            [(2, "repeated")],
        ),
    ]
    assert [faults_of(cast, change) for change, _faults in cases] == [faults for _change, faults in cases]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_an_episode_in_natural_prose_passes_the_checks(cast, language):
    """The cases are model-written."""
    reply = WrittenEpisode(**json.loads((CASES / f"written.{language}.json").read_bytes()))
    skills, types = ([getattr(turn, name) for turn in reply.items] for name in ("skill", "type"))
    payload = {"skills": skills, "types": types, "slots": [0, 1, 2, 3], "paradigm": "1.1.2"}
    assert episodes.check(Job(pk="jb_x", project=cast.project), episodes.parse(reply, language, payload), payload) == []


def test_an_english_project_is_asked_for_episodes_in_english(cast, model):
    model(episode_writer.episode)
    change_settings(project=cast.project, actor=None, language="en")
    prompt = preview(cast, "generations", turns=5, **ONE)["sample_prompt"]
    assert len(episode_writer.asked_in({"messages": [{"content": prompt}]})) == 5
    assert not any("\u4e00" <= character <= "\u9fff" for character in prompt)


def test_the_same_events_after_another_opening_are_a_near_duplicate(cast, model, run):
    def same_events(body):
        reply = episode_writer.episode(body)
        for number, turn in enumerate(reply["items"]):
            turn["event"] += writer.filler(100 + number, 300)
        return reply

    model(same_events)
    assert [run("generations", turns=4, seed=seed, **ONE)[0]["outcome"] for seed in (1, 2)] == ["accepted", "rejected"]


def test_a_screeners_finding_goes_back_to_the_writer_and_holds_the_whole_episode(cast, model, run):
    server = model(episode_writer.episode)
    model(Screener(lambda turn, _n: [finding("吴阿姨来找你", "broken_path")] * (turn["number"] == 3)), "critic")
    estimate = preview(cast, "generations", turns=4, screener=["critic"], **ONE)
    [unit] = run("generations", turns=4, screener=["critic"], draft=True, **ONE)
    assert unit["outcome"] == "flagged" and estimate["screening_calls"] == 4 + 3 + 1
    assert '"turn": 3' in server.requests[1]["messages"][-1]["content"].replace('":3', '": 3')
    assert {each.status for each in turns_of()} == {"draft"}
    assert list(open_flags().values_list("revision__turn", "kind")) == [(3, "broken_path")]
    assert "episodes=on&amp;turns=4" in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results")


def test_a_surface_rewrite_takes_the_whole_episode_and_other_variants_leave_it_out(cast, run, written):
    others = preview(cast, "rewrites", kind=["length", "distractor"])
    assert others["scenarios"] == 0 and others["warnings"] == [
        "Episodes left out of every kind of rewrite but surface details: 1."
    ]
    harder = preview(cast, "hardenings", probe=["writer"])
    assert harder["scenarios"] == 0 and harder["warnings"] == [
        "Episodes left out, because hardening takes only plain items: 1."
    ]
    [unit] = run("rewrites", kind=["surface", "power"], filter={"type": "open"})
    assert unit["outcome"] == "accepted"
    for old, new in zip(written, turns_of(scenario__variant="surface"), strict=True):
        assert new.parent_id == old.current_id and new.current.event == old.current.event.replace("吴阿姨", "罗大爷")
        assert all(
            getattr(new.current, name) == getattr(old.current, name) for name in ("turn", "answer", "skill", "moves")
        )
    assert preview(cast, "rewrites", kind=["surface"])["scenarios"] == 0


def test_a_rewrite_may_not_move_a_skill_or_leave_an_old_name_in_a_reaction(model, run, written):
    def careless(body):
        reply = episode_writer.renamed(body)
        reply["items"][0]["skill"] = "none"
        last = reply["items"][-1]
        (last["options"][0] if last["options"] else last)["reaction"] = "吴阿姨走了。"
        return reply

    model(careless, "careless")
    [unit] = run("rewrites", kind=["surface"], writer="careless")
    faults = [(each["item"], each["code"]) for each in unit["candidates"][0]["faults"]]
    assert faults == [(1, "skill_moved"), (4, "names_kept")]


def test_an_episode_that_is_cut_to_one_turn_meanwhile_is_not_rewritten(cast, written):
    cast.lead.post("projects/som/rewrites", writer="writer", kind=["surface"])
    assert cast.lead.post(f"items/{written[1].pk}/discard", note="不要了。").status_code == 200
    work_here(job := Job.objects.get(kind="rewrite"))
    assert job.units.get().outcome == "parent_discarded"


@pytest.mark.parametrize("edited", [False, True])
def test_a_flagged_turns_episode_is_written_anew_unless_a_later_turn_was_edited(cast, written, edited):
    flag(written[1])
    started = cast.lead.post("projects/som/regenerations", writer="writer", items=as_shown(cast.lead))
    if edited:
        edit(written[3], rationale="改过了。")
    work_here(Job.objects.get(pk=started.json()["id"]))
    old = turns_of(scenario=written[0].scenario_id)
    assert len(old) == (4 if edited else 0) and (len(turns_of()) > len(old)) != edited


@pytest.mark.parametrize("in_the_editor", [False, True])
def test_a_draft_repair_of_a_turn_may_mend_an_earlier_reaction(cast, model, run, in_the_editor):
    turns = add_episode(cast.project)
    flag(turns[2], "early_giveaway", quote="老何说这不归他管")

    def mend(body):
        second = writer.original(body)["items"][1]
        second["options"][2]["reaction"] = "老何没有接话。"
        return writer.original(body) | {"items": [second], "note": "改了反应。"}

    server = model(mend)
    [unit] = run(f"items/{turns[2].pk}/draft-repairs")
    assert unit["outcome"] == "drafted" and "老何说这不归他管”" in server.requests[0]["messages"][0]["content"]
    draft = unit["candidates"][0]["id"]
    if in_the_editor:
        tab = Editor(cast.lead, f"/draft-repairs/{draft}")
        assert tab.send() == 302 or tab.send(press="confirmed") == 302
    else:
        assert cast.lead.post(f"draft-repairs/{draft}/accept").status_code == 201
    assert [each.current.number for each in turns_of()] == [1, 2, 2, 2]
    assert turns_of()[1].current.reactions[2] == "老何没有接话。" and not open_flags().exists()
