from collections import Counter
from itertools import product

import pytest

from generation.variant_plans.sampling import Cell, Choice, Sampler

PARADIGMS = [
    f"{dimension}.1.{number}" for dimension, size in (("1", 30), ("2", 24), ("3", 17)) for number in range(size)
]
KINDS = {"surface": 6, "distractor": 2, "knowledge": 6, "power": 6, "control": 6}
CHOICES = [
    Choice(f"{paradigm} {perspective} {length}", Cell(paradigm, kind, perspective, length), KINDS[kind])
    for paradigm, perspective, length, kind in product(PARADIGMS, ("first", "third"), ("short", "long"), KINDS)
]


def draw(target, choices=CHOICES, *, seed=1, existing=(), **more):
    counts = Counter()
    for choice in existing:
        counts[choice.cell] += choice.items
    sampler = Sampler(target=target, seed=seed, existing=counts, **{"family_sizes": {}, **more})
    return [choices[index] for index in sampler.draw(choices)]


def totals(choices, name):
    return Counter(getattr(choice.cell, name) for choice in choices for _ in range(choice.items))


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_is_even_in_each_way_and_spread_over_families(seed):
    taken = draw(1777, seed=seed)
    assert 1777 <= sum(choice.items for choice in taken) < 1783
    for name, values, gap in (("paradigm", 71, 6), ("kind", 5, 24), ("perspective", 2, 24), ("length", 2, 24)):
        counts = totals(taken, name).values()
        assert (len(counts), max(counts) - min(counts) <= gap) == (values, True)
    by_family = Counter(choice.family_id for choice in taken)
    assert (len(by_family) > 270, max(by_family.values()) <= 3) == (True, True)


def test_the_seed_decides_the_sample():
    assert draw(100) == draw(100) != draw(100, seed=2)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_sample_has_each_dimensions_share(seed):
    taken = draw(60, [each for each in CHOICES if each.items == 6], seed=seed)
    assert Counter(choice.cell.paradigm[0] for choice in taken) in (
        {"1": 4, "2": 4, "3": 2},
        {"1": 4, "2": 3, "3": 3},
        {"1": 5, "2": 3, "3": 2},
    )


def test_what_exists_counts_and_the_rest_goes_where_it_lacks():
    existing = [each for each in CHOICES if each.cell.paradigm.startswith("1.") and each.cell.kind == "power"]
    taken = draw(720 + 300, [each for each in CHOICES if each not in existing], existing=existing)
    assert 300 <= sum(choice.items for choice in taken) < 306
    assert not [each for each in taken if each.cell.paradigm.startswith("1.") or each.cell.kind == "power"]


def test_a_kind_that_was_declined_in_a_paradigm_is_its_last_resort():
    declined = [Choice("", Cell(paradigm, "power", "first", "short"), 0) for paradigm in PARADIGMS]
    assert "power" not in totals(draw(1777, declined=declined), "kind")
    assert len(draw(10**6, declined=declined)) == len(CHOICES)


def test_the_gap_that_declines_leave_is_shared_among_the_kinds():
    first = draw(300)
    declined = [each for each in first if each.cell.kind == "power"]
    made, rest = [each for each in first if each not in declined], [each for each in CHOICES if each not in first]
    second = totals(draw(300, rest, existing=made, declined=declined), "kind")
    assert second["power"] < second.total() / 3


def test_of_two_like_families_the_smaller_is_taken():
    cell = CHOICES[0].cell
    for seed in range(5):
        taken = draw(6, [Choice("big", cell, 6), Choice("small", cell, 6)], seed=seed, family_sizes={"big": 2})
        assert [choice.family_id for choice in taken] == ["small"]
