"""Whether a unit's work is still wanted. The bank changes while a job waits, and other jobs may do the same work."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project
from generation.parent_items import lapsed_parents
from generation.writing.replacing import to_replace
from jobs.enums import JobState, UnitOutcome, UnitState
from jobs.errors import PassedOver, Stopped
from jobs.models import Job, Unit
from jobs.units import finish
from sombench_core.db import lock_rows


class UnitGoal:
    """What one unit is to make. Units of one kind with the same label make the same thing."""

    # How many of it are wanted in all. None means that the unit always adds one.
    target: int | None = 1

    def __init__(self, unit: Unit) -> None:
        self.unit, self.job, self.payload = unit, unit.job, unit.payload

    def parents(self) -> list[str]:
        """The revisions to work from, without the discarded ones. Raises PassedOver if one changed or none is left."""
        planned = self.payload.get("revisions", [])
        lapsed = lapsed_parents(planned)
        if UnitOutcome.PARENT_CHANGED in lapsed.values():
            raise PassedOver(UnitOutcome.PARENT_CHANGED)
        if planned and len(lapsed) == len(planned):
            raise PassedOver(UnitOutcome.PARENT_DISCARDED)
        return [each for each in planned if each not in lapsed]

    def count_made(self) -> int:
        raise NotImplementedError

    def rivals(self) -> QuerySet[Unit]:
        """The other units that are making the same thing now."""
        at_work = Unit.objects.filter(state=UnitState.RUNNING, leased_until__gt=timezone.now(), label=self.unit.label)
        alike = at_work.filter(job__project=self.job.project_id, job__kind=self.job.kind, job__state=JobState.RUNNING)
        return alike.exclude(pk=self.unit.pk).select_related("job")

    def check(self) -> list[str]:
        """Returns the parents, or raises PassedOver. Call it before each paid call, and in the final transaction."""
        parents = self.parents()
        if self.target and self.count_made() >= self.target:
            raise PassedOver(UnitOutcome.ALREADY_MADE)
        if self.payload.get("replaces"):
            if not to_replace(self.unit):
                raise PassedOver(UnitOutcome.SETTLED)
            # Other units may use a reply that was in flight at a cancel. This one would discard items.
            if Job.objects.filter(pk=self.job.pk, state=JobState.CANCELLED).exists():
                raise Stopped
        return parents

    def is_wanted(self) -> bool:
        try:
            self.check()
        except PassedOver:
            return False
        return True

    def _rivals_are_enough(self) -> bool:
        if not self.target:
            return False
        at_work = sum(type(self)(rival).is_wanted() for rival in self.rivals())
        return bool(at_work) and at_work + self.count_made() >= self.target

    def check_at_start(self) -> list[str]:
        """As `check`, but the unit also gives way to rivals that are already paying for the same thing."""
        parents = self.check()
        if self._rivals_are_enough():
            # Check again and finish under the lock, or two units that start together would both give way.
            with transaction.atomic():
                lock_rows(Project, self.job.project_id)
                if gives_way := self._rivals_are_enough():
                    finish(self.unit, {"outcome": UnitOutcome.BEING_MADE})
            if gives_way:
                raise PassedOver(UnitOutcome.BEING_MADE)
            return self.check()
        return parents
