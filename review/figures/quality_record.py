"""The quality figures that a release's manifest keeps."""

from collections import defaultdict
from collections.abc import Container
from typing import Any

from accounts.models import Project
from review.enums import Purpose, SeatState
from review.exercises.audits import audits_of, findings_of
from review.exercises.catches import catch_results
from review.figures.agreement import RATED, Families, Units, agreement_of
from review.figures.project_tallies import ProjectTallies
from review.models import VoidedRevision
from sombench_core.intervals import Estimate


def _agreement(families: Families, *, on_verdicts: bool) -> dict[str, Any]:
    figures = agreement_of(families, on_verdicts=on_verdicts)
    return {name: value._asdict() if isinstance(value, Estimate) else value for name, value in figures.items()}


def _latest_audit(project: Project) -> dict[str, Any] | None:
    for exercise in audits_of(project):
        findings = findings_of(exercise)
        if findings.reviews:
            figures = findings.figures()
            counts = {name: figures[name] for name in ("population", "sampled", "audited", "flagged", "scripted")}
            return counts | dict(zip(("rate", "low", "high"), findings.rate, strict=True))
    return None


def _exercises(project: Project) -> dict[str, Any]:
    taken = project.exercises.filter(purpose=Purpose.CALIBRATION, scenarios__rounds__assignments__state=SeatState.DONE)
    results = catch_results(project)
    catches = {"served": len(results)} | {name: sum(each[name] for each in results) for name in ("noticed", "scripted")}
    return {
        "calibrations": taken.distinct().count(),
        "catches": catches if results else None,
        "audit": _latest_audit(project),
    }


def quality_record(project: Project, item_ids: Container[str]) -> dict[str, Any]:
    """From every counted review of these items, including those of failed items and earlier revisions."""
    tallies = ProjectTallies(project)
    rows = tallies.rows(f"item_id, family_id, {RATED}, first_member, second_member, adjudicator, exposed")
    verdicts: Families = defaultdict(str)
    answers: Families = defaultdict(str)
    units, reviewers, adjudicators, exposed = Units(), [], [], 0
    for item_id, family, verdict_pair, answer_pair, one, other, adjudicator, exposed_reviews in rows:
        if item_id in item_ids:
            verdicts[family] += units[verdict_pair]
            if units[answer_pair]:
                answers[family] += units[answer_pair]
            reviewers += [one, other]
            adjudicators += [adjudicator] if adjudicator else []
            exposed += exposed_reviews
    everyone = [*reviewers, *adjudicators]
    voided = VoidedRevision.objects.filter(voiding__member__project=project).values_list("revision__item", flat=True)
    return {
        "team": {
            "reviewers": len(set(reviewers)),
            "adjudicators": len(set(adjudicators)),
            "scripted": len(tallies.scripted.intersection(everyone)),
        },
        "reviews": {
            "total": len(everyone),
            "exposed": exposed,
            "scripted": sum(each in tallies.scripted for each in everyone),
        },
        "voided_revisions": sum(item_id in item_ids for item_id in voided),
        "verdicts": _agreement(verdicts, on_verdicts=True),
        "answers": _agreement(answers, on_verdicts=False),
        "exercises": _exercises(project),
    }
