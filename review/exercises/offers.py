"""Which exercise a person is offered, and giving them a round of it."""

from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts.enums import Role
from accounts.models import Member
from annotation.models import Family
from review.enums import Purpose
from review.models import Assignment, ExerciseScenario
from review.rounds import seats
from review.rounds.queue import ExerciseOffer, find_exercise_offer
from sombench_core.db import lock_rows, query

_OPEN = "SELECT purpose, one_in FROM review_exercise WHERE project_id = %(project)s AND closed_at IS NULL"
# A calibration is for both roles.
_ONLY_FOR: dict[str, str] = {
    Purpose.AUDIT: Role.REVIEWER,
    Purpose.CATCH: Role.REVIEWER,
    Purpose.DISPUTE: Role.ADJUDICATOR,
}


def open_exercises(member: Member) -> dict[str, int | None]:
    """Their purposes, with the catch pool's `one_in`. Usually none is open, and exercises cost only this query."""
    return dict(query(_OPEN, {"project": member.project_id}))


def _find(member: Member, role: str, purpose: str) -> ExerciseOffer | None:
    return find_exercise_offer(member, role, purpose) if role == _ONLY_FOR.get(purpose, role) else None


def offer_before_the_queue(member: Member, role: str, running: dict[str, int | None]) -> ExerciseOffer | None:
    for purpose in (Purpose.CALIBRATION, Purpose.AUDIT, Purpose.DISPUTE):
        if purpose in running and (offer := _find(member, role, purpose)):
            return offer
    return None


def catch_offer(member: Member, role: str, running: dict[str, int | None]) -> ExerciseOffer | None:
    """Of every `one_in` rounds, one is a catch. The reviewer can't work out which."""
    one_in = running.get(Purpose.CATCH)
    if not one_in:
        return None
    run, place = divmod(member.assignments.filter(role=Role.REVIEWER).count(), one_in)
    secret_place = int(salted_hmac("catch", f"{member.pk}.{run}").hexdigest(), 16) % one_in
    return _find(member, role, Purpose.CATCH) if place == secret_place else None


def take_exercise(member: Member, role: str, offer: ExerciseOffer) -> Assignment | None:
    """None if the offer no longer holds."""
    with transaction.atomic():
        lock_rows(Family, offer.family_id)
        lock_rows(Member, member.pk)
        if seats.open_seat_id(member, role) or not find_exercise_offer(member, role, offer.purpose, offer.scenario_id):
            return None
        scenario = ExerciseScenario.objects.select_related("scenario_revision").get(pk=offer.scenario_id)
        story, revision_ids = scenario.scenario_revision, scenario.revision_ids
        return seats.assign(
            member,
            role,
            has_story=bool(story.story),
            round_id=seats.open_round(
                revision_ids, scenario_revision=story, purpose=offer.purpose, exercise_scenario=scenario
            ),
            family_id=offer.family_id,
            seat=1,
            purpose=offer.purpose,
            revision_ids=revision_ids,
        )
