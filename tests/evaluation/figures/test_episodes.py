import pytest

from evaluation.figures.calibration import calibration
from evaluation.figures.episodes import episode_figures
from evaluation.figures.habits import habits

OUTCOMES = {"+": "correct", "-": "wrong", "?": "unscored"}


def turn(episode, number, mark, repeat=0, **more):
    return {
        **{"id": f"{episode}-{number}", "scenario_id": episode, "family_id": episode, "turn": number, "repeat": repeat},
        **{"type": "single", "option_count": 2, "key": ["A"], "order": None, "outcome": OUTCOMES[mark], "answer": None},
        **more,
    }


def played(**episodes):
    """For each episode, its repeats as marks: "+- ++"."""
    return [
        turn(name, number, mark, repeat)
        for name, repeats in episodes.items()
        for repeat, marks in enumerate(repeats.split())
        for number, mark in enumerate(marks, 1)
    ]


def test_a_partly_scored_episode_is_in_no_whole_score_however_it_began():
    found = episode_figures(played(a="+++", b="+-", c="-??", d="+??"), repeats=1)
    assert [found["whole"][name] for name in ("n", "scored", "correct", "chance")] == [4, 2, 1, (1 / 8 + 1 / 4) / 2]
    assert (found["turns"]["scored"], found["turns"]["correct"], found["every_time"]) == (7, 5, None)


def test_recovery_and_right_every_time_keep_repeats_apart():
    found = episode_figures(played(a="+++ +++", b="-+- +++", c="--+ ++?"), repeats=2)
    counts = {name: (cell["correct"], cell["scored"]) for name, cell in found["every_time"].items()}
    assert counts == {"turns": (4, 8), "whole": (1, 2)}
    wrong, right, difference = found["recovery"].values()
    assert (wrong["correct"], wrong["scored"], right["correct"], right["scored"]) == (2, 3, 7, 8)
    assert difference["difference"] == pytest.approx(2 / 3 - 7 / 8)


@pytest.mark.parametrize(
    ("families", "answers", "verdict"),
    [
        (9, "BB", "too_few"),
        (10, "BB", "too_much"),
        (10, "AA", "too_little"),
        (10, "AB", "neither"),
        (10, "BA", "neither"),
    ],
)
def test_a_habit_is_named_only_when_the_interval_shows_it(families, answers, verdict):
    records = [
        turn(f"e{family}", number, "+" if key == answer else "-", key=[key], answer=[answer], moves=["act", "ask"])
        for family in range(families)
        for number, (key, answer) in enumerate(zip("AB", answers, strict=True), 1)
    ]
    silent = [turn("x", 1, "-", moves=["act", "ask"])]
    found = habits(records + silent)
    assert (found["ask"]["verdict"], found["ask"]["too_much"]["n"], "defer" in found) == (verdict, families, False)


def test_calibration_counts_only_scored_answers_with_a_confidence():
    stated = [("+", 1.0), ("-", 0.9), ("+", 0.29), ("-", None), ("?", 0.5)]
    found = calibration([turn(f"e{n}", 1, mark, confidence=share) for n, (mark, share) in enumerate(stated)])
    assert [(band["from"], band["n"], band["accuracy"]) for band in found["bands"]] == [(20, 1, 1), (90, 2, 0.5)]
    assert (found["missing"], found["brier"]) == (1, pytest.approx((0.81 + 0.71**2) / 3))
    assert found["overconfidence"]["difference"] == pytest.approx((0.9 - 0.71) / 3)
