import pytest
from django.core.management import call_command

from review.models import Reading, Tally, VoidedRevision, Voiding
from tests.review.figures.conftest import csv_rows, story, tables
from tests.support.cast import REVISE

PAGES = ("agreement", "reviewers", "problems")


@pytest.mark.slow
def test_agreement_counts_failed_items_and_leaves_out_the_adjudicator_and_a_lone_review(cast, study):
    cast.adjudicator.adjudicate(REVISE)
    cast.load(story(9))
    cast.ann.review()
    reply = cast.lead.get("projects/som/agreement").json()
    verdicts, answers, [pair] = reply["tables"].values()
    assert [(row["by"], row["group"], row["revisions"], row["raw"]) for row in verdicts] == [
        ("overall", "all", 5, 0.8),
        ("dimension", "1", 3, 0.666667),
        ("dimension", "2", 1, 1),
        ("dimension", None, 1, 1),
        ("type", "single", 4, 0.75),
        ("type", "open", 1, 1),
    ]
    # Of ten verdicts, five pass, three revise and two discard: Σπ² = 0.38. Ann's are 3, 1, 1 and Ben's 2, 2, 1.
    expected = (1 - 0.9 * 0.2 / 0.62, (0.8 - 0.31) / 0.69, (0.8 - 0.36) / 0.64)
    assert (verdicts[0]["alpha"], verdicts[0]["ac1"], pair["verdict_kappa"]) == pytest.approx(expected, abs=1e-6)
    assert verdicts[0]["ac1_low"] < verdicts[0]["ac1"] < verdicts[0]["ac1_high"]
    assert (answers[0]["revisions"], answers[0]["raw"], pair["answers"]) == (4, 0.75, 4)
    assert reply["basis"] == {"revisions": 5, "reviews": 11, "scripted": 0, "exposed": 0, "voided": 0, "withheld": 0}


def test_an_undefined_value_is_a_word_on_the_page_null_in_the_api_and_empty_in_the_csv(cast):
    cast.verified(story(1), story(2))
    assert tables(cast.lead, "agreement")["verdicts"][0]["alpha"] is None
    assert '<td class="number">undefined</td>' in cast.lead.page("/p/som/agreement")
    row = csv_rows(cast.lead.browser.get("/p/som/agreement?csv=verdicts"))[0]
    assert (row["raw"], row["alpha"], row["alpha_low"]) == ("1.0", "", "")


def test_a_voided_outcome_is_in_no_figure(cast, study):
    voiding = Voiding.objects.create(member=cast.ben.member, lead=cast.lead.user, reason="乱答", reviews=1, reopened=1)
    VoidedRevision.objects.create(revision_id=study[2].current_id, voiding=voiding)
    assert tables(cast.lead, "agreement")["verdicts"][0]["raw"] == 1
    assert [row["reviews"] for row in tables(cast.lead, "reviewers")["reviewers"]] == [4, 4]
    assert tables(cast.lead, "problems")["overall"][0]["waiting"] == 0
    assert "a review was voided: 1" in cast.lead.page("/p/som/agreement")


def test_scripted_reviews_are_marked_on_every_page(cast):
    cast.load(story(1))
    cast.ann.review()
    cast.add("robot", "reviewer", scripted=True).review()
    for name in PAGES:
        assert "not people, made 1 of these 2 reviews" in cast.lead.page(f"/p/som/{name}")
    assert [row["scripted"] for row in tables(cast.lead, "reviewers")["reviewers"]] == [False, False, True]


def test_a_lead_who_adjudicates_learns_nothing_of_a_waiting_dispute_and_is_told_so(cast, study):
    both = cast.add("pat", "lead", "adjudicator")
    assert tables(both, "agreement")["verdicts"][0]["revisions"] == 4
    assert "still wait (1) are left out" in both.page("/p/som/problems")
    both.adjudicate()
    assert tables(both, "agreement") == tables(cast.lead, "agreement")


def test_the_figures_are_for_leads_of_the_project_and_an_empty_page_says_what_to_do(cast):
    for name in (*PAGES, "reviews/export"):
        statuses = [each.get(f"projects/som/{name}").status_code for each in (cast.lead, cast.ann, cast.outsider)]
        assert statuses == [200, 403, 404]
    for name in PAGES:
        assert "Send items to review" in cast.lead.page(f"/p/som/{name}")
        cast.ann.page(f"/p/som/{name}", 403)


def test_migrating_tallies_reviews_that_are_older_than_the_tables(cast, study):
    def stored():
        return [list(model.objects.order_by("pk").values()) for model in (Tally, Reading)]

    cast.adjudicator.adjudicate(right=False)
    before = stored()
    assert list(map(len, before)) == [5, 11]
    Tally.objects.all().delete()
    Reading.objects.all().delete()
    call_command("migrate", verbosity=0, skip_checks=True)
    assert stored() == before
