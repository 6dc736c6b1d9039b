import pytest

from evaluation.asking.ask import Transcript
from generation.hardening.probing import ProbeResult


@pytest.mark.parametrize(
    ("options", "right", "wrong", "beats"),
    [(4, 2, 0, False), (4, 3, 0, True), (4, 3, 1, False), (4, 4, 1, True), (4, 0, 3, False), (20, 1, 0, True)],
)
def test_a_panel_beats_guessing_when_luck_does_as_well_at_most_once_in_twenty(options, right, wrong, beats):
    answers = [Transcript(None, outcome) for outcome in ["correct"] * right + ["wrong"] * wrong]
    assert ProbeResult({"m": answers}).beats_guessing({"type": "single", "options": ["x"] * options}) is beats
