"""What the bank and the unfinished jobs already hold, as a sample counts it."""

from collections import Counter
from typing import Any

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Project
from annotation.enums import Status
from annotation.models import Item, Scenario
from generation.plans import pending_payloads
from generation.variant_plans.sampling import Cell
from jobs.enums import Kind
from sombench_core.db import chunks
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of

_STORY = "current__scenario_revision"


def check_target(target: int | None, limit: int | None) -> None:
    if target is not None and target < 1:
        raise Invalid({"target": _("Give a whole number, at least 1.")})
    if target and limit:
        raise Invalid({"target": _("Give a target or a limit, not both.")})


def cell_columns(kind: str) -> tuple[str, ...]:
    """An item's columns that make its Cell. `kind` names the one that stands for the kind."""
    return "current__paradigm__code", kind, f"{_STORY}__perspective", f"{_STORY}__length"


def cell_from(labels: Any) -> Cell:
    return Cell._make(each or "" for each in labels)


def count_by_cell(items: QuerySet[Item], kind: str) -> Counter[Cell]:
    counts: Counter[Cell] = Counter()
    for *labels, count in items.values_list(*cell_columns(kind)).annotate(Count("pk")).order_by():
        counts[cell_from(labels)] += count
    return counts


def pending_by_family(project: Project) -> Counter[str]:
    """How many variant scenarios the unfinished jobs may yet add to each family."""
    payloads = (each for kind in (Kind.REWRITE, Kind.HARDEN) for each in pending_payloads(project, kind))
    parents = Counter(owner_of(each["scenario_revision"]) for each in payloads)
    counts: Counter[str] = Counter()
    for chunk in chunks(list(parents)):
        for pk, family_id in Scenario.objects.filter(pk__in=chunk).values_list("pk", "family_id"):
            counts[family_id] += parents[pk]
    return counts


def family_sizes(project: Project) -> Counter[str]:
    """In scenarios, since each takes two reviewers who are then exposed for the rest of the family."""
    live = project.items.exclude(status=Status.DISCARDED).values_list("family_id")
    return Counter(dict(live.annotate(Count("scenario", distinct=True)).order_by())) + pending_by_family(project)
