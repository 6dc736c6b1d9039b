"""The benchmark's study is stored past the product's functions, so a small one is held to the product's rules."""

from django.core.management import call_command

from accounts.models import Project
from annotation.filters import ItemFilter
from benchmarks import large_project
from releases.freezing.freeze import freeze
from review.figures.funnel import funnel_of, model_and_script_counts


def test_the_made_up_study_makes_a_release_that_verifies(db, tmp_path):
    large_project.build(items=200, reviews=300)
    project = Project.objects.get(slug=large_project.SLUG)
    funnel = funnel_of(project.items.all())
    assert funnel["candidates"] == 200
    assert min(funnel["first_pass"], funnel["revised"], funnel["pending"]) > 0
    assert model_and_script_counts(project.items.all()) == {
        "model_written": 200,
        "verified_by_scripts": funnel["verified"],
    }
    freeze(project=project, version="1.0", wanted=ItemFilter(), actor=None)
    call_command("release", "export", project.slug, "1.0", str(tmp_path / "release"))
    call_command("verify", str(tmp_path / "release"))
