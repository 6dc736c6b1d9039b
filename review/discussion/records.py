"""Threads as their reader may see them. Pages and the API get these, and never the rows behind them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from accounts import inbox
from accounts.models import Member
from annotation.enums import Via
from annotation.models import Item
from annotation.records import Record
from review.discussion.reading import Access, read, with_context
from review.enums import Topic
from review.models import Assignment, Message, Thread


def _names(member: Member, messages: Sequence[Message]) -> dict[int, str]:
    """Leads are named, and see names. Others are numbered, as reviews are unnamed to all but the leads."""
    authors = {message.author_id: message.author for message in messages}
    unnamed = [pk for pk, author in authors.items() if not (member.is_lead or author.is_lead or pk == member.pk)]
    numbered = {pk: _("Colleague %(number)d") % {"number": number} for number, pk in enumerate(unnamed, 1)}
    return {pk: author.user.username for pk, author in authors.items()} | numbered


def message_records(member: Member, messages: Sequence[Message], *, via: Via, agreed: bool = False) -> list[Record]:
    """One that stays closed has no text and no author, and `closed` says why."""
    texts, names = read(member, messages, via=via, agreed=agreed), _names(member, messages)
    records = []
    for message in messages:
        text = texts[message.pk]
        record = {"id": message.pk, "at": message.at, "own": message.author_id == member.pk}
        if isinstance(text, Access):
            records.append(record | {"closed": text.value, "text": None})
        else:
            said = {"text": text, "author": names[message.author_id], "procedural": message.procedural}
            records.append(record | said | {"closed": None})
    inbox.mark_read(member.inbox.filter(subject__in=[each["id"] for each in records if not each["closed"]]))
    return records


def why_closed(records: Sequence[Record]) -> str | None:
    """The strongest reason for which some of these messages aren't shown."""
    reasons = {each["closed"] for each in records}
    return next((each.value for each in Access if each in reasons), None)


def thread_record(member: Member, thread: Thread, *, via: Via, agreed: bool = False) -> dict[str, Any]:
    messages = with_context(thread.messages.all())
    # Which item someone asks about hints at which is doubtful.
    records = message_records(member, messages, via=via, agreed=agreed)
    item_id = None if records[0]["closed"] else thread.item_id
    return {"id": thread.pk, "topic": thread.topic, "item": item_id, "messages": records, "closed": why_closed(records)}


def own_threads(assignment: Assignment, *, via: Via) -> list[dict[str, Any]]:
    """The newest first."""
    return [thread_record(assignment.member, each, via=via) for each in assignment.threads.order_by("-opened_at")]


def unanswered(lead: Member) -> QuerySet[Message]:
    """The last message of each question in which the person who asked has had the last word."""
    later = Message.objects.filter(thread=OuterRef("thread"), at__gt=OuterRef("at"))
    questions = Message.objects.filter(thread__topic=Topic.QUESTION, author__project=lead.project_id)
    return questions.filter(~Exists(later), author=F("thread__assignment__member")).exclude(author=lead)


def count_comments(item: Item) -> int:
    """It hints at a doubt, so show it only beside the item's reviews."""
    return Message.objects.filter(thread__item=item, thread__assignment=None).count()
