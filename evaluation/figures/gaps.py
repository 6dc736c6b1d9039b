"""Differences between kinds of item. A gap is paired only where it compares an item with its own current rewrite."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaluation.figures.cells import Record, scored
from evaluation.figures.means import accuracy, family_sums, paired_difference, unpaired_difference

_SIDES = {"perspective": ("first_person", "third_person"), "length": ("short", "long")}


class ScoredItem(NamedTuple):
    item: Record
    by_repeat: dict[int, bool]

    @property
    def family(self) -> str:
        return self.item["family_id"]

    @property
    def score(self) -> float:
        return sum(self.by_repeat.values()) / len(self.by_repeat)


Pair = tuple[ScoredItem, ScoredItem]


def _items(records: Sequence[Record]) -> dict[str, ScoredItem]:
    items: dict[str, ScoredItem] = {}
    for record in scored(records):
        entry = items.setdefault(record["id"], ScoredItem(record, {}))
        entry.by_repeat[record["repeat"]] = record["outcome"] == "correct"
    return items


def _pairs(items: dict[str, ScoredItem]) -> dict[str, list[Pair]]:
    """(parent, variant), by the variant's kind."""
    pairs: dict[str, list[Pair]] = defaultdict(list)
    for each in items.values():
        if each.item["rewrite_of"] in items:
            pairs[each.item["variant"]].append((items[each.item["rewrite_of"]], each))
    return dict(sorted(pairs.items()))


def _row(
    gap: str, names: tuple[str, str], first: Sequence[ScoredItem], second: Sequence[ScoredItem], *, paired: bool
) -> Record:
    if paired:
        differences = ((one.family, one.score - other.score) for one, other in zip(first, second, strict=True))
        figures = paired_difference(family_sums(differences).values())
    else:
        figures = unpaired_difference(*([(each.family, each.score) for each in side] for side in (first, second)))
    sides = {
        place: {"value": name, "items": len(side), "accuracy": sum(each.score for each in side) / len(side)}
        for place, name, side in zip(("first", "second"), names, (first, second), strict=True)
    }
    return {"gap": gap, "paired": paired, **sides, **figures}


def _gaps(items: dict[str, ScoredItem], pairs: dict[str, list[Pair]]) -> Iterator[Record]:
    for gap, names in _SIDES.items():
        by_side = [{each.item[gap]: each for each in pair} for pair in pairs.get(gap, ())]
        if whole := [sides for sides in by_side if sides.keys() == set(names)]:
            yield _row(gap, names, *([sides[name] for sides in whole] for name in names), paired=True)
        first, second = ([each for each in items.values() if each.item[gap] == name] for name in names)
        if first and second:
            yield _row(gap, names, first, second, paired=False)
    for kind, found in pairs.items():
        yield _row("variant", ("parent", kind), [pair[0] for pair in found], [pair[1] for pair in found], paired=True)
    originals = [each for each in items.values() if each.item["variant"] == "original"]
    variants = [each for each in items.values() if each.item["variant"] != "original"]
    if originals and variants:
        yield _row("variant", ("original", "variant"), originals, variants, paired=False)


def _right_on_both(pairs: Sequence[Pair]) -> Record:
    """Repeats are matched by number."""
    both = [
        (variant.family, parent.by_repeat[repeat] and right)
        for parent, variant in pairs
        for repeat, right in variant.by_repeat.items()
        if repeat in parent.by_repeat
    ]
    return {"pairs": len(pairs), **accuracy(family_sums(both).values())}


def gaps(records: Sequence[Record]) -> dict[str, Any]:
    items = _items(records)
    pairs = _pairs(items)
    # A hardened variant was chosen for being failed, so it says nothing about consistency.
    rewrites = {kind: found for kind, found in pairs.items() if kind != "hardened"}
    every = {"all": [pair for found in rewrites.values() for pair in found]} if rewrites else {}
    return {
        "gaps": list(_gaps(items, pairs)),
        "right_on_both": {kind: _right_on_both(found) for kind, found in (every | rewrites).items()},
    }
