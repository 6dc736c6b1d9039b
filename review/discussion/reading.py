"""Who may read which message. A message is part of the key, so its text leaves only through `read`."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.models import Exposure, Item
from review.enums import SeatState
from review.models import Assignment, Message, MessageSight, Review
from review.rounds.seats import turns_in_hand, unfinished_seats
from sombench_core.db import Insert, chunks
from sombench_core.errors import Conflict, NotFound
from sombench_core.ids import number_of, owner_of


class Access(StrEnum):
    OPEN = "open"
    # The reader has a round to finish first.
    WITHHELD = "withheld"
    # These two have a price, so the reader is asked first.
    EXPOSES = "exposes"
    ENDS_CORRECTING = "ends_correcting"


def with_context(messages: QuerySet[Message]) -> list[Message]:
    """Oldest first, with all that the functions here read."""
    return list(messages.select_related("thread__assignment", "author__user").order_by("at", "pk"))


def _own_reviews(member: Member) -> QuerySet[Review]:
    return Review.objects.filter(answer__assignment__member=member).exclude(answer__assignment__state=SeatState.VOIDED)


def _items_in(member: Member, seats: Collection[Assignment]) -> set[str]:
    turns = turns_in_hand(member) if any(seat.is_episode for seat in seats) else set()
    return turns | {owner_of(each) for seat in seats for each in seat.revision_ids}


def verdicts_to_come(member: Member, item_ids: Collection[str]) -> bool:
    return not _items_in(member, list(unfinished_seats(member))).isdisjoint(item_ids)


def check_verdicts_in(member: Member, item_ids: Collection[str]) -> None:
    if verdicts_to_come(member, item_ids):
        raise Conflict(_("Your own verdicts on this are still to come. Finish that round first."))


def known_revision(member: Member, item: Item) -> str:
    """The latest revision that the member has finished with. Without one, the item's discussion isn't theirs."""
    known = list(_own_reviews(member).filter(answer__revision__item=item).values_list("answer__revision", flat=True))
    if member.is_lead or member.is_editor:
        known += item.exposures.filter(user=member.user).values_list("revision", flat=True)
    if member.is_lead and not (known and member.takes_seats):
        return item.current_id
    if not known:
        raise NotFound
    return max(known, key=number_of)


def comments_for(member: Member, item: Item) -> list[Message]:
    """Only a lead gets those on a later revision than they know: anyone else may yet be asked to solve it."""
    latest = number_of(known_revision(member, item))
    comments = Message.objects.filter(thread__item=item, thread__assignment=None)
    return with_context(comments if member.is_lead else comments.filter(revision__number__lte=latest))


def last_read(member: Member, family_ids: Collection[str]) -> dict[str, datetime]:
    """By item: when the member last read something new about it."""
    sights = MessageSight.objects.filter(member=member, message__thread__family__in=family_ids).order_by("at")
    return {
        item_id: sight.at
        for sight in sights.select_related("message__thread__assignment")
        for item_id in sight.message.thread.item_ids
    }


def _correctable(member: Member, family_ids: Collection[str]) -> set[str]:
    """The items in these families on which the member has a verdict, and has read nothing since."""
    read_at = last_read(member, family_ids)
    reviews = _own_reviews(member).filter(answer__assignment__family__in=family_ids)
    return {
        owner_of(revision_id)
        for revision_id, finished_at in reviews.values_list("answer__revision", "answer__assignment__finished_at")
        if finished_at and read_at.get(owner_of(revision_id), finished_at) <= finished_at
    }


def _tells_key(member: Member, message: Message) -> bool:
    return message.author_id != member.pk and not message.procedural


def access_to(member: Member, messages: Sequence[Message]) -> dict[str, Access]:
    """By message id. The caller has checked that the messages' threads are the member's to open."""
    access = {message.pk: Access.OPEN for message in messages}
    if not (keyed := [message for message in messages if _tells_key(member, message)]):
        return access
    seats = list(unfinished_seats(member))
    in_hand, at_work = _items_in(member, seats), any(seat.state == SeatState.OPEN for seat in seats)
    already = set(MessageSight.objects.filter(member=member, message__in=keyed).values_list("message", flat=True))
    unseen: set[str] = set()
    correctable: set[str] = set()
    if member.takes_seats or seats:
        unseen = {each for message in keyed for each in message.revision_ids}
        for chunk in chunks(sorted(unseen)):
            unseen -= set(
                Exposure.objects.filter(user=member.user, revision__in=chunk).values_list("revision", flat=True)
            )
        correctable = _correctable(member, {message.thread.family_id for message in keyed})
    for message in keyed:
        about = message.thread.item_ids
        exposes = not unseen.isdisjoint(message.revision_ids)
        # Those on other rounds wait too. Else the one that waits would tell that the round in hand is in doubt.
        if not in_hand.isdisjoint(about) or (exposes and at_work):
            access[message.pk] = Access.WITHHELD
        elif exposes:
            access[message.pk] = Access.EXPOSES
        elif message.pk not in already and not correctable.isdisjoint(about):
            access[message.pk] = Access.ENDS_CORRECTING
    return access


def read(member: Member, messages: Sequence[Message], *, via: Via, agreed: bool = False) -> dict[str, str | Access]:
    """By message id: its text, with the sight recorded, or why it stays closed. `agreed` accepts any price."""
    access = access_to(member, messages)
    allowed = set(Access) - {Access.WITHHELD} if agreed else {Access.OPEN}
    opened = [message for message in messages if access[message.pk] in allowed]
    if keyed := [message for message in opened if _tells_key(member, message)]:
        revision_ids = sorted({each for message in keyed for each in message.revision_ids})
        record_exposure(viewer=member.user, revision_ids=revision_ids, via=via)
        already = set(MessageSight.objects.filter(member=member, message__in=keyed).values_list("message", flat=True))
        if new := [MessageSight(member=member, message=each) for each in keyed if each.pk not in already]:
            with transaction.atomic():
                Insert(new, skip_existing=True).run()
    return {**access, **{message.pk: message.text for message in opened}}
