"""Opening and listing cases. A case is an exercise's scenario that holds all the disputes of one revision."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from accounts import audit, inbox
from accounts.enums import Action, InboxKind, Role
from accounts.models import Member, Project
from annotation.enums import Via
from annotation.models import Exposure, Family, ItemRevision
from review.disputes.naming import may_read, name_of
from review.disputes.rulings import repairs_of, revisions_with_same_content
from review.enums import DisputeSource, Purpose
from review.exercises.creating import sole_exercise
from review.models import Dispute, ExerciseScenario, Ruling
from review.rounds.exercise_queue import stuck_cases
from sombench_core.db import lock_rows
from sombench_core.ids import new_id


def cases_of(project: Project) -> QuerySet[ExerciseScenario]:
    return ExerciseScenario.objects.filter(exercise__project=project, exercise__purpose=Purpose.DISPUTE)


@transaction.atomic
def add_dispute(
    *,
    member: Member,
    revision: ItemRevision,
    source: DisputeSource,
    reason: str,
    outsider: str = "",
    later_ids: list[str] | None = None,
) -> Dispute:
    """Sending the same again stores it once. `later_ids` are the turns that follow a turn in its release."""
    project = member.project
    lock_rows(Project, project.pk)
    lock_rows(Family, revision.item.family_id)
    case = cases_of(project).filter(disputes__revision__in=revisions_with_same_content(revision), ruling=None).first()
    if case is None:
        exercise = sole_exercise(member, Purpose.DISPUTE)
        case = exercise.scenarios.create(
            id=new_id("xs"),
            position=1 + (exercise.scenarios.aggregate(last=Max("position"))["last"] or 0),
            family_id=revision.item.family_id,
            scenario_revision_id=revision.scenario_revision_id,
            revision_ids=[revision.pk],
            later_ids=later_ids,
        )
    dispute, new = Dispute.objects.get_or_create(
        case=case, revision=revision, source=source, entered_by=member.user, outsider=outsider, reason=reason
    )
    if new:
        audit.record(Action.DISPUTED, actor=member.user, project=project, target=revision.item_id)
        inbox.tell(set(inbox.holders_of(project.pk, Role.LEAD)) - {member.pk}, InboxKind.DISPUTE, case.pk)
        # To an adjudicator a dispute looks like any other round. Whoever has seen its key can't take it.
        partial = project.members.filter(user__in=revision.item.exposures.exclude(user=None).values("user"))
        inbox.nudge(
            project.pk, Role.ADJUDICATOR, InboxKind.ADJUDICATION, but=[member.pk, *partial.values_list("pk", flat=True)]
        )
    return dispute


def list_cases(viewer: Member, via: Via | None = None) -> list[dict[str, Any]]:
    """Newest first, with no key. A lead gets every case, and anyone else those that they raised, with their reasons.

    A later turn is named to someone who has seen it. With `via`, also to a lead who takes no seats, as a sight.
    """
    disputes = Dispute.objects.filter(case__in=cases_of(viewer.project)).select_related("revision", "case")
    by_case: dict[str, list[Dispute]] = defaultdict(list)
    for dispute in (disputes if viewer.is_lead else disputes.filter(entered_by=viewer.user)).order_by("pk"):
        by_case[dispute.case_id].append(dispute)
    rulings = list(Ruling.objects.filter(project=viewer.project).select_related("revision__item"))
    endings, repairs = {ruling.case_id: ruling.ending for ruling in rulings}, repairs_of(rulings)
    stuck = stuck_cases(viewer.project)
    later = [each[0].revision for each in by_case.values() if each[0].revision.previous_id]
    if via and viewer.is_lead:
        may_read(viewer, [each.pk for each in later], via)
    turns = {each.item_id for each in later}
    seen = set(Exposure.objects.filter(user=viewer.user, item__in=turns).values_list("item", flat=True))
    return [
        {
            "id": case_id,
            "number": first.case.position,
            "item": first.revision.item_id,
            "revision": first.revision.number,
            **name_of(first.revision, readable=first.revision.item_id in seen),
            "opened_at": first.at,
            "disputes": 1 + len(others),
            **({} if viewer.is_lead else {"reason": "\n".join(each.reason for each in (first, *others))}),
            "ending": endings.get(case_id),
            "repair": repairs.get(case_id),
            "nobody_can_take": case_id in stuck,
        }
        for case_id, (first, *others) in reversed(by_case.items())
    ]
