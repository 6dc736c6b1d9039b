"""The exercises in a few figures, for a release's record."""

from typing import Any

from accounts.models import Project
from review.enums import Purpose, SeatState
from review.exercises.audits import audits_of, findings_of
from review.exercises.catches import results_of
from review.models import Exercise


def _latest_audit(project: Project) -> dict[str, Any] | None:
    for exercise in audits_of(project):
        findings = findings_of(exercise)
        if findings.reviews:
            figures = findings.figures()
            counts = {name: figures[name] for name in ("population", "sampled", "audited", "flagged", "scripted")}
            return counts | dict(zip(("rate", "low", "high"), findings.rate, strict=True))
    return None


def _catches(project: Project) -> dict[str, int] | None:
    if not (results := results_of(project)):
        return None
    return {
        "served": len(results),
        "noticed": sum(each.noticed for each in results),
        "scripted": sum(each.scripted for each in results),
    }


def exercise_figures(project: Project) -> dict[str, Any]:
    taken = Exercise.objects.filter(
        project=project, purpose=Purpose.CALIBRATION, scenarios__rounds__assignments__state=SeatState.DONE
    )
    return {
        "calibrations": taken.distinct().count(),
        "catches": _catches(project),
        "audit": _latest_audit(project),
    }
