import random
from collections import Counter

import numpy
import pytest
from statsmodels.api import OLS

from evaluation.studies.findings import ItemFinding, contested_items, same_wrong_answers
from evaluation.studies.statistics import clustered_mean, difference_p_values, fisher
from sombench_core.intervals import t_critical
from tests.blindness.world import seen_by
from tests.evaluation.helpers import A, finished
from tests.evaluation.studies.conftest import ABROAD, NORTH, SOUTH, Opened, singles
from tests.support import rows
from tests.support.participants import Crowd, simulated_rows


def answering(study, population, people, places, letter="A", confidence=80, first=0):
    return [
        (f"{population}{person}", population, study.items[place]["id"], letter, confidence)
        for person in range(first, first + people)
        for place in places
    ]


def holds(row, name, truth):
    return row[f"{name}_low"] <= truth <= row[f"{name}_high"] and row[f"{name}_high"] - row[f"{name}_low"] < 0.2


@pytest.mark.slow
def test_the_report_recovers_known_parameters_finds_what_was_planted_and_nothing_in_identical_populations(lab):
    made = singles(16)
    lab.release(*made, *(row | {"question": "另一题？"} for row in made))

    def simulate(*crowds):
        study = Opened(lab.cast, scenarios_each=8, simulated=True)
        study.load(simulated_rows(study.items, crowds, families_each=8, seed=1))
        return study

    study = simulate(Crowd(NORTH, 80, 0.8), Crowd(SOUTH, 80, 0.55, overconfidence=0.2))
    north, south, _both = study.tables()["populations"]
    assert holds(north, "accuracy", 0.8) and holds(south, "accuracy", 0.55) and not holds(south, "accuracy", 0.8)
    assert holds(north, "overconfidence", 0) and holds(south, "overconfidence", 0.2)
    assert holds(north, "agreement", 0.8**2 + 0.2**2 / 3) and holds(south, "agreement", 0.55**2 + 0.45**2 / 3)
    assert len(study.tables()["dimensions"]) == 6

    alike = simulate(*(Crowd(name, 50) for name in (NORTH, SOUTH, ABROAD))).tables("/items")
    assert (len(alike["items"]), alike["differing"], alike["rejected"]) == (32, [], [])

    split, miskeyed = study.items[3]["id"], study.items[20]["id"]
    wrong = {miskeyed: "C"}
    study = simulate(
        *(Crowd(name, 50, 0.8, planted=wrong) for name in (NORTH, SOUTH)),
        Crowd(ABROAD, 30, 0.8, planted=wrong | {split: "B"}),
    )
    found = study.tables("/items")
    assert [[row["item"] for row in found[name]] for name in ("differing", "rejected")] == [[split], [miskeyed]]
    assert {row["simulated"] for table in (found | study.tables()).values() for row in table} == {True}
    for part in ("", "/report", "/items"):
        assert "Simulated:" in lab.cast.lead.page(f"/studies/{study.id}{part}")
    assert lab.cast.lead.page(f"/studies/{study.id}/report").count('<svg class="chart"') == 3
    release = lab.cast.project.releases.get()
    assert contested_items(release) == set()
    assert [(each["id"], each["answer"], each["simulated"]) for each in same_wrong_answers(release)] == [
        (miskeyed, ["C"], True)
    ]


@pytest.mark.slow
def test_what_a_group_under_five_answered_changes_no_figure_anywhere(lab):
    lab.release(*singles(4))
    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"])

    def everything(letter, confidence):
        study = Opened(lab.cast, finished_only=False)
        shown = answering(study, NORTH, 6, [0, 1, 2]) + answering(study, SOUTH, 5, [0, 1], "B")
        # A whole population; one item of a population; and one that leaves few people over in its dimension.
        small = [(ABROAD, 4, [0, 1, 2, 3]), (NORTH, 4, [3]), (SOUTH, 1, [2])]
        study.load(shown + [row for group in small for row in answering(study, *group, letter, confidence)])
        tables = study.tables() | study.tables("/items") | study.tables("")
        files = [lab.cast.lead.browser.get(f"/studies/{study.id}/report?csv={name}").text for name in study.tables()]
        people = [
            row | {"study": ""} for row in lab.cast.lead.get(f"runs/{run}").json()["people"] if row["study"] == study.id
        ]
        return tables, files, people

    tables, _files, people = first = everything("A", 100)
    assert first == everything("D", 20)
    assert [(row["population"], row["answers"]) for row in tables["populations"]] == [
        (NORTH, 18),
        (SOUTH, 10),
        (None, 28),
    ]
    assert [row["participants"] for row in tables["progress"]] == [6, 5, None] and len(people) == 3


def test_thin_answers_count_together_but_not_by_item_and_a_rare_confidence_joins_its_neighbour(study, cast):
    study = Opened(cast, scenarios_each=1)
    thin = answering(study, NORTH, 3, [0]) + answering(study, NORTH, 2, [2], "B", 20, first=3)
    study.load(thin + answering(study, NORTH, 5, [1], confidence=100, first=5))
    tables = study.tables()
    assert [(row["dimension"], row["accuracy"], row["agreement"]) for row in tables["dimensions"]] == [
        ("1", 0.5, None),
        ("2", 1, 1),
    ]
    assert [(round(row["confidence"], 2), row["participants"]) for row in tables["calibration"]] == [(0.56, 5), (1, 5)]
    assert [row["item"] for row in study.tables("/items")["items"]] == [study.items[1]["id"]]
    study.load(answering(study, NORTH, 1, [1], confidence="", first=10))
    assert study.tables()["calibration"] == [] and study.tables()["populations"][0]["overconfidence"] is None


def test_a_lead_who_reviews_is_warned_before_the_items_answers_open_and_the_sight_is_recorded(study, cast):
    study.load(answering(study, NORTH, 5, [0, 1], "B"))
    pat, address = cast.add("pat", "lead", "reviewer"), f"/studies/{study.id}"
    assert study.items[0]["id"] not in pat.page(f"{address}/report") + pat.page(f"{address}/items?csv=distributions")
    assert pat.get(f"studies/{study.id}/items").status_code == 400 and seen_by(pat) == set()
    pat.browser.post(f"{address}/items", {"open_key": "1"})
    assert "B 5" in pat.page(f"{address}/items")
    assert seen_by(pat) == {f"{item['id']}.1" for item in study.items[:2]}


@pytest.mark.slow
def test_people_stand_beside_models_on_the_same_items_and_contested_ones_can_be_set_apart(lab):
    keyed_b = [row | {"answer": ["B"]} for row in singles(6)[4:]]
    lab.release(*singles(4), *keyed_b, rows.open_item())
    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"], closed_only=True)
    study, lead = Opened(lab.cast), lab.cast.lead
    study.load(answering(study, NORTH, 5, [0, 4]) + answering(study, NORTH, 5, [1, 5], "B", first=5))

    def rows_of(**query):
        [board] = lead.get("projects/som/releases/1.0/leaderboard", **query).json()["boards"]
        assert board["people"] == lead.get(f"runs/{run}", **query).json()["people"]
        return [
            (row["kind"], row["biased_upward"], row["items"], row["accuracy"], row["models"][0]["accuracy"])
            for row in board["people"]
        ]

    assert rows_of() == [("participants", False, 4, 0.5, 0.5), ("reviewers", True, 6, 1, 4 / 6)]
    assert contested_items(lab.cast.project.releases.get()) == {study.items[place]["id"] for place in (1, 4)}
    assert rows_of(without="contested") == [("participants", False, 2, 1, 0.5), ("reviewers", True, 4, 1, 3 / 4)]
    for address in (f"/runs/{run}", "/p/som/releases/1.0/leaderboard"):
        assert "Biased upward" in lead.page(address) and f"基线 · {NORTH}" in lead.page(address)
    assert "reviewers" in lead.page(f"/runs/{run}?csv=people")


def test_the_reviewers_row_says_when_they_were_scripted(lab):
    lab.cast.ann = lab.cast.add("bot", "reviewer", scripted=True)
    lab.release(*singles(2))
    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"])
    assert [row["scripted"] for row in lab.cast.lead.get(f"runs/{run}").json()["people"]] == [2]


def test_the_interval_is_that_of_two_way_clustering_in_statsmodels():
    chance = random.Random(1)
    skill, ease = ([chance.uniform(-0.3, 0.3) for _each in range(count)] for count in (30, 12))
    people = list(range(30))
    items = [(str(n // 2), people, [chance.random() < 0.5 + each + ease[n // 2] for each in skill]) for n in range(24)]
    scores = numpy.array([score for _family, _people, each in items for score in each], float)
    groups = numpy.array([(int(family), person) for family, _people, _each in items for person in people])
    fit = OLS(scores, numpy.ones(len(scores))).fit(cov_type="cluster", cov_kwds={"groups": groups})
    value, _low, high = clustered_mean(items).estimate()
    assert (value, (high - value) / t_critical(11)) == pytest.approx((fit.params[0], fit.bse[0]))


def test_the_exact_test_and_the_correction_give_the_values_of_earlier_versions():
    tails = {(5, 5, 5, 10): 1 / 126, (0, 5, 5, 10): 1 / 126, (3, 6, 6, 12): 1, (0, 5, 0, 45): 1}
    tails |= {(14, 20, 26, 60): 0.00734973021, (210, 600, 400, 1000): 0.00010420613}
    assert fisher(list(tails)) == pytest.approx(list(tails.values()))
    far_apart = [Counter(A=20), Counter(A=6, B=14)]
    items = {
        7: far_apart,
        1: [Counter(A=9, B=1), Counter(A=2, B=5, C=3), Counter(A=8, C=2)],
        2: far_apart,
        3: [Counter(A=5), Counter(A=5)],
        4: [Counter(A=15, B=5), Counter(A=9, B=11)],
    }
    found = difference_p_values(items)
    assert found == pytest.approx({7: 1.67019077e-05, 1: 0.0526088604, 2: 1.67019077e-05, 3: 1, 4: 0.2106805359})
    assert set(map(type, found.values())) == {float}
    assert difference_p_values({}) == {}


def test_a_corrected_p_of_exactly_the_level_is_a_difference():
    # Fisher's p is 1/2340 here, and 117 times that is 0.05.
    items = dict.fromkeys(range(117), (Counter(A=5), Counter(A=2, B=21)))
    assert ItemFinding({}, {}, difference_p_values(items)[0]).differs


def test_a_page_that_is_out_of_date_says_so_and_changes_nothing(study, cast):
    response = cast.lead.browser.post(f"/studies/{study.id}", {"action": "close"})
    assert response.status_code == 400 and "This page is out of date" in response.text
    assert cast.lead.get(f"studies/{study.id}").json()["closed_at"] is None
