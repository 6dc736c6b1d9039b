"""Finding a run, and runs as a list shows them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet

from accounts.models import Project
from evaluation.enums import AnswerOutcome
from evaluation.models import Result, Run
from sombench_core.errors import NotFound
from sombench_core.text import is_storable


def find_run(run_id: str, project: Project | None = None) -> Run:
    runs = Run.objects.select_related("project", "job", "item_set__release")
    run = runs.filter(pk=run_id, **({"project": project} if project else {})).first() if is_storable(run_id) else None
    if run is None:
        raise NotFound
    return run


def runs_of(project: Project) -> QuerySet[Run]:
    return project.runs.select_related("job").defer("rubrics", "job__params")


def run_records(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """A trial's score is left out, since it counts as keys."""
    counts = Result.objects.filter(run__in=runs).exclude(outcome=AnswerOutcome.UNSCORED).values_list("run")
    right = Count("pk", filter=Q(outcome=AnswerOutcome.CORRECT))
    found = {pk: (scored, correct) for pk, scored, correct in counts.annotate(scored=Count("pk"), right=right)}
    records = []
    for run in runs:
        manifest, (scored, correct) = run.manifest, found.get(run.pk, (0, 0))
        records.append(
            {
                "id": run.pk,
                "model": run.name,
                "requested": manifest["model"]["requested"],
                "release": (manifest["release"] or {}).get("version"),
                "verified": manifest["verified"],
                "protocol": manifest["protocol"],
                "judges": [judge["name"] for judge in manifest["judges"]],
                "follows": (manifest["follows"] or {}).get("run"),
                "job": run.job_id,
                "state": run.job.state,
                "answers": manifest["items"] * manifest["protocol"]["repeats"],
                "scored": scored,
                "accuracy": correct / scored if scored and not run.is_trial else None,
                "withdrawn": run.withdrawn_at is not None,
                "withdrawn_reason": run.withdrawn_reason,
                "created_at": run.created_at,
            }
        )
    return records
