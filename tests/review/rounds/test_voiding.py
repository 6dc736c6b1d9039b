from datetime import timedelta

import pytest
from django.utils import timezone

from review.models import Assignment
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE, status_of


def void(cast, person, **body):
    return cast.lead.post(f"projects/som/members/{person.member.pk}/void", **{"reason": "每题只用两秒。", **body})


def reviewed(cast, story, *verdicts):
    [item] = cast.load(rows.single(story=story))
    for person, verdict in zip((cast.ann, cast.ben), verdicts, strict=False):
        person.review(verdict)
    return item


@pytest.mark.slow
def test_voiding_reopens_every_result_that_rested_on_the_work_and_no_release_changes(cast):
    pairs = [(PASS, PASS), (REVISE, REVISE), (DISCARD, DISCARD), (PASS, REVISE)]
    items = [reviewed(cast, f"故事{number}。", *pair) for number, pair in enumerate(pairs)]
    dropped = reviewed(cast, "负责人弃用。", PASS, PASS)
    cast.lead.post(f"items/{dropped.pk}/discard", note="不要了。")
    cast.lead.post("projects/som/releases", version="1.0")
    release = cast.lead.get("projects/som/releases/1.0").json()

    impact = {"rounds": 5, "reviews": 5, "reopened": 4, "verified": 1}
    assert void(cast, cast.ann, dry_run=True).json() == impact and status_of(items[0]) == "verified"
    assert void(cast, cast.ann).json() == impact
    assert [status_of(item) for item in [*items, dropped]] == ["in_review"] * 4 + ["discarded"]
    assert cast.lead.get("projects/som/releases/1.0").json() == release
    assert cast.ann.post("projects/som/reviews/next").status_code == 403
    assert "Not counted: a lead voided it" in cast.lead.page(f"/items/{items[0].pk}")
    assert "每题只用两秒。" in cast.lead.page(f"/p/som/team/{cast.ann.member.pk}/void")
    assert void(cast, cast.ann).json()["reviews"] == 0

    for person in (cast.add("carol", "reviewer"), cast.add("dan", "reviewer")):
        while person.take():
            person.review()
    assert (cast.funnel()["verified"], cast.funnel()["first_pass"]) == (4, 4)


def test_a_voided_first_review_frees_its_seat_and_cannot_verify(cast):
    item = reviewed(cast, "故事。", PASS)
    cast.load(rows.single(story="做到一半。"))
    unfinished = cast.ann.solve(cast.ann.take())
    assert void(cast, cast.ann, pause=False).json()["reopened"] == 0
    late = cast.ann.post(f"assignments/{unfinished['id']}/verdicts", verdicts={unfinished["items"][0]["id"]: PASS})
    assert late.status_code == 409
    cast.ben.review(), cast.ben.review()
    assert status_of(item) == "in_review"
    carol = cast.add("carol", "reviewer")
    carol.review(), carol.review()
    assert cast.funnel()["verified"] == 2


def test_voiding_an_adjudicator_reopens_only_what_they_decided(cast):
    agreed, disputed = reviewed(cast, "一致。", PASS, PASS), reviewed(cast, "分歧。", PASS, REVISE)
    cast.adjudicator.adjudicate()
    assert void(cast, cast.adjudicator).json()["reopened"] == 1
    assert (status_of(agreed), status_of(disputed)) == ("verified", "in_review")


def test_work_before_the_date_and_repairs_verified_by_others_stand(cast):
    early = reviewed(cast, "早先。", PASS, PASS)
    Assignment.objects.update(touched_at=timezone.now() - timedelta(days=3))
    repaired = reviewed(cast, "修过。", REVISE, REVISE)
    cast.editor.edit(repaired, question="改过的问题？")
    cast.add("carol", "reviewer").review(), cast.add("dan", "reviewer").review()
    since = timezone.localdate() - timedelta(days=1)
    assert void(cast, cast.ann, since=str(since)).json() == {"rounds": 1, "reviews": 1, "reopened": 0, "verified": 0}
    assert (status_of(early), status_of(repaired)) == ("verified", "verified")


def test_the_page_voids_only_after_a_preview_and_only_with_a_reason(cast):
    item = reviewed(cast, "故事。", PASS, PASS)
    page = f"/p/som/team/{cast.ann.member.pk}/void"
    assert void(cast, cast.ann, reason=" ").status_code == 400
    assert cast.ben.browser.post(page, {"reason": "x", "confirmed": "None"}).status_code == 403
    assert 'name="confirmed" value="None"' in cast.lead.browser.post(page, {"reason": "太快。"}).text
    cast.lead.browser.post(page, {"reason": "太快。", "since": "2020-01-01", "confirmed": "None"})
    assert status_of(item) == "verified"
    cast.lead.browser.post(page, {"reason": "太快。", "since": "2020-01-01", "confirmed": "2020-01-01"})
    assert status_of(item) == "in_review"


def test_a_refused_voiding_changes_nothing(cast):
    pat = cast.add("pat", "lead", "reviewer")
    [item] = cast.load(rows.single())
    pat.review(), cast.ben.review()
    cast.pause(cast.lead)
    assert pat.post(f"projects/som/members/{pat.member.pk}/void", reason="误操作。").status_code == 409
    assert status_of(item) == "verified" and not Assignment.objects.filter(state="voided")
