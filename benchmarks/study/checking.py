"""What the made-up study's lead does besides: a calibration, an audit, catch items and a release, by the real rules."""

from accounts.enums import Role
from accounts.models import Member, Project
from annotation.enums import Status
from annotation.filters import ItemFilter
from releases.freezing.freeze import freeze
from review.exercises import audits, calibrations, catches
from review.workbench import stages
from review.workbench.claiming import claim_next

VERSION = "1.0"


def _one_round(member: Member) -> None:
    seat = claim_next(member=member, role=Role.REVIEWER)
    assert seat is not None
    stages.submit_scenario_check(assignment=seat, coherent=True, boundaries_clear=True)
    revisions = stages.revisions_of(seat)
    stages.submit_answers(assignment=seat, answers={each.item_id: each.answer or "回答。" for each in revisions})
    verdicts = {each.item_id: {"verdict": "pass", **({} if each.answer else {"matched": True})} for each in revisions}
    stages.submit_verdicts(assignment=seat, verdicts=verdicts)


def check_and_release(project: Project, lead: Member) -> None:
    reviewers = list(project.members.filter(is_reviewer=True, is_lead=False))
    verified = project.items.filter(status=Status.VERIFIED).order_by("position")
    picked = list(dict.fromkeys(verified.values_list("scenario_id", flat=True)[:100]))[:5]
    calibrations.open_calibration(member=lead, name="校准", scenario_ids=picked)
    audits.open_audit(member=lead, size=200, seed=1)
    catches.add_catches(member=lead, count=10)
    catches.set_rate(member=lead, one_in=5)
    for _round in range(25):
        for member in reviewers:
            _one_round(member)
    freeze(project=project, version=VERSION, wanted=ItemFilter(), actor=lead.user)
