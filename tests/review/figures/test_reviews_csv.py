from collections import Counter
from pathlib import Path

from review.figures.reviews_csv import COLUMNS
from tests.blindness.world import seen_by
from tests.review.figures.conftest import csv_rows, story
from tests.support.cast import REVISE

EXPORT = "projects/som/reviews/export"


def test_every_review_is_a_row_that_says_whether_it_counts_and_why_not(cast, study):
    cast.adjudicator.adjudicate()
    [outdated] = cast.load(story(7))
    cast.ann.review(REVISE | {"note": '=1+1\n"引文"'})
    cast.lead.post(f"items/{outdated.pk}/discard", note="不要。")
    cast.load(story(8))
    slow = cast.add("slow", "reviewer")
    seat = slow.solve(slow.take())
    cast.ann.review()
    cast.expire(seat)
    cast.ben.review()
    slow.judge(seat)
    cast.load(story(9))
    cast.ben.review()

    rows = csv_rows(cast.lead.get(EXPORT))
    assert Counter((row["counted"], row["why_uncounted"]) for row in rows) == {
        ("1", ""): cast.lead.get("projects/som/agreement").json()["basis"]["reviews"],
        ("0", "outdated"): 1,
        ("0", "late"): 1,
        ("0", "waiting"): 1,
    }
    names = ("item_id", "reviewer", "key", "answer", "matched", "verdict", "result", "dimension", "purpose")
    assert [rows[3][name] for name in names] == [
        *(study[1].pk, cast.ben.member.pseudonym),
        *("A", "B", "0", "pass", "verified", "1", "review"),
    ]
    [objection] = [row for row in rows if row["item_id"] == outdated.pk]
    assert [objection[name] for name in ("note", "problem_wrong_key", "problem_other")] == ['\'=1+1\n"引文"', "1", "0"]
    assert seen_by(cast.lead) >= {f"{row['item_id']}.{row['revision']}" for row in rows}
    assert cast.project.events.get(action="reviews.exported").actor == cast.lead.user


def test_a_lead_who_takes_seats_must_consent_and_gets_nothing_of_their_unfinished_round(cast):
    [done] = cast.verified(story(1))
    cast.load(story(2))
    cast.ann.review()
    both = cast.add("pat", "lead", "reviewer")
    seat = both.take()
    assert "I want to see these keys" in both.page("/p/som/reviewers")
    assert [both.get(EXPORT).status_code, both.browser.post("/p/som/reviews/export").status_code] == [400, 400]
    assert seen_by(both) == set()
    assert {row["item_id"] for row in csv_rows(both.browser.post("/p/som/reviews/export", {"keys": "on"}))} == {done.pk}
    assert seen_by(both) == {done.current_id}
    both.judge(both.solve(seat))
    assert len(csv_rows(both.get(EXPORT, keys=True))) == 4


def test_the_codebook_names_every_column():
    codebook = (Path(__file__).parents[3] / "docs/figures.md").read_text()
    assert [name for name in COLUMNS if f"`{name}`" not in codebook and not name.startswith("problem_")] == []
