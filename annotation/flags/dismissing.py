"""A lead says that a flag is no fault."""

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.enums import Action
from accounts.models import Member
from annotation.enums import ANY_FLAG, FlagClosure, Via
from annotation.exposure import record_exposure
from annotation.flags.raising import close_flags, open_flags
from annotation.flags.withholding import withheld_items
from annotation.models import Family, Flag, Item
from sombench_core.db import chunks, lock_rows
from sombench_core.text import clean_note


def dismiss_flags(*, member: Member, flags: QuerySet[Flag], note: str) -> int:
    """Returns how many were still open. A page passes those that it showed, so one raised since then stays open."""
    note = clean_note(note, required=True)
    count = 0
    for chunk in chunks(list(flags.exclude(item__in=withheld_items(member)).values_list("pk", flat=True))):
        chosen = open_flags().filter(pk__in=chunk, item__project=member.project)
        with transaction.atomic():
            lock_rows(Family, *chosen.values_list("item__family", flat=True))
            if closed := close_flags(chosen, FlagClosure.DISMISSED, by=member.user, note=note):
                # A lead who takes seats reads the audit log, so it names neither the items nor the kinds.
                audit.record(Action.FLAGS_DISMISSED, actor=member.user, project=member.project, flags=closed)
            count += closed
    return count


def dismiss_kind(*, member: Member, item: Item, kind: str, note: str) -> int:
    """Dismisses the item's open flags of one kind, or of `any`. Returns how many there were."""
    note = clean_note(note, required=True)
    # The count tells whether the item had such a flag, which is part of its key.
    record_exposure(viewer=member.user, revision_ids=[item.current_id], via=Via.API)
    flags = item.flags.all() if kind == ANY_FLAG else item.flags.filter(kind=kind)
    return dismiss_flags(member=member, flags=flags, note=note)
