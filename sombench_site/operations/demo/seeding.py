"""Building the sample project with the functions that pages and the API use, so that each role finds work."""

import json
from importlib.resources import files
from typing import Any

from django.db import transaction

from accounts import team, users
from accounts.enums import Role
from accounts.models import Member, Project, User
from annotation import triage
from annotation.importing.files import SourceFile
from annotation.importing.importer import import_files
from annotation.importing.options import Options
from annotation.projects import create_project
from review.workbench import stages
from review.workbench.claiming import claim_next
from review.workbench.records import assignment_record
from sombench_core.ids import random_text
from sombench_core.text import to_json

SLUG = "demo"
PEOPLE = {
    "lead": [Role.LEAD],
    "reviewer": [Role.REVIEWER],
    "reviewer2": [Role.REVIEWER],
    "adjudicator": [Role.ADJUDICATOR],
    "editor": [Role.EDITOR],
}
_SCRIPTS = {"script-a": [Role.REVIEWER], "script-b": [Role.REVIEWER], "script-lead": [Role.LEAD]}
# Which scripted reviewers take a scenario, and whether each notices its flaw. The rest wait for two people.
_WORK: dict[str, dict[str, bool]] = {
    "01": {"script-a": True, "script-b": True},
    "02": {"script-a": True, "script-b": True},
    "03": {"script-a": True, "script-b": True},  # both object: it needs revision
    "04": {"script-a": True, "script-b": False},  # they disagree: it goes to the adjudicator
    "05": {"script-a": True},
    "06": {"script-a": True},
    "07": {"script-a": True},
}


def sample_scenarios() -> dict[str, dict[str, Any]]:
    folder = files("sombench_site.operations.demo") / "scenarios"
    return {
        file.name.removesuffix(".json"): json.loads(file.read_bytes())
        for file in sorted(folder.iterdir(), key=lambda each: each.name)
    }


def _source(scenarios: dict[str, dict[str, Any]]) -> SourceFile:
    lines = []
    for scenario in scenarios.values():
        shared = {name: value for name, value in scenario.items() if name != "items"}
        for item in scenario["items"]:
            record = {name: value for name, value in item.items() if name not in ("flaw", "sample_answers")}
            lines.append(to_json({**shared, **record, "language": "zh", "origin": {"kind": "model"}}))
    return SourceFile("sample.jsonl", "\n".join(lines).encode())


def scripted_review(member: Member, scenario: dict[str, Any], *, notices: bool, voice: int) -> None:
    assignment = claim_next(member=member, role=Role.REVIEWER)
    assert assignment is not None
    stages.submit_scenario_check(assignment=assignment, coherent=True, boundaries_clear=True)
    written = {item["question"]: item for item in scenario["items"]}
    answers, verdicts = {}, {}
    for shown in assignment_record(assignment)["items"]:
        item = written[shown["question"]]
        if notices and "flaw" in item:
            answers[shown["id"]] = item["flaw"]["sensible_answer"]
            verdicts[shown["id"]] = {
                "verdict": "revise",
                "problems": [item["flaw"]["problem"]],
                "note": item["flaw"]["note"],
            }
        else:
            answers[shown["id"]] = item["answer"] or item["sample_answers"][voice]
            verdicts[shown["id"]] = {"verdict": "pass", "matched": True}
    stages.submit_answers(assignment=assignment, answers=answers)
    stages.submit_verdicts(assignment=assignment, verdicts=verdicts)


@transaction.atomic
def seed() -> None:
    """Does nothing if the project is there."""
    if Project.objects.filter(slug=SLUG).exists():
        return
    project = create_project(slug=SLUG, name="示例项目 · Sample", actor=None)
    members = {}
    for name, roles in (PEOPLE | _SCRIPTS).items():
        user = users.save_user(users.new_user(name=name, admin=name == "lead", scripted=name in _SCRIPTS), actor=None)
        members[name] = team.add_member(project=project, user=user, roles=roles, actor=None)
    scenarios, lead = sample_scenarios(), members["script-lead"]
    import_files(project=project, actor=lead.user, sources=[_source(scenarios)], options=Options(draft=True))
    # One scenario at a time, so that the scripts are offered the one that is meant.
    for number, scenario in scenarios.items():
        items = project.items.filter(current__scenario_revision__story=scenario["story"].strip())
        triage.act_on(member=lead, action="send", item_ids=list(items.values_list("pk", flat=True)))
        for voice, (name, notices) in enumerate(_WORK.get(number, {}).items()):
            scripted_review(members[name], scenario, notices=notices, voice=voice)
    # Or repairs would wait for these two, who never come back.
    for name in _SCRIPTS:
        team.change_member(project=project, member_id=members[name].pk, actor=lead.user, paused=True)


def new_passwords() -> dict[str, str]:
    passwords = {name: random_text(12) for name in PEOPLE}
    for user in User.objects.filter(username__in=PEOPLE):
        users.set_password(user=user, password=passwords[user.username])
    return passwords
