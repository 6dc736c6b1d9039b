import re

import pytest

from annotation.models import Exposure
from review.models import Assignment
from review.rounds.voiding import void_work
from tests.support import rows
from tests.support.cast import PASS, REVISE, answers_for


def page_of(person, seat):
    return person.page(f"/assignments/{seat['id']}")


@pytest.mark.parametrize("bad", [0, 4, True, "3", 2.0, [1]])
def test_a_confidence_is_1_2_or_3_and_is_locked_with_its_answer(cast, bad):
    (item,) = cast.load(rows.single())
    seat = cast.ann.check(cast.ann.take())

    def send(level):
        return cast.ann.post(
            f"assignments/{seat['id']}/answers", answers=answers_for(seat), confidence={item.pk: level}
        )

    assert list(send(bad).json()["confidence"]) == [item.pk]
    assert send(2).json()["items"][0]["confidence"] == 2
    assert [send(level).status_code for level in (2, 3)] == [200, 409]


def test_evidence_is_marked_where_it_overlaps_or_crosses_a_paragraph_and_only_at_stage_3(cast):
    story = "甲乙丙\n丁<戊>"
    cast.load(rows.single(story=story, evidence=["乙丙\n丁", "没有这句"]), rows.multi(story=story, evidence=["丁<"]))
    seat = cast.ann.check(cast.ann.take())
    assert "<mark" not in page_of(cast.ann, seat)
    cast.ann.solve(seat)
    marks = re.findall(r'<mark data-evidence="(.*?)">(.*?)</mark>', page_of(cast.ann, seat))
    assert marks == [("1", "乙丙"), ("1 2", "丁"), ("2", "&lt;")]


def test_stage_3_shows_the_earlier_wording_and_nothing_of_the_earlier_key(cast):
    (item,) = cast.load(rows.single(rationale="旧的解析"))
    question, story = rows.single()["question"], rows.STORY
    cast.lead.edit(item, question=question.replace("先", "再"), story=story.replace("周一", "周二"))
    cast.lead.edit(item, answer=["B"], rationale="新的解析")
    seat = cast.ann.check(cast.ann.take())
    assert "<del>" not in page_of(cast.ann, seat)
    seat = cast.ann.solve(seat)
    assert seat["items"][0]["earlier"] == {"of": "revision", "question": question, "options": rows.single()["options"]}
    page = page_of(cast.ann, seat)
    assert re.findall("<del>(.)</del><ins>(.)</ins>", page) == [("一", "二"), ("先", "再")]
    assert "旧的解析" not in page
    assert Exposure.objects.filter(user=cast.ann.user).count() == 1


def test_stage_3_of_a_variant_shows_its_parents_wording_and_records_no_sight_of_the_parent(cast):
    (parent,) = cast.load(rows.single(rationale="母题的解析"), draft=True)
    row = rows.single(story=rows.STORY.replace("周一", "周二"), question="林晓会再去哪里找钥匙？")
    cast.load(row | {"variant": "surface", "parent_id": parent.pk})
    seat = cast.ann.solve(cast.ann.take())
    assert (seat["scenario"]["earlier"]["of"], seat["items"][0]["earlier"]["of"]) == ("parent", "parent")
    page = page_of(cast.ann, seat)
    assert re.findall("<del>(.)</del><ins>(.)</ins>", page) == [("一", "二"), ("先", "再")]
    assert "母题的解析" not in page
    assert not Exposure.objects.filter(user=cast.ann.user, item=parent).exists()


def test_my_work_lists_ones_own_rounds_and_is_the_same_whatever_the_others_said(cast):
    cast.load(*rows.scenario())
    cast.ann.review(lambda item: REVISE if item["type"] == "open" else PASS)

    def listed():
        return cast.ann.page("/p/som/my-work").partition("<main>")[2]

    before = listed()
    assert re.findall(r'verdict-(\w+)">\S+ (\d)', before) == [("pass", "3"), ("revise", "1")]
    cast.ben.review()
    cast.adjudicator.adjudicate()
    assert listed() == before
    assert cast.ann.get("projects/som/my-work").json()["today"] == {"rounds": 1, "items": 4}
    assert "林晓" not in cast.editor.page("/p/som/my-work")


@pytest.mark.parametrize("purpose", ["audit", "calibration"])
def test_a_calibration_can_be_told_from_a_review_and_an_audit_cannot(cast, purpose):
    cast.load(rows.single())
    seat = cast.ann.review()

    def seen():
        pages = page_of(cast.ann, seat) + cast.ann.page("/p/som/my-work")
        return re.sub(r"\w{32,}", "", pages), cast.ann.get(f"assignments/{seat['id']}").json()

    as_a_review = seen()
    Assignment.objects.filter(pk=seat["id"]).update(purpose=purpose)
    assert (seen() == as_a_review) == (purpose != "calibration")
    assert ("/p/som/calibrations" in seen()[0]) == (purpose == "calibration")


def test_a_planted_key_looks_at_every_stage_like_one_that_is_really_wrong(cast):
    explained = {"rationale": "是故意的。", "option_reasons": ["对。", "错。", "错。"], "evidence": ["钥匙"]}
    # So that both rounds link to an earlier one. Two, since a catch comes once in each pair.
    cast.verified(rows.single(), rows.single(story="另一个故事。"))
    cast.load(rows.judgment(story="甲拿了钥匙。", answer=["A"], **explained))
    assert cast.lead.post("projects/som/catches", count=1).status_code < 300
    cast.project.exercises.update(one_in=2)
    cast.load(*(rows.judgment(story=f"{name}拿了钥匙。", answer=["B"], **explained) for name in "乙丙"))

    def look(seat):
        text = page_of(cast.ann, seat) + cast.ann.get(f"assignments/{seat['id']}").text
        return re.sub(r"\w{32,}|[a-z]{2}_[a-z0-9]{14}|.(?=拿了)|today: \d", "", text)

    def a_round():
        seat = cast.ann.take()
        seen = [look(seat), look(seat := cast.ann.check(seat))]
        seen.append(look(cast.ann.step(seat, "answers", answers={seat["items"][0]["id"]: ["A"]})))
        return [*seen, look(cast.ann.judge(seat))]

    assert a_round() == a_round()
    assert set(Assignment.objects.values_list("purpose", flat=True)) == {"review", "catch"}


@pytest.mark.parametrize("finished", [False, True])
def test_a_voided_round_says_so_and_takes_no_more_input(cast, finished):
    cast.load(rows.single())
    seat = cast.ann.review() if finished else cast.ann.solve(cast.ann.take())
    void_work(lead=cast.lead.member, member=cast.ann.member, reason="太快。", pause=False)
    page = page_of(cast.ann, seat)
    assert "A lead has voided this round." in page
    assert "data-autosave" not in page
    assert "Voided by a lead" in cast.ann.page("/p/som/my-work")
    assert cast.ann.get("projects/som/my-work").json()["total"]["rounds"] == 0


def test_a_calibration_ends_on_a_page_that_leads_to_the_debrief(cast):
    (item,) = cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    Assignment.objects.filter(pk=seat["id"]).update(purpose="calibration")
    assert "This is a calibration" in page_of(cast.ann, seat)
    last = cast.ann.browser.post(f"/assignments/{seat['id']}/verdicts", {f"verdict-{item.pk}": "pass"}, follow=True)
    assert "See how the team answered" in last.text
