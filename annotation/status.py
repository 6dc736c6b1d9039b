"""Every change of an item's status after it is made. The tests fail on an UPDATE of the status from anywhere else."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import connection

from annotation.enums import QueuePlace
from annotation.episodes import live_turns
from annotation.flags.giveaways import keep_giveaways
from annotation.flags.lineage import flag_variants
from annotation.models import Item
from sombench_core.db import chunks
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


class TakeAlong(NamedTuple):
    """An earlier turn of its episode is discarded, so nobody could reach this one."""

    earlier_revision_id: str
    item_id: str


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
    TakeAlong: "UPDATE annotation_item SET status = 'discarded', discarded_with_id = %s WHERE id = %s",
    SetAside: """
        UPDATE annotation_item SET status = 'draft', set_aside = NOT set_aside
        WHERE family_id = %s AND set_aside <> %s""",
}


def _taken_along(revision_ids: Sequence[str]) -> list[TakeAlong]:
    """Each live turn after one of these, with the nearest of them."""
    found: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for chunk in chunks(revision_ids):
        turns = Item.objects.filter(current__in=chunk, scenario__is_episode=True)
        for scenario_id, turn, revision_id in turns.values_list("scenario", "current__turn", "current"):
            found[scenario_id].append((turn or 0, revision_id))
    return [
        TakeAlong(max(earlier)[1], item.pk)
        for scenario_id, turns in live_turns(found).items()
        for item in turns
        if (earlier := [each for each in found[scenario_id] if each[0] < (item.current.turn or 0)])
    ]


def change_status(changes: Sequence[SetStatus] | Sequence[Revised] | Sequence[SetAside]) -> int:
    """Call in a transaction that holds the locks of the items' families. Returns how many items it changed.

    Discarding a turn discards the turns after it too, which aren't counted.
    """
    if not changes:
        return 0
    with connection.cursor() as cursor:
        cursor.executemany(STATEMENTS[type(changes[0])], changes)
        count = cursor.rowcount
        discards = [each.revision_id for each in changes if isinstance(each, SetStatus) and each.status == "discarded"]
        if later_turns := _taken_along(discards):
            cursor.executemany(STATEMENTS[TakeAlong], later_turns)
    # Undoing a discard makes a revision, and `Changeset` keeps the flags of those.
    discarded = [*map(owner_of, discards), *(each.item_id for each in later_turns)]
    flag_variants(of=discarded)
    keep_giveaways(discarded)
    return count
