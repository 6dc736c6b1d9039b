"""A job before it starts: what it would do, and the one way to start it."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import Member, Project, User
from annotation.batches import new_batch
from annotation.enums import Via
from annotation.exposure import record_exposure
from gateway.endpoints import endpoint_named
from gateway.models import Endpoint
from generation import prompts
from generation.models import PromptVersion
from jobs.enums import JobState, UnitState
from jobs.models import Job, Unit
from jobs.starting import start_job
from sombench_core.errors import Conflict

MAX_SEED = 2**31 - 1
MAX_WIDTH = 64


def new_seed() -> int:
    return secrets.randbelow(MAX_SEED)


def coming(project: Project, kind: str, labels: Sequence[str] | None = None) -> list[dict[str, Any]]:
    """The payloads that running and paused jobs have yet to work. A new plan leaves these to them."""
    units = Unit.objects.filter(
        job__project=project, job__kind=kind, job__state__in=[JobState.RUNNING, JobState.PAUSED]
    )
    if labels is not None:
        units = units.filter(label__in=labels)
    return list(units.filter(state__in=[UnitState.WAITING, UnitState.RUNNING]).values_list("payload", flat=True))


@dataclass(frozen=True)
class JobRequest:
    """What every kind of job is told."""

    project: Project
    actor: User | None
    writer: str
    seed: int = field(default_factory=new_seed)
    draft: bool = False
    batch: str = ""
    token_budget: int | None = None

    @property
    def endpoint(self) -> Endpoint:
        return endpoint_named(self.writer, field="writer")

    @property
    def stays_blind(self) -> bool:
        member = Member.objects.filter(project=self.project, user=self.actor).first() if self.actor else None
        return bool(member and member.takes_seats)


@dataclass
class JobPlan:
    order: JobRequest
    kind: str
    handler: str
    units: list[tuple[str, dict[str, Any]]]
    items: int
    most_calls: int
    prompts: list[PromptVersion]
    # Makes a prompt like those that will be sent, and names the revisions whose keys it holds.
    sample: Callable[[], tuple[str, list[str]]]
    # Twice the endpoints' concurrency, so that a prompt is ready the moment that a call ends.
    width: int
    params: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    adds_items: bool = True

    def __post_init__(self) -> None:
        # A plan leaves a paused job's work to it, and nobody does that work until the job is resumed.
        paused = Job.objects.filter(project=self.order.project, kind=self.kind, state=JobState.PAUSED)
        if self.adds_items and (numbers := paused.order_by("number").values_list("number", flat=True)):
            message = _("Paused jobs of this kind: %(jobs)s. Their work waits until you resume or cancel them.")
            self.warnings.append(message % {"jobs": ", ".join(f"#{number}" for number in numbers)})

    @property
    def counts(self) -> dict[str, int]:
        """At most: what is rejected or not selected needs no seat."""
        scenarios = len(self.units)
        return {
            "scenarios": scenarios,
            "items": self.items,
            "review_seats": 2 * scenarios,
            "most_calls": self.most_calls,
        }

    def sample_prompt(self, via: Via) -> str:
        """Empty if there is nothing to do, or if it would show a key to someone who takes seats."""
        if not self.units:
            return ""
        text, revision_ids = self.sample()
        if revision_ids and self.order.stays_blind:
            return ""
        record_exposure(viewer=self.order.actor, revision_ids=revision_ids, via=via)
        return text

    def start(self, *, wake: bool = True) -> Job:
        order = self.order
        if not self.units:
            raise Conflict(" ".join([_("There is nothing to do."), *self.warnings]))
        params = {"writer": order.endpoint.pk, "seed": order.seed, "draft": order.draft, **self.params}
        with transaction.atomic():
            for prompt in self.prompts:
                prompts.keep(prompt)
            if self.adds_items:
                # The name says when, not what: people who must stay blind can read it.
                name = order.batch or f"model {timezone.localtime():%Y-%m-%d %H:%M}"
                batch = new_batch(project=order.project, actor=order.actor, name=name, kind=self.kind)
                batch.save(force_insert=True)
                params["batch"] = batch.pk
            return start_job(
                project=order.project,
                actor=order.actor,
                kind=self.kind,
                handler=self.handler,
                params=params,
                units=self.units,
                width=min(self.width, MAX_WIDTH),
                token_budget=order.token_budget,
                wake=wake,
            )
