"""The demo's scripted accounts. Everything that they do is marked as a script's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from accounts import team, users
from accounts.enums import Role
from accounts.models import Member, Project, User
from annotation.records import Record
from review.models import Assignment
from review.workbench import stages
from review.workbench.claiming import claim_next
from review.workbench.records import assignment_record
from review.workbench.turns import solve_by_script
from sombench_core.errors import Conflict
from sombench_site.operations.demo.samples import Scenario

LEAD = "script-lead"
_PLANTED = "（演示说明：这处错误是故意埋下的。）"


@contextmanager
def at_work(project: Project, reviewers: Sequence[str]) -> Iterator[dict[str, Member]]:
    """These reviewers and the scripted lead, by name. Afterwards they are paused, or repairs would wait for them."""
    members: dict[str, Member] = {}
    for name in (LEAD, *reviewers):
        user = User.objects.filter(username=name).first()
        user = user or users.save_user(users.new_user(name=name, scripted=True), actor=None)
        if not user.is_scripted:
            raise Conflict(f"The account {name} is a person's.")
        member = Member.objects.filter(project=project, user=user).first()
        roles = [Role.LEAD if name == LEAD else Role.REVIEWER]
        member = member or team.add_member(project=project, user=user, roles=roles, actor=None)
        actor = members[LEAD].user if members else user
        members[name] = team.change_member(project=project, member_id=member.pk, actor=actor, paused=False)
    yield members
    for member in members.values():
        team.change_member(project=project, member_id=member.pk, actor=members[LEAD].user, paused=True)


def take_round(member: Member, scenario: Scenario) -> Assignment:
    """The member's next round, which must be this scenario's."""
    assignment = claim_next(member=member, role=Role.REVIEWER)
    if assignment is None or assignment_record(assignment)["scenario"]["story"] != scenario["story"].strip():
        raise Conflict(f"{member.user.username} isn't offered the sample's round. Is a calibration or an audit open?")
    return assignment


def scripted_review(assignment: Assignment, scenario: Scenario, *, notices: bool = True, voice: int = 0) -> None:
    """`notices` is whether it sees a planted flaw. `voice` chooses among an open item's sample answers."""
    stages.submit_scenario_check(assignment=assignment, coherent=True, boundaries_clear=True)
    # The turns of an episode may ask the same question.
    written = {item.get("turn") or item["question"]: item for item in scenario["items"]}
    verdicts: dict[str, Record] = {}

    def answer_to(shown: Record) -> object:
        item = written[shown.get("turn") or shown["question"]]
        if notices and "flaw" in item:
            verdicts[shown["id"]] = {
                "verdict": "revise",
                "problems": [item["flaw"]["problem"]],
                "note": item["flaw"]["note"] + _PLANTED,
            }
            return item["flaw"]["sensible_answer"]
        verdicts[shown["id"]] = {"verdict": "pass", "matched": True}
        return item["answer"] or item["sample_answers"][voice]

    solve_by_script(assignment, answer_to)
    stages.submit_verdicts(assignment=assignment, verdicts=verdicts)
