import re

import pytest

from accounts.team import change_member
from review.rounds.voiding import void_work
from tests.review.workbench.test_drafts import note, save
from tests.support import rows
from tests.support.cast import REVISE, verdicts_for


@pytest.fixture
def pair(cast):
    return cast.load(rows.single(), rows.multi())


def submit_page(person, seat, **more):
    form = {f"verdict-{item['id']}": "pass" for item in seat["items"]} | more
    return person.browser.post(f"/assignments/{seat['id']}/verdicts", form, follow=True).text


def shown(person, seat):
    return person.get(f"assignments/{seat['id']}").json()["uncounted"]


def void(cast, person):
    void_work(lead=cast.lead.member, member=person.member, reason="太快。", pause=False)


def test_a_review_that_waits_or_has_counted_is_not_called_uncounted(cast, pair):
    seats = {cast.ann: cast.ann.review(), cast.ben: cast.ben.review(REVISE)}
    seats[cast.adjudicator] = cast.adjudicator.adjudicate()
    cast.lead.edit(pair[0], answer=["B"])
    assert [(seat["uncounted"], shown(person, seat)) for person, seat in seats.items()] == [(None, None)] * 3


@pytest.mark.parametrize("button", [{}, {"stop": "1"}])
def test_a_review_of_an_edited_item_says_which_item_does_not_count(cast, pair, button):
    seat = cast.ann.solve(cast.ann.take())
    cast.lead.edit(pair[0], answer=["B"])
    page = submit_page(cast.ann, seat, **button)
    assert "doesn’t count for 1 of its 2 items" in page and "Your review is saved" not in page
    assert page.count(">Not counted<") == 1
    told = shown(cast.ann, seat)
    assert (told["reason"], told["items"]) == ("item_changed", [pair[0].pk])
    assert "Items not counted: 1" in cast.ann.page("/p/som/my-work")


def test_an_adjudication_of_a_discarded_item_says_so(cast, pair):
    cast.ann.review()
    cast.ben.review(REVISE)
    seat = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))
    cast.lead.post(f"items/{pair[1].pk}/discard", note="重复。")
    assert cast.adjudicator.judge(seat)["uncounted"]["items"] == [pair[1].pk]


def test_a_review_in_a_seat_that_was_taken_over_says_so(cast, pair):
    seat = cast.ann.solve(cast.ann.take())
    cast.ben.take()
    cast.expire(seat)
    cast.add("cai", "reviewer").take()
    assert "doesn’t count: someone took over this seat" in submit_page(cast.ann, seat)
    assert cast.ann.judge(seat, {"verdict": "pass"})["uncounted"]["reason"] == "taken_over"


def test_the_second_to_finish_an_audit_is_told_as_if_it_were_a_review(cast):
    cast.verified(rows.single())
    cai, dan = cast.add("cai", "reviewer"), cast.add("dan", "reviewer")
    cast.lead.post("projects/som/audits", size=1)
    seat = cai.solve(cai.take())
    cast.expire(seat)
    first = dan.review()
    assert cai.judge(seat)["uncounted"]["reason"] == "taken_over"
    assert shown(dan, first) is None
    assert "Items not counted: 1" in cai.page("/p/som/my-work")
    assert "Items not counted" not in dan.page("/p/som/my-work")


def test_a_voided_reviewer_is_told_so_whatever_they_send(cast, pair):
    done, begun = cast.ann.review(), cast.ben.take()
    void(cast, cast.ann)
    void(cast, cast.ben)
    replies = [
        cast.ann.post(f"assignments/{done['id']}/verdicts", verdicts=verdicts_for(done, REVISE)),
        save(cast.ben, begun, note("还在写")),
        cast.ben.post(f"assignments/{begun['id']}/skip", reason="不做了"),
    ]
    assert {(each.status_code, each.json()["detail"]) for each in replies} == {(409, "A lead has voided this round.")}
    assert cast.ann.judge(done)["uncounted"]["reason"] == "voided"


def test_a_reviewer_whom_the_voiding_paused_learns_of_both_but_not_the_reason(cast, pair):
    seat = cast.ann.solve(cast.ann.take())
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="太快。")
    told = [
        cast.ann.page("/"),
        cast.ann.page("/p/som/my-work", 403),
        submit_page(cast.ann, seat),
        save(cast.ann, seat, {}).json()["detail"],
        cast.ann.post("projects/som/reviews/next").json()["detail"],
    ]
    for text in told:
        assert "has voided work of yours" in text and "You are paused" in text and "太快" not in text


def test_a_later_pause_or_another_persons_does_not_speak_of_a_voiding(cast):
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="太快。")
    for person, paused in [(cast.ben, True), (cast.ann, False), (cast.ann, True)]:
        change_member(
            project=cast.lead.member.project, member_id=person.member.pk, actor=cast.lead.member.user, paused=paused
        )
    for person in (cast.ann, cast.ben):
        assert "You are paused" in person.page("/") and "voided" not in person.page("/")


def test_the_home_page_and_my_work_give_one_total_after_a_voiding(cast):
    cast.load(rows.single(), rows.single(story="另一个故事。"))
    cast.ann.review()
    void(cast, cast.ann)
    cast.ann.review()
    assert re.findall(r"Rounds that you have finished: (\d+)", cast.ann.page("/p/som")) == ["1"]
    assert cast.ann.get("projects/som/my-work").json()["total"]["rounds"] == 1
