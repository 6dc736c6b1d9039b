"""Against published worked examples. `docs/figures.md` says where each is from."""

import math
import random

import pytest

from review.figures.coefficients import Ratings, clustered_share
from sombench_core.intervals import Estimate


def units_of(table):
    return [f"{row}{column}" for row, counts in enumerate(table) for column, n in enumerate(counts) for _ in range(n)]


ABSTRACTORS = units_of([[13, 0, 0], [0, 20, 7], [0, 4, 56]])


def test_alpha_is_krippendorffs_for_his_four_observers_with_gaps():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = ["".join(unit).replace(".", "") for unit in zip(*observers, strict=True)]
    alpha = Ratings([unit for unit in units if len(unit) > 1]).alpha()
    assert (alpha.value, alpha.stderr) == pytest.approx((0.74342, 0.14548), abs=5e-6)


@pytest.mark.parametrize(
    ("name", "value", "stderr"),
    [("ac1", 0.8493305, 0.04321747), ("kappa", 0.7964094, 0.05891072), ("alpha", 0.7972585, 0.05905473)],
)
def test_each_coefficient_and_its_error_are_gwets_for_his_two_abstractors(name, value, stderr):
    found = getattr(Ratings(ABSTRACTORS), name)()
    # For a table he divides by n, where the clustered error divides by n − 1.
    assert (found.value, found.stderr * math.sqrt(99 / 100)) == pytest.approx((value, stderr), abs=1e-7)


def test_when_most_items_pass_alpha_sinks_and_ac1_doesnt():
    ratings = Ratings(units_of([[90, 5], [5, 0]]))
    assert ratings.raw().value == 0.9
    assert ratings.alpha().value < 0 < 0.89 < ratings.ac1(3).value


def test_copies_within_a_family_make_no_interval_narrower():
    once, fourfold = Ratings(ABSTRACTORS), Ratings([f"{unit} " * 4 for unit in ABSTRACTORS])
    assert fourfold.ac1().stderr == pytest.approx(once.ac1().stderr)
    assert fourfold.raw() == pytest.approx(once.raw())
    assert fourfold.raw() == pytest.approx(clustered_share([(4, 4)] * 89 + [(0, 4)] * 11))
    assert Ratings(ABSTRACTORS * 4).ac1().stderr < 0.51 * once.ac1().stderr


def test_what_cant_be_computed_is_undefined():
    nothing, all_pass = Ratings([]), Ratings(["pp"] * 10)
    assert {nothing.raw(), nothing.alpha().estimate, nothing.ac1(3).estimate, nothing.kappa().estimate} == {Estimate()}
    assert {all_pass.alpha().estimate, all_pass.kappa().estimate, all_pass.ac1().estimate} == {Estimate()}
    assert all_pass.ac1(3).estimate == Estimate(1)
    assert Ratings([" ".join(ABSTRACTORS)]).raw() == Estimate(0.89)
    assert clustered_share([(0, 0)]) == Estimate()


def test_ten_families_without_a_failure_dont_prove_a_rate_of_one():
    assert clustered_share([(4, 4)] * 10) == pytest.approx((1, 0.722467, 1))


def test_a_shares_interval_covers_the_truth_though_a_familys_items_fare_alike():
    chance = random.Random(1)

    def family():
        rate = 0.2 if chance.random() < 0.2 else 0.95
        return sum(chance.random() < rate for _ in range(6)), 6

    intervals = [clustered_share(family() for _ in range(40)) for _ in range(1000)]
    assert 930 <= sum(low <= 0.8 <= high for _share, low, high in intervals) <= 975
