"""Whether a unit's work is still wanted. The bank changes while a job waits, and other jobs may do the same work."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from accounts.models import Project
from annotation.enums import Status, Variant
from annotation.lineage import stale
from annotation.models import Item, ItemRevision
from generation.models import Candidate, Fate, Measurement
from jobs.enums import JobState, Kind, UnitOutcome, UnitState
from jobs.errors import PassedOver
from jobs.models import Job, Unit
from jobs.units import finish
from sombench_core.db import chunks, lock_rows
from sombench_core.ids import owner_of

CELL = ("current__paradigm__code", "current__scenario_revision__perspective", "current__scenario_revision__length")


def cell_of(payload: dict[str, Any]) -> tuple[str, str, str]:
    return payload["paradigm"], payload["perspective"], payload["length"]


def live_originals(project_id: int) -> QuerySet[Item]:
    return Item.objects.filter(project=project_id, scenario__variant=Variant.ORIGINAL).exclude(status=Status.DISCARDED)


def current_variants(parents: QuerySet[Item]) -> QuerySet[Item]:
    """The variants of these items that aren't discarded, and whose scenario has no stale item."""
    revisions = ItemRevision.objects.filter(item__in=parents.values("pk")).values("pk")
    live = Item.objects.filter(parent__in=revisions).exclude(status=Status.DISCARDED)
    return live.exclude(scenario__in=stale(live).values("scenario"))


def lapsed_parents(revision_ids: Sequence[str]) -> dict[str, UnitOutcome]:
    """Those that are no parents any more, by revision id. Changed means that a variant would be stale at birth."""
    lapsed = {}
    for chunk in chunks(revision_ids):
        rows = ItemRevision.objects.filter(pk__in=chunk).values_list(
            "pk",
            "item__status",
            "item__set_aside",
            "fingerprint",
            "item__current__fingerprint",
            "reference",
            "item__current__reference",
        )
        for pk, status, set_aside, content, content_now, reference, reference_now in rows:
            # A variant would give a catch item away.
            if status == Status.DISCARDED or set_aside:
                lapsed[pk] = UnitOutcome.PARENT_DISCARDED
            elif (content, reference) != (content_now, reference_now):
                lapsed[pk] = UnitOutcome.PARENT_CHANGED
    return lapsed


class Need:
    """What one unit is to make. Units of one kind with the same label make the same thing."""

    # How many of it are wanted; None for as many as are asked for.
    wanted: int | None = 1

    def __init__(self, unit: Unit) -> None:
        self.unit, self.job, self.payload = unit, unit.job, unit.payload

    def parents(self) -> list[str]:
        """The revisions to work from, without the discarded ones. Raises PassedOver if they won't do."""
        planned = self.payload.get("revisions", [])
        lapsed = lapsed_parents(planned)
        if UnitOutcome.PARENT_CHANGED in lapsed.values():
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        if planned and len(lapsed) == len(planned):
            raise PassedOver(UnitOutcome.PARENT_DISCARDED)
        return [each for each in planned if each not in lapsed]

    def made(self) -> int:
        raise NotImplementedError

    def rivals(self) -> QuerySet[Unit]:
        at_work = Unit.objects.filter(state=UnitState.RUNNING, leased_until__gt=timezone.now(), label=self.unit.label)
        alike = at_work.filter(job__project=self.job.project_id, job__kind=self.job.kind, job__state=JobState.RUNNING)
        return alike.exclude(pk=self.unit.pk).select_related("job")

    def check(self) -> list[str]:
        """Returns the parents, or raises PassedOver. Ask before paying, and again in the transaction that commits."""
        parents = self.parents()
        if self.wanted and self.made() >= self.wanted:
            raise PassedOver(UnitOutcome.ALREADY_MADE)
        return parents

    def stands(self) -> bool:
        try:
            self.check()
        except PassedOver:
            return False
        return True

    def _left_to_rivals(self) -> bool:
        if not self.wanted:
            return False
        at_work = sum(need_of(rival).stands() for rival in self.rivals())
        return bool(at_work) and at_work + self.made() >= self.wanted

    def take_on(self) -> list[str]:
        """As `check`, at the unit's start. It also gives way to a unit that is paying for the same thing now."""
        parents = self.check()
        if self._left_to_rivals():
            # Asked again and ended under the lock, or two that start together would each give way to the other.
            with transaction.atomic():
                lock_rows(Project, self.job.project_id)
                if gives_way := self._left_to_rivals():
                    finish(self.unit, {"outcome": UnitOutcome.BEING_MADE})
            if gives_way:
                raise PassedOver(UnitOutcome.BEING_MADE)
            return self.check()
        return parents


@lru_cache(maxsize=64)
def _fill_to_of_an_old_job(job_id: str) -> int | None:
    """Version 0.1.0 didn't store whether a job fills empty cells. It is taken to, if all its cells were empty."""
    job = Job.objects.get(pk=job_id)
    planned = dict(job.units.values_list("label").annotate(Count("pk")).order_by())
    older = live_originals(job.project_id).filter(revisions__number=1, revisions__created_at__lt=job.created_at)
    filled = {" ".join(map(str, cell)) for cell in older.values_list(*CELL).distinct()}
    return None if filled & planned.keys() else max(planned.values())


class _Cell(Need):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        params = self.job.params
        self.wanted = params["fill_to"] if "fill_to" in params else _fill_to_of_an_old_job(self.job.pk)

    def made(self) -> int:
        # From the paradigm's revisions, or SQLite would walk the project's items.
        revisions = ItemRevision.objects.filter(
            paradigm__project=self.job.project_id,
            paradigm__code=self.payload["paradigm"],
            scenario_revision__perspective=self.payload["perspective"],
            scenario_revision__length=self.payload["length"],
        )
        items = Item.objects.filter(current__in=revisions.values("pk"), scenario__variant=Variant.ORIGINAL)
        return items.exclude(status=Status.DISCARDED).values("scenario").distinct().count()


class _Rewrite(Need):
    def made(self) -> int:
        parents = Item.objects.filter(scenario=owner_of(self.payload["scenario_revision"]))
        return int(current_variants(parents).filter(scenario__variant=self.payload["kind"]).exists())


class _Hardening(Need):
    def made(self) -> int:
        """An item that another job has put to the same panel meanwhile is done too, whatever came of it."""
        item_id = owner_of(self.payload["revisions"][0])
        if current_variants(Item.objects.filter(pk=item_id)).filter(scenario__variant=Variant.HARDENED).exists():
            return 1
        since = Measurement.objects.filter(
            revision=self.payload["revisions"][0], unit__label=item_id, created_at__gt=self.job.created_at
        )
        panels = since.values_list("unit__job__params", flat=True)
        return int(any(set(params["probes"]) == set(self.job.params["probes"]) for params in panels))


class _DraftRepair(Need):
    """A lead may want drafts from several writers, or a second one after reading the first."""

    def parents(self) -> list[str]:
        [revision_id] = super().parents()
        if not Item.objects.filter(current=revision_id, status=Status.NEEDS_REVISION).exists():
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        return [revision_id]

    def _same_writer(self, path: str) -> Q:
        return Q(**{f"{path}__params__writer": self.job.params["writer"]})

    def made(self) -> int:
        jobs = Job.objects.filter(project=self.job.project_id, kind=Kind.REPAIR, units__label=self.unit.label)
        drafts = Candidate.objects.filter(self._same_writer("unit__job"), unit__job__in=jobs, fate=Fate.DRAFT_REPAIR)
        return int(drafts.filter(created_at__gt=self.job.created_at).exists())

    def rivals(self) -> QuerySet[Unit]:
        return super().rivals().filter(self._same_writer("job"))


_NEEDS: dict[str, type[Need]] = {
    Kind.GENERATE: _Cell,
    Kind.REWRITE: _Rewrite,
    Kind.HARDEN: _Hardening,
    Kind.REPAIR: _DraftRepair,
}


def need_of(unit: Unit) -> Need:
    return _NEEDS[unit.job.kind](unit)
