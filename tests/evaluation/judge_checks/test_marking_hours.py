"""Marking a model's answers goes on the timesheet."""

import pytest
from django.utils import timezone

from tests.support import rows
from tests.support.clock import Clock


@pytest.mark.slow
def test_marking_counts_and_joins_the_review_that_follows(lab, monkeypatch):
    cast = lab.cast
    cast.load(rows.open_item())
    lab.model("m", "她会意外。")
    lab.judge("fair", lambda body: 8)
    run = lab.evaluate("--trial", "--judge", "fair", version=None)["run"]
    cast.lead.post("projects/som/judge-checks", runs=[run], size=1)
    cast.load(rows.single(story="另一个故事。"))
    clock = Clock(monkeypatch, timezone.now())
    marking = cast.ann.post("projects/som/markings/next").json()
    clock.wait(minutes=4)
    cast.ann.post(f"markings/{marking['id']}", scores=[2] * 5)
    clock.wait(minutes=2)
    cast.ann.review()
    [row] = cast.ann.get("projects/som/timesheet").json()["tables"]["totals"]
    assert (row["seconds"], row["marks"], row["rounds"]) == (6 * 60, 1, 1)
