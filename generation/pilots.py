"""What a lead needs to settle a pilot from its results: how its scenarios stand, and how to ask for it again."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.utils.http import urlencode

from annotation.enums import Status
from annotation.models import Batch
from annotation.scenario_listing import status_counts
from gateway.models import Endpoint
from generation.scenarios.cells import cell_of
from jobs.enums import Kind
from jobs.models import Job


def with_scenarios(units: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Gives each unit that added a scenario to the bank its id, and its items' statuses now."""
    added = {
        unit["number"]: each["scenario_id"] for unit in units for each in unit["candidates"] if each["scenario_id"]
    }
    statuses = status_counts(list(added.values()))
    scenarios = {
        number: {"id": pk, "statuses": statuses[pk], "is_discarded": statuses[pk].keys() == {Status.DISCARDED}}
        for number, pk in added.items()
        if statuses[pk]
    }
    return [unit | {"scenario": scenarios.get(unit["number"])} for unit in units]


def _batch_to_repeat(job: Job) -> list[str]:
    """The name that was typed, without the number that a repeat added to it. Empty if none was typed."""
    batches = Batch.objects.filter(project=job.project_id)
    for name in batches.filter(pk=job.params.get("batch")).values_list("name", flat=True):
        stem = re.sub(r" \(\d+\)$", "", name)
        if not re.fullmatch(r"model \d{4}-\d\d-\d\d \d\d:\d\d", stem):
            return [stem if batches.filter(name=stem).exists() else name]
    return []


def query_to_repeat(job: Job) -> str:
    """Fills in the form for new scenarios with a pilot's cells, models and batch name. Empty for other jobs."""
    if job.kind != Kind.GENERATE or not job.params.get("draft"):
        return ""
    cells = Counter(map(cell_of, job.units.values_list("payload", flat=True)))
    paradigms, perspectives, lengths = (sorted(set(each)) for each in zip(*cells, strict=True))
    names = Endpoint.objects.values_list("name", flat=True)
    values: dict[str, Any] = {
        "paradigm": paradigms,
        "perspective": perspectives if len(perspectives) == 1 else [],
        "length": lengths if len(lengths) == 1 else [],
        "per_cell": max(cells.values()),
        "writer": list(names.filter(pk=job.params["writer"])),
        "screener": list(names.filter(pk__in=job.params.get("screeners", []))),
        "batch": _batch_to_repeat(job),
        "draft": "on",
    }
    if job.params.get("episodes"):
        values |= {"episodes": "on", "turns": job.params["turns"] or [], "perspective": [], "length": []}
    return urlencode(values, doseq=True)
