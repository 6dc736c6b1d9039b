"""The report's figures, against statsmodels and SciPy."""

import random

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from evaluation.figures.cells import cell, matrix
from evaluation.figures.gaps import gaps
from evaluation.figures.judges import agreement
from evaluation.figures.ranking import compare
from sombench_core.intervals import t_critical


def record(number, family, right, **fields):
    return {
        "id": f"i{number}", "family_id": f"f{family}", "repeat": 0, "type": "single", "option_count": 4,
        "paradigm": "1.1.1", "perspective": None, "length": None, "variant": "original", "rewrite_of": None,
        "outcome": "correct" if right else "wrong", "key": ["A"], "order": None, **fields,
    }  # fmt: skip


def simulated(seed, families=30):
    rng, records = random.Random(seed), []
    for family in range(families):
        ease = rng.random()
        for _item in range(rng.randint(1, 6)):
            records.append(record(len(records), family, rng.random() < ease, length=rng.choice(["short", "long"])))
    return records


def fitted(scores, records, *columns):
    """The last coefficient, its clustered error and its interval, with the correction C/(C−1) alone."""
    groups = np.array([int(each["family_id"][1:]) for each in records])
    design, count = np.column_stack([np.ones(len(scores)), *columns]), len(set(groups))
    fit = sm.OLS(np.array(scores, float), design).fit(
        cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False}
    )
    value, stderr = fit.params[-1], fit.bse[-1] * (count / (count - 1)) ** 0.5
    return pytest.approx([value, stderr, *stats.t.interval(0.95, count - 1, value, stderr)])


def figures(found, name):
    return [found[each] for each in (name, "stderr", "low", "high")]


def right(records):
    return [each["outcome"] == "correct" for each in records]


def test_the_t_quantile_is_the_one_that_stored_reports_used():
    used = {
        1: 12.7062047362,
        2: 4.3026527297,
        9: 2.2621571628,
        100: 1.9839715185,
        101: 1.9837310029,
        1500: 1.9615467539,
    }
    found = {freedom: t_critical(freedom) for freedom in used}
    assert found == pytest.approx(used, abs=1e-9)
    assert set(map(type, found.values())) == {float}


@pytest.mark.parametrize("seed", range(3))
def test_a_cells_interval_and_an_unpaired_gap_are_those_of_a_clustered_regression(seed):
    records = simulated(seed)
    unscored = [record(1000 + number, 99, False, outcome="unscored") for number in range(3)]
    assert figures(cell(records + unscored), "accuracy") == fitted(right(records), records)
    [gap] = gaps(records + unscored)["gaps"]
    assert not gap["paired"]
    assert figures(gap, "difference") == fitted(
        right(records), records, [each["length"] == "short" for each in records]
    )


def test_a_paired_gap_takes_only_items_with_their_own_rewrite():
    parents, rng = simulated(4), random.Random(1)
    flipped = {"short": "long", "long": "short"}
    rewrites = [
        each
        | {"id": f"v{each['id']}", "variant": "length", "rewrite_of": each["id"], "length": flipped[each["length"]]}
        | {"outcome": rng.choice(["correct", "wrong"])}
        for each in parents[:60]
    ]
    stale = [record(2000, 0, True, variant="length", length="long")]
    found = gaps(parents + rewrites + stale)
    rows = {(each["gap"], each["paired"]): each for each in found["gaps"]}
    drops = [one - other for one, other in zip(right(parents), right(rewrites), strict=False)]
    signs = [1 if each["length"] == "short" else -1 for each in parents]
    assert figures(rows["variant", True], "difference") == fitted(drops, rewrites)
    assert figures(rows["length", True], "difference") == fitted(np.multiply(drops, signs[:60]), rewrites)
    assert (rows["variant", True]["second"]["items"], rows["variant", False]["second"]["items"]) == (60, 61)
    both = [one and other for one, other in zip(right(parents), right(rewrites), strict=False)]
    assert figures(found["right_on_both"]["length"], "accuracy") == fitted(both, rewrites)


def test_models_are_compared_by_paired_differences_on_the_items_scored_for_all():
    items, rng = simulated(5, families=60), random.Random(2)
    base = {each["id"]: float(each["outcome"] == "correct") for each in items}
    twin = base | {"i3": 1 - base["i3"]}
    strong = {name: max(score, float(rng.random() < 0.6)) for name, score in base.items() if name != "i0"}
    found = compare(items, {"base": base, "twin": twin, "strong": strong})
    assert (found["items"], found["left_out"]) == (len(items) - 1, 1)
    assert [row["rank"] for row in found["rows"]] == [1, 2, 2]
    pair = next(each for each in found["pairs"] if (each["first"], each["second"]) == ("strong", "base"))
    assert figures(pair, "difference") == fitted([strong[name] - base[name] for name in strong], items[1:])
    assert [each["told_apart"] for each in found["pairs"]] == [True, True, False]


def test_judges_kappa_and_correlation_are_the_librarys():
    rng = random.Random(3)
    first = [rng.randint(0, 10) for _answer in range(80)]
    second = [min(10, max(0, score + rng.randint(-3, 2))) for score in first]
    table = [
        [sum((a >= 7, b >= 7) == (x, y) for a, b in zip(first, second, strict=True)) for y in (0, 1)] for x in (0, 1)
    ]
    found = agreement(first, second, 7)
    assert [found["kappa"], found["correlation"]] == pytest.approx(
        [cohens_kappa(table).kappa, stats.pearsonr(first, second)[0]]
    )
    assert (agreement([8, 8], [9, 9], 7)["kappa"], agreement([8, 8], [9, 9], 7)["correlation"]) == (None, None)


def test_small_cells_are_unranked_and_the_baselines_stand_beside_the_score():
    records = [record(number, number, number > 0, key=["A" if number < 6 else "B"]) for number in range(10)]
    records.append(
        record(10, 0, False, type="judgment", option_count=3, key=["C"], paradigm="2.1.1", variant="hardened")
    )
    found = matrix(records)
    easy, lone = found["by"]["sub_dimension"].values()
    assert (easy["ranked"], easy["chance"], easy["most_common"]) == (True, 0.25, 0.6)
    assert (lone["ranked"], lone["stderr"], lone["low"]) == (False, None, None)
    assert {each["where"]["sub_dimension"] for each in found["near_ceiling"]} == {"1.1"}
    assert {name: each["n"] for name, each in found["by"]["hardened"].items()} == {"hardened": 1, "others": 10}
