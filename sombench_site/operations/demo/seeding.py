"""Building the sample project with the functions that pages and the API use, so that each role finds work.

Each step does nothing if its work is there, so a folder that an earlier version made gets just the steps that it lacks.
"""

import logging
from collections.abc import Sequence

from django.db import transaction

from accounts import team, users
from accounts.enums import Role
from accounts.models import Member, Project, User
from annotation import triage
from annotation.enums import Via
from annotation.filters import ItemFilter
from annotation.importing.importer import import_files
from annotation.importing.options import Options
from annotation.projects import create_project
from evaluation.enums import Shortcut
from evaluation.runs.shortcuts import run_shortcuts
from jobs.runner import work_here
from releases.freezing.freeze import freeze
from review.discussion.posting import ask
from review.repair import plan_repair
from sombench_core.errors import Refusal
from sombench_core.ids import random_text
from sombench_site.operations.demo.samples import (
    Scenario,
    sample_episodes,
    sample_families,
    sample_scenarios,
    source_file,
)
from sombench_site.operations.demo.scripts import LEAD, at_work, scripted_review, take_round

logger = logging.getLogger(__name__)

SLUG = "demo"
VERSION = "0.1-demo"
PEOPLE = {
    "lead": [Role.LEAD],
    "reviewer": [Role.REVIEWER],
    "reviewer2": [Role.REVIEWER],
    "adjudicator": [Role.ADJUDICATOR],
    "editor": [Role.EDITOR],
}
# Rewrites have reviewers of their own, since the first two have seen their parents' keys.
REVIEWERS, _REWRITE_REVIEWERS = ("script-a", "script-b"), ("script-c", "script-d")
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
# How many scripted reviewers take each episode. A begun round comes early, and 07 has the planted flaw.
_EPISODE_REVIEWS = {"01": 2, "02": 1, "03": 2, "04": 0, "05": 2, "06": 2, "07": 1}


@transaction.atomic
def _create_project() -> Project:
    project = create_project(slug=SLUG, name="示例项目 · Sample", actor=None)
    for name, roles in PEOPLE.items():
        user = users.save_user(users.new_user(name=name, admin=name == "lead"), actor=None)
        team.add_member(project=project, user=user, roles=roles, actor=None)
    scenarios = sample_scenarios()
    with at_work(project, REVIEWERS) as scripts:
        lead, source = scripts[LEAD], source_file("sample.jsonl", scenarios.values())
        import_files(project=project, actor=lead.user, sources=[source], options=Options(draft=True))
        # One scenario at a time, so that the scripts are offered the one that is meant.
        for number, scenario in scenarios.items():
            items = project.items.filter(current__scenario_revision__story=scenario["story"].strip())
            triage.act_on(member=lead, action="send", item_ids=list(items.values_list("pk", flat=True)))
            for voice, (name, notices) in enumerate(_WORK.get(number, {}).items()):
                scripted_review(take_round(scripts[name], scenario), scenario, notices=notices, voice=voice)
    return project


def _repair(lead: Member, scenario: Scenario) -> None:
    """Changes a parent, so that the code flags its variant as stale."""
    repair = scenario["repair"]
    item = lead.project.items.get(source_id=scenario["items"][repair["of"]]["id"])
    plan_repair(member=lead, item=item, base=1, note=repair["note"], values=repair["values"], via=Via.API).store()


def _prioritise(lead: Member, scenario: Scenario, priority: int) -> None:
    items = lead.project.items.filter(current__scenario_revision__story=scenario["story"].strip())
    if "scenario_id" in scenario:  # a rewrite may have its parent's story
        items = items.filter(source_id__in=[item["id"] for item in scenario["items"]])
    if item_ids := list(items.values_list("pk", flat=True)):
        triage.act_on(member=lead, action="priority", item_ids=item_ids, priority=priority)


def _review(scripts: dict[str, Member], scenario: Scenario, reviewers: Sequence[str]) -> None:
    lead = scripts[LEAD]
    # Ahead of the rounds that are left for people.
    _prioritise(lead, scenario, triage.MAX_PRIORITY)
    for voice, name in enumerate(reviewers):
        assignment = take_round(scripts[name], scenario)
        if voice == 0 and "question_to_the_lead" in scenario:
            ask(assignment=assignment, text=scenario["question_to_the_lead"])
        scripted_review(assignment, scenario, voice=voice)
    _prioritise(lead, scenario, 0)


@transaction.atomic
def _add_families(project: Project) -> None:
    scenarios = sample_families()
    if project.items.filter(source_id=scenarios[0]["items"][0]["id"]).exists():
        return
    with at_work(project, (*REVIEWERS, *_REWRITE_REVIEWERS)) as scripts:
        source = source_file("sample-families.jsonl", scenarios)
        import_files(project=project, actor=scripts[LEAD].user, sources=[source], options=Options())
        for scenario in scenarios:
            if "repair" in scenario:
                _repair(scripts[LEAD], scenario)
            if scenario.get("reviewed"):
                _review(scripts, scenario, _REWRITE_REVIEWERS if "variant" in scenario else REVIEWERS)


@transaction.atomic
def _add_episodes(project: Project) -> None:
    episodes = sample_episodes()
    if project.items.filter(source_id=episodes["01"]["items"][0]["id"]).exists():
        return
    with at_work(project, REVIEWERS) as scripts:
        source = source_file("sample-episodes.jsonl", episodes.values())
        import_files(project=project, actor=scripts[LEAD].user, sources=[source], options=Options())
        for number, episode in episodes.items():
            if count := _EPISODE_REVIEWS[number]:
                _review(scripts, episode, REVIEWERS[:count])
        # A new reviewer learns the stages on a plain story, and then plays an episode.
        _prioritise(scripts[LEAD], sample_scenarios()["05"], 2)
        _prioritise(scripts[LEAD], episodes["02"], 1)


def _add_release(project: Project) -> None:
    lead = User.objects.get(username=LEAD)
    release = project.releases.filter(version=VERSION).first()
    release = release or freeze(project=project, version=VERSION, wanted=ItemFilter(), actor=lead)
    # Only once: a lead may have withdrawn one since.
    if not project.runs.filter(item_set__release=release, name__in=Shortcut.values).exists():
        with transaction.atomic():
            for run in run_shortcuts(release=release, actor=lead, values={}, wake=False):
                work_here(run.job)


def seed() -> None:
    project = Project.objects.filter(slug=SLUG).first() or _create_project()
    _add_families(project)
    try:
        _add_episodes(project)
    except Refusal as refusal:
        # Someone's work in an older demo, such as an open calibration, mustn't keep it from starting.
        logger.warning("The sample episodes weren't added, and will be tried at the next start: %s", refusal)
    _add_release(project)


def new_passwords() -> dict[str, str]:
    passwords = {name: random_text(12) for name in PEOPLE}
    for user in User.objects.filter(username__in=PEOPLE):
        users.set_password(user=user, password=passwords[user.username])
    return passwords
