"""Where every family scores alike, the clustered error is 0. The interval must still have a width."""

import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evaluation.figures.cells import cell
from evaluation.figures.gaps import gaps
from evaluation.runs import starting
from tests.evaluation.figures.test_statistics import record
from tests.evaluation.helpers import A, B, singles
from tests.evaluation.studies.conftest import NORTH, Opened


def wilson(count, total):
    return pytest.approx(proportion_confint(count, total, method="wilson"))


def bounds(figures):
    return figures["low"], figures["high"]


@pytest.mark.parametrize("right", [True, False])
def test_a_cell_counts_its_families_and_not_its_answers(right):
    assert bounds(cell([record(number, number // 3, right) for number in range(36)])) == wilson(12 * right, 12)


def test_an_unpaired_gap_gets_newcombe_s_interval():
    records = [record(n, n, n < 12, length="short" if n < 12 else "long") for n in range(20)]
    [gap] = gaps(records)["gaps"]
    assert bounds(gap) == pytest.approx(confint_proportions_2indep(12, 12, 0, 8, method="newcomb"))


@pytest.mark.slow
def test_the_report_its_files_the_board_and_the_people_beside_it_all_use_it(lab):
    lab.release(*singles(12))
    lab.model("m", A), lab.model("twin", A), lab.model("weak", B)
    study = Opened(lab.cast, scenarios_each=12)
    study.load([[f"p{person}", NORTH, item["id"], "A", 80] for person in range(12) for item in study.items])
    lab.evaluate("--model", "twin", "--model", "weak")
    assert bounds(lab.file("report.json", "out/m")["overall"]) == wilson(12, 12)
    assert "75.8%" in (lab.folder / "out/m/report.html").read_text()
    assert "0.7575" in (lab.folder / "out/m/report.csv").read_text()
    lab.command("verify", lab.folder / "out/m")
    [board] = lab.command("run", "leaderboard", "som", "1.0")["boards"]
    assert [bounds(row["overall"]) for row in board["rows"]] == [wilson(12, 12), wilson(12, 12), wilson(0, 12)]
    assert [bounds(group) for group in board["people"]] == [wilson(12, 12)] * 2
    assert all(pair["low"] < pair["high"] for pair in board["pairs"])
    assert [pair["told_apart"] for pair in board["pairs"]] == [False, True, True]
    own = next(iter(study.tables().values()))[0]
    assert (own["accuracy_low"], own["accuracy_high"]) == wilson(12, 12)
    assert all(own[f"{name}_low"] < own[f"{name}_high"] for name in ("agreement", "overconfidence"))


def test_a_report_of_version_1_recomputes_as_it_did_and_warns(lab, monkeypatch):
    lab.release(*singles(2))
    lab.model("m", A)
    monkeypatch.setattr(starting, "REPORT_VERSION", 1)
    assert bounds(lab.evaluate()["overall"]) == (1, 1)
    lab.command("verify", lab.folder / "out")
    assert "interval of no width" in lab.warnings
