"""How far the judges agree, and how much rests on the threshold."""

import statistics
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from annotation.item_types import type_rules
from evaluation.figures.cells import Record, scored
from evaluation.figures.means import accuracy, family_sums

TOP_SCORE = 10


def agreement(first: Sequence[float], second: Sequence[float], threshold: float) -> dict[str, float | None]:
    """Between two raters' scores for the same answers, of which there is at least one."""
    count = len(first)
    passes = [[score >= threshold for score in side] for side in (first, second)]
    same = sum(one == other for one, other in zip(*passes, strict=True))
    one_passes, other_passes = map(sum, passes)
    by_chance = (one_passes * other_passes + (count - one_passes) * (count - other_passes)) / count
    varies = len(set(first)) > 1 and len(set(second)) > 1
    return {
        "same_verdict": same / count,
        "kappa": (same - by_chance) / (count - by_chance) if by_chance < count else None,
        "correlation": statistics.correlation(first, second) if varies else None,
        "mean_difference": statistics.fmean(one - other for one, other in zip(first, second, strict=True)),
        "mean_distance": statistics.fmean(abs(one - other) for one, other in zip(first, second, strict=True)),
    }


def judging(records: Sequence[Record], *, judges: Sequence[str], threshold: float) -> dict[str, Any] | None:
    answers = [record for record in records if type_rules(record["type"]).is_judged]
    if not answers:
        return None
    marked = [record for record in answers if record["score"] is not None]
    totals = {name: [record["judges"][place]["total"] for record in marked] for place, name in enumerate(judges)}

    def pass_rate(least: int) -> dict[str, Any]:
        # A reply with no answer in it reaches no judge, and passes at no threshold.
        passed = ((each["family_id"], each["score"] is not None and each["score"] >= least) for each in scored(answers))
        return {"threshold": least, **accuracy(family_sums(passed).values())}

    return {
        "threshold": threshold,
        "judged": len(marked),
        "judges": [
            {
                "name": name,
                "mean": statistics.fmean(given) if given else None,
                "pass_rate": sum(total >= threshold for total in given) / len(given) if given else None,
                "failed": sum(each["judges"][place]["total"] is None for each in answers if each["judges"]),
            }
            for place, (name, given) in enumerate(totals.items())
        ],
        "agreement": [
            {"first": one, "second": other, **agreement(totals[one], totals[other], threshold)}
            for one, other in combinations(judges, 2)
            if marked
        ],
        "thresholds": [pass_rate(least) for least in range(TOP_SCORE + 1)],
    }
