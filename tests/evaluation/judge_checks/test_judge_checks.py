import json
import re

import pytest

from evaluation.models import JudgeCheck, Run
from gateway.endpoints import change_endpoint, endpoint_named
from tests.blindness.world import seen_by
from tests.support import rows

MARKS = {4: [2, 2, 0, 0, 0], 6: [2, 2, 2, 0, 0], 8: [2, 2, 2, 2, 0]}


def by_story(text, *totals):
    return next(each for number, each in enumerate(totals) if f"故事{number}。" in str(text))


@pytest.fixture
def check(lab):
    """On a trial, whose items still wait for review."""
    lab.cast.load(*(rows.open_item(story=f"故事{number}。") for number in range(3)))
    lab.model("m", "我是 secret-model，她会意外。", model="secret-model")
    lab.judge("fair", lambda body: by_story(body, 8, 5, 4)), lab.judge("lenient", lambda body: by_story(body, 10, 8, 8))
    run = lab.evaluate("--trial", "--judge", "fair", "--judge", "lenient", version=None)["run"]
    assert lab.cast.lead.post("projects/som/judge-checks", runs=[run], size=4).status_code == 400
    return (
        "projects/som/judge-checks/" + lab.cast.lead.post("projects/som/judge-checks", runs=[run], size=3).json()["id"]
    )


def take(person):
    response = person.post("projects/som/markings/next")
    return response.json() if response.status_code == 200 else None


def mark_all(person, *totals):
    while shown := take(person):
        assert (
            person.post(f"markings/{shown['id']}", scores=MARKS[by_story(shown["story"], *totals)]).status_code == 200
        )


@pytest.mark.slow
def test_each_judge_is_set_against_the_mean_of_two_reviewers(cast, check):
    mark_all(cast.ann, 8, 6, 4)
    assert cast.lead.get(check).json()["tables"]["judges"] == []
    mark_all(cast.ben, 8, 4, 4)
    assert take(cast.add("carol", "reviewer")) is None
    fair, lenient, both, people = cast.lead.get(check).json()["tables"]["judges"]
    assert (fair["rater"], fair["answers"], fair["bias"], fair["kappa"]) == ("fair", 3, 0, 1)
    # Differences of 2, 3 and 4: a standard error of 1/√3, and t = 4.303.
    assert [lenient[name] for name in ("bias", "bias_low", "bias_high")] == pytest.approx([3, 0.516, 5.484], abs=1e-3)
    assert (lenient["same_verdict"], both["bias"], people["mean_distance"]) == pytest.approx((1 / 3, 1.5, 2 / 3))
    assert "[0.52, 5.48]" in cast.lead.page(check.replace("projects/", "/p/"))

    cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="不认真。")
    assert cast.lead.get(check).json()["tables"]["judges"] == []


def test_a_reviewer_sees_no_model_judge_or_colleague_and_the_reference_is_on_record(cast, check):
    assert "Score open answers" in cast.ann.page("/p/som")
    shown = take(cast.ann)
    assert take(cast.ann) == shown and len(seen_by(cast.ann)) == 1
    text = json.dumps(shown) + cast.ann.page(f"/markings/{shown['id']}")
    assert not any(word in text for word in ("secret-model", "lenient", "run_"))
    assert cast.ben.get(f"markings/{shown['id']}").status_code == 404
    assert cast.ann.get(check).status_code == 403
    assert cast.add("pat", "lead", "reviewer").post("projects/som/markings/next").status_code == 403


def test_marks_are_checked_stored_once_and_kept_in_the_form(cast, check):
    shown = take(cast.ann)
    refused = cast.ann.browser.post(f"/markings/{shown['id']}", {"criterion-0": "2"})
    assert refused.status_code == 400 and 'value="2" required checked' in refused.text
    sent = [[3, 0, 0, 0, 0], [True] * 5, MARKS[6], MARKS[6], MARKS[8]]
    assert [cast.ann.post(f"markings/{shown['id']}", scores=each).status_code for each in sent] == [
        400,
        400,
        200,
        200,
        409,
    ]
    cast.lead.post(f"{check}/close")
    assert take(cast.ann) is None


def test_an_answer_that_was_in_hand_changes_no_figure_of_a_closed_check(cast, check):
    mark_all(cast.ann, 8, 6, 4)
    shown = take(cast.ben)
    cast.lead.post(f"{check}/close")
    late = cast.ben.post(f"markings/{shown['id']}", scores=MARKS[4])
    assert late.status_code == 409 and "closed this check" in late.text
    assert cast.lead.get(check).json()["tables"]["judges"] == []


@pytest.mark.slow
def test_nobody_is_given_the_reference_of_an_item_that_they_are_solving(cast, check):
    solving = cast.ann.take()["scenario"]["story"]
    stories = []
    while shown := take(cast.ann):
        stories.append(shown["story"])
        cast.ann.post(f"markings/{shown['id']}", scores=MARKS[4])
    assert len(stories) == 2 and solving not in stories


def test_the_default_size_draws_all_of_a_small_run(cast, check):
    run = Run.objects.get().pk
    size = re.search(r'name="size" value="(\d+)"', cast.lead.page("/p/som/judge-checks"))[1]
    assert cast.lead.browser.post("/p/som/judge-checks", {"runs": [run], "size": size}).status_code == 302
    assert cast.lead.post("projects/som/judge-checks", runs=[run]).status_code == 201
    assert [each.answers.count() for each in JudgeCheck.objects.all()] == [3, 3, 3]


def test_a_lead_sees_how_far_each_reviewer_has_come(cast, check):
    def progress():
        found = cast.lead.get(check).json()["tables"]["progress"]
        return {row["reviewer"]: (row["scored"], row["in_hand"]) for row in found}

    cast.add("carol", "reviewer")
    mark_all(cast.ann, 8, 6, 4), take(cast.ben)
    assert progress() == {"ann": (3, 0), "ben": (0, 1), "carol": (0, 0)}
    assert "Progress by person" in cast.lead.page(check.replace("projects/", "/p/"))
    cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="不认真。")
    assert progress()["ann"] == (0, 0)


@pytest.mark.slow
def test_two_models_behind_one_endpoint_are_not_pooled(lab, cast, check):
    cast.lead.post(f"{check}/close")
    change_endpoint(endpoint=endpoint_named("m"), actor=None, model="newer")
    change_endpoint(endpoint=endpoint_named("fair"), actor=None, model="fair-70b")
    lab.evaluate("--trial", "--judge", "fair", version=None)
    both = cast.lead.post("projects/som/judge-checks", runs=list(Run.objects.values_list("pk", flat=True))).json()
    mark_all(cast.ann, 8, 6, 4), mark_all(cast.ben, 8, 6, 4)
    by_model = cast.lead.get(f"projects/som/judge-checks/{both['id']}").json()["tables"]["by_model"]
    assert [(row["model"], row["rater"]) for row in by_model] == [
        ("m (newer)", "fair (fair-70b)"),
        ("m (secret-model)", "fair (fair-7b)"),
        ("m (secret-model)", "lenient"),
    ]
