"""People beside models. Each group of people is compared with the models on the items that it and they all answered."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from annotation.item_types import JUDGED_TYPES
from evaluation.figures.cells import Record
from evaluation.figures.means import family_sums
from evaluation.figures.ranking import ScoresByItem
from evaluation.models import Study
from evaluation.studies.figures import accuracy_of
from evaluation.studies.small_groups import (
    ByItem,
    counted_answers,
    counted_turns,
    is_large_enough,
    pooled,
    without_small_groups,
)
from evaluation.studies.statistics import Mean
from releases.models import Release
from review.models import Outcome
from sombench_core.intervals import Estimate

Models = Mapping[str, ScoresByItem]  # by the model's name
_SEAT_FACTS = ("matched", "answer__assignment__member", "answer__assignment__member__user__is_scripted")
_USUAL = {"study": None, "name": None, "population": None, "simulated": False, "scripted": 0, "biased_upward": False}


def _figures(estimate: Estimate, name: str) -> dict[str, float | None]:
    return {name: estimate.value, "low": estimate.low, "high": estimate.high}


def _group(kind: str, about: Record, mean: Mean, items: Sequence[Record], models: Models) -> dict[str, Any]:
    """One group of people's accuracy on these items, and each model's."""
    families = defaultdict(list)
    for item in items:
        families[item["family_id"]].append(item["id"])
    rows: list[dict[str, Any]] = []
    for name, scores in models.items():
        own = Mean({family: (sum(map(scores.__getitem__, ids)), len(ids)) for family, ids in families.items()})
        difference = _figures(mean.taken_from(own).estimate(least=-1), "difference")
        rows.append({"model": name, **_figures(own.estimate(), "accuracy"), "less_people": difference})
    rows.sort(key=lambda row: -row["accuracy"])
    sizes = {"items": len(items), "families": len(families)}
    return {"kind": kind, **_USUAL, **about, **sizes, **_figures(mean.estimate(), "accuracy"), "models": rows}


class Baselines:
    """A release's people, read once for any number of boards."""

    def __init__(self, release: Release) -> None:
        self.release = release

    @cached_property
    def _studies(self) -> list[tuple[Study, dict[int, ByItem]]]:
        return [(study, counted_answers(study)) for study in self.release.studies.order_by("created_at")]

    @cached_property
    def _studies_on_turns(self) -> list[tuple[Study, dict[int, ByItem]]]:
        """Only what five of a population played: the study's own total, less a part of the rest, could be small."""

        def large(by_item: ByItem) -> ByItem:
            return {place: given for place, given in by_item.items() if is_large_enough(given)}

        return [
            (study, {population: large(by_item) for population, by_item in counted_turns(study).items()})
            for study, _answers in self._studies
        ]

    @cached_property
    def _reviews(self) -> dict[str, Any]:
        """By item id, the facts of the two reviews that the released revision rests on."""
        outcomes = Outcome.objects.filter(revision__released_in__release=self.release, adjudication=None)
        columns = (f"{seat}__{fact}" for seat in ("first", "second") for fact in _SEAT_FACTS)
        return {pk: (facts[:3], facts[3:]) for pk, *facts in outcomes.values_list("revision__item_id", *columns)}

    def _participants(self, common: set[str], models: Models, *, on_turns: bool) -> Iterator[dict[str, Any]]:
        for study, answers in self._studies_on_turns if on_turns else self._studies:
            shown = without_small_groups(answers, study.items, among=common)
            groups = [(study.populations[place], by_item) for place, by_item in shown.items()]
            for population, by_item in groups + ([(None, pooled(shown.values()))] if len(shown) > 1 else []):
                mean, items = accuracy_of(by_item, study.items), [study.items[place] for place in by_item]
                about = {"study": study.pk, "name": study.name, "population": population, "simulated": study.simulated}
                yield _group("participants", about | {"people": mean.people}, mean, items, models)

    def _reviewers(self, common: Sequence[Record], models: Models) -> Iterator[dict[str, Any]]:
        """They are the team and no sample of people, so only the families vary."""
        if items := [item for item in common if item["id"] in self._reviews]:
            reviews = [(item["family_id"], *facts) for item in items for facts in self._reviews[item["id"]]]
            families, matched, members, scripted = zip(*reviews, strict=True)
            sums = family_sums(zip(families, matched, strict=True))
            # An item has two reviews, and counts once.
            mean = Mean({family: (total / 2, count / 2) for family, (total, count) in sums.items()})
            about = {"biased_upward": True, "scripted": sum(scripted), "people": len(set(members))}
            yield _group("reviewers", about, mean, items, models)

    def beside(self, items: Sequence[Record], models: Models) -> list[dict[str, Any]]:
        """`items` are those that may count. Open ones are left out: no judge scored what people wrote.

        Turns are compared only if they are all that the models have scores for, so the two kinds never mix.
        """
        if not models:
            return []
        scored = set.intersection(*map(set, models.values()))
        common = [item for item in items if item["id"] in scored and item["type"] not in JUDGED_TYPES]
        single = [item for item in common if not item.get("turn")]
        common = single or common
        participants = self._participants({item["id"] for item in common}, models, on_turns=not single)
        return [*participants, *self._reviewers(common, models)]
