import csv
import io

import pytest
from django.db import IntegrityError, transaction

from annotation.models import Flag
from review.models import Correction, Review
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE, status_of


def correct(person, seat, item, verdict, reason="点错了。"):
    return person.post(f"assignments/{seat['id']}/corrections", verdicts={item.pk: verdict}, reason=reason)


def inbox(person):
    return [(each["kind"], each["text"]) for each in person.get("projects/som/inbox").json()["results"]]


def test_before_the_outcome_the_corrected_verdict_counts_and_both_versions_are_kept(cast):
    item, other = cast.load(rows.single(), rows.multi())
    seat = cast.ann.review(DISCARD)
    reply = correct(cast.ann, seat, item, PASS)
    assert reply.status_code == 200
    assert correct(cast.ann, seat, item, PASS).json() == reply.json()
    [shown] = [each for each in reply.json()["items"] if each["id"] == item.pk]
    [made] = shown["corrections"]
    assert (shown["verdict"], made["earlier"]["verdict"], made["applied"]) == ("pass", "discard", True)
    assert (inbox(cast.lead), Flag.objects.count()) == ([], 0)

    cast.ben.review(PASS)
    assert (status_of(item), status_of(other)) == ("verified", "in_adjudication")
    history = cast.lead.page(f"/items/{item.pk}")
    assert "点错了。" in history
    assert DISCARD["note"] in history
    exported = cast.lead.get("projects/som/reviews/export").getvalue().decode("utf-8-sig")
    table = {
        (row["verdict"], row["first_verdict"], row["corrections"]) for row in csv.DictReader(io.StringIO(exported))
    }
    assert table == {("pass", "discard", "1"), ("pass", "pass", "0"), ("discard", "discard", "0")}


def test_after_the_outcome_a_correction_flags_the_item_and_tells_the_lead_once(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(PASS)
    cast.ben.review(PASS)
    for _again in range(2):
        assert correct(cast.ann, seat, item, REVISE, "回头看，B 也对。").status_code == 200
    assert status_of(item) == "verified"
    assert set(Review.objects.values_list("verdict", flat=True)) == {"pass"}
    [flag] = cast.lead.get(f"items/{item.pk}").json()["flags"]
    assert flag["kind"] == "reviewer_doubt"
    assert "回头看，B 也对。" in flag["detail"]
    assert inbox(cast.lead) == [("correction", "回头看，B 也对。")]
    page = cast.lead.page(cast.lead.get("projects/som/inbox").json()["results"][0]["url"])
    assert REVISE["note"] in page


def test_an_item_in_adjudication_has_its_outcome_so_the_adjudicator_gets_the_correction_as_a_flag(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(PASS)
    cast.ben.review(REVISE)
    correct(cast.ann, seat, item, REVISE, "我也改主意了。")
    [shown] = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))["items"]
    assert [review["verdict"] for review in shown["reviews"]] == ["pass", "revise"]
    assert "我也改主意了。" in shown["flags"][0]["detail"]


def test_a_correction_of_an_item_that_was_edited_meanwhile_leaves_the_new_text_unflagged(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(PASS)
    cast.lead.edit(item, question="她会去哪里找？")
    assert not correct(cast.ann, seat, item, REVISE).json()["items"][0]["corrections"][0]["applied"]
    assert cast.lead.get(f"items/{item.pk}").json()["flags"] == []


def test_what_is_no_correction_is_refused_and_stores_nothing(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    assert correct(cast.ann, seat, item, REVISE).status_code == 409
    cast.ann.judge(seat)
    path = f"assignments/{seat['id']}/corrections"
    refused = [
        correct(cast.ann, seat, item, PASS),
        correct(cast.ann, seat, item, REVISE, reason=" "),
        correct(cast.ann, seat, item, {"verdict": "revise"}),
        correct(cast.ann, seat, item, REVISE | {"answer": ["B"]}),
        cast.ann.post(path, verdicts={}, reason="理由。"),
        cast.ann.post(path, verdicts={"it_other": PASS}, reason="理由。"),
        cast.ann.post(path, verdicts={item.pk: REVISE}, answers={item.pk: ["B"]}, reason="理由。"),
    ]
    assert {each.status_code for each in refused} == {400}
    assert correct(cast.ben, seat, item, REVISE).status_code == 404
    cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="太快了。")
    cast.pause(cast.ann, False)
    assert correct(cast.ann, seat, item, REVISE).status_code == 409
    assert not Correction.objects.exists()


def test_the_database_lets_a_review_take_only_its_latest_correction_and_only_before_the_outcome(cast):
    [item] = cast.load(rows.single())
    correct(cast.ann, cast.ann.review(REVISE), item, PASS)
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Review.objects.update(verdict="discard")
    cast.ben.review(PASS)
    made = Correction.objects.get()
    made.pk, made.verdict = None, "discard"
    made.save()
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Review.objects.filter(pk=made.review_id).update(verdict="discard")


def test_the_page_keeps_what_was_typed_when_it_refuses_and_then_corrects(cast):
    [item] = cast.load(rows.open_item())
    seat = cast.ann.review(PASS)
    address = f"/assignments/{seat['id']}/corrections?item={item.pk}"
    assert address in cast.ann.page(f"/assignments/{seat['id']}")
    typed = {"verdict": "revise", "note": "参考答案太短。", "matched": "no", "proposed_reference": "她会很意外。"}
    form = {f"{name}-{item.pk}": value for name, value in typed.items()} | {"reason": "看漏了。"}
    refused = cast.ann.browser.post(address, form)
    assert refused.status_code == 400
    assert all(text in refused.text for text in ("参考答案太短。", "她会很意外。", "看漏了。"))
    assert cast.ann.browser.post(address, form | {f"problems-{item.pk}": "other"}).status_code == 302
    review = Review.objects.get()
    assert (review.verdict, review.matched, review.proposal) == ("revise", False, {"reference": "她会很意外。"})
    assert "她会很意外。</textarea>" in cast.ann.page(address)


def test_the_pages_after_a_round_link_back_to_it(cast):
    cast.load(rows.single(), rows.single(story="另一个故事。"))
    first = cast.ann.review()
    second = cast.ann.solve(cast.ann.take())
    assert f'href="/assignments/{first["id"]}"' in cast.ann.page(f"/assignments/{second['id']}")
    sent = {f"verdict-{second['items'][0]['id']}": "pass"}
    home = cast.ann.browser.post(f"/assignments/{second['id']}/verdicts", sent, follow=True)
    assert f'href="/assignments/{second["id"]}"' in home.text


def test_an_older_tab_is_shown_the_newer_correction_before_it_replaces_it(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(PASS)
    correct(cast.ann, seat, item, REVISE | {"proposal": {"rationale": "新的解析。"}})
    address = f"/assignments/{seat['id']}/corrections?item={item.pk}"
    form = {f"verdict-{item.pk}": "pass", f"note-{item.pk}": "旧标签页。", "reason": "补充。"}
    refused = cast.ann.browser.post(address, form | {"base": "0"})
    assert (refused.status_code, Review.objects.get().verdict) == (409, "revise")
    assert all(text in refused.text for text in ("新的解析。", "旧标签页。", 'name="base" value="1"'))
    assert cast.ann.browser.post(address, form | {"base": "1"}).status_code == 302
    assert "新的解析。" in cast.lead.page(f"/items/{item.pk}")


def test_a_further_late_correction_replaces_the_persons_flag_and_a_pass_withdraws_it(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(PASS)
    cast.ben.review(PASS)
    open_flags = []
    for verdict in (REVISE, DISCARD, PASS, REVISE):
        correct(cast.ann, seat, item, verdict)
        open_flags.append([verdict["note"] in each.reason for each in Flag.objects.filter(closure="")])
    assert open_flags == [[True], [True], [], [True]]
