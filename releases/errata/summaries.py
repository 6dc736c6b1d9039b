"""Open disputes and errata, each with its question and its reason, for the pages that a lead passes on the way.

A reason is part of the key. These pages give no warning first, so `with_reasons` decides who gets one.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from accounts.models import Member, Project
from annotation.enums import Via
from annotation.models import ItemRevision
from releases.errata.entries import AFFECTING, rulings_on
from releases.errata.fates import episode_fates
from releases.models import Release
from review.disputes.cases import cases_of
from review.disputes.naming import may_read, name_of
from review.disputes.rulings import ending_label, repairs_of, same_content
from review.models import Dispute, ExerciseScenario, Ruling
from sombench_core.ids import owner_of

_NEWEST = 5


class CaseSummary(NamedTuple):
    """An open case with its first objection, or a ruling with the adjudicator's note."""

    case: str
    revision: ItemRevision
    reason: str
    ruling: Ruling | None = None
    objections: int | None = None
    number: int | None = None  # an erratum's, in one release


def _open_cases(project: Project) -> QuerySet[ExerciseScenario]:
    return cases_of(project).filter(ruling=None)


def open_disputes(project: Project, limit: int | None = None) -> list[CaseSummary]:
    """Newest first."""
    cases = _open_cases(project).annotate(first=Min("disputes"), objections=Count("disputes")).order_by("-position")
    objections = dict(cases.values_list("first", "objections")[:limit])
    first = Dispute.objects.select_related("revision").in_bulk(objections)
    return [
        CaseSummary(first[pk].case_id, first[pk].revision, first[pk].reason, objections=count)
        for pk, count in objections.items()
    ]


def _of_ruling(ruling: Ruling, number: int | None = None) -> CaseSummary:
    return CaseSummary(ruling.case_id, ruling.revision, ruling.review.note, ruling, number=number)


def latest_rulings(project: Project, limit: int | None = None) -> list[CaseSummary]:
    rulings = project.rulings.select_related("revision__item", "review__answer__assignment__member__user").order_by(
        "-number"
    )
    return [_of_ruling(ruling) for ruling in rulings[:limit]]


def release_errata(release: Release) -> list[CaseSummary]:
    return [_of_ruling(ruling, number) for number, (ruling, _held) in enumerate(rulings_on(release), 1)]


def _about(cases: Sequence[CaseSummary], revision_ids: Iterable[str]) -> list[CaseSummary]:
    """Those whose item is among these revisions with the same story, question, options and key."""
    disputed = {case.revision.item_id for case in cases}
    revisions = ItemRevision.objects.in_bulk([each for each in revision_ids if owner_of(each) in disputed])
    held = {revision.item_id: revision for revision in revisions.values()}
    return [case for case in cases if (now := held.get(case.revision.item_id)) and same_content(now, case.revision)]


def release_disputes(release: Release) -> list[CaseSummary]:
    disputed = _open_cases(release.project).values("disputes__revision__item")
    held = release.entries.filter(revision__item__in=disputed).values_list("revision_id", flat=True)
    return _about(open_disputes(release.project), held)


def unsettled(project: Project, revision_ids: Collection[str]) -> dict[str, list[CaseSummary]]:
    """For a freeze of these revisions: the disputes that are open, and the errata that they would carry unchanged."""
    last: dict[str, CaseSummary] = {}
    for case in _about(latest_rulings(project), revision_ids):
        last.setdefault(case.revision.item_id, case)
    return {
        "open_disputes": _about(open_disputes(project), revision_ids),
        "errata": [case for case in last.values() if case.ruling and case.ruling.ending in AFFECTING],
    }


def _ruling_fields(ruling: Ruling) -> dict[str, Any]:
    adjudicator = ruling.review.answer.assignment.member.user
    return {"day": timezone.localdate(ruling.at).isoformat(), "scripted": adjudicator.is_scripted}


def with_reasons(lead: Member | None, cases: Sequence[CaseSummary], via: Via) -> list[dict[str, Any]]:
    """No `lead` means the operator. A reason that is withheld is None."""
    if not cases:
        return []
    readable = may_read(lead, list({case.revision.pk for case in cases}), via)
    repairs = repairs_of(case.ruling for case in cases if case.ruling)
    # What becomes of an episode tells where the turn stands in it.
    placed = [case for case in cases if case.revision.pk in readable or not case.revision.previous_id]
    fates = episode_fates(case.ruling for case in placed if case.ruling)
    return [
        {
            "case": case.case,
            "item": case.revision.item_id,
            **name_of(case.revision, readable=case.revision.pk in readable),
            "reason": case.reason if case.revision.pk in readable else None,
            "ending": case.ruling and case.ruling.ending,
            "status": ending_label(case.ruling.ending if case.ruling else None, repairs.get(case.case)),
            **(_ruling_fields(case.ruling) if case.ruling else {"objections": case.objections}),
            **({"episode": str(fates[case.case].label)} if case.case in fates else {}),
            **({"number": case.number} if case.number else {}),
        }
        for case in cases
    ]


def _cards(lead: Member, disputes: Sequence[CaseSummary], errata: Sequence[CaseSummary]) -> dict[str, Any]:
    shown = with_reasons(lead, [*disputes, *errata], Via.PAGE)
    return {"disputes": shown[: len(disputes)], "errata": shown[len(disputes) :]}


def project_cases(lead: Member) -> dict[str, Any]:
    """For the home page: the newest few of each kind, and how many there are."""
    project = lead.project
    counts = {"dispute_count": _open_cases(project).count(), "errata_count": project.rulings.count()}
    return counts | _cards(lead, open_disputes(project, _NEWEST), latest_rulings(project, _NEWEST))


def release_cases(lead: Member, release: Release) -> dict[str, Any]:
    """The same for a release's page."""
    disputes, errata = release_disputes(release), release_errata(release)[::-1]
    counts = {"dispute_count": len(disputes), "errata_count": len(errata)}
    return counts | _cards(lead, disputes[:_NEWEST], errata[:_NEWEST])
