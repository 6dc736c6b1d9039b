"""The outcome table. Pure, so that `sombench verify` can apply it to a release with no database."""

from typing import NamedTuple

from annotation.enums import Status
from review.enums import Reason, Verdict


class Opinion(NamedTuple):
    verdict: str
    matched: bool
    scenario_failed: bool


def decide(
    first: Opinion, second: Opinion, *, require_two_matches: bool, abandoned_miss: bool = False, flagged: bool = False
) -> tuple[Status, Reason]:
    """`flagged`: the item has an open flag, and the project sends such items to an adjudicator."""
    result, reason = _by_the_table(first, second, require_two_matches)
    # Otherwise someone could hide a miss by leaving the round once the key is shown.
    if abandoned_miss and result != Status.IN_ADJUDICATION:
        return Status.IN_ADJUDICATION, Reason.ABANDONED_MISS
    if flagged and result == Status.VERIFIED:
        return Status.IN_ADJUDICATION, Reason.FLAGGED
    return result, reason


def _by_the_table(first: Opinion, second: Opinion, require_two_matches: bool) -> tuple[Status, Reason]:
    verdicts = {first.verdict, second.verdict}
    matches = first.matched + second.matched
    if verdicts == {Verdict.DISCARD}:
        return Status.DISCARDED, Reason.BOTH_DISCARD
    if Verdict.PASS not in verdicts:
        return Status.NEEDS_REVISION, Reason.NEITHER_PASSES
    if verdicts != {Verdict.PASS}:
        return Status.IN_ADJUDICATION, Reason.ONE_PASS
    if first.scenario_failed or second.scenario_failed:
        return Status.IN_ADJUDICATION, Reason.SCENARIO_CHECK
    if matches == 0:
        return Status.IN_ADJUDICATION, Reason.NO_BLIND_MATCH
    if matches == 1 and require_two_matches:
        return Status.IN_ADJUDICATION, Reason.ONE_BLIND_MATCH
    return Status.VERIFIED, Reason.BOTH_PASS


def adjudicated(verdict: str) -> Status:
    results: dict[str, Status] = {
        Verdict.PASS: Status.VERIFIED,
        Verdict.REVISE: Status.NEEDS_REVISION,
        Verdict.DISCARD: Status.DISCARDED,
    }
    return results[verdict]
