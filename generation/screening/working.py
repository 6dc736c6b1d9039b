"""The unit that screens a few items of one scenario.

Its payload has `items` (their revisions and their siblings', in order), `chosen` (those to screen, by endpoint id),
`parents` and `paradigm_revisions` (an entry for each of `items`), and `revisions` (all whose keys its calls hold).
An episode's also has `episode`.
"""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.enums import Variant
from annotation.flags.raising import raise_flags
from annotation.models import Family, Screening
from annotation.unrecorded import unrecorded_records
from gateway.models import Endpoint
from generation.models import PromptVersion
from generation.parent_items import claimed_change
from generation.screening.coverage import current_screenings, lapsed_revisions
from generation.screening.material import Material
from generation.screening.screener import ScreeningResult, screen_scenario
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver, UnitFailed
from jobs.models import Unit
from jobs.units import finish
from sombench_core.db import Insert, lock_rows
from sombench_core.ids import owner_of


def material_of(payload: dict[str, Any], revision_ids: Collection[str]) -> Material:
    """Those of the payload's items that are among `revision_ids`."""
    rows = zip(payload["items"], payload["parents"], payload["paradigm_revisions"], strict=True)
    items, parents, paradigms = zip(*(row for row in rows if row[0] in revision_ids), strict=True)
    needed = [*items, *filter(None, parents)]
    records = dict(zip(needed, unrecorded_records(needed), strict=True))
    first = records[items[0]]
    return Material(
        records=[records[each] for each in items],
        paradigm_revisions=paradigms,
        parents=[records.get(each) for each in parents],
        variant=first["variant"],
        change="" if first["variant"] == Variant.ORIGINAL else claimed_change(first["id"], first["scenario_id"]),
    )


class _Work:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.job, self.payload = unit, unit.job, unit.payload
        endpoints = Endpoint.objects.in_bulk(self.job.params["screeners"])
        self.screeners = [endpoints[pk] for pk in self.job.params["screeners"]]
        self.chosen = {each.name: self.payload["chosen"].get(str(each.pk), []) for each in self.screeners}
        self.lapsed: dict[str, UnitOutcome] = {}

    def screenings(self) -> QuerySet[Screening]:
        """Those that make this job's needless. Another job may have made them while this one waited."""
        found = current_screenings().filter(revision__item__in=[owner_of(each) for each in self.payload["items"]])
        return found.filter(created_at__gt=self.job.created_at) if self.job.params["again"] else found

    def wanted(self) -> set[tuple[str, str]]:
        """The (screener, revision) pairs that are still to do. Raises PassedOver if there is none."""
        self.lapsed = lapsed_revisions(self.payload["items"])
        if self.payload.get("episode"):
            # The planned conversation no longer leads to a turn after a lapsed one.
            for before, turn in pairwise(self.payload["items"]):
                if before in self.lapsed:
                    self.lapsed.setdefault(turn, self.lapsed[before])
        done = set(self.screenings().values_list("screener", "revision__item"))
        planned = [(name, each) for name, revision_ids in self.chosen.items() for each in revision_ids]
        live = [(name, each) for name, each in planned if each not in self.lapsed]
        if not live:
            raise PassedOver(self.lapsed[planned[0][1]])
        if wanted := {(name, each) for name, each in live if (name, owner_of(each)) not in done}:
            return wanted
        raise PassedOver(UnitOutcome.ALREADY_MADE)

    def run(self) -> None:
        wanted = self.wanted()
        revision_ids = [each for each in self.payload["items"] if each not in self.lapsed]
        material, prompt = material_of(self.payload, revision_ids), PromptVersion.objects.get(pk=self.payload["prompt"])
        chosen = {
            screener: indexes
            for screener in self.screeners
            if (indexes := [at for at, each in enumerate(revision_ids) if (screener.name, each) in wanted])
        }
        failures: list[UnitFailed] = []
        # Each screener's findings are stored before the next is asked, so a failure, pause or cancel keeps them.
        for turn, (screener, indexes) in enumerate(chosen.items(), 1):
            result = screen_scenario(
                material,
                unit=self.unit,
                screeners=self.screeners,
                prompt=prompt,
                seed=self.payload["seed"],
                chosen={screener: indexes},
                check=self.wanted,
            )
            failures += result.failures
            self.store(result, revision_ids, ends_unit=turn == len(chosen) and not failures)
        if failures:
            raise failures[0]

    def store(self, result: ScreeningResult, revision_ids: list[str], *, ends_unit: bool) -> None:
        with transaction.atomic():
            lock_rows(Family, result.material.records[0]["family_id"])
            wanted = self.wanted()
            result.readings = [
                each for each in result.readings if (each.screener.name, revision_ids[each.index]) in wanted
            ]
            read = {each.index: revision_ids[each.index] for each in result.readings}
            earlier = self.screenings().order_by("created_at").values_list("revision__item", "screener", "answers")
            indexes = {owner_of(revision_id): index for index, revision_id in read.items()}
            answers = {(indexes[item], name): each for item, name, each in earlier if item in indexes}
            screenings, flags = result.rows(read, earlier_answers=answers)
            Insert(screenings).run()
            raise_flags(flags)
            if ends_unit:
                chosen = {each for planned in self.chosen.values() for each in planned}
                left_out = [owner_of(each) for each in self.payload["items"] if each in chosen and each in self.lapsed]
                # One outcome whatever was found: a job's counts are shown to leads who must stay blind.
                finish(self.unit, {"outcome": UnitOutcome.SCREENED} | ({"left_out": left_out} if left_out else {}))


def screen_items(unit: Unit) -> None:
    _Work(unit).run()
