"""What pages, the API and commands say about a job. Never a payload or a result: they hold keys."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone

from jobs.enums import PASSED_OVER, Cause, JobState, UnitOutcome, UnitState, label_of
from jobs.models import Job, Unit, Worker

# The detail of these may quote what the model wrote.
_MAY_QUOTE_A_KEY = (Cause.BAD_REPLY, Cause.REFUSED)


@dataclass
class Progress:
    job: Job
    no_worker: bool
    units: dict[str, int] = field(default_factory=lambda: dict.fromkeys(UnitState.values, 0))
    outcomes: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return sum(self.units.values())

    @property
    def ended(self) -> int:
        return self.units[UnitState.DONE] + self.units[UnitState.FAILED]

    @property
    def passed_over(self) -> int:
        return sum(self.outcomes[outcome] for outcome in PASSED_OVER)

    @property
    def live(self) -> bool:
        """Calls in flight outlast a pause or a cancel."""
        return self.job.state == JobState.RUNNING or (self.units[UnitState.RUNNING] > 0 and not self.no_worker)

    @property
    def outcome_rows(self) -> list[tuple[str, int]]:
        return [(label_of(UnitOutcome, code), count) for code, count in self.outcomes.most_common()]

    @property
    def cause_rows(self) -> list[tuple[str, int]]:
        return [(label_of(Cause, code), count) for code, count in self.causes.most_common()]

    def summary(self) -> dict[str, Any]:
        return {
            "job": self.job.pk,
            "state": str(self.job.state),
            "units": self.units,
            "outcomes": dict(self.outcomes),
            "tokens": self.job.tokens,
            "cost": None if self.job.cost is None else float(self.job.cost),
        }

    def record(self) -> dict[str, Any]:
        job = self.job
        return {
            "id": job.pk,
            **self.summary(),
            "number": job.number,
            "kind": job.kind,
            "cause": job.cause,
            "detail": job.detail,
            "failures": dict(self.causes),
            "token_budget": job.token_budget,
            "unpriced_tokens": job.unpriced_tokens,
            "waits_for_worker": self.no_worker and job.state == JobState.RUNNING,
            "created_by": job.created_by.username if job.created_by else None,
            "created_at": job.created_at.isoformat(),
            "finished_at": job.finished_at.isoformat() if job.finished_at else None,
        }


def progress_of_all(jobs: Sequence[Job]) -> list[Progress]:
    now = timezone.now()
    worker_runs = Worker.objects.filter(alive_until__gte=now).exists()
    found = {
        job.pk: Progress(job, no_worker=not worker_runs and (job.attended_until is None or job.attended_until < now))
        for job in jobs
    }
    groups = Unit.objects.filter(job__in=list(found)).values_list("job", "state", "outcome", "cause")
    for job_id, state, outcome, cause, count in groups.annotate(count=Count("pk")).order_by():
        found[job_id].units[state] += count
        if outcome:
            found[job_id].outcomes[outcome] += count
        if cause:
            found[job_id].causes[cause] += count
    return list(found.values())


def progress_of(job: Job) -> Progress:
    return progress_of_all([job])[0]


def failed_units(job: Job) -> QuerySet[Unit]:
    return job.units.filter(state=UnitState.FAILED).defer("payload", "result").order_by("number")


def failure_record(unit: Unit, *, blind: bool) -> dict[str, Any]:
    """`blind` is for a lead who also takes seats: even a server's error may echo the prompt."""
    detail = "" if blind or unit.cause in _MAY_QUOTE_A_KEY else unit.detail
    return {"number": unit.number, "label": unit.label, "cause": unit.cause, "detail": detail, "retries": unit.retries}
