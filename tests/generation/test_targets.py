"""Plans to a target, what they say of the team, and what they remember of declines."""

from collections import Counter
from itertools import product

import pytest

from annotation.models import Item
from jobs.models import Job
from review.models import Assignment
from tests.generation.test_passing_over import OPTIONS, ORDERS, Lab, reply
from tests.support import rows, writer
from tests.support.model_server import ModelServer

CELLS = list(product(["1.1.1", "2.1.1", "3.1.1"], ["short", "long"]))


@pytest.fixture
def lab(cast, model):
    return Lab(cast, model)


@pytest.fixture
def parents(lab):
    """Six scenarios of two items."""
    return lab.cast.load(
        *(
            rows.single(
                story=writer.story(number, size=100)["story"],
                question=f"{writer.filler((number, at), 3)}题1",
                options=OPTIONS,
                paradigm=paradigm,
                length=length,
            )
            for number, (paradigm, length) in enumerate(CELLS)
            for at in range(2)
        )
    )


def preview(lab, path="rewrites", *, by=None, **body):
    body = {"writer": "writer", "dry_run": True, **ORDERS[path], **body}
    response = (by or lab.cast.lead).post(f"projects/som/{path}", **body)
    assert response.status_code == 200, response.text
    return response.json()


def declines(body):
    return {"declined": "故事里没有权力关系。"}


@pytest.mark.slow
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_target_is_spread_and_counts_what_is_planned_or_made(lab, parents, path):
    assert preview(lab, path, target=6)["by_dimension"] == {"1": 2, "2": 2, "3": 2}
    assert preview(lab, path, limit=2)["by_dimension"]["3"] == 0
    job = lab.start(path, target=6)
    assert [preview(lab, path, target=target)["items"] for target in (6, 8)] == [0, 2]
    lab.act(job, "cancel")
    lab.outcomes(lab.start(path, target=6))
    made = Item.objects.filter(parent__isnull=False)
    assert Counter(made.values_list("current__paradigm__code", flat=True)) == {"1.1.1": 2, "2.1.1": 2, "3.1.1": 2}
    again = preview(lab, path, target=6)
    assert (again["items"], "count towards the 6: 6." in again["warnings"][-1]) == (0, True)
    lab.discard(*made.filter(current__paradigm__code="2.1.1"))
    assert preview(lab, path, target=6)["by_dimension"] == {"1": 0, "2": 2, "3": 0}
    assert "still lacking: 88" in preview(lab, path, target=100)["warnings"][-1]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_cancelled_job_says_how_far_it_would_pass_a_target_that_another_has_filled(lab, parents, path):
    first = lab.start(path, target=6)
    lab.act(first, "cancel")
    assert lab.cast.lead.get(f"jobs/{first.pk}").json()["notes"] == []
    lab.outcomes(lab.start(path, target=6, seed=2))
    assert "target of 6. Going on can pass it by up to 6 items." in lab.cast.lead.page(f"/jobs/{first.pk}")
    form = {"writer": "writer", "seed": 1, "target": 6, "samples": 4, "variants": 3, "rounds": 2, **ORDERS[path]}
    page = lab.cast.lead.browser.post(f"/p/som/{first.kind}", form).text
    assert ("There is nothing to do." in page, "Check the choice of parents" in page) == (True, False)


def test_a_plan_warns_of_a_rewrite_that_it_would_make_beside_a_partly_stale_one(lab):
    first, _second = lab.parents(1, each=2)
    assert not any("made again" in each for each in preview(lab)["warnings"])
    lab.outcomes(lab.start("rewrites"))
    assert lab.cast.lead.edit(first, question="她先去哪里？").status_code == 201
    assert "has a stale item: 1." in preview(lab)["warnings"][-1]
    assert "stale item" not in str(preview(lab, by=lab.cast.add("both", "lead", "reviewer"))["warnings"])


@pytest.mark.parametrize("body", [{"target": 0}, {"target": 5, "limit": 5}])
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_bad_target_is_refused(lab, path, body):
    response = lab.cast.lead.post(f"projects/som/{path}", writer="writer", **ORDERS[path], **body)
    assert (response.status_code, "target" in response.text) == (400, True)


@pytest.mark.slow
def test_a_target_hardens_untried_items_first(lab, parents):
    lab.probe.reply = lambda body: "读不懂"
    first = lab.start("hardenings", target=6)
    assert "hardened" not in lab.outcomes(first)
    second = lab.start("hardenings", target=6)
    assert len({*first.units.values_list("label"), *second.units.values_list("label")}) == 12


def test_after_declines_a_target_fills_the_gap_from_other_scenarios(lab, parents):
    lab.writer.reply = declines
    first = lab.start("rewrites", target=6)
    assert lab.outcomes(first) == {"declined": 3}
    lab.writer.reply = reply
    second = lab.start("rewrites", target=6)
    assert lab.outcomes(second) == {"accepted": 3}
    assert len({*first.units.values_list("label"), *second.units.values_list("label")}) == 6


@pytest.mark.slow
def test_a_decline_holds_until_the_lead_says_otherwise_or_the_scenario_changes(lab):
    first, _second = lab.parents(1, each=2)
    lab.writer.reply = declines
    lab.outcomes(lab.start("rewrites"))
    assert (preview(lab)["scenarios"], "a writer declined" in preview(lab)["warnings"][0]) == (0, True)
    assert preview(lab, kind=["control"])["scenarios"] == 1
    assert lab.outcomes(lab.start("rewrites", retry_declined=True)) == {"declined": 1}
    assert lab.cast.lead.edit(first, rationale="只改了解析。").status_code == 201
    assert preview(lab)["scenarios"] == 0
    assert lab.cast.lead.edit(first, question="她先去哪里？").status_code == 201
    assert preview(lab)["scenarios"] == 1


def test_a_resumed_job_does_not_pay_for_what_was_declined_meanwhile(lab):
    lab.parents(1)
    lab.writer.reply = declines
    first = lab.start("rewrites")
    lab.act(first, "cancel")
    lab.outcomes(lab.start("rewrites"))
    lab.act(first, "resume")
    assert (lab.outcomes(first), lab.calls) == ({"already_made": 1}, 1)


def test_someone_who_takes_seats_is_told_no_paradigm(lab, parents):
    both = lab.cast.add("both", "lead", "reviewer")
    assert preview(lab, by=both, target=2)["by_dimension"] is None
    form = {"writer": "writer", "kind": "power", "seed": 1, "target": 2}
    assert "Paradigms: 1" in lab.cast.lead.browser.post("/p/som/rewrite", form).text
    page = both.browser.post("/p/som/rewrite", form).text
    assert ("Reviewers on the team: 3." in page, "Paradigms: 1" in page) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("team", "reviewed_before", "exposed"), [(2, 2, 6), (5, 0, 3), (5, 1, 3), (5, 2, 3), (8, 2, 0)]
)
def test_the_estimate_of_exposed_reviews_is_what_the_queue_then_gives(lab, team, reviewed_before, exposed):
    cast = lab.cast
    people = [cast.ann, cast.ben, *(cast.add(f"r{number}", "reviewer") for number in range(team - 2))]
    cast.pause(cast.add("away", "reviewer"))
    lab.parents(1)
    for person in people[:reviewed_before]:
        person.review()
    kinds = ["power", "control"]
    lab.start("rewrites", kind=["knowledge"])
    earlier, later = min(2, max(0, 4 - team)), preview(lab, kind=kinds)
    assert (later["reviewers"], earlier + later["exposed_reviews"]) == (team, exposed)
    lab.start("rewrites", kind=kinds)
    assert [lab.outcomes(job) for job in Job.objects.order_by("number")] == [{"accepted": 1}, {"accepted": 2}]
    for person in 4 * people:
        if seat := person.take():
            person.judge(person.solve(seat))
    assert Counter(Assignment.objects.values_list("exposed", flat=True)) == Counter({False: 8 - exposed, True: exposed})


@pytest.mark.slow
def test_the_command_takes_a_target_and_says_what_was_declined(site):
    stories = [rows.single(story=writer.story(number)["story"], paradigm=f"{number}.1.1") for number in (1, 2, 3)]
    site.json("project", "create", "som")
    (path := site.home / "items.jsonl").write_bytes(rows.jsonl(stories))
    site.json("import", "som", str(path))
    with ModelServer(declines) as server:
        site.json("endpoint", "add", "m", "--base-url", server.url, "--model", "m")
        order = ["rewrite", "som", "--writer", "m", "--kind", "control", "--target", "3"]
        assert site.json(*order, "--dry-run")["by_dimension"] == {"1": 1, "2": 1, "3": 1}
        assert site.run(*order).stderr.count("故事里没有权力关系。") == 3
        assert [site.json(*order, "--dry-run", *more)["items"] for more in ([], ["--retry-declined"])] == [0, 3]
