"""What a reader is told of a disputed item on a page that gives no warning. A later turn is part of a key."""

from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.enums import Via
from annotation.keys import reveal
from annotation.models import Exposure, ItemRevision
from review.rounds.seats import turns_in_hand, unfinished_seats
from sombench_core.db import chunks
from sombench_core.ids import owner_of


def may_read(lead: Member | None, revision_ids: list[str], via: Via) -> set[str]:
    """Records the sight, but never that of someone who could lose a seat by it, or the right to take one."""
    if not revision_ids:
        return set()
    user, seen = lead.user if lead else None, set[str]()
    for chunk in chunks(revision_ids):
        seen.update(Exposure.objects.filter(user=user, revision__in=chunk).values_list("revision_id", flat=True))
    # A lead whose other role was taken away may still have a round open.
    in_hand = set(unfinished_seats(lead).values_list("round__entries__item", flat=True)) if lead else set()
    if lead and (in_hand or lead.takes_seats):
        in_hand |= turns_in_hand(lead)
        return {each for each in seen if owner_of(each) not in in_hand}
    for chunk in chunks([each for each in revision_ids if each not in seen]):
        reveal(viewer=user, revision_ids=chunk, via=via)
    return set(revision_ids)


def name_of(revision: ItemRevision, *, readable: bool) -> dict[str, Any]:
    """Its question, and a turn's number and event, since turns often share a question. `readable` is about its key."""
    if revision.previous_id and not readable:
        return {"question": _("A later turn of an episode")}
    return {"question": revision.question} | ({"turn": revision.turn, "event": revision.event} if revision.turn else {})
