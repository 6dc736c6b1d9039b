from itertools import combinations

import pytest

from annotation.models import Item
from review.exercises.catches import wrong_key
from review.models import Assignment, ExerciseScenario
from tests.support import rows
from tests.support.cast import PASS, REVISE


def stories(count):
    return [rows.single(story=f"故事{number}。") for number in range(count)]


def add(cast, count, one_in=2):
    response = cast.lead.post("projects/som/catches", count=count)
    assert response.status_code == 201, response.text
    assert cast.lead.api.patch("/api/v1/projects/som/catches", {"one_in": one_in}).json()["one_in"] == one_in
    return response.json()["tables"]["catches"]


def careful(item):
    return PASS if item["answer"] == ["A"] else REVISE


def work_through(person, verdict):
    done = []
    while person.take():
        done.append(person.review(verdict))
    return done


def noticing(cast):
    table = cast.lead.get("projects/som/catches").json()["tables"]["noticing"]
    return {row["member"]: (row["noticed"], row["served"]) for row in table}


@pytest.mark.slow
def test_catches_tell_a_careless_reviewer_from_a_careful_one_and_reach_no_funnel_or_release(cast):
    cast.load(*stories(6))
    planted = add(cast, 2)
    assert cast.funnel()["candidates"] == 4
    done = work_through(cast.ann, careful)
    work_through(cast.ben, PASS)
    assert noticing(cast) == {"ben": (0, 2), "ann": (2, 2)}
    shown = sorted("".join(each["items"][0]["answer"]) for each in done)
    assert shown == sorted(["A"] * 4 + [each["planted_key"] for each in planted])
    assert cast.funnel() == {
        "candidates": 4,
        "first_pass": 4,
        "revised": 0,
        "verified": 4,
        "discarded": 0,
        "pending": 0,
    }
    assert cast.lead.post("projects/som/releases", version="1.0").json()["items"] == 4
    assert len(cast.lead.get("projects/som/items").json()["results"]) == 4
    # Nothing in the replies marks one out.
    assert len({(each["purpose"], tuple(each), tuple(each["items"][0])) for each in done}) == 1


def test_one_round_in_each_run_is_a_catch_and_none_comes_when_stopped(cast):
    cast.load(*stories(12))
    add(cast, 4, one_in=3)
    for _round in range(6):
        cast.ann.review()
    purposes = list(Assignment.objects.order_by("claimed_at").values_list("purpose", flat=True))
    assert [purposes[:3].count("catch"), purposes[3:].count("catch")] == [1, 1]
    cast.lead.browser.post("/p/som/catches/rate", {"stop": "1"})
    work_through(cast.ben, PASS)
    assert noticing(cast) == {"ann": (0, 2)}


def test_a_withdrawn_catch_counts_against_nobody_and_returns_only_if_never_served(cast):
    cast.load(*stories(6))
    add(cast, 2)
    cast.ann.review(), cast.ann.review()
    served = ExerciseScenario.objects.get(rounds__isnull=False)
    spare = ExerciseScenario.objects.exclude(pk=served.pk).get()
    returned = [
        cast.lead.post(f"projects/som/catches/{each.pk}/withdraw").json()["returned"] for each in (served, spare)
    ]
    assert returned == [False, True]
    assert (Item.objects.get(family=spare.family).status, cast.funnel()["candidates"]) == ("draft", 5)
    work_through(cast.ben, PASS)
    assert noticing(cast) == {}


def test_only_unreviewed_scenarios_with_a_closed_item_can_serve(cast):
    cast.verified(rows.single())
    cast.load(rows.single(story="已经开始。"))
    cast.ann.take()
    cast.load(rows.open_item(story="只有开放题。"), *rows.scenario("可以用。"))
    assert "Only 1 " in cast.lead.post("projects/som/catches", count=2).json()["count"][0]
    add(cast, 1)
    assert Item.with_set_aside.filter(set_aside=True, current__scenario_revision__story="可以用。").count() == 4
    assert cast.lead.post("projects/som/catches", count=1).status_code == 400
    assert cast.ann.get("projects/som/catches").status_code == 403


def test_a_lead_who_reviews_is_not_shown_the_catches(cast):
    cast.load(*stories(1))
    add(cast, 1)
    pat = cast.add("pat", "lead", "reviewer")
    assert "林晓会先去" in cast.lead.page("/p/som/catches")
    assert "林晓会先去" not in pat.page("/p/som/catches") + pat.page("/p/som/catches?csv=catches")


@pytest.mark.parametrize(
    ("kind", "count", "sizes"), [("single", 2, [1]), ("judgment", 3, [1]), ("multi", 4, [1, 2, 4])]
)
def test_a_planted_key_is_well_formed_and_never_the_real_one(kind, count, sizes):
    for key in (list(each) for size in sizes for each in combinations("ABCD"[:count], size)):
        planted = wrong_key(kind, key, count)
        assert planted != key and set(planted) <= set("ABCD"[:count])
        assert len(planted) == min(len(key), count - 1) and (kind != "judgment" or planted != ["C"])
