"""The episodes' part of a leaderboard: the same runs, ranked on turns and on whole episodes."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from annotation.records import Record
from annotation.turns import episodes_in
from evaluation.enums import AnswerOutcome
from evaluation.figures.cells import chance_of
from evaluation.figures.ranking import compare
from evaluation.reports.item_scores import ScoredRun


def _whole_scores(
    scored: ScoredRun, items: Sequence[Record], episodes: Mapping[str, Sequence[Record]]
) -> dict[str, float]:
    """By scenario, the share of repeats with every turn right. Only episodes whose every answer is scored."""
    results = scored.run.results.filter(turn__isnull=False, outcome=AnswerOutcome.CORRECT)
    right = {(items[position]["id"], repeat) for position, repeat in results.values_list("position", "repeat")}
    repeats = range(scored.run.manifest["protocol"]["repeats"])
    return {
        scenario: fmean(all((turn["id"], repeat) in right for turn in turns) for repeat in repeats)
        for scenario, turns in episodes.items()
        if all(turn["id"] in scored.scores for turn in turns)
    }


def episode_boards(turns: Sequence[Record], items: Sequence[Record], runs: Mapping[str, ScoredRun]) -> dict[str, Any]:
    """`items` are all those of the item set, and `runs` are by the model's name."""
    episodes = episodes_in(turns)
    scores = {name: _whole_scores(scored, items, episodes) for name, scored in runs.items()}
    whole = compare([episode[0] | {"id": scenario} for scenario, episode in episodes.items()], scores, groupings=())
    shared = [episode for scenario, episode in episodes.items() if all(scenario in each for each in scores.values())]
    chance = fmean(math.prod(map(chance_of, episode)) for episode in shared) if whole["items"] else None
    return {
        "turns": compare(turns, {name: scored.scores for name, scored in runs.items()}, groupings=("skill",)),
        "whole": whole | {"chance": chance},
    }
