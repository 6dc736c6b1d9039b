import pytest
from django.apps import apps

from accounts.models import Member
from annotation import triage
from annotation.enums import Skill, Variant
from annotation.models import Flag, Item
from evaluation.models import Run
from evaluation.runs.withdrawing import withdraw_run
from gateway.models import Call
from review.models import Assignment, Thread
from review.workbench.claiming import claim_next
from review.workbench.records import assignment_record
from sombench_site.operations.demo import seeding
from sombench_site.operations.demo.samples import sample_episodes, sample_scenarios
from sombench_site.operations.demo.scripts import scripted_review

pytestmark = [pytest.mark.slow, pytest.mark.postgres]


def row_counts():
    return {model: model._base_manager.count() for model in apps.get_models() if model._meta.managed}


def test_a_demo_that_someone_has_worked_in_gets_the_rest_once_and_invents_nothing(db, client):
    # All that an earlier version made.
    project = seeding._create_project()
    reviewer = Member.objects.get(user__username="reviewer")
    client.force_login(reviewer.user, backend="django.contrib.auth.backends.ModelBackend")
    client.post("/p/demo/reviews/next")
    seat = Assignment.objects.get(member=reviewer)

    seeding.seed()
    assert Assignment.objects.get(pk=seat.pk).state == "open"
    variants = Item.objects.exclude(scenario__variant=Variant.ORIGINAL)
    assert {item.scenario.variant for item in variants} == set(Variant.values) - {Variant.ORIGINAL}
    assert all(item.parent.item.family_id == item.family_id for item in variants)
    assert sorted(Flag.objects.values_list("kind", flat=True)) == ["absent_name", "evidence", "stale"]
    assert Thread.objects.get().assignment.member.user.is_scripted
    release = project.releases.get()
    assert release.manifest["reviews"]["scripted"] == 2 * len(release.item_set.items)
    # A report would say that models had failed it.
    assert Variant.HARDENED not in {item["variant"] for item in release.item_set.items}
    assert [(bool(run.shortcut), run.job.state) for run in Run.objects.all()] == [(True, "done")] * 3
    assert not Call.objects.exists()

    turns = Item.objects.filter(scenario__is_episode=True)
    released = turns.filter(pk__in=[item["id"] for item in release.item_set.items])
    assert set(released) == set(turns.filter(status="verified"))
    assert set(released.values_list("current__skill", flat=True)) == set(Skill.values)
    assert {code[0] for code in released.values_list("current__paradigm__code", flat=True)} == {"1", "2", "3"}
    # The first reviewer holds a seat in one of the five begun rounds.
    newcomer, episodes, met = Member.objects.get(user__username="reviewer2"), sample_episodes(), []
    by_story = {each["story"]: each for each in (*sample_scenarios().values(), *episodes.values())}
    for _round in range(4):
        taken = claim_next(member=newcomer, role="reviewer")
        met.append(by_story[assignment_record(taken)["scenario"]["story"]])
        scripted_review(taken, met[-1])
    assert episodes["02"] in met[:2] and episodes["07"] in met
    assert [item.current.turn for item in turns.filter(status="needs_revision")] == [3]

    client.force_login(
        Member.objects.get(user__username="lead").user, backend="django.contrib.auth.backends.ModelBackend"
    )
    for page, kind in [("generate", "original"), ("rewrite", "control"), ("harden", "hardened")]:
        assert f"/p/demo/scenarios?variant={kind}" in client.get(f"/p/demo/{page}").text

    withdraw_run(run=Run.objects.first(), actor=None)
    before = row_counts()
    seeding.seed()
    assert row_counts() == before


def test_an_older_demo_starts_even_if_the_scripts_cant_review_the_episodes(db, caplog):
    project = seeding._create_project()
    seeding._add_families(project)
    # The scripts are offered an urgent round that a person has begun before any episode.
    lead, urgent = project.members.get(user__username="lead"), sample_scenarios()["09"]
    seeding._prioritise(lead, urgent, triage.MAX_PRIORITY)
    scripted_review(claim_next(member=project.members.get(user__username="reviewer"), role="reviewer"), urgent)

    seeding.seed()
    assert "The sample episodes weren't added" in caplog.text
    assert project.releases.exists() and not project.items.filter(scenario__is_episode=True).exists()

    seeding._prioritise(lead, urgent, 0)
    seeding.seed()
    assert project.items.filter(scenario__is_episode=True, status="verified").exists()
