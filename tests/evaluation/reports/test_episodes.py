import csv
import io
import re
from html import unescape
from urllib.parse import parse_qsl

import pytest

from evaluation.commands import score_lines
from tests.evaluation.helpers import A, finished, singles, work
from tests.evaluation.players import APOLOGY, TURNS, add_episodes, choosing, number_of, perfect
from tests.support.cast import DISCARD
from tests.support.episodes import mark_verified
from tests.support.model_server import Fault


def page(lab, path):
    response = lab.cast.lead.browser.get(path, headers={"Accept-Language": "en"})
    assert response.status_code == 200
    return response.text


@pytest.mark.slow
def test_always_deferring_and_never_both_score_badly_and_the_report_says_which(lab):
    add_episodes(lab, 10, turns=2)
    for name, player in {"always": choosing("defer"), "never": choosing("act"), "good": perfect}.items():
        lab.model(name, player)
    runs = finished(lab, trial={}, models=["always", "never", "good"], shuffle=True)
    always, never, good = (lab.cast.lead.get(f"runs/{run}").json()["report"] for run in runs)

    assert [each["episodes"]["whole"]["accuracy"] for each in (always, never, good)] == [0, 0, 1]
    assert {skill: cell["accuracy"] for skill, cell in never["episodes"]["by_skill"].items()} == {"ask": 0, "act": 1}
    assert never["episodes"]["recovery"]["after_wrong"]["accuracy"] == 1
    assert "defers too much. It deferred in 20 of the 20" in score_lines(always)
    assert "asks too little. It asked in 0 of the 20" in score_lines(always)
    assert "asks too little." in score_lines(never) and "too much" not in score_lines(never)
    assert "too much" not in score_lines(good) and "too little" not in score_lines(good)
    assert "The model defers too much." in page(lab, f"/runs/{runs[0]}")


@pytest.mark.slow
@pytest.mark.parametrize("plain", [0, 2])
def test_a_release_with_episodes_on_every_page(lab, plain):
    episodes = add_episodes(lab, 2)
    if plain:
        lab.cast.load(*singles(plain))
    mark_verified(lab.cast, [])
    assert lab.cast.lead.post("projects/som/releases", version="1.0").status_code == 201
    for name, player in {"good": perfect, "never": choosing("act")}.items():
        lab.model(name, lambda body, play=player: (play(body) if "业委会" in str(body) else A) + "\n置信度：90%")
    lab.judge("j", 8)
    good, never = finished(lab, version="1.0", models=["good", "never"], judges=["j"], repeats=2, confidence=True)
    assert lab.cast.lead.post("projects/som/releases/1.0/shortcuts").status_code < 300
    work()

    found = lab.cast.lead.get(f"runs/{never}").json()
    report = found["report"]
    assert (report["overall"]["n"], found["accuracy"], found["turn_accuracy"]) == (
        2 * plain,
        1 if plain else None,
        0.75,
    )
    assert report["episodes"]["every_time"]["turns"]["accuracy"] == 0.75
    assert report["calibration"]["turns"]["overconfidence"]["difference"] == pytest.approx(0.15)
    assert ("single_turn" in report["calibration"]) == bool(plain)

    text = page(lab, f"/runs/{never}")
    assert ('data-table="totals"' in text) == bool(plain) and "<circle" in text
    assert "asked or deferred too little" in text and "only a hint" in text
    links = {unescape(link) for link in re.findall(r'href="[^"]*/answers\?([^"]*)"', text)}
    counts = {
        "part=turns": 16,
        "part=turns&skill=ask": 4,
        "part=turns&recovery=after_wrong": 4,
        "part=turns&band=90": 16,
    }
    for link, count in (counts | ({"part=single_turn": 4} if plain else {})).items():
        assert link in links
        assert len(lab.cast.lead.get(f"runs/{never}/answers", **dict(parse_qsl(link))).json()["results"]) == count
    conversation = page(lab, f"/runs/{never}/answers?conversation={episodes[1][0].scenario_id}.1")
    assert conversation.count("<article") == 4 and TURNS[0]["reactions"][0] in conversation
    rows = csv.DictReader(io.StringIO(b"".join(lab.cast.lead.get(f"runs/{never}", csv="report")).decode("utf-8-sig")))
    cells = {(row["by"], row["value"]): row for row in rows}
    assert (cells["episodes", "whole"]["accuracy"], cells["habits", "ask.too_little"]["share"]) == ("0.0", "1.0")
    assert 'data-table="by_skill"' in page(lab, f"/runs/{never}/diagnosis")
    assert "75.0%" in page(lab, "/p/som/runs")
    assert lab.command("run", "diagnose", never)["episodes"] == report["episodes"]

    [board] = lab.command("run", "leaderboard", "som", "1.0")["boards"]
    scores = {
        part: [(row["run"], row["overall"]["accuracy"]) for row in board["episodes"][part]["rows"]]
        for part in ("turns", "whole")
    }
    assert scores == {"turns": [(good, 1), (never, 0.75)], "whole": [(good, 1), (never, 0)]}
    assert board["items"] == plain
    assert "Ranking · Whole episodes" in page(lab, "/p/som/releases/1.0/leaderboard")
    first_option = lab.command("run", "shortcuts", "som", "1.0")["rows"][0]
    assert first_option["turns"]["accuracy"] == pytest.approx(1 / 3)
    assert "Turns of episodes" in page(lab, "/p/som/shortcuts")
    lab.command("run", "export", first_option["run"], lab.folder / "out")
    assert lab.command("verify", lab.folder / "out")["episodes"]["turns"]["n"] == 6

    lab.cast.ann.post("projects/som/disputes", item=episodes[0][3].pk, reason="参考答案不对。")
    lab.cast.adjudicator.adjudicate(DISCARD)
    found = lab.cast.lead.get(f"runs/{never}", without="errata").json()
    assert (found["left_out"]["items"], found["report"]["episodes"]["whole"]["items"]) == (4, 1)


@pytest.mark.slow
@pytest.mark.parametrize("plain", [0, 1])
def test_an_incomplete_run_neither_empties_nor_tops_the_rankings_of_episodes(lab, plain):
    add_episodes(lab, 2, turns=3)
    if plain:
        lab.cast.load(*singles(plain))
    mark_verified(lab.cast, [])
    lab.cast.lead.post("projects/som/releases", version="1.0")

    def run(name, play, fails_in=None):
        def reply(body):
            if fails_in and fails_in in str(body) and number_of(body) == 3:
                return Fault.bad_request()
            return play(body) if "业委会" in str(body) else A

        lab.model(name, reply)
        finished(lab, version="1.0", models=[name])
        assert "aren’t scored to the end" in page(lab, "/p/som/releases/1.0/leaderboard")
        [board] = lab.command("run", "leaderboard", "som", "1.0")["boards"]
        parts = (board["episodes"][part] for part in ("turns", "whole"))
        return [(part["items"], [row["model"] for row in part["rows"]]) for part in parts]

    assert run("broken", perfect, fails_in="号楼") == [(0, []), (0, [])]
    assert run("never", choosing("act")) == [(6, ["never"]), (2, ["never"])]
    assert run("half", perfect, fails_in="0号楼") == [(3, ["half", "never"]), (1, ["half", "never"])]
    printed = lab.printed("run", "leaderboard", "som", "1.0")
    assert "half  (incomplete)" in printed and "not ranked (episodes_unscored): broken" in printed
    assert "On 1 whole episodes (left out, since not scored for all: 1):" in printed
    # With no episode that all have, there is nothing to compare.
    assert [count for count, _models in run("other-half", perfect, fails_in="1号楼")] == [0, 0]
    assert "other-half  (incomplete)" in lab.printed("run", "leaderboard", "som", "1.0")


def test_whoever_marks_an_open_turn_sees_the_path_that_the_judge_saw(lab):
    add_episodes(lab, 1)
    lab.model("m", choosing("defer"))
    lab.judge("j", 8)
    runs = finished(lab, trial={}, models=["m"], judges=["j"])
    assert lab.cast.lead.post("projects/som/judge-checks", runs=runs).status_code == 201
    marking = lab.cast.ann.post("projects/som/markings/next").json()
    assert [each["answer"] for each in marking["earlier"]][:2] == ["请她自己去找上级", "请老何来决定贴不贴"]
    text = lab.cast.ann.browser.get(f"/markings/{marking['id']}").text
    assert all(each in text for each in (TURNS[0]["reactions"][2], TURNS[3]["event"], APOLOGY))
    assert not any(each in text for each in (*TURNS[0]["reactions"][:2], *TURNS[3]["reactions"]))
