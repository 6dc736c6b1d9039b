from collections import Counter

import pytest

from annotation.enums import CONTROL_SKILLS
from sombench_site.operations.demo.samples import sample_episodes

EPISODES = [each["items"] for each in sample_episodes().values()]
CHOICES = [turn for turns in EPISODES for turn in turns if turn["type"] == "single"]


def key_of(turn):
    return "ABCD".index(turn["answer"][0])


def test_each_sample_episode_has_a_control_and_each_key_shows_its_turns_skill():
    assert all({turn["skill"] for turn in turns} & set(CONTROL_SKILLS) for turns in EPISODES)
    assert all(turn["moves"][key_of(turn)] == turn["skill"] for turn in CHOICES)
    assert sum("flaw" in turn for turns in EPISODES for turn in turns) == 1


@pytest.mark.parametrize("habit", [{"ask"}, {"defer"}, {"act", "hold", "update", "repair", None}])
def test_a_fixed_habit_misses_most_of_the_sample_choices(habit):
    """It picks at random among the options that suit it, or among all if none does."""
    right = 0
    for turn in CHOICES:
        picks = [place for place, move in enumerate(turn["moves"]) if move in habit] or range(len(turn["options"]))
        right += (key_of(turn) in picks) / len(picks)
    assert right / len(CHOICES) < 0.4


def test_neither_a_letter_nor_a_length_gives_the_sample_keys_away():
    hits = Counter(map(key_of, CHOICES))
    for turn in CHOICES:
        lengths = list(map(len, turn["options"]))
        hits.update(pick for pick in (min, max) if lengths[key_of(turn)] == pick(lengths))
    assert max(hits.values()) / len(CHOICES) < 0.4
