"""Every change of an item's status after it is made. The tests fail on an UPDATE of the status from anywhere else."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import connection

from annotation.enums import QueuePlace, Status
from annotation.flags.giveaways import keep_giveaways
from annotation.flags.lineage import flag_variants
from sombench_core.ids import owner_of


class SetStatus(NamedTuple):
    """A lead, an outcome or a ruling gives this status to the item whose current revision this is."""

    status: str
    revision_id: str


class Revised(NamedTuple):
    """A new revision needs a new review, but a draft stays a draft.

    It does nothing if the old revision is no longer current, so of two editors who started from one revision only the
    first is stored. `undoes_discard` says whether the item must be discarded now, or must not be.
    """

    new_revision_id: str
    old_revision_id: str
    undoes_discard: bool


class SetAside(NamedTuple):
    """A family's items leave the bank to serve as a catch, or come back. Either way they are drafts."""

    family_id: str
    aside: bool


# A statement's parameters are its change's fields, in order.
STATEMENTS = {
    SetStatus: "UPDATE annotation_item SET status = %s WHERE current_id = %s",
    Revised: f"""
        UPDATE annotation_item SET current_id = %s, queue_place = {QueuePlace.REPAIRED.value},
          status = CASE WHEN status = 'draft' THEN 'draft' ELSE 'in_review' END
        WHERE current_id = %s AND (status = 'discarded') = %s AND NOT set_aside""",
    SetAside: """
        UPDATE annotation_item SET status = 'draft', set_aside = NOT set_aside
        WHERE family_id = %s AND set_aside <> %s""",
}


def change_status(changes: Sequence[SetStatus] | Sequence[Revised] | Sequence[SetAside]) -> int:
    """Call in a transaction that holds the locks of the items' families. Returns how many items it changed."""
    if not changes:
        return 0
    with connection.cursor() as cursor:
        cursor.executemany(STATEMENTS[type(changes[0])], changes)
        count = cursor.rowcount
    # Undoing a discard makes a revision, and `Changeset` keeps the flags of those.
    discards = [each for each in changes if isinstance(each, SetStatus) and each.status == Status.DISCARDED]
    discarded = [owner_of(each.revision_id) for each in discards]
    flag_variants(of=discarded)
    keep_giveaways(discarded)
    return count
