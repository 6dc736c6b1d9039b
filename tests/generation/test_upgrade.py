"""A bank from before flags gets them, once."""

from unittest.mock import patch

import pytest

from annotation.changeset import Changeset
from annotation.flags.raising import open_flags
from annotation.models import Flag, UncheckedProject
from generation.models import Measurement
from generation.upgrade import flag_unchecked_projects
from jobs.control import start_job
from tests.compatibility.sample_site import FIXTURES, first_version
from tests.support import rows


def test_an_old_bank_gets_the_flags_that_it_has_earned_and_no_dismissed_one_returns(cast):
    with patch.object(Changeset, "_keep_flags"):
        parent, _variant, sibling, kept = cast.load(
            rows.single(id="parent"),
            rows.single(id="variant", parent_id="parent", story=rows.STORY + "天黑了。"),
            rows.multi(id="sibling", evidence=["赵明把钥匙"]),
            rows.single(id="kept", story="另一天。" + rows.STORY),
        )
        cast.lead.edit(parent, story=rows.STORY.replace("赵明", "孙磊"))
        cast.lead.post(f"items/{kept.pk}/reopen", note="再审。")
    handler = "generation.hardening.working.harden_item"
    how = {"params": {}, "units": [("", {})], "width": 1, "token_budget": None}
    unit = start_job(project=cast.project, actor=None, kind="harden", handler=handler, **how).units.get()
    for number, item in enumerate((parent, kept, kept)):
        marks = {"suspected_wrong_key": True, "solved_without_story": False}
        Measurement.objects.create(id=f"me_{number}", unit=unit, revision_id=f"{item.pk}.1", figures={}, **marks)
    flag_unchecked_projects()
    assert not Flag.objects.exists()

    UncheckedProject.objects.create(project=cast.project)
    flag_unchecked_projects()
    assert sorted(open_flags().values_list("item__source_id", "kind")) == [
        ("kept", "suspected_wrong_key"),
        ("sibling", "absent_name"),
        ("sibling", "evidence"),
        ("variant", "stale"),
    ]
    cast.lead.post(f"items/{sibling.pk}/flags/dismiss", kind="any", note="无妨。")
    flag_unchecked_projects()
    assert (Flag.objects.count(), open_flags().count(), UncheckedProject.objects.count()) == (4, 2, 0)


# The evidence of the fixtures' 16 items is a mark that is in no story.
FLAGGED = "Items with an open flag: 16, of which verified: 4."


@pytest.mark.slow
def test_an_upgrade_raises_flags(tmp_path):
    with first_version(tmp_path) as site:
        assert FLAGGED in site.run("status", "som").stderr


@pytest.mark.slow
def test_restoring_an_old_backup_raises_flags(site):
    site.run("restore", FIXTURES / "backup-0.1.0.zip")
    assert FLAGGED in site.run("status", "som").stderr
