"""How often a study's intervals hold the truth, and how often it finds a difference, over many simulated studies."""

import sys
from collections import Counter
from typing import Any

from benchmarks.harness import scratch_site
from tests.support.participants import Crowd, simulated_rows

SEEDS = 1000
ACCURACY, OVERCONFIDENCE = 0.7, 0.1
# Families of three items with four options; people in each of two populations; families for each person.
DESIGNS = ((12, 6, 12), (40, 40, 10), (40, 120, 10))
SPREAD = 0.1


def _agreement() -> float:
    """The chance that two people agree: both right, or both on one of the three wrong options."""
    return ACCURACY**2 + (1 - ACCURACY) ** 2 / 3 + 4 / 3 * SPREAD**2 / 3


def _study(items: list[dict[str, Any]], crowds: list[Crowd], each: int, seed: int) -> Any:
    from evaluation.studies.small_groups import by_population

    rows = simulated_rows(items, crowds, families_each=each, seed=seed, spread=SPREAD)
    return by_population((person, int(name), [(int(pk), letters, sure)]) for person, name, pk, letters, sure in rows)


def _rates(families: int, size: int, each: int, seeds: int) -> Counter[str]:
    from evaluation.studies.figures import figures
    from evaluation.studies.findings import findings

    single = {"type": "single", "option_count": 4, "key": ["A"], "paradigm": None}
    items = [single | {"id": str(n), "family_id": str(n // 3), "scenario": str(n // 3)} for n in range(3 * families)]
    truths = {"accuracy": ACCURACY, "agreement": _agreement(), "overconfidence": OVERCONFIDENCE}
    first, second = (Crowd(name, size, ACCURACY, OVERCONFIDENCE) for name in "01")
    counts: Counter[str] = Counter()
    for seed in range(seeds):
        answers = _study(items, [first, second], each, seed)
        [cell, *_by_dimension], _bands = figures({0: answers[0]}, items)
        for name, truth in truths.items():
            counts[name] += cell[name].low <= truth <= cell[name].high
        counts["false"] += any(found.differs for found in findings(answers, items))
        planted = _study(items, [first, Crowd("1", size, ACCURACY, planted={"0": "B"})], each, seed)
        counts["found"] += findings(planted, items)[0].differs
    return counts


def main() -> None:
    seeds = int(sys.argv[1]) if sys.argv[1:] else SEEDS
    with scratch_site():
        print(
            "\n| items | people | answers per item | accuracy | agreement | overconfidence | false finding | planted |"
        )
        print("| --- " * 8 + "|")
        for families, size, each in DESIGNS:
            counts = _rates(families, size, each, seeds)
            rates = (
                f"{counts[name] / seeds:.1%}" for name in ("accuracy", "agreement", "overconfidence", "false", "found")
            )
            print(f"| {3 * families} | 2 × {size} | 2 × {size * each // families} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
