"""Turning finished reviews into outcomes. This is the only code that verifies an item."""

from collections import defaultdict
from typing import NamedTuple

from accounts import inbox
from accounts.enums import InboxKind, Role
from accounts.projects import review_settings
from annotation.enums import FlagClosure, Status
from annotation.flags.raising import close_flags
from annotation.models import Flag, Item
from annotation.status import SetStatus, change_status
from review.enums import WAITS_IN, Reason, SeatState
from review.models import Assignment, Outcome
from review.rounds.outcome import Opinion, adjudicated, decide
from review.rounds.tallies import tally_outcomes, tally_seat
from sombench_core.db import Insert, query
from sombench_core.ids import owner_of

# Each answer to a revision that still waits. An item edited or discarded meanwhile is left out, and so uncounted.
_ANSWERS = """
    SELECT n.revision_id, n.id, a.role, a.state, r.verdict, r.matched,
           COALESCE(NOT (a.coherent AND a.boundaries_clear), FALSE),
           a.state = 'taken_over' AND a.left_with_key AND NOT COALESCE(r.matched, n.matched, TRUE),
           EXISTS (SELECT 1 FROM annotation_flag f WHERE f.item_id = i.id AND f.closure = '')
    FROM review_assignment a JOIN review_answer n ON n.assignment_id = a.id
      JOIN annotation_item i ON i.current_id = n.revision_id
      LEFT JOIN review_review r ON r.answer_id = n.id
    WHERE a.round_id = %(round)s AND i.status = %(status)s
    ORDER BY a.finished_at, a.id"""
_SEATED = "SELECT member_id FROM review_assignment WHERE round_id = %(round)s"


class _AnswerRow(NamedTuple):
    review_id: str
    role: str
    state: str
    opinion: Opinion
    is_abandoned_miss: bool
    is_flagged: bool


def settle(finished: Assignment) -> set[str]:
    """Call under the family's lock, once `finished` and its reviews are stored.

    Returns the revisions that still waited for it. Its reviews of any others are uncounted.
    """
    tally_seat(finished)
    by_revision: dict[str, list[_AnswerRow]] = defaultdict(list)
    answers = query(_ANSWERS, {"round": finished.round_id, "status": str(WAITS_IN[finished.role])})
    for revision_id, review_id, role, state, *opinion, is_abandoned_miss, is_flagged in answers:
        by_revision[revision_id].append(
            _AnswerRow(review_id, role, state, Opinion(*opinion), is_abandoned_miss, is_flagged)
        )
    settings = review_settings(finished.member.project)
    outcomes = []
    for revision_id, rows in by_revision.items():
        reviewers = [each for each in rows if each.role == Role.REVIEWER]
        seated = [each for each in reviewers if each.state == SeatState.DONE]
        if len(seated) < 2:
            continue
        first, second = seated
        outcome = Outcome(
            revision_id=revision_id, first_id=first.review_id, second_id=second.review_id, settings=settings
        )
        if finished.role == Role.ADJUDICATOR:
            third = next(each for each in rows if (each.role, each.state) == (Role.ADJUDICATOR, SeatState.DONE))
            outcome.result, outcome.reason = adjudicated(third.opinion.verdict), Reason.ADJUDICATED
            outcome.adjudication_id = third.review_id
        else:
            outcome.result, outcome.reason = decide(
                first.opinion,
                second.opinion,
                require_two_matches=settings["require_two_matches"],
                abandoned_miss=any(each.is_abandoned_miss for each in reviewers),
                flagged=settings["adjudicate_flagged"] and first.is_flagged,
            )
        outcomes.append(outcome)
    if outcomes:
        Insert(outcomes).run()
        change_status([SetStatus(outcome.result, outcome.revision_id) for outcome in outcomes])
        tally_outcomes([outcome.revision_id for outcome in outcomes])
        _tell_who_is_next(finished, _statuses_after(finished, outcomes))
    dismiss_flags_shown(finished, [owner_of(each.revision_id) for each in outcomes if each.result == Status.VERIFIED])
    return set(by_revision)


def _statuses_after(finished: Assignment, outcomes: list[Outcome]) -> set[str]:
    """A discarded turn takes the later ones along. They keep their outcomes, but wait for nobody."""
    results, statuses = {outcome.revision_id: outcome.result for outcome in outcomes}, set[str]()
    if not finished.is_episode:
        return set(results.values())
    for revision_id in filter(results.__contains__, finished.shown_ids):
        if results[revision_id] == Status.DISCARDED:
            break
        statuses.add(results[revision_id])
    # A later turn's adjudication may have waited for these.
    later = Item.objects.filter(scenario__items=owner_of(finished.shown_ids[0]), status=Status.IN_ADJUDICATION)
    if finished.later_left_out and later.exists():
        statuses.add(Status.IN_ADJUDICATION)
    return statuses


def _tell_who_is_next(finished: Assignment, results: set[str]) -> None:
    project_id = finished.member.project_id
    if Status.IN_ADJUDICATION in results:
        seated = [member_id for (member_id,) in query(_SEATED, {"round": finished.round_id})]
        inbox.nudge(project_id, Role.ADJUDICATOR, InboxKind.ADJUDICATION, but=seated)
    if Status.NEEDS_REVISION in results:
        inbox.tell_of_repairs(project_id)


def dismiss_flags_shown(seat: Assignment, passed: list[str]) -> None:
    """Only an adjudicator has been shown any."""
    if seat.flags_shown:
        shown = Flag.objects.filter(pk__in=seat.flags_shown, item__in=passed)
        close_flags(shown, FlagClosure.ADJUDICATED, by=seat.member.user)
