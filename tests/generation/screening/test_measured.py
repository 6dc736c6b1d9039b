"""The figures in docs/screening.md, from a capable model's recorded replies. A new prompt needs a new measurement."""

import json
from pathlib import Path

import pytest

from benchmarks.screening import figures, load, read_cases, screen

CASES = Path(__file__).parents[2] / "cases" / "screening"
pytestmark = pytest.mark.slow


@pytest.fixture
def replay(cast, model):
    def run(cases, recording):
        # A request's seed stands for its scenario and way of asking, and a scenario's calls come in order.
        lines = map(json.loads, (CASES / f"{recording}.replies.jsonl").read_text().splitlines())
        waiting = {line["seed"]: line["replies"] for line in lines}
        model(lambda body: waiting[body["seed"]].pop(0), "screener")
        item_ids = load(cast.project, cases)
        screen(cast.project, "screener")
        assert not any(waiting.values())
        return {name: count for name, count in figures(cases, item_ids).items() if count}

    return run


def test_the_material_that_the_prompt_was_written_for(replay):
    assert replay(read_cases(CASES / "corpus.jsonl"), "corpus") == {
        "faults": 11,
        "faults_flagged_as_expected": 11,
        "sound_items": 74,
        "sound_items_flagged": 6,
        "of_those_with_no_known_weakness": 1,
    }


def test_fresh_material(replay):
    assert replay(read_cases(CASES / "fresh.jsonl"), "fresh") == {
        "faults": 20,
        "faults_flagged_as_expected": 17,
        "sound_items": 156,
        "items_beside_a_fault": 87,
        "items_beside_a_fault_flagged": 8,
    }


def test_hard_items_that_the_screener_got_wrong_are_not_flagged(replay):
    hard = [case for case in read_cases(CASES / "fresh.jsonl") if "tempting" in case]
    assert replay(hard, "hard") == {"sound_items": 8, "sound_items_missed_blind": 8}
