"""Which exercise a person is offered, and giving them a round of it."""

from typing import NamedTuple

from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts.models import Member, Role
from annotation.models import Family
from review.enums import Purpose, SeatState, Stage
from review.models import Assignment, ExerciseScenario, Round, RoundItem
from review.rounds import queue as rules
from sombench_core.db import Insert, lock_rows, query
from sombench_core.ids import new_id, owner_of

_OPEN = "SELECT purpose, one_in FROM review_exercise WHERE project_id = %(project)s AND closed_at IS NULL"
_SEATS_ON_IT = """review_round r JOIN review_assignment a ON a.round_id = r.id
    JOIN accounts_member holder ON holder.id = a.member_id WHERE r.exercise_scenario_id = s.id"""


def _not_taken_by(who: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM {_SEATS_ON_IT} AND a.member_id = {who}.id)"


def fresh(who: str) -> str:
    """Has seen no key in the family of the exercise's scenario `s`, and has had no round of it."""
    return f"(NOT {rules.exposed(who, 's.family_id')} AND {_not_taken_by(who)})"


AUDIT_WAITS = f"NOT EXISTS (SELECT 1 FROM {_SEATS_ON_IT} AND {rules.holds('a', 'holder')})"
CASE_WAITS = f"(NOT EXISTS (SELECT 1 FROM review_ruling u WHERE u.case_id = s.id) AND {AUDIT_WAITS})"


def had_no_part(who: str) -> str:
    """Didn't raise the case `s`, never had a seat on its item, and has seen the key of none of its revisions."""
    return f"""({_not_taken_by(who)} AND (%(allow_exposed)s OR NOT {rules.exposed(who, "s.family_id")}) AND NOT EXISTS (
        SELECT 1 FROM review_dispute d JOIN annotation_itemrevision disputed ON disputed.id = d.revision_id
        WHERE d.case_id = s.id AND (d.entered_by_id = {who}.user_id
          OR EXISTS (
            SELECT 1 FROM annotation_exposure e WHERE e.item_id = disputed.item_id AND e.user_id = {who}.user_id)
          OR EXISTS (
            SELECT 1 FROM annotation_itemrevision v JOIN review_rounditem entry ON entry.revision_id = v.id
              JOIN review_assignment seat ON seat.round_id = entry.round_id
            WHERE v.item_id = disputed.item_id AND seat.member_id = {who}.id))))"""


# An adjudicator who has seen another key in the family gets a case only if no active one has seen none.
_NOBODY_FRESHER = f"""(NOT {rules.exposed("m", "s.family_id")} OR NOT EXISTS (
    SELECT 1 FROM accounts_member other WHERE {rules.serves("other")} AND other.active_at > %(active_after)s
      AND NOT {rules.exposed("other", "s.family_id")} AND {had_no_part("other")}))"""
_FOR_ROLE: dict[str, str] = {
    Purpose.AUDIT: Role.REVIEWER,
    Purpose.CATCH: Role.REVIEWER,
    Purpose.DISPUTE: Role.ADJUDICATOR,
}
_MAY_TAKE: dict[str, str] = {
    Purpose.DISPUTE: f"{CASE_WAITS} AND {had_no_part('m')} AND {_NOBODY_FRESHER}",
    Purpose.CALIBRATION: _not_taken_by("m"),
    Purpose.AUDIT: f"{fresh('m')} AND {AUDIT_WAITS}",
    Purpose.CATCH: f"NOT s.withdrawn AND {fresh('m')}",
}
_OFFERS = {
    purpose: f"""
        SELECT s.id, s.family_id FROM review_exercise x JOIN review_exercisescenario s ON s.exercise_id = x.id
          JOIN accounts_member m ON m.id = %(member)s
        WHERE x.project_id = %(project)s AND x.purpose = '{purpose}' AND x.closed_at IS NULL
          AND (%(scenario)s = '' OR s.id = %(scenario)s)
          AND {rules.serves("m")} AND {rules.unseated_in_family("m", "s.family_id")} AND {condition}
        ORDER BY x.created_at, {"RANDOM()" if purpose == Purpose.CATCH else "s.position"} LIMIT 1"""
    for purpose, condition in _MAY_TAKE.items()
}


class ExerciseOffer(NamedTuple):
    purpose: str
    scenario_id: str
    family_id: str


def open_exercises(member: Member) -> dict[str, int | None]:
    """By purpose, with a catch pool's `one_in`. Mostly there are none, and this is all that exercises cost."""
    return dict(query(_OPEN, {"project": member.project_id}))


def _find(member: Member, role: str, purpose: str, scenario_id: str = "") -> ExerciseOffer | None:
    if role != _FOR_ROLE.get(purpose, role):
        return None
    parameters = {**rules.parameters(member.project, role), "member": member.pk, "scenario": scenario_id}
    found = query(_OFFERS[purpose], parameters)
    return ExerciseOffer(purpose, *found[0]) if found else None


def offer_before_the_queue(member: Member, role: str, running: dict[str, int | None]) -> ExerciseOffer | None:
    for purpose in (Purpose.CALIBRATION, Purpose.AUDIT, Purpose.DISPUTE):
        if purpose in running and (offer := _find(member, role, purpose)):
            return offer
    return None


def catch_offer(member: Member, role: str, running: dict[str, int | None]) -> ExerciseOffer | None:
    """One round in each run of `one_in`, at a place that the reviewer can't work out."""
    one_in = running.get(Purpose.CATCH)
    if not one_in:
        return None
    run, place = divmod(member.assignments.filter(role=Role.REVIEWER).count(), one_in)
    secret_place = int(salted_hmac("catch", f"{member.pk}.{run}").hexdigest(), 16) % one_in
    return _find(member, role, Purpose.CATCH) if place == secret_place else None


def take(member: Member, role: str, offer: ExerciseOffer) -> Assignment | None:
    """None if the offer no longer stands."""
    with transaction.atomic():
        lock_rows(Family, offer.family_id)
        lock_rows(Member, member.pk)
        has_seat = member.assignments.filter(role=role, state=SeatState.OPEN).exists()
        if has_seat or not _find(member, role, offer.purpose, offer.scenario_id):
            return None
        scenario = ExerciseScenario.objects.select_related("scenario_revision").get(pk=offer.scenario_id)
        opened = Round(
            id=new_id("ro"),
            scenario_revision=scenario.scenario_revision,
            purpose=offer.purpose,
            exercise_scenario=scenario,
        )
        assignment = Assignment(
            id=new_id("as"),
            round=opened,
            family_id=offer.family_id,
            member=member,
            role=role,
            seat=1,
            purpose=offer.purpose,
            revision_ids=scenario.revision_ids,
            stage=Stage.SCENARIO if scenario.scenario_revision.story else Stage.SOLVE,
        )
        entries = [
            RoundItem(round=opened, item_id=owner_of(each), revision_id=each, verifies=False)
            for each in scenario.revision_ids
        ]
        for rows in ([opened], entries, [assignment]):
            Insert(rows).run()
    return assignment


def planted_keys(assignment: Assignment) -> dict[str, list[str]]:
    """By revision id: the wrong key that this round shows in place of the real one."""
    if assignment.purpose != Purpose.CATCH:
        return {}
    catch = ExerciseScenario.objects.get(rounds=assignment.round_id)
    return {str(catch.planted_in_id): list(catch.planted_key or ())}
