"""What a lead changes without touching content: drafts, holds, priority, discards and `meta`. All of it is audited."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Member
from annotation.changeset import changed_names
from annotation.content import clean_choice, clean_json
from annotation.enums import Status, Via
from annotation.episodes import with_other_turns
from annotation.exposure import record_exposure
from annotation.models import Discard, Family, Item
from annotation.status import SetStatus, change_status
from sombench_core.db import Insert, chunks, lock_rows
from sombench_core.errors import Conflict, Invalid
from sombench_core.text import clean_note

MAX_PRIORITY = 100


def _update(member: Member, item_ids: Sequence[str], where: Q, action: Action, note: str = "", **values: Any) -> int:
    """Sets `values` on those of the items that match `where`. Only a discard has a note.

    An episode is sent, held and given a priority whole.
    """
    count = 0
    if action != Action.ITEM_DISCARDED:
        item_ids = with_other_turns(item_ids)
    for chunk in chunks(item_ids, 200):
        items = Item.objects.filter(pk__in=chunk, project=member.project)
        with transaction.atomic():
            lock_rows(Family, *items.values_list("family_id", flat=True))
            changed = dict(items.filter(where).values_list("pk", "current_id"))
            if action == Action.ITEM_DISCARDED:
                Insert([Discard(revision_id=each, author=member.user, note=note) for each in changed.values()]).run()
            if "status" in values:
                count += change_status([SetStatus(values["status"], revision_id) for revision_id in changed.values()])
            else:
                count += Item.objects.filter(pk__in=changed).update(**values)
            Insert(
                [audit.event(action, actor=member.user, project=member.project, target=pk, **values) for pk in changed]
            ).run()
    return count


def set_hold(*, member: Member, item_ids: Sequence[str], held: bool) -> int:
    return _update(member, item_ids, ~Q(held=held), Action.ITEM_HELD if held else Action.ITEM_UNHELD, held=held)


def clean_priority(priority: int | None) -> int:
    if priority is None or abs(priority) > MAX_PRIORITY:
        raise Invalid({"priority": _("Give a whole number from −%(max)d to %(max)d.") % {"max": MAX_PRIORITY}})
    return priority


def act_on(*, member: Member, item_ids: Sequence[str], action: str, priority: int | None = None) -> int:
    """Returns how many items it changed."""
    if clean_choice(action, "action", ("send", "hold", "unhold", "priority"), required=True) == "send":
        return _update(member, item_ids, Q(status=Status.DRAFT), Action.ITEM_SENT, status=Status.IN_REVIEW)
    if action == "priority":
        priority = clean_priority(priority)
        return _update(member, item_ids, ~Q(priority=priority), Action.ITEM_PRIORITY, priority=priority)
    return set_hold(member=member, item_ids=item_ids, held=action == "hold")


def set_meta(*, member: Member, item: Item, meta: Any) -> None:
    if not isinstance(meta, dict):
        raise Invalid({"meta": _("This must be an object.")})
    meta = clean_json(meta, "meta")
    # Whether anything changes tells if the `meta` that was sent is the stored one, which is part of the key.
    record_exposure(viewer=member.user, revision_ids=[item.current_id], via=Via.API)
    if changed := changed_names(item.meta, meta):
        with transaction.atomic():
            Item.objects.filter(pk=item.pk).update(meta=meta)
            audit.record(Action.ITEM_META, actor=member.user, project=member.project, target=item.pk, fields=changed)


def discard(*, member: Member, item: Item, note: str) -> None:
    note = clean_note(note, required=True)
    with transaction.atomic():
        lock_rows(Family, item.family_id)
        earlier = Discard.objects.filter(revision_id=item.current_id).first()
        if earlier and (earlier.author_id, earlier.note) == (member.user_id, note):
            return
        unchanged = Item.objects.filter(pk=item.pk, current_id=item.current_id).exists()
        if not (unchanged and discard_all(member=member, item_ids=[item.pk], note=note)):
            raise Conflict(_("This item is already discarded, or has just changed."))


def discard_all(*, member: Member, item_ids: Sequence[str], note: str) -> int:
    note = clean_note(note, required=True)
    return _update(member, item_ids, ~Q(status=Status.DISCARDED), Action.ITEM_DISCARDED, note, status=Status.DISCARDED)
