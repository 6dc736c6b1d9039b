"""The probes' script: a question says how many of each four answers are wrong, at first and when asked again."""

import re
from collections import Counter

import pytest

from annotation.models import Item
from jobs.models import Job, Unit
from tests.support import rows, writer
from tests.support.model_server import Fault


class Probe:
    def __init__(self, wrong="错的甲处"):
        self.asked, self.wrong, self.fails, self.needs_story = Counter(), wrong, lambda question, turn: False, True

    def __call__(self, body):
        prompt = body["messages"][0]["content"]
        question = re.search("【问题】\n(.*)", prompt)[1]
        if "没有给出" in prompt:
            wrong = self.needs_story
        else:
            self.asked[question] += 1
            turn, rates = self.asked[question] - 1, re.findall(r"\d", question)
            if self.fails(question, turn):
                return Fault.bad_request()
            wrong = turn % 4 < int(rates[min(turn // 4, len(rates) - 1)])
        letter = re.search(rf"([A-D])\. {self.wrong if wrong else '对的地方'}", prompt)[1]
        return f"我觉得她看见了。\\boxed{{{letter}}}"


def variants(*questions):
    written = [writer.story(each, size=100) | {"aim": f"针对{each}", "item": writer.single(each)} for each in questions]
    return {"diagnosis": "把自己知道的当成了她知道的。", "variants": written}


@pytest.fixture
def harden(cast, model, run):
    def start(parent, *rounds, probes=None, **more):
        options = [option["text"] for option in writer.single()["options"]]
        cast.load(rows.single(story=writer.story("parent", size=100)["story"], question=parent, options=options))
        replies = [variants(*each) for each in rounds]
        start.writer = model(
            lambda body: replies[min(body["messages"][0]["content"].count('["针对'), len(replies) - 1)]
        )
        start.servers = [
            model(probe, f"p{index}") for index, probe in enumerate(probes or [Probe(), Probe("错的乙处")])
        ]
        results = run("hardenings", probe=[f"p{index}" for index in range(len(start.servers))], **more)
        return results[0] if results else None

    return start


@pytest.mark.slow
def test_the_hardest_variant_is_selected_and_its_gain_comes_from_fresh_samples(cast, harden, bank):
    unit = harden("母题1再2", ["甲题2", "乙题4再3", "丙题0"])
    [variant] = bank(variant="hardened")
    assert (variant["question"], variant["status"], variant["parent_id"]) == (
        "乙题4再3",
        "in_review",
        unit["parent_ids"][0],
    )
    assert Counter(each["fate"] for each in unit["candidates"]) == {"accepted": 1, "not_selected": 2}
    assert all([probe["name"] for probe in each["notes"]["panel"]] == ["p0", "p1"] for each in unit["candidates"])
    parent, own = unit["measurements"]
    assert [
        parent["first"]["error_rate"],
        *(own[part]["error_rate"] for part in ("first", "fresh", "parent_fresh")),
    ] == [0.25, 1, 0.75, 0.5]
    assert (own["gain"], own["suspected_wrong_key"], own["solved_without_story"], own["void"]) == (
        0.25,
        False,
        False,
        False,
    )
    prompt = harden.writer.requests[0]["messages"][0]["content"]
    assert all(told in prompt for told in ('"chose": ["错的甲处"]', '"chose": ["错的乙处"]', "我觉得她看见了"))
    seeds = [body["seed"] for body in harden.servers[0].requests]
    assert len(set(seeds)) == len(seeds) == 32
    assert "把自己知道的当成了" in cast.lead.page(f"/items/{variant['id']}")


@pytest.mark.slow
@pytest.mark.parametrize("repaired", ["item_ids", "parent_ids"])
def test_a_later_repair_of_either_item_voids_the_gain(cast, harden, repaired):
    unit = harden("母题1", ["甲题3"])
    cast.lead.edit(Item.objects.get(pk=unit[repaired][0]), answer=["D"], question="改过的问题？")
    [after] = cast.lead.get(f"jobs/{Job.objects.get().pk}/results").json()["results"]
    assert after["measurements"][1]["void"] is True
    assert "Void" in cast.lead.page(f"/items/{unit['item_ids'][0]}")


def test_a_second_round_is_told_what_failed_and_rounds_are_bounded(harden, bank):
    unit = harden("母题2", ["甲题1"], ["乙题2"], rounds=2)
    assert (unit["outcome"], len(harden.writer.requests), len(bank())) == ("not_harder", 2, 1)
    assert "针对甲题1" in harden.writer.requests[1]["messages"][0]["content"]


@pytest.mark.parametrize(("parent", "outcome"), [("母题0", "no_failure"), ("母题4", "always_wrong")])
def test_the_writer_is_not_asked_when_there_is_no_failure_or_no_room(harden, parent, outcome):
    assert (harden(parent, ["甲题4"])["outcome"], harden.writer.requests) == (outcome, [])


@pytest.mark.slow
def test_a_variant_that_the_whole_panel_misses_alike_is_a_suspected_wrong_key(harden):
    unit = harden("母题1", ["甲题4"], probes=[Probe(), Probe()])
    assert [each["suspected_wrong_key"] for each in unit["measurements"]] == [False, True]


@pytest.mark.slow
def test_a_lead_who_is_reviewing_the_variant_gets_no_measurement_until_their_verdict_is_in(cast, harden):
    [variant] = harden("母题1", ["甲题4"], probes=[Probe(), Probe()])["item_ids"]
    Item.objects.exclude(pk=variant).update(held=True)
    both, job = cast.add("both", "lead", "reviewer"), Job.objects.get()
    seat = both.solve(both.take())

    def told():
        results = both.get(f"jobs/{job.pk}/results", keys="true").json()["results"]
        pages = (both.page(path) for path in (f"/jobs/{job.pk}/results", f"/items/{variant}"))
        return [bool(results), *("Suspected wrong key" in page for page in pages)]

    assert told() == [False] * 3
    both.judge(seat)
    assert told() == [True] * 3


def test_an_item_answered_without_its_story_is_marked(harden):
    probe = Probe()
    probe.needs_story = False
    assert [each["solved_without_story"] for each in harden("母题1", ["甲题3"], probes=[probe])["measurements"]] == [
        True,
        True,
    ]


def test_a_failed_call_is_not_a_wrong_answer(harden):
    probe = Probe()
    probe.fails = lambda question, turn: question == "甲题0" and turn < 3
    unit = harden("母题1", ["甲题0"], probes=[probe], rounds=1)
    assert unit["outcome"] == "not_harder"
    assert unit["candidates"][0]["notes"]["probe"] == {
        "error_rate": 0,
        "scored": 1,
        "wrong": 0,
        "unreadable": 0,
        "unscored": 3,
    }


def test_a_probe_that_never_answers_fails_the_unit_and_measures_nothing(harden):
    dead = Probe()
    dead.fails = lambda question, turn: True
    assert harden("母题1", ["甲题3"], probes=[Probe(), dead]) is None
    assert Unit.objects.get().cause == "incomplete"


@pytest.mark.slow
def test_a_malformed_variant_is_rejected_unprobed_and_its_sound_sibling_goes_on(harden):
    unit = harden("母题1", ["甲题4，见选项A", "乙题3"])
    assert [(each["fate"], "probe" in each["notes"]) for each in unit["candidates"]] == [
        ("rejected", False),
        ("accepted", True),
    ]


def test_open_items_are_probed_through_judges_and_left_out_without_them(cast, model, run):
    cast.load(rows.open_item())
    model(lambda body: "unused")
    model(lambda body: "她会意外。", "probe")
    judge = model(lambda body: {"reasons": "好", "scores": [2] * 5}, "judge")
    preview = cast.lead.post("projects/som/hardenings", writer="writer", probe=["probe"], dry_run=True).json()
    assert (preview["items"], "no judge" in preview["warnings"][0]) == (0, True)
    [unit] = run("hardenings", probe=["probe"], judge=["judge"], samples=2)
    assert (unit["outcome"], len(judge.requests)) == ("no_failure", 2)


def test_a_sound_variant_that_beats_the_parent_wins_over_a_suspected_wrong_key(harden, bank):
    harden("母题1", ["甲题4", "乙题2"], probes=[Probe()])
    assert [each["question"] for each in bank(variant="hardened")] == ["乙题2"]


@pytest.mark.slow
def test_a_gain_that_fresh_samples_do_not_confirm_is_counted_apart(harden):
    unit = harden("母题1再2", ["甲题3再1"])
    assert (unit["outcome"], unit["measurements"][1]["gain"]) == ("unconfirmed", -0.25)


def test_a_variant_is_not_selected_for_cutting_replies_off(harden):
    honest = Probe()
    unit = harden(
        "母题1", ["甲题0"], probes=[lambda body: Fault.cut_off("嗯") if "甲题" in str(body) else honest(body)], rounds=1
    )
    assert (unit["outcome"], unit["candidates"][0]["notes"]["probe"]["unreadable"]) == ("not_harder", 4)


def test_a_variant_that_drops_the_story_is_rejected(cast, model, run, bank):
    options = [option["text"] for option in writer.single()["options"]]
    cast.load(rows.single(story=writer.story("parent", size=100)["story"], question="母题1", options=options))
    reply = variants("甲题3")
    reply["variants"][0] |= {"story": "", "item": writer.single("甲题3") | {"evidence": []}}
    model(lambda body: reply)
    model(Probe(), "probe")
    [unit] = run("hardenings", probe=["probe"], rounds=1)
    assert [fault["code"] for fault in unit["candidates"][0]["faults"]] == ["too_much"]
    assert not bank(variant="hardened")
