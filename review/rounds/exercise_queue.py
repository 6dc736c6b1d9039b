"""Who gets which scenario of an audit, a calibration, a catch or a dispute. These functions only read.

In the SQL, `x` is an exercise, `s` one of its scenarios, and `who` the alias of a member's row.
"""

from typing import NamedTuple

from accounts.enums import Role
from accounts.models import Member, Project
from review.enums import Purpose
from review.rounds import seat_rules as rule
from review.rounds.seat_queries import ask
from sombench_core.db import query

_SCENARIOS = "review_exercise x JOIN review_exercisescenario s ON s.exercise_id = x.id"
_IS_OPEN = "x.project_id = %(project)s AND x.closed_at IS NULL"


class ExerciseOffer(NamedTuple):
    purpose: str
    scenario_id: str
    family_id: str


def find_exercise_offer(member: Member, role: str, purpose: str, scenario_id: str = "") -> ExerciseOffer | None:
    """The member's next scenario of this purpose. With `scenario_id`, that one if they may still take it."""
    sql = f"""
        SELECT s.id, s.family_id FROM {_SCENARIOS} JOIN accounts_member m ON m.id = %(member)s
        WHERE {_IS_OPEN} AND x.purpose = '{Purpose(purpose)}' AND (%(scenario)s = '' OR s.id = %(scenario)s)
          AND {rule.on_duty("m")} AND {rule.no_open_seat("m", "s.family_id")} AND {_MAY_TAKE[purpose]}
        ORDER BY x.created_at, {"RANDOM()" if purpose == Purpose.CATCH else "s.position"} LIMIT 1"""
    found = ask(sql, member.project, role, member=member.pk, scenario=scenario_id)
    return ExerciseOffer(purpose, *found[0]) if found else None


def find_case_offer(member: Member, role: str) -> ExerciseOffer | None:
    """The oldest dispute. In an episode the earliest turn goes first, since a later one's replay shows its key."""
    if (offer := find_exercise_offer(member, role, Purpose.DISPUTE)) is None:
        return None
    earlier = """
        SELECT d.case_id FROM review_dispute own JOIN annotation_itemrevision ov ON ov.id = own.revision_id
          JOIN annotation_item oi ON oi.id = ov.item_id JOIN annotation_item i ON i.scenario_id = oi.scenario_id
          JOIN annotation_itemrevision v ON v.item_id = i.id AND v.turn < ov.turn
          JOIN review_dispute d ON d.revision_id = v.id
        WHERE own.case_id = %(case)s ORDER BY v.turn"""
    cases = query(earlier, {"case": offer.scenario_id})
    return next(filter(None, (find_exercise_offer(member, role, Purpose.DISPUTE, pk) for (pk,) in cases)), offer)


def stuck_cases(project: Project) -> set[str]:
    """The ids of the open cases that no adjudicator on the team may take."""
    return _stuck_scenarios(project, Role.ADJUDICATOR, f"x.purpose = 'dispute' AND {_CASE_WAITS}", _impartial("m"))


def stuck_audit_scenarios(project: Project) -> set[str]:
    """The ids of those in the open audit that still wait, and for which no reviewer is fresh."""
    return _stuck_scenarios(project, Role.REVIEWER, f"x.purpose = 'audit' AND {_NOBODY_KEEPS_IT}", _fresh("m"))


def _stuck_scenarios(project: Project, role: str, waits: str, may_take: str) -> set[str]:
    sql = f"""
        SELECT s.id FROM {_SCENARIOS} WHERE {_IS_OPEN} AND {waits}
          AND NOT EXISTS (SELECT 1 FROM accounts_member m WHERE {rule.on_duty("m")} AND {may_take})"""
    return {pk for (pk,) in ask(sql, project, role)}


# Who may take an exercise's scenario. Each person who takes it has a round of their own.


def _no_seat_on_scenario(condition: str) -> str:
    return f"""NOT EXISTS (SELECT 1 FROM review_round r JOIN review_assignment a ON a.round_id = r.id
        JOIN accounts_member holder ON holder.id = a.member_id WHERE r.exercise_scenario_id = s.id AND {condition})"""


def _new_to_scenario(who: str) -> str:
    return _no_seat_on_scenario(f"a.member_id = {who}.id")


def _fresh(who: str) -> str:
    return f"(NOT {rule.exposed(who, 's.family_id')} AND {_new_to_scenario(who)})"


def _impartial(who: str) -> str:
    """Didn't raise the case, never had a seat on its item, and has seen the key of none of its revisions."""
    return f"""({_new_to_scenario(who)} AND (%(allow_exposed)s OR NOT {rule.exposed(who, "s.family_id")})
      AND NOT EXISTS (
        SELECT 1 FROM review_dispute d JOIN annotation_itemrevision disputed ON disputed.id = d.revision_id
        WHERE d.case_id = s.id AND (d.entered_by_id = {who}.user_id
          OR EXISTS (
            SELECT 1 FROM annotation_exposure e WHERE e.item_id = disputed.item_id AND e.user_id = {who}.user_id)
          OR EXISTS (
            SELECT 1 FROM annotation_itemrevision v JOIN review_rounditem entry ON entry.revision_id = v.id
              JOIN review_assignment seat ON seat.round_id = entry.round_id
            WHERE v.item_id = disputed.item_id AND seat.member_id = {who}.id))))"""


_NOBODY_KEEPS_IT = _no_seat_on_scenario(rule.keeps_seat("a", "holder"))
_CASE_WAITS = f"(NOT EXISTS (SELECT 1 FROM review_ruling u WHERE u.case_id = s.id) AND {_NOBODY_KEEPS_IT})"
_MAY_TAKE: dict[str, str] = {
    Purpose.CALIBRATION: _new_to_scenario("m"),
    Purpose.AUDIT: f"{_fresh('m')} AND {_NOBODY_KEEPS_IT}",
    Purpose.CATCH: f"NOT s.withdrawn AND {_fresh('m')}",
    # An adjudicator who has seen another key in the family gets a case only if every active one has too.
    Purpose.DISPUTE: f"""{_CASE_WAITS} AND {_impartial("m")} AND (NOT {rule.exposed("m", "s.family_id")} OR NOT EXISTS (
        SELECT 1 FROM accounts_member other
        WHERE {rule.active("other")} AND NOT {rule.exposed("other", "s.family_id")} AND {_impartial("other")}))""",
}
