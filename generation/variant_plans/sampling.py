"""Choosing variants so that, with those that exist, they are even over paradigm, kind, perspective and length. Pure."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# A family with one more scenario is passed over until that would unbalance the rest by this many items.
_FAMILY_WEIGHT = 24


class Cell(NamedTuple):
    """Where variants fall. A label that is missing is empty, and counts as a value of its own."""

    paradigm: str
    kind: str
    perspective: str
    length: str

    @property
    def margins(self) -> tuple[tuple[str, ...], ...]:
        """The totals that an item here adds to. Pairs are among them, so that no kind is tied to one sort of story."""
        return (
            ("kind", self.kind),
            ("perspective", self.perspective),
            ("length", self.length),
            ("kind and story", self.kind, self.perspective, self.length),
            ("paradigm and kind", self.paradigm, self.kind),
            ("paradigm and perspective", self.paradigm, self.perspective),
            ("paradigm and length", self.paradigm, self.length),
        )


class Choice(NamedTuple):
    """One variant scenario that could be made."""

    family_id: str
    cell: Cell
    items: int


def _interleaved(paradigms: Iterable[str], rng: random.Random) -> dict[str, float]:
    """A random place for each paradigm, such that any first few hold each dimension's share."""
    dimensions = defaultdict(list)
    for code in sorted(paradigms):
        dimensions[code.partition(".")[0]].append(code)
    return {
        code: (at + 0.5) / len(codes)
        for codes in dimensions.values()
        for at, code in enumerate(rng.sample(codes, len(codes)))
    }


class Sampler:
    """Takes the paradigm with the fewest items, and in it the choice whose totals are lowest, again and again."""

    def __init__(
        self,
        *,
        target: int,
        seed: int,
        existing: Mapping[Cell, int],
        family_sizes: Mapping[str, int],
        declined: Sequence[Choice] = (),
    ) -> None:
        self.lacking, self.rng = target, random.Random(seed)
        self.family_sizes = Counter(family_sizes)
        self.declines = Counter((cell.paradigm, cell.kind) for _family, cell, _items in declined)
        self.by_paradigm: Counter[str] = Counter()
        self.totals: Counter[tuple[str, ...]] = Counter()
        for cell, items in existing.items():
            self._count(cell, items)
        # A declined kind has had its turn. Else each later plan would spend the whole gap on it again.
        for _family, cell, items in declined:
            self.totals.update({margin: items for margin in cell.margins if margin[0].startswith("kind")})

    def _count(self, cell: Cell, items: int) -> None:
        self.lacking -= items
        self.by_paradigm[cell.paradigm] += items
        for margin in cell.margins:
            self.totals[margin] += items

    def _cost(self, cell: Cell, queue: list[tuple[int, float, int]], choices: Sequence[Choice]) -> tuple[float, ...]:
        # A family may have grown since its choice was queued.
        while (size := self.family_sizes[choices[queue[0][2]].family_id]) != queue[0][0]:
            heapq.heapreplace(queue, (size, *queue[0][1:]))
        load = sum(self.totals[margin] for margin in cell.margins) + _FAMILY_WEIGHT * size
        # A kind that was declined for one story of a paradigm is likely to be declined for the next.
        return self.declines[cell.paradigm, cell.kind], load, queue[0][1]

    def draw(self, choices: Sequence[Choice]) -> list[int]:
        """The indexes of those taken. It stops at the target or just past it, so a second draw takes none."""
        queues: dict[str, dict[Cell, list[tuple[int, float, int]]]] = defaultdict(lambda: defaultdict(list))
        for index, (family_id, cell, _items) in enumerate(choices):
            heapq.heappush(queues[cell.paradigm][cell], (self.family_sizes[family_id], self.rng.random(), index))
        turns = [(self.by_paradigm[code], place, code) for code, place in _interleaved(queues, self.rng).items()]
        heapq.heapify(turns)
        taken = []
        while turns and self.lacking > 0:
            _items_so_far, place, paradigm = heapq.heappop(turns)
            cells = queues[paradigm]
            cell = min(cells, key=lambda each: self._cost(each, cells[each], choices))
            index = heapq.heappop(cells[cell])[2]
            taken.append(index)
            self._count(cell, choices[index].items)
            self.family_sizes[choices[index].family_id] += 1
            if not cells[cell]:
                del cells[cell]
            if cells:
                heapq.heappush(turns, (self.by_paradigm[paradigm], place, paradigm))
        return taken
