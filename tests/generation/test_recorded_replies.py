"""A capable model's replies, sent through the real jobs. Those that are unsound only in meaning pass the checks."""

import json
from difflib import SequenceMatcher
from itertools import count, permutations
from pathlib import Path

import pytest

from generation.plans import JobRequest
from generation.scenarios.planning import plan_scenarios
from tests.support import writer
from tests.support.cast import REVISE

REPLIES = {
    path.name[:2]: json.loads(path.read_bytes()) for path in (Path(__file__).parents[1] / "cases/writer").glob("*.json")
}
FIRST, THIRD = "first_person", "third_person"
SCENARIOS = {
    "01": ("1.1.2", THIRD, "short"),
    "02": ("1.6.2", FIRST, "short"),
    "03": ("2.3.3", THIRD, "long"),
    "04": ("3.3.1", FIRST, "long"),
    "05": ("2.1.4", THIRD, "short"),
    "16": ("1.1.1", FIRST, "short"),
    "25": ("3.1.1", THIRD, "short"),
}
# The parent, the kind, and the codes of the faults.
REWRITES = {
    "06": ("01", "perspective", set()),
    "07": ("03", "length", set()),
    "08": ("05", "surface", set()),
    "09": ("02", "distractor", set()),
    "10": ("01", "knowledge", set()),
    "11": ("04", "power", set()),
    "12": ("04", "perspective", set()),
    "13": ("01", "power", {"no_key_moved"}),
    "18": ("02", "knowledge", {"no_key_moved"}),
    "19": ("04", "knowledge", {"no_key_moved"}),
    "20": ("05", "distractor", set()),
    "22": ("04", "length", {"absent_name"}),
    "26": ("05", "knowledge", {"multi_key"}),
    "28": ("02", "length", set()),
}
HARDENINGS = ["14", "15", "30"]
REPAIRS = {"23": ("06", set()), "24": ("16", {"length", FIRST, "absent_name"})}


def codes(unit):
    return {fault["code"] for each in unit["candidates"] for fault in each["faults"]}


def alike(one, other):
    return SequenceMatcher(None, one, other).ratio()


def in_the_order_asked(reply, body):
    """A job shuffles a new scenario's items and options, so a recorded rewrite has its parent's in another order."""

    def fit(options, olds):
        return sum(
            alike(new["text"], old["text"]) + (new["correct"] == old["correct"]) / 4
            for new, old in zip(options, olds, strict=True)
        )

    items = []
    for old in writer.original(body)["items"]:
        same_type = [each for each in reply["items"] if each["type"] == old["type"]]
        item = max(same_type, key=lambda each: alike(each["question"], old["question"]))
        options = max(permutations(item["options"]), key=lambda options: fit(options, old["options"]))
        items.append(item | {"source": old["source"], "options": list(options)})
    return reply | {"items": items}


@pytest.fixture
def generate(cast, model, run):
    def start(number):
        paradigm, perspective, length = SCENARIOS[number]
        cell = {"paradigm": [paradigm], "perspective": perspective, "length": length}
        judgments = [item["options"] for item in REPLIES[number]["items"] if item["type"] == "judgment"]
        keys = sorted("ABC"[[each["correct"] for each in options].index(True)] for options in judgments)
        server = model(lambda body: REPLIES[number])
        plans = (plan_scenarios(JobRequest(cast.project, None, "writer", seed), **cell) for seed in count())
        plan = next(each for each in plans if sorted(each.units[0][1]["judgment_keys"]) == keys)
        [unit] = run("generations", seed=plan.job_request.seed, **cell)
        assert (unit["outcome"], codes(unit), len(server.requests)) == ("accepted", set(), 1)
        return unit

    return start


def test_every_reply_is_replayed():
    assert sorted([*SCENARIOS, *REWRITES, *HARDENINGS, *REPAIRS]) == sorted(REPLIES)


@pytest.mark.parametrize("number", SCENARIOS)
def test_a_well_formed_scenario_is_accepted_at_once_and_earns_no_flag(generate, bank, number):
    generate(number)
    assert (len(bank()), bank(flag="any")) == (6, [])


@pytest.mark.parametrize("number", REWRITES)
def test_a_rewrite_is_refused_for_just_the_faults_that_code_can_see(generate, model, run, bank, number):
    parent, kind, faults = REWRITES[number]
    generate(parent)
    model(lambda body: in_the_order_asked(REPLIES[number], body), "rewriter")
    [unit] = run("rewrites", writer="rewriter", kind=[kind])
    assert (unit["outcome"], codes(unit), bank(flag="any")) == ("rejected" if faults else "accepted", faults, [])


@pytest.mark.slow
@pytest.mark.parametrize("number", HARDENINGS)
def test_a_well_formed_harder_variant_is_probed(generate, model, run, number):
    generate("01")
    model(lambda body: REPLIES[number], "hardener")
    letters = count()
    model(lambda body: f"\\boxed{{{'ABCD'[next(letters) % 4]}}}", "probe")
    [unit] = run("hardenings", writer="hardener", probe=["probe"], rounds=1, filter={"type": "single"})
    assert codes(unit) == set()
    assert [each["notes"]["probe"]["scored"] for each in unit["candidates"]] == [4] * len(REPLIES[number]["variants"])


@pytest.mark.parametrize("number", REPAIRS)
def test_a_draft_repair_keeps_its_storys_perspective_and_length(cast, model, run, number):
    parent, faults = REPAIRS[number]
    story, single = {name: REPLIES[parent][name] for name in ("story", "knowledge")}, REPLIES[parent]["items"][0]
    options = {"options": [each["text"] for each in single["options"]], "question": single["question"]}
    key = ["ABCD"[[each["correct"] for each in single["options"]].index(True)]]
    [item] = cast.load(story | options | {"type": "single", "answer": key, "perspective": FIRST, "length": "short"})
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    model(lambda body: REPLIES[number])
    [unit] = run(f"items/{item.pk}/draft-repairs")
    assert (unit["outcome"], codes(unit)) == ("rejected" if faults else "drafted", faults)
