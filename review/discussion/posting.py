"""Writing a message, and telling those who may read it."""

from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import inbox
from accounts.enums import InboxKind, Role
from accounts.models import InboxEntry, Member
from annotation.models import Family, Item
from review.activity import note_action
from review.discussion.reading import Access, access_to, check_verdicts_in, known_revision, verdicts_to_come
from review.enums import SeatState, Stage, Topic
from review.models import Assignment, Message, Thread
from sombench_core.db import lock_rows, placeholders, query
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import new_id, owner_of
from sombench_core.text import clean_note, printable

_FIRST_ENTRY: dict[str, InboxKind] = {
    Topic.QUESTION: InboxKind.QUESTION,
    Topic.SKIP: InboxKind.SKIP,
    Topic.CORRECTION: InboxKind.CORRECTION,
}
# Plain SQL, since every finished round asks it.
_COMMENTS_ON = """
    SELECT t.item_id, m.id FROM annotation_itemrevision r
      JOIN review_thread t ON t.item_id = r.item_id AND t.assignment_id IS NULL
      JOIN review_message m ON m.thread_id = t.id AND m.revision_id = r.id
    WHERE r.id IN ({}) AND m.author_id <> %(member)s
      AND NOT EXISTS (SELECT 1 FROM accounts_inboxentry e WHERE e.subject = m.id AND e.member_id = %(member)s)
    ORDER BY m.at"""


def _post(thread: Thread, author: Member, readers: Iterable[int], kind: InboxKind, **values: object) -> Message:
    # Back, and then Send, is a new form. A message can't be deleted, so the same words aren't stored twice in a row.
    last = thread.messages.order_by("at", "pk").last()
    if last and thread.messages.filter(pk=last.pk, author=author, **values).exists():
        return last
    message = Message.objects.create(id=new_id("ms"), thread=thread, author=author, **values)
    note_action(author.pk, message.at)
    inbox.tell(set(readers) - {author.pk}, kind, message.pk)
    return message


def tell_leads(assignment: Assignment, topic: Topic, text: str, item_id: str | None = None) -> Thread:
    """Opens a thread from a seat. Call it in the transaction of what it tells of."""
    thread = Thread.objects.create(
        id=new_id("th"), topic=topic, family_id=assignment.family_id, assignment=assignment, item_id=item_id
    )
    leads = inbox.holders_of(assignment.member.project_id, Role.LEAD)
    _post(thread, assignment.member, leads, _FIRST_ENTRY[topic], text=text)
    return thread


def ask(*, assignment: Assignment, text: object, item: str | None = None) -> Thread:
    """From any stage. The seat, its draft and its stage stay as they are."""
    words = clean_note(text, "text", required=True)
    if item and item not in map(owner_of, assignment.reached_ids):
        raise Invalid({"item": _("“%(item)s” isn't an item of this round.") % {"item": printable(item, 40)}})
    with transaction.atomic():
        asked = assignment.threads.filter(topic=Topic.QUESTION, item=item or None, messages__text=words).first()
        return asked or tell_leads(assignment, Topic.QUESTION, words, item or None)


def reply(*, member: Member, thread: Thread, text: object, procedural: bool = False) -> Message:
    """A lead's answer, or more words from the person who asked."""
    assert thread.assignment
    words, asker_id = clean_note(text, "text", required=True), thread.assignment.member_id
    leads = inbox.holders_of(member.project_id, Role.LEAD)
    if member.pk == asker_id:
        if procedural:
            raise Invalid({"procedural": _("Only the lead who answers can mark a reply as about procedure.")})
        with transaction.atomic():
            return _post(thread, member, leads, InboxKind.QUESTION, text=words)
    if verdicts_to_come(member, thread.item_ids) or set(access_to(member, list(thread.messages.all())).values()) != {
        Access.OPEN
    }:
        raise Conflict(_("Read the earlier messages before you reply."))
    with transaction.atomic():
        asked = InboxEntry.objects.filter(kind__in=_FIRST_ENTRY.values(), subject__in=thread.messages.values("pk"))
        inbox.mark_read(asked)  # the other leads needn't answer it too
        return _post(thread, member, [asker_id], InboxKind.ANSWER, text=words, procedural=procedural)


def _who_follows(item: Item, revision_id: str, thread: Thread) -> set[int]:
    """The leads, and of those who know this revision, its reviewers and whoever has written here."""
    seats = Assignment.objects.filter(round__entries__revision=revision_id)
    finished = seats.filter(answers__revision=revision_id, stage=Stage.DONE).exclude(state=SeatState.VOIDED)
    writers = thread.messages.filter(author__user__in=item.exposures.filter(revision=revision_id).values("user"))
    still_judging = seats.filter(state__in=[SeatState.OPEN, SeatState.TAKEN_OVER]).exclude(stage=Stage.DONE)
    return {
        *inbox.holders_of(item.project_id, Role.LEAD),
        *finished.values_list("member_id", flat=True),
        *writers.values_list("author_id", flat=True),
    } - set(still_judging.values_list("member_id", flat=True))


def tell_of_comments(finished: Assignment) -> None:
    """Of those written while this person's verdicts were still to come, the last on each item."""
    listed, ids = placeholders(finished.revision_ids)
    found = query(_COMMENTS_ON.format(listed), ids | {"member": finished.member_id})
    for message_id in dict(found).values():
        inbox.tell([finished.member_id], InboxKind.COMMENT, message_id)


def comment(*, member: Member, item: Item, text: object) -> Message:
    words = clean_note(text, "text", required=True)
    check_verdicts_in(member, [item.pk])
    revision_id = known_revision(member, item)
    with transaction.atomic():
        lock_rows(Family, item.family_id)
        thread, _created = Thread.objects.get_or_create(
            item=item, assignment=None, defaults={"id": new_id("th"), "topic": Topic.ITEM, "family_id": item.family_id}
        )
        readers = _who_follows(item, revision_id, thread)
        return _post(thread, member, readers, InboxKind.COMMENT, text=words, revision_id=revision_id)
