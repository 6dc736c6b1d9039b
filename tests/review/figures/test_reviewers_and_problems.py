from datetime import timedelta

import pytest
from django.db.models import F

from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from review.models import Assignment
from tests.review.figures.conftest import csv_rows, story, tables
from tests.support.cast import PASS, REVISE


def took(seats, read, solve, inspect):
    before = {"answered_at": inspect, "checked_at": inspect + solve, "claimed_at": inspect + solve + read}
    seats.update(**{name: F("finished_at") - timedelta(seconds=seconds) for name, seconds in before.items()})


def test_a_reviewers_row_has_volume_times_accuracy_and_agreement_with_the_result(cast, study):
    took(cast.ann.member.assignments, 30, 20, 10)
    assert tables(cast.lead, "reviewers")["reviewers"][1]["with_result"] == 1
    cast.adjudicator.adjudicate(PASS, right=False)
    (ann, ben), [adjudicator] = tables(cast.lead, "reviewers").values()
    assert [ann[f"{stage}_seconds"] for stage in ("read", "solve", "inspect")] == [30, 20, 10]
    names = ("name", "rounds", "reviews", "blind_accuracy", "with_result", "fast_rounds", "implausibly_fast")
    assert [ann[name] for name in names] == ["ann", 5, 5, 1, 1, 0, False]
    assert [ben[name] for name in names] == ["ben", 5, 5, 0.8, 0.8, 5, True]
    assert (adjudicator["reviews"], adjudicator["blind_accuracy"], adjudicator["implausibly_fast"]) == (1, 0, False)
    assert cast.lead.page("/p/som/reviewers").count("Implausibly fast") == 1


@pytest.mark.parametrize(("language", "fast"), [("zh", 1), ("en", 0)])
def test_the_same_time_is_too_fast_only_for_a_text_too_long_to_read_in_it(cast, language, fast):
    cast.verified(story(1, language=language), story(2, language=language) | {"story": "长" * 400})
    took(Assignment.objects, 6, 4, 600)
    assert tables(cast.lead, "reviewers")["reviewers"][0]["fast_rounds"] == fast


def test_the_first_pass_rate_is_of_first_reviews_and_agrees_with_the_funnel(cast, study):
    assert tables(cast.lead, "problems")["overall"][0]["waiting"] == 1
    # One is edited while in dispute, and one repaired. Neither passed at once.
    for item in study[2:4]:
        cast.lead.edit(item, rationale="补上解析。")
    cast.verified(story(9))
    found = tables(cast.lead, "problems")
    [overall] = found["overall"]
    assert (overall["decided"], overall["first_pass"], overall["waiting"]) == (6, cast.funnel()["first_pass"], 0)
    assert [(row["paradigm"], row["first_pass_rate"], row["wrong_key"]) for row in found["paradigms"]] == [
        ("1.1.1", 0.666667, 1),
        ("2.1.1", 0, 1),
        (None, 0.5, 0),
    ]
    assert [(row["problem"], row["items"]) for row in found["kinds"]] == [("wrong_key", 2), ("other", 1)]


def generated(cast, number, version):
    origin = {"kind": "model", "model": "writer-1", "prompt": "scenario", "prompt_version": version}
    changes, row = Changeset(project=cast.project, author=None), story(number, language="zh")
    scenario = changes.add_scenario(clean_scenario(row), origin=origin)
    batch = cast.project.batches.get()
    item = changes.add_item(scenario, clean_item(row, language="zh"), origin=origin, draft=False, batch_id=batch.pk)
    changes.store()
    return item


def test_problems_go_to_the_prompt_and_model_that_first_wrote_the_item(cast):
    cast.verified(story(0, origin={"kind": "model", "model": "=cmd", "prompt": "a/b <i>"}))
    for number, (version, verdict) in enumerate([(10, PASS), (2, REVISE)], 1):
        assert cast.lead.edit(generated(cast, number, version), rationale="审核前改过。").status_code == 201
        cast.ann.review(verdict)
        cast.ben.review(verdict)
    assert [
        (row["prompt"], row["version"], row["first_pass_rate"], row["commonest"])
        for row in tables(cast.lead, "problems")["prompts"]
    ] == [("a/b <i>", None, 1, ""), ("scenario", "2", 0, "wrong_key"), ("scenario", "10", 1, "")]
    writers = csv_rows(cast.lead.get("projects/som/problems", csv="writers"))
    assert [(row["writer"], row["first_pass_rate"]) for row in writers] == [("'=cmd", "1.0"), ("writer-1", "0.5")]
    page = cast.lead.page("/p/som/problems")
    assert page.count('href="/p/som/prompts/') == 2
    assert "a/b &lt;i&gt;" in page
