import re

import pytest
from django.db import IntegrityError, transaction

from annotation.status import SetStatus, change_status
from review.models import Outcome
from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE, status_of


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ({}, {}, "verified"),
        ({"right": False}, {}, "verified"),
        ({"right": False}, {"right": False}, "in_adjudication"),
        ({"coherent": False}, {}, "in_adjudication"),
        ({}, {"coherent": False}, "in_adjudication"),
        ({"verdict": DISCARD}, {"verdict": DISCARD}, "discarded"),
        ({"verdict": REVISE}, {"verdict": REVISE}, "needs_revision"),
        ({"verdict": DISCARD}, {"verdict": REVISE}, "needs_revision"),
        ({"verdict": REVISE}, {}, "in_adjudication"),
        ({}, {"verdict": DISCARD}, "in_adjudication"),
    ],
)
def test_two_reviews_decide_every_type_of_item_by_the_table(cast, first, second, result):
    items = cast.load(*rows.scenario())
    cast.ann.review(**first)
    assert {status_of(item) for item in items} == {"in_review"}
    cast.ben.review(**second)
    assert {status_of(item) for item in items} == {result}


def test_a_project_can_demand_two_blind_matches_and_the_outcome_says_so(cast):
    cast.set(require_two_matches=True)
    [item] = cast.load(rows.single())
    cast.ann.review()
    cast.ben.review(right=False)
    assert status_of(item) == "in_adjudication"
    assert Outcome.objects.get().settings["require_two_matches"] is True


def test_part_of_a_multi_select_key_is_a_miss(cast):
    [item] = cast.load(rows.multi())
    seat = cast.ann.step(cast.ann.check(cast.ann.take()), "answers", answers={item.pk: ["A"]})
    assert seat["items"][0]["matched"] is False


@pytest.mark.parametrize(
    ("verdict", "result"), [(PASS, "verified"), (REVISE, "needs_revision"), (DISCARD, "discarded")]
)
def test_the_adjudicator_gets_the_disputed_items_alone_and_their_verdict_is_the_result(cast, verdict, result):
    disputed, *agreed = cast.load(*rows.scenario())
    cast.ann.review(lambda item: REVISE if item["id"] == disputed.pk else PASS)
    cast.ben.review()
    done = cast.adjudicator.adjudicate(verdict)
    assert [item["id"] for item in done["items"]] == [disputed.pk]
    assert status_of(disputed) == result
    assert {status_of(item) for item in agreed} == {"verified"}


def test_the_adjudicator_sees_both_reviews_unnamed_and_only_in_the_third_stage(cast):
    cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review()
    seat = cast.adjudicator.check(cast.adjudicator.take("adjudications"))
    assert set(seat["items"][0]) == {"id", "type", "question", "options"}
    [item] = cast.adjudicator.solve(seat)["items"]
    assert [review["verdict"] for review in item["reviews"]] == ["revise", "pass"]
    assert item["disputed_because"] == "one_pass"
    assert "'ann'" not in str(item)
    assert not re.search(r"\b(ann|ben)\b", cast.adjudicator.page(f"/assignments/{seat['id']}"))


def test_the_adjudicator_must_give_a_reason_even_to_pass(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE)
    cast.ben.review()
    seat = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))
    response = cast.adjudicator.post(f"assignments/{seat['id']}/verdicts", verdicts={item.pk: {"verdict": "pass"}})
    assert response.status_code == 400
    assert "note" in response.json()["verdicts"][item.pk]


def test_the_funnel_tells_a_first_pass_from_a_repair(cast):
    plain, adjudicated, repaired, dropped = cast.load(*rows.scenario())
    cast.ann.review(lambda item: {plain.pk: PASS, dropped.pk: DISCARD}.get(item["id"], REVISE))
    cast.ben.review(lambda item: {repaired.pk: REVISE, dropped.pk: DISCARD}.get(item["id"], PASS))
    cast.adjudicator.adjudicate()
    assert cast.editor.edit(repaired, answer=["B"]).status_code == 201
    cast.ann.review()
    cast.ben.review()
    cast.load(rows.single(story="另一个故事。"), draft=True)
    assert status_of(adjudicated) == "verified"
    assert cast.funnel() == {
        "candidates": 5,
        "first_pass": 2,
        "revised": 1,
        "verified": 3,
        "discarded": 1,
        "pending": 1,
    }


def test_the_database_refuses_to_verify_an_item_without_an_outcome(cast):
    [item] = cast.load(rows.single(status="verified"))
    assert status_of(item) == "in_review"
    with pytest.raises(IntegrityError, match="only an outcome"), transaction.atomic():
        change_status([SetStatus("verified", item.current_id)])


def test_the_page_asks_why_before_it_locks_a_failed_scenario_check(cast):
    cast.load(rows.single())
    address, said = (
        f"/assignments/{cast.ann.take()['id']}/scenario-check",
        {"coherent": "no", "boundaries_clear": "yes"},
    )
    assert cast.ann.browser.post(address, said).status_code == 400
    assert cast.ann.browser.post(address, said | {"note": "时间对不上。"}).status_code == 302
