"""The quality figures that a release's manifest keeps."""

from collections import defaultdict
from collections.abc import Container
from typing import Any

from accounts.models import Project
from review.exercises.summary import exercise_figures
from review.figures.agreement import RATED, Families, Units, agreement_of
from review.figures.project_tallies import ProjectTallies
from review.models import VoidedRevision
from sombench_core.intervals import Estimate


def _agreement(families: Families, *, on_verdicts: bool) -> dict[str, Any]:
    figures = agreement_of(families, on_verdicts=on_verdicts)
    return {name: value._asdict() if isinstance(value, Estimate) else value for name, value in figures.items()}


def quality_record(project: Project, item_ids: Container[str]) -> dict[str, Any]:
    """From every counted review of these items: of the failed ones, and of earlier revisions, too."""
    counted = ProjectTallies(project)
    rows = counted.rows(f"item_id, family_id, {RATED}, first_member, second_member, adjudicator, exposed")
    verdicts: Families = defaultdict(str)
    answers: Families = defaultdict(str)
    units, reviewers, adjudicators, exposed = Units(), [], [], 0
    for item_id, family, said, chosen, one, other, adjudicator, marks in rows:
        if item_id in item_ids:
            verdicts[family] += units[said]
            if units[chosen]:
                answers[family] += units[chosen]
            reviewers += [one, other]
            adjudicators += [adjudicator] if adjudicator else []
            exposed += marks
    everyone = [*reviewers, *adjudicators]
    voided = VoidedRevision.objects.filter(voiding__member__project=project).values_list("revision__item", flat=True)
    return {
        "team": {
            "reviewers": len(set(reviewers)),
            "adjudicators": len(set(adjudicators)),
            "scripted": len(counted.scripted.intersection(everyone)),
        },
        "reviews": {
            "total": len(everyone),
            "exposed": exposed,
            "scripted": sum(each in counted.scripted for each in everyone),
        },
        "voided_revisions": sum(item_id in item_ids for item_id in voided),
        "verdicts": _agreement(verdicts, on_verdicts=True),
        "answers": _agreement(answers, on_verdicts=False),
        "exercises": exercise_figures(project),
    }
