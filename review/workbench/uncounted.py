"""Telling a person that their work in a round doesn't count, and why. Nothing here reveals anyone else's review."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from review.enums import WAITS_IN, Purpose, SeatState, Stage, Uncounted
from review.models import Assignment
from sombench_core.db import placeholders, query
from sombench_core.errors import Conflict
from sombench_core.ids import owner_of

# Answers that no valid outcome names, and that no later outcome can name.
_CHANGED = """
    SELECT a.id, i.id FROM review_assignment a JOIN review_answer n ON n.assignment_id = a.id
      JOIN annotation_itemrevision r ON r.id = n.revision_id JOIN annotation_item i ON i.id = r.item_id
    WHERE a.id IN ({}) AND NOT (i.current_id = r.id AND i.status = 'in_review' AND a.role = 'reviewer')
      AND NOT EXISTS (
        SELECT 1 FROM review_outcome o
        WHERE o.revision_id = r.id AND n.id IN (o.first_id, o.second_id, o.adjudication_id)
          AND NOT EXISTS (SELECT 1 FROM review_voidedrevision v WHERE v.revision_id = r.id))
    ORDER BY i.id"""
_STILL_WAITING = """
    SELECT r.revision_id FROM review_rounditem r JOIN annotation_item i ON i.id = r.item_id
    WHERE r.round_id = %(round)s AND i.current_id = r.revision_id AND i.status = %(status)s"""


def stage_closed(state: str, *, of_turn: bool = False) -> Conflict:
    """The refusal for input to a stage, or a turn, that takes no more."""
    if state == SeatState.SKIPPED:
        return Conflict(_("You skipped this round."))
    if state == SeatState.VOIDED:
        return Conflict(_("A lead has voided this round."))
    if state == SeatState.SAW_KEY:
        return Conflict(_("You gave up this seat by opening a key. Go on to another round."))
    if of_turn:
        return Conflict(_("You have already answered this turn, and the answer can’t be changed."))
    return Conflict(_("This stage is already submitted, and can't be changed."))


def is_outdated(assignment: Assignment) -> bool:
    """The review is under way, but all its items have been edited or discarded since it began."""
    # The items of a seat that was taken over may have left review by their outcome. Its page has a notice of its own.
    if not assignment.can_submit or assignment.purpose != Purpose.REVIEW or assignment.state == SeatState.TAKEN_OVER:
        return False
    waiting = query(_STILL_WAITING, {"round": assignment.round_id, "status": str(WAITS_IN[assignment.role])})
    return {revision_id for (revision_id,) in waiting}.isdisjoint(assignment.revision_ids)


def changed_items(assignments: Sequence[Assignment]) -> dict[str, list[str]]:
    """By finished assignment: the items that were edited, discarded or reopened before its review could count."""
    changed: dict[str, list[str]] = defaultdict(list)
    if finished := [each.pk for each in assignments if (each.state, each.purpose) == (SeatState.DONE, Purpose.REVIEW)]:
        listed, parameters = placeholders(finished)
        for assignment_id, item_id in query(_CHANGED.format(listed), parameters):
            changed[assignment_id].append(item_id)
    return changed


def came_second(assignments: Sequence[Assignment]) -> set[str]:
    """The ids of those that someone else finished first. An idle person's audit or dispute goes to another too."""
    shared = [each.pk for each in assignments if each.purpose in (Purpose.AUDIT, Purpose.DISPUTE)]
    earlier = Assignment.objects.filter(
        round__exercise_scenario=OuterRef("round__exercise_scenario"),
        state=SeatState.DONE,
        finished_at__lt=OuterRef("finished_at"),
    )
    return set(Assignment.objects.filter(Exists(earlier), pk__in=shared).values_list("pk", flat=True) if shared else ())


def uncounted_of(assignment: Assignment) -> dict[str, Any] | None:
    """None while the round goes on, and when all of it counts or waits for the second review."""
    # Until stage 3, nothing may tell how many turns there are, or which of them are judged.
    in_play = assignment.is_episode and assignment.stage in (Stage.SCENARIO, Stage.SOLVE)
    items = [owner_of(each) for each in (assignment.reached_ids if in_play else assignment.revision_ids)]
    if assignment.state == SeatState.VOIDED:
        reason, detail = Uncounted.VOIDED, _("A lead has voided this round. It is kept, and doesn’t count.")
    elif assignment.stage != Stage.DONE:
        return None
    elif assignment.state == SeatState.TAKEN_OVER or came_second([assignment]):
        reason = Uncounted.TAKEN_OVER
        detail = _("Your review is kept, but doesn’t count: someone took over this seat while you were away.")
    elif changed := changed_items([assignment])[assignment.pk]:
        reason = Uncounted.ITEM_CHANGED
        detail = _(
            "Your review is kept, but doesn’t count for %(changed)d of its %(all)d items: "
            "they were edited, discarded, reopened or sent for repair after you began."
        ) % {"changed": len(changed), "all": len(items)}
        items = changed
    else:
        return None
    return {"reason": reason.value, "items": items, "detail": detail}
