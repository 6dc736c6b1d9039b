"""The turns after the last one that a seat plays. Stage 3 shows them, since a verdict can depend on them."""

from itertools import takewhile

from annotation.enums import Status
from annotation.episodes import live_turns
from annotation.models import Item, ItemRevision
from review.models import Assignment, Dispute, ExerciseScenario, RoundItem
from sombench_core.db import query
from sombench_core.ids import owner_of

_TO_BE_SOLVED_BLIND = (Status.DRAFT, Status.IN_REVIEW, Status.IN_ADJUDICATION)
# Most seats play to the end, and this one query is then all that runs under the write lock.
_EVER_WENT_ON = """
    SELECT 1 FROM annotation_item played JOIN annotation_item i ON i.scenario_id = played.scenario_id
      JOIN annotation_itemrevision r ON r.item_id = i.id
    WHERE played.id = %(item)s AND r.turn > %(turn)s LIMIT 1"""


def _as_they_followed(last: ItemRevision) -> list[ItemRevision]:
    """As they stand, or if `last` has been changed since, as they last stood after it."""
    scenario_id = last.item.scenario_id
    live = [item.current for item in live_turns([scenario_id])[scenario_id]]
    if last in live:
        return live[live.index(last) + 1 :]
    found = [last]
    revisions = ItemRevision.objects.filter(item__scenario=scenario_id).order_by("created_at", "number")
    while following := revisions.filter(previous=found[-1]).last():
        found.append(following)
    return found[1:]


def _turns_after(assignment: Assignment) -> list[str]:
    """A dispute has them as they were released. Otherwise the round's own revisions come before any others."""
    last = assignment.shown_revisions[assignment.shown_ids[-1]]
    if not query(_EVER_WENT_ON, {"item": last.item_id, "turn": last.turn}):
        return []
    released = ExerciseScenario.objects.filter(rounds=assignment.round_id).values_list("later_ids", flat=True).first()
    if released is not None:
        return list(released)
    entries = RoundItem.objects.filter(round=assignment.round_id, revision__turn__gt=last.turn or 0)
    of_round = [entry.revision for entry in entries.select_related("revision")]
    taken = {each.item_id for each in of_round}
    others = [each for each in _as_they_followed(last) if each.item_id not in taken]
    by_turn = {each.turn or 0: each.pk for each in [*others, *of_round]}
    return [by_turn[turn] for turn in sorted(by_turn)]


def later_turns(assignment: Assignment) -> tuple[list[str], bool]:
    """The revisions to show, and whether any are left out. Ask under the family's lock.

    They stop before the first that waits for someone's blind answer, since a turn tells of the turns before it.
    """
    after = _turns_after(assignment) if assignment.is_episode else []
    if not after:
        return [], False
    item_ids = [owner_of(each) for each in after]
    in_review = Item.objects.filter(pk__in=item_ids, status__in=_TO_BE_SOLVED_BLIND).values_list("pk", flat=True)
    disputed = Dispute.objects.filter(revision__item__in=item_ids, case__ruling=None)
    waiting = {*in_review, *disputed.values_list("revision__item", flat=True)}
    shown = list(takewhile(lambda each: owner_of(each) not in waiting, after))
    return shown, shown != after
