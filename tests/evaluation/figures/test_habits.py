import random

import pytest
from django.utils import translation

from evaluation.figures.habits import HABITS, SIDES, habits
from evaluation.reports.habit_words import habits_in_words
from tests.evaluation.figures.habit_players import EVEN, LEANING, always, choices, never, perfect, play, rates

HINT = "What follows is only a hint: it rests on too few families to be sure of a habit."


def words(player, episodes):
    with translation.override("en"):
        return habits_in_words(habits(play(player, episodes, random.Random(0))))


@pytest.mark.slow
@pytest.mark.parametrize("families", [7, 30])
def test_a_player_with_even_errors_is_told_of_a_lean_about_one_time_in_twenty(families):
    found = [rates(player, families, runs=150) for player in EVEN.values()]
    false = [sum(each[habit, side] for side in SIDES) for each in found for habit in HABITS]
    assert max(false) < 0.11 and 0.03 < sum(false) / len(false) < 0.065


@pytest.mark.parametrize("families", [7, 10])
def test_always_and_never_are_named(families):
    for (name, move, lean), player in LEANING.items():
        assert rates(player, families, runs=2)[move, lean] == 1, name


def test_the_sentences_give_each_move_its_own_counts():
    said = words(always("defer"), choices() * 2)
    assert [said[:2], said[3:5], len(said)] == [
        ["The model defers too much.", "It deferred in 48 of the 48 answers where it could."],
        ["The model asks too little.", "It asked in 2 of the 52 answers where it could."],
        6,
    ]
    on_the_demo = words(always("defer"), choices())
    assert on_the_demo[:2] == [HINT, "In these episodes the model deferred too much."]
    assert "no lean" in words(perfect, choices() * 2)[0] and "too few" in words(perfect, choices())[0]


def test_never_deferring_is_hinted_at_though_few_of_many_families_call_for_it():
    moves = ["act", "defer", "hold", None]
    episodes = [[(moves, 0), (moves, 2), *[(moves, 1)] * (family < 2)] for family in range(12)]
    said = words(never("defer"), episodes)
    assert said[:2] == [HINT, "In these episodes the model deferred too little."]


def test_one_miss_is_no_hint_however_often_it_is_repeated():
    records = play(never("defer"), [[(["act", "defer"], 1), (["act", "defer"], 0)]], random.Random(0))
    assert habits(records * 10)["defer"]["hint"] is None
