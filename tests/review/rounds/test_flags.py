"""Flags in review: who sees them, what they do to an outcome, and the doubts that uncounted reviews leave."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Project
from annotation.models import Flag
from review.models import Outcome
from tests.review.helpers import flag
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE, status_of


@pytest.fixture
def item(cast):
    cast.set(adjudicate_flagged=True)
    return cast.load(rows.single())[0]


def open_reasons(item):
    return list(Flag.objects.filter(item=item, closure="").order_by("raised_at").values_list("reason", flat=True))


def at_stage_3(cast, item):
    flag(item, "甲疑")
    cast.ann.review(), cast.ben.review()
    return cast.adjudicator.solve(cast.adjudicator.take("adjudications"))


def test_a_flagged_item_that_both_pass_goes_to_an_adjudicator_and_its_sibling_is_verified(cast):
    cast.set(adjudicate_flagged=True)
    flagged, sibling = cast.load(rows.single(), rows.multi())
    flag(flagged, "甲疑")
    assert "甲疑" not in json.dumps([cast.ann.review(), cast.ben.review()], ensure_ascii=False)
    assert (status_of(flagged), status_of(sibling)) == ("in_adjudication", "verified")
    seat = cast.adjudicator.check(cast.adjudicator.take("adjudications"))
    assert "flag" not in str(seat)
    seat = cast.adjudicator.solve(seat)
    [shown] = seat["items"]
    assert (shown["disputed_because"], shown["flags"][0]["kind"]) == ("flagged", "wrong_key")
    assert "甲疑" in cast.adjudicator.page(f"/assignments/{seat['id']}")
    cast.adjudicator.judge(seat)
    closed = Flag.objects.get(item=flagged)
    assert (status_of(flagged), closed.closure, closed.closed_by) == ("verified", "adjudicated", cast.adjudicator.user)


def test_without_the_setting_or_once_dismissed_a_flag_changes_no_outcome(cast):
    [first] = cast.load(rows.single())
    flag(first, "甲疑")
    cast.ann.review(), cast.ben.review()
    cast.set(adjudicate_flagged=True)
    [second] = cast.load(rows.single(story=f"后来，{rows.STORY}"))
    flag(second, "乙疑")
    cast.lead.post(f"items/{second.pk}/flags/dismiss", kind="wrong_key", note="不成立。")
    cast.ann.review(), cast.ben.review()
    assert (status_of(first), open_reasons(first), status_of(second)) == ("verified", ["甲疑"], "verified")
    assert [each.settings["adjudicate_flagged"] for each in Outcome.objects.order_by("pk")] == [False, True]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [(PASS, REVISE, "one_pass"), (REVISE, REVISE, "neither_passes"), (DISCARD, DISCARD, "both_discard")],
)
def test_a_flag_changes_no_other_outcome(cast, item, first, second, reason):
    flag(item, "甲疑")
    cast.ann.review(first), cast.ben.review(second)
    assert Outcome.objects.get().reason == reason


@pytest.mark.parametrize("reloads", [False, True])
def test_a_pass_dismisses_only_the_flags_that_were_shown(cast, item, reloads):
    seat = at_stage_3(cast, item)
    flag(item, "乙疑", "rationale")
    if reloads:
        assert "乙疑" in cast.adjudicator.page(f"/assignments/{seat['id']}")
    cast.adjudicator.judge(seat)
    assert (status_of(item), open_reasons(item)) == ("verified", [] if reloads else ["乙疑"])


def test_an_adjudicator_who_sends_it_back_or_comes_late_dismisses_nothing(cast, item):
    seat = at_stage_3(cast, item)
    cast.expire(seat)
    cast.add("second", "adjudicator").adjudicate(REVISE)
    cast.adjudicator.judge(seat)
    assert (status_of(item), open_reasons(item)) == ("needs_revision", ["甲疑"])


def test_an_adjudicator_is_shown_no_flag_of_a_later_revision(cast, item):
    seat = at_stage_3(cast, item)
    cast.lead.edit(item, question="改过的问题？")
    flag(item, "乙疑")
    assert cast.adjudicator.get(f"assignments/{seat['id']}").json()["items"][0]["flags"] == []
    cast.adjudicator.judge(seat)
    assert open_reasons(item) == ["乙疑"]


@pytest.mark.parametrize(("verdict", "left"), [("pass", ["乙疑"]), ("contested", ["甲疑", "乙疑"])])
def test_a_dispute_shows_the_flags_and_upholding_the_key_dismisses_those(cast, verdict, left):
    [item] = cast.released(rows.single())
    flag(item, "甲疑")
    cast.lead.post("projects/som/disputes", item=item.pk, reason="请再看看。")
    seat = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))
    assert "甲疑" in seat["items"][0]["flags"][0]["detail"]
    flag(item, "乙疑", "rationale")
    cast.adjudicator.judge(seat, {"verdict": verdict, "note": "核对过了。"})
    assert open_reasons(item) == left


def test_flags_cost_each_step_at_most_one_query(cast):
    def costs(story, flagged):
        [item] = cast.load(rows.single(story=story + rows.STORY))
        if flagged:
            flag(item, "甲疑"), flag(item, "乙疑", "rationale")
        found = []
        for person, queue in ((cast.ann, "reviews"), (cast.ben, "reviews"), (cast.adjudicator, "adjudications")):
            seat = person.check(person.take(queue))
            with CaptureQueriesContext(connection) as solving:
                seat = person.solve(seat, right=False)
            with CaptureQueriesContext(connection) as judging:
                person.judge(seat)
            found += [len(solving), len(judging)]
        return found

    cast.set(adjudicate_flagged=True)
    costs("一", False)  # the first requests also make tokens
    assert [more - plain for plain, more in zip(costs("二", False), costs("三", True), strict=True)] == [
        0,
        0,
        0,
        0,
        1,
        1,
    ]


def test_the_setting_is_on_for_a_project_made_in_the_browser_and_a_lead_changes_it_in_the_api(cast):
    form = {"slug": "new", "name": "新", "language": "zh", "taxonomy": "default", "lead": "on"}
    assert cast.add("root", admin=True).browser.post("/site", form).status_code == 302
    assert Project.objects.get(slug="new").adjudicate_flagged
    before, path = cast.lead.get("projects/som/settings").json(), "/api/v1/projects/som/settings"
    assert before["adjudicate_flagged"] is False
    assert cast.lead.api.patch(path, {"adjudicate_flagged": True}).json() == before | {"adjudicate_flagged": True}
    for wrong in ({"lease_minutes": 0}, {"name": " "}, {"adjudicate": True}):
        assert cast.lead.api.patch(path, wrong).status_code == 400
    assert cast.lead.get("projects/som/settings").json() == before | {"adjudicate_flagged": True}


@pytest.mark.parametrize(("verdict", "left"), [(PASS, []), (REVISE, ["答案有误。"]), (DISCARD, ["无法修好。"])])
def test_a_late_objection_flags_the_item_once(cast, item, verdict, left):
    seat = cast.ann.solve(cast.ann.take())
    cast.expire(seat)
    cast.ben.review(), cast.add("cai", "reviewer").review()
    cast.ann.judge(seat, verdict), cast.ann.judge(seat, verdict)
    assert (status_of(item), open_reasons(item)) == ("verified", left)


def test_a_late_objection_reaches_the_adjudicator_unnamed_if_the_round_is_still_open(cast, item):
    late, cai = cast.ann.solve(cast.ann.take()), cast.add("cai", "reviewer")
    cast.expire(late)
    cast.ben.review()
    seat = cai.solve(cai.take())
    cast.ann.judge(late, REVISE), cai.judge(seat)
    [shown] = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))["items"]
    assert shown["flags"] == [{"kind": "reviewer_doubt", "detail": "A reviewer's doubt: 答案有误。"}]


@pytest.mark.parametrize("edited", [False, True])
def test_an_outdated_objection_flags_the_item_only_if_its_content_is_the_same(cast, item, edited):
    seat = cast.ann.solve(cast.ann.take())
    if edited:
        cast.lead.edit(item, question="改过的问题？")
    else:
        for action in ("discard", "restore"):
            assert cast.lead.post(f"items/{item.pk}/{action}", note="点错了。").status_code < 300
    assert cast.ann.judge(seat, REVISE)["uncounted"]["reason"] == "item_changed"
    assert open_reasons(item) == ([] if edited else ["答案有误。"])


def test_an_objection_that_counts_or_waits_raises_nothing(cast, item):
    cast.ann.review(REVISE), cast.ben.review(), cast.adjudicator.adjudicate(REVISE)
    assert not Flag.objects.exists()


def void(cast, person):
    assert cast.lead.post(f"projects/som/members/{person.member.pk}/void", reason="乱点。").status_code < 300


@pytest.mark.parametrize(
    ("voided", "adjudicated", "left"),
    [("ben", False, ["答案有误。"]), ("ann", False, []), ("ben", True, []), ("adjudicator", True, ["答案有误。"])],
)
def test_a_voiding_keeps_the_objections_of_others_unless_they_were_overruled(cast, item, voided, adjudicated, left):
    cast.ann.review(REVISE), cast.ben.review()
    if adjudicated:
        cast.adjudicator.adjudicate()
    void(cast, getattr(cast, voided))
    assert open_reasons(item) == left


def test_voiding_an_adjudicator_brings_back_the_flags_that_their_pass_dismissed(cast):
    cast.set(adjudicate_flagged=True)
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    cast.adjudicator.judge(at_stage_3(cast, item))
    assert open_reasons(item) == []
    void(cast, cast.adjudicator)
    assert sorted(Flag.objects.filter(closure="").values_list("kind", flat=True)) == ["evidence", "wrong_key"]


def test_voiding_a_person_dismisses_their_doubts(cast, item):
    seat = cast.ann.solve(cast.ann.take())
    cast.expire(seat)
    cast.ben.review(), cast.add("cai", "reviewer").review()
    cast.ann.judge(seat, REVISE)
    void(cast, cast.ann)
    assert list(Flag.objects.values_list("closure", "closing_note")) == [("dismissed", "乱点。")]
