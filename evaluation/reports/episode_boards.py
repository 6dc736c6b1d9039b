"""The episodes' part of a leaderboard: the same runs, ranked on turns and on whole episodes."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from annotation.records import Record
from evaluation.enums import AnswerOutcome
from evaluation.figures.cells import chance_of
from evaluation.figures.ranking import compare
from evaluation.reports.item_scores import ScoredRun
from evaluation.studies.baselines import Baselines

Episodes = Mapping[str, Sequence[Record]]  # the turns, by scenario


def _scored_whole(scored: ScoredRun, episodes: Episodes) -> Episodes:
    return {pk: turns for pk, turns in episodes.items() if all(turn["id"] in scored.scores for turn in turns)}


def has_enough_episodes(scored: ScoredRun, episodes: Episodes) -> bool:
    """Whether half of them or more are scored to the end. With fewer, it would shrink the rankings for everyone."""
    return 2 * len(_scored_whole(scored, episodes)) >= len(episodes)


def _whole_scores(scored: ScoredRun, items: Sequence[Record], episodes: Episodes) -> dict[str, float]:
    """By scenario, the share of repeats with every turn right."""
    results = scored.run.results.filter(turn__isnull=False, outcome=AnswerOutcome.CORRECT)
    right = {(items[position]["id"], repeat) for position, repeat in results.values_list("position", "repeat")}
    repeats = range(scored.run.manifest["protocol"]["repeats"])
    return {
        scenario: fmean(all((turn["id"], repeat) in right for turn in turns) for repeat in repeats)
        for scenario, turns in episodes.items()
    }


def episode_boards(
    episodes: Episodes, items: Sequence[Record], runs: Mapping[str, ScoredRun], people: Baselines
) -> dict[str, Any]:
    """`items` are all those of the item set, and `runs` are by the model's name.

    Turns too count only in episodes that every run has to the end: a failure takes the late turns, no fair sample.
    """
    shared = episodes if runs else {}
    for scored in runs.values():
        shared = _scored_whole(scored, shared)
    turns = [turn for episode in episodes.values() for turn in episode]
    ids = [turn["id"] for episode in shared.values() for turn in episode]
    on_turns = {name: {pk: scored.scores[pk] for pk in ids} for name, scored in runs.items()}
    on_whole = {name: _whole_scores(scored, items, shared) for name, scored in runs.items()}
    whole = compare([episode[0] | {"id": scenario} for scenario, episode in episodes.items()], on_whole, groupings=())
    chance = fmean(math.prod(map(chance_of, episode)) for episode in shared.values()) if shared else None
    return {
        "turns": compare(turns, on_turns, groupings=("skill",)),
        "whole": whole | {"chance": chance},
        "people": people.beside(turns, on_turns),
    }
