"""The released items that a person is offered to dispute. Nothing here holds a key, but for a turn's event."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from accounts.models import Member
from annotation.enums import Via
from annotation.keys import reveal
from annotation.models import Exposure, ItemRevision
from annotation.records import Record, keyless_record
from releases.models import ReleaseItem
from review.disputes.cases import list_cases
from review.disputes.rulings import ending_label
from review.enums import Purpose
from review.models import Answer
from sombench_core.ids import owner_of
from sombench_core.text import clean_text

MOST_FOUND = 20


def _own_answers(member: Member) -> QuerySet[Answer]:
    return Answer.objects.filter(assignment__member=member, assignment__finished_at__isnull=False)


def _entries_of(member: Member) -> QuerySet[ReleaseItem]:
    """Any, for a lead. For others, those of the items that they have judged or written."""
    entries = ReleaseItem.objects.filter(release__project=member.project)
    if member.is_lead and member.takes_seats:
        # They may yet be asked to play an episode, and a later turn is part of its key.
        seen = Exposure.objects.filter(user=member.user).values("item")
        return entries.filter(Q(revision__previous=None) | Q(revision__item__in=seen))
    if member.is_lead:
        return entries
    # An audit's items were released before it, and showing that would tell it from any other round.
    audits = Q(assignment__purpose=Purpose.AUDIT)
    judged = _own_answers(member).exclude(audits).values("revision__item")
    released_since = Q(revision__item__revisions__released_in__release__created_at__gt=F("assignment__finished_at"))
    audited = _own_answers(member).filter(audits & released_since).values("revision__item")
    wrote = Exposure.objects.filter(user=member.user, via=Via.WROTE).values("item")
    return entries.filter(Q(revision__item__in=judged) | Q(revision__item__in=wrote) | Q(revision__item__in=audited))


def _own_cases(member: Member) -> dict[str, dict[str, Any]]:
    """By item, the latest case that the member may know of."""
    cases = reversed(list_cases(member))
    return {each["item"]: each | {"status": ending_label(each["ending"], each["repair"])} for each in cases}


def find_disputable(member: Member, *, q: str = "", version: str = "", item: str = "") -> list[Record]:
    """The first few whose text has every word of `q`, each as its latest release, or `version`, has it."""
    entries = _entries_of(member)
    if version := clean_text(version, "version", limit=40):
        entries = entries.filter(release__version=version)
    if item := clean_text(item, "item", limit=48):
        entries = entries.filter(revision__item=item)
    matching = entries
    for term in clean_text(q, "q", limit=200).split():
        in_story = Q(revision__scenario_revision__story__icontains=term)
        in_item = Q(revision__question__icontains=term) | Q(revision__event__icontains=term)
        matching = matching.filter(in_story | in_item | Q(revision__item=term))
    first = matching.order_by("revision__item__position").values_list("revision__item", flat=True).distinct()
    item_ids = list(first[:MOST_FOUND])
    found = entries.filter(revision__item__in=item_ids).order_by("release__created_at")
    latest = {owner_of(pk): (pk, name) for pk, name in found.values_list("revision", "release__version")}
    revisions = ItemRevision.objects.select_related("scenario_revision").in_bulk([pk for pk, _name in latest.values()])
    if member.is_lead and not member.takes_seats:
        reveal(
            viewer=member.user, revision_ids=[pk for pk, each in revisions.items() if each.previous_id], via=Via.PAGE
        )
    cases = _own_cases(member) if latest else {}
    return [
        keyless_record(revisions[latest[pk][0]]) | {"version": latest[pk][1], "case": cases.get(pk)} for pk in item_ids
    ]


def disputable_in_rounds(member: Member, assignment_ids: Sequence[str]) -> dict[str, dict[str, Record]]:
    """By finished seat, then by item: those that are in a release, each with the question as it was asked."""
    released = _entries_of(member).filter(revision__item=OuterRef("revision__item"))
    answers = _own_answers(member).filter(Exists(released), assignment__in=assignment_ids).order_by("revision")
    rows = list(answers.values_list("assignment", "revision__item", "revision__question", "revision__turn"))
    cases = _own_cases(member) if rows else {}
    found: dict[str, dict[str, Record]] = defaultdict(dict)
    for assignment_id, item_id, question, turn in rows:
        found[assignment_id][item_id] = {"id": item_id, "question": question, "turn": turn, "case": cases.get(item_id)}
    return dict(found)
