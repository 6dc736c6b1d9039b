from collections import Counter

import pytest

from tests.review.figures.conftest import csv_rows, story, tables
from tests.support.cast import PASS, REVISE


@pytest.mark.slow
def test_catches_and_audits_are_reported_and_exported_but_never_counted_and_voiding_uncounts(cast):
    cast.load(*map(story, range(3)))
    assert cast.lead.post("projects/som/catches", count=1).status_code == 201
    cast.lead.api.patch("/api/v1/projects/som/catches", {"one_in": 2})
    for person, verdict in ((cast.ann, lambda item: PASS if item["answer"] == ["A"] else REVISE), (cast.ben, PASS)):
        while person.take():
            person.review(verdict)
    assert cast.lead.post("projects/som/audits", size=1).status_code == 201
    cast.add("cat", "reviewer").review(REVISE)

    names = ("rounds", "reviews", "catches_noticed", "catches_served")
    found = [[row[name] for name in names] for row in tables(cast.lead, "reviewers")["reviewers"]]
    assert found == [[2, 2, 1, 1], [2, 2, 0, 1], [0, 0, 0, 0]]
    paragraph = cast.lead.post("projects/som/releases", version="1.0").json()["methods"]["en"]
    assert "noticed 1 of 2 catch items" in paragraph
    assert "1 of 2 verified items was drawn" in paragraph
    assert "residual error rate of 100.0% (95% CI 20.7% to 100.0%)" in paragraph

    assert cast.lead.post(f"projects/som/members/{cast.ben.member.pk}/void", reason="乱答。").status_code < 300
    assert tables(cast.lead, "agreement")["verdicts"] == []
    ben = tables(cast.lead, "reviewers")["reviewers"][1]
    assert (ben["rounds"], ben["voided"]) == (0, True)
    rows = csv_rows(cast.lead.get("projects/som/reviews/export"))
    assert Counter((row["purpose"], row["why_uncounted"], bool(row["planted_key"])) for row in rows) == {
        ("review", "outcome_voided", False): 2,
        ("review", "voided", False): 2,
        ("catch", "exercise", True): 1,
        ("catch", "voided", True): 1,
        ("audit", "exercise", False): 1,
    }
    assert cast.lead.get("projects/som/releases/1.0").json()["methods"]["en"] == paragraph


def test_the_methods_paragraph_says_how_many_catches_went_to_scripted_accounts(cast):
    cast.load(*map(story, range(3)))
    cast.lead.post("projects/som/catches", count=1)
    cast.lead.api.patch("/api/v1/projects/som/catches", {"one_in": 2})
    for person in (cast.ann, cast.add("robot", "reviewer", scripted=True)):
        while person.take():
            person.review()
    paragraph = cast.lead.post("projects/som/releases", version="1.0").json()["methods"]["en"]
    assert "0 of 2 catch items with a planted wrong key. Scripted accounts, not people, made 1 of those" in paragraph
