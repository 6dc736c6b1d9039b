"""Giving a reviewer an answer to score. They see what a judge saw: no model's name, and nobody's marks."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import check_role
from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Via
from annotation.keys import reveal
from evaluation.asking.points import rubric_in_run
from evaluation.asking.reading import read_open_answer
from evaluation.asking.rubric import CRITERIA, path_of, without_model_names
from evaluation.models import Marking, SampledAnswer
from evaluation.runs.protocol import Protocol
from evaluation.runs.records import conversations_for
from review.enums import SeatState
from review.models import Voiding
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict, Forbidden, Invalid
from sombench_core.ids import new_id

MARKERS = 2


def unvoided_markings(project: Project) -> QuerySet[Marking]:
    """The markings that no voiding of their reviewer's work covers."""
    covering = Voiding.objects.filter(
        Q(since=None) | Q(since__lte=OuterRef("claimed_at__date")),
        member=OuterRef("member"),
        at__gte=OuterRef("claimed_at"),
    )
    return Marking.objects.filter(~Exists(covering), member__project=project)


def _offered(member: Member) -> QuerySet[SampledAnswer]:
    project = member.project
    leased = Q(claimed_at__gt=timezone.now() - timedelta(minutes=project.lease_minutes), member__paused=False)
    held = unvoided_markings(project).filter(Q(marked_at__isnull=False) | leased).values("answer")
    full = held.annotate(count=Count("pk")).filter(count__gte=MARKERS).values("answer")
    # The reference is a key. Seeing it would cost them a review seat that they hold in the same family.
    solving = member.assignments.filter(state=SeatState.OPEN).values("family")
    answers = SampledAnswer.objects.filter(judge_check__project=project, judge_check__closed_at=None)
    return answers.exclude(pk__in=full).exclude(markings__member=member).exclude(family__in=solving).order_by("pk")


def _in_hand(member: Member) -> Marking | None:
    unfinished = unvoided_markings(member.project).filter(member=member, marked_at=None)
    return unfinished.filter(answer__judge_check__closed_at=None).first()


def has_marking(member: Member) -> bool:
    return member.is_reviewer and not member.is_lead and bool(_in_hand(member) or _offered(member).exists())


@transaction.atomic
def claim_marking(member: Member) -> Marking | None:
    check_role(member, Role.REVIEWER)
    if member.is_lead:
        raise Forbidden(_("A lead can read the judges’ scores, and so can’t score these answers blind."))
    lock_rows(Project, member.project_id)
    if marking := _in_hand(member):
        return marking
    answer = _offered(member).first()
    return Marking.objects.create(id=new_id("mk"), answer=answer, member=member) if answer else None


def present_marking(marking: Marking) -> dict[str, Any]:
    answer = marking.answer
    [record] = reveal(viewer=marking.member.user, revision_ids=[answer.revision_id], via=Via.RUN)
    run, reply = answer.result.run, answer.result.reply
    names = [run.manifest["model"]["requested"], reply.served_model]
    rubric = list(rubric_in_run(run.item_set.items[answer.result.position], record, run.rubrics))
    for place, point in enumerate(record["points"]):
        rubric[place] = {**rubric[place], "point": point}
    said = read_open_answer(reply.text, reader=run.manifest["reader"], confidence=Protocol.of(run.manifest).confidence)
    so_far = {}
    if record["turn"]:
        earlier = conversations_for(run, [record], viewer=marking.member.user).before(record, answer.result.repeat)
        so_far = {"earlier": path_of(earlier or (), names), "turn": record["turn"], "event": record["event"]}
    return {
        "id": marking.pk,
        **so_far,
        **{name: record[name] for name in ("story", "language", "question", "reference")},
        "answer": without_model_names(said or "", names, record),
        "rubric": rubric,
        "scores": marking.scores,
    }


def submit_marks(*, marking: Marking, scores: object) -> None:
    """Stored once. Sending the same again changes nothing."""
    if (
        not isinstance(scores, list)
        or len(scores) != CRITERIA
        or any(type(each) is not int or not 0 <= each <= 2 for each in scores)
    ):
        raise Invalid({"scores": _("Give 0, 1 or 2 on each of the five criteria.")})
    # By a subquery: with a join, PostgreSQL wouldn't test `marked_at` again after waiting for another submit.
    wanted = SampledAnswer.objects.filter(judge_check__closed_at=None)
    waiting = Marking.objects.filter(pk=marking.pk, marked_at=None, answer__in=wanted)
    waiting.update(scores=scores, marked_at=timezone.now())
    marking.refresh_from_db(fields=["scores", "marked_at"])
    if marking.marked_at is None:
        raise Conflict(_("A lead has closed this check, so it takes no more marks."))
    if marking.scores != scores:
        raise Conflict(_("These marks are already submitted, and can't be changed."))
