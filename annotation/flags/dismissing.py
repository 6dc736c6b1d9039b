"""A lead says that a flag is no fault."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.enums import Action
from accounts.models import Member
from annotation.content import clean_choice
from annotation.enums import ANY_FLAG, FlagClosure, FlagKind, Via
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


def dismiss(member: Member, item_ids: Sequence[str], kind: str, note: str, *, via: Via = Via.PAGE) -> int:
    """Closes these items' open flags of one kind, or of `any`. Returns how many it closed."""
    kind = clean_choice(kind, "kind", [*FlagKind.values, ANY_FLAG], required=True)
    note = clean_note(note, required=True)
    flags = open_flags() if kind == ANY_FLAG else open_flags().filter(kind=kind)
    count = 0
    for chunk in chunks(item_ids):
        items = Item.objects.filter(pk__in=chunk, project=member.project)
        # The count tells whether an item had such a flag, which is part of its key.
        record_exposure(viewer=member.user, revision_ids=list(items.values_list("current_id", flat=True)), via=via)
        count += dismiss_flags(member=member, flags=flags.filter(item__in=items), note=note)
    return count
