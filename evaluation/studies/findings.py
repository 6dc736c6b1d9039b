"""What studies find of single items. All of it gives keys away: record the exposure before a person sees it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evaluation.figures.cells import Record, is_right
from evaluation.models import Study
from evaluation.studies.small_groups import ByItem, counted_answers, counted_turns, is_large_enough
from evaluation.studies.statistics import difference_p_values
from releases.models import Release

LEVEL = 0.05


@dataclass
class ItemFinding:
    """One item's answers, in the populations of which five or more answered it."""

    item: Record
    counts: dict[int, Counter[str]]
    p: float | None = None  # corrected; None if there was nothing to compare

    @cached_property
    def everyone(self) -> Counter[str]:
        return sum(self.counts.values(), Counter())

    @property
    def differs(self) -> bool:
        # Rounded, so that a p of exactly 0.05 counts, whichever way its last digit errs.
        return self.p is not None and round(self.p, 12) <= LEVEL

    @cached_property
    def right(self) -> int:
        return sum(count for letters, count in self.everyone.items() if is_right(self.item, letters))

    @property
    def rejected(self) -> bool:
        return 2 * self.right < self.everyone.total()


def findings(answers: Mapping[int, ByItem], items: Sequence[Record]) -> list[ItemFinding]:
    counts: dict[int, dict[int, Counter[str]]] = defaultdict(dict)
    for population, by_item in answers.items():
        for place, given in by_item.items():
            if is_large_enough(given):
                counts[place][population] = Counter(given.letters)
    corrected = difference_p_values({place: list(each.values()) for place, each in counts.items() if len(each) > 1})
    return [ItemFinding(items[place], counts[place], corrected.get(place)) for place in sorted(counts)]


def findings_of(study: Study) -> list[ItemFinding]:
    return findings(counted_answers(study), study.items)


def turn_findings_of(study: Study) -> list[ItemFinding]:
    """Corrected among themselves, so that episodes change no single-turn item's p."""
    return findings(counted_turns(study), study.items)


def contested_items(release: Release) -> set[str]:
    """Those on which populations differ, or whose key most people reject, in any study that isn't simulated."""
    found = (each for study in release.studies.filter(simulated=False) for each in findings_of(study))
    return {each.item["id"] for each in found if each.differs or each.rejected}


def same_wrong_answers(release: Release) -> list[dict[str, Any]]:
    """Items that most of a study's participants answer the same wrong way: each once, and again if simulated."""
    found: list[dict[str, Any]] = []
    for study in release.studies.all():
        for each in findings_of(study):
            [(letters, count)], total = each.everyone.most_common(1), each.everyone.total()
            if 2 * count > total and not is_right(each.item, letters):
                said = {"answer": list(letters), "count": count, "of": total, "simulated": study.simulated}
                found.append({**each.item, **said})
    largest = {(each["simulated"], each["id"]): each for each in sorted(found, key=lambda each: each["of"])}
    return sorted(largest.values(), key=lambda each: (each["simulated"], -each["count"] / each["of"]))
