import json
import re

import pytest
from django.test import Client

from annotation.models import Exposure
from evaluation.models import Sheet, Study
from evaluation.studies.episode_figures import episode_figures
from evaluation.studies.small_groups import by_population
from tests.evaluation.helpers import A, finished
from tests.evaluation.studies.conftest import NORTH, SOUTH, Opened, singles
from tests.support.episodes import add_episode, episode, mark_verified

TURNS = episode()
KEYS = {1: "B", 2: "A", 3: "B"}


def release(cast, *plain, episodes=(TURNS,), version="1.0"):
    if plain:
        cast.verified(*plain)
    turns = mark_verified(cast, [turn for rows in episodes for turn in add_episode(cast.project, rows)])
    assert cast.lead.post("projects/som/releases", version=version).status_code == 201
    return turns


def send(study, secret, turn, letter=None, number=1):
    answers = {"1": [letter]} if letter else {}
    body = {"number": number, "turn": turn, "answers": answers, "confidence": dict.fromkeys(answers, 80)}
    return study.anyone.post(f"/api/v1/participants/{secret}", body)


def play(study, population=NORTH, keys=KEYS, stop_at=None):
    """Single-turn items get an A."""
    shown = study.join(population)
    secret = shown["secret"]
    while shown["stage"] == "solve" and shown.get("turn", 0) != stop_at:
        turn = shown.get("turn")
        shown = (
            send(study, secret, turn, keys.get(turn), shown["number"]) if turn else study.send(secret, shown)
        ).json()


def test_a_participant_gets_nothing_of_a_turn_before_the_one_before_is_locked(cast):
    turns = release(cast)
    study, browser = Opened(cast, scenarios_each=1), Client(HTTP_ACCEPT_LANGUAGE="en")
    secret, chosen = study.join()["secret"], {1: "C", 2: "B", 3: "A"}
    followed = [TURNS[0]["reactions"][2], TURNS[1]["reactions"][1], *TURNS[2]["reactions"], *TURNS[3]["reactions"]]
    never = [text for row in TURNS for text in row["reactions"] if text not in followed]
    never += [TURNS[3]["reference"], *TURNS[3]["points"], *(turn.pk for turn in turns), "skill", "moves"]
    page = f"/participants/{secret}"
    for turn in (1, 2, 3, 4):
        # A turn that is still to come can't be told from one that doesn't exist.
        early = [send(study, secret, later, "A") for later in range(turn + 1, 7)]
        early += [browser.post(f"{page}/draft", {"stage": f"1.{n}", "changes": "{}"}) for n in range(turn + 1, 7)]
        assert {(each.status_code, each.json()["detail"]) for each in early} == {(409, early[0].json()["detail"])}
        shown = study.anyone.get(f"/api/v1{page}").json()
        pages = [browser.get(page), browser.get(f"{page}?ended=1"), browser.post(page, {"number": 1, "turn": 5})]
        for text in (json.dumps(shown, ensure_ascii=False), *(each.text for each in pages)):
            later = [each for row in TURNS[turn:] for each in (row["event"], row["question"], *row.get("options", ()))]
            assert [each for each in (*never, *later, *followed[turn - 1 :]) if each in text] == []
        assert all(each in pages[0].text for each in (TURNS[turn - 1]["event"], *followed[: turn - 1]))
        assert [each["reaction"] for each in shown["earlier"]] == followed[: turn - 1]
        numbers = {name: value for name, value in shown.items() if type(value) is int}
        assert numbers == {"scenarios": 1, "number": 1, "turn": turn}
        assert re.findall(r"\d+ / \d+|max=\S+", pages[0].text) == ["1 / 1", 'max="1"']
        reply = send(study, secret, turn, chosen.get(turn)).json()
    assert (reply["stage"], [each["reaction"] for each in reply["ended"]["turns"]]) == ("done", followed)
    ending = browser.get(f"{page}?ended=1").text
    assert followed[3] in ending and not any(each in ending for each in never)


def test_a_turn_is_locked_once_and_old_tabs_do_no_harm(cast):
    release(cast)
    study, browser = Opened(cast, scenarios_each=1), Client(HTTP_ACCEPT_LANGUAGE="en")
    assert "0 scenarios" not in cast.lead.browser.get(f"/studies/{study.id}", headers={"Accept-Language": "en"}).text
    secret = study.join()["secret"]
    page = f"/participants/{secret}"
    tick = json.dumps({"answer-1": {"values": ["C"]}})
    assert browser.post(f"{page}/draft", {"stage": "1.1", "changes": tick}).status_code == 200
    assert 'value="C" checked' in browser.get(page).text
    assert study.send(secret, {"number": 1, "items": [{"id": "1"}]}).status_code == 400

    first, again = send(study, secret, 1, "B"), send(study, secret, 1, "B")
    assert first.json() == again.json() and first.json()["turn"] == 2
    stale = send(study, secret, 1, "A"), browser.post(f"{page}/draft", {"stage": "1.1", "changes": tick})
    assert {(each.status_code, each.json()["detail"]) for each in stale} == {(409, stale[0].json()["detail"])}
    half_filled = browser.post(page, {"number": 1, "turn": 1, "answer-1": "C"}, follow=True)
    assert 'data-stage="1.2"' in half_filled.text and " checked" not in half_filled.text

    send(study, secret, 2, "A"), send(study, secret, 3, "B")
    assert "once they are sent" in half_filled.text and "once they are sent" not in browser.get(page).text
    assert send(study, secret, 4, "我写的话").status_code == 400
    assert Sheet.objects.get().answers is None
    last, again = send(study, secret, 4), send(study, secret, 4)
    assert last.json() == again.json() and last.json()["code"]
    assert Sheet.objects.get().answers == [[0, "B", 80], [1, "A", 80], [2, "B", 80]]

    late = study.join()["secret"]
    cast.lead.post(f"studies/{study.id}/close")
    assert send(study, late, 1, "B").status_code == 409


def test_an_attention_check_comes_with_the_first_turn(cast):
    release(cast)
    study = Opened(cast, scenarios_each=1, attention_checks=1)
    asked = Study.objects.get().checks["1"]
    for letter in (asked, "A" if asked != "A" else "B"):
        secret = study.join()["secret"]
        body = {"number": 1, "turn": 1, "answers": {"1": ["B"], "2": [letter]}, "confidence": {"1": 80, "2": 80}}
        assert len(study.anyone.post(f"/api/v1/participants/{secret}", body).json()["items"]) == 1
        assert [send(study, secret, turn, KEYS.get(turn)).status_code for turn in (2, 3, 4)] == [200] * 3
    assert study.fates() == {"failed_checks": 1}


@pytest.mark.slow
def test_episodes_have_figures_of_their_own_and_change_no_others(lab):
    turns = release(lab.cast, *singles(2))
    mixed = Opened(lab.cast, scenarios_each=3, finished_only=False)
    plain = Opened(lab.cast, scenarios_each=2, with_episodes=False)
    for study in (mixed, plain):
        for keys in (KEYS, KEYS, KEYS, KEYS | {1: "A"}, KEYS | {1: "A", 3: "A"}):
            play(study, keys=keys)
    play(mixed, SOUTH, stop_at=3)

    tables, without = mixed.tables(), plain.tables()
    assert {name: tables[name] for name in without} == without and "episodes" not in without
    figures = [(row["measure"], row["accuracy"], row["answers"], row["chance"]) for row in tables["episodes"]]
    assert figures == [("turns", pytest.approx(12 / 15), 15, 1 / 3), ("whole", 0.6, 5, pytest.approx(1 / 27))]
    assert {row["skill"]: row["accuracy"] for row in tables["skills"]} == {"ask": 0.6, "hold": 0.8, "act": 1}

    listed = mixed.tables("/items?keys=true")
    assert [(row["turn"], row["accuracy"]) for row in listed["turns"]] == [(1, 0.6), (2, 1), (3, 0.8)]
    assert listed["items"] == plain.tables("/items?keys=true")["items"]
    assert Exposure.objects.filter(user=lab.cast.lead.user, revision=turns[2].current_id).exists()

    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"], closed_only=True)
    board = lab.cast.lead.get("projects/som/releases/1.0/leaderboard").json()["boards"][0]
    assert [group["items"] for group in board["people"]] == [2, 2, 2]
    on_turns = [(row["kind"], row["items"], row["accuracy"]) for row in board["episodes"]["people"]]
    assert on_turns == [("participants", 3, pytest.approx(0.8)), ("reviewers", 3, 1)]
    assert board["episodes"]["people"][0]["models"][0]["accuracy"] == pytest.approx(1 / 3)
    found = lab.cast.lead.get(f"runs/{run}").json()
    assert (found["people"], found["people_on_turns"]) == (board["people"], board["episodes"]["people"])
    on_board = f"people_turns_{board['protocol_hash'][:8]}"
    for path, api, table in (
        (f"/runs/{run}", f"runs/{run}", "people_on_turns"),
        ("/p/som/releases/1.0/leaderboard", "projects/som/releases/1.0/leaderboard", on_board),
    ):
        assert f'data-table="{table}"' in lab.cast.lead.browser.get(path).text
        for file in (lab.cast.lead.browser.get(path, {"csv": table}), lab.cast.lead.get(api, csv=table)):
            text = b"".join(file).decode()
            assert "participants" in text and "reviewers" in text


def test_episodes_are_sampled_whole_and_stay_off_paper(cast):
    release(cast, *singles(2), episodes=[TURNS, episode("你是另一个小区的秘书。")])
    for seed in range(3):
        sampled = Opened(cast, sample=2, seed=seed)
        assert sorted(item.get("turn", 0) for item in sampled.items) == [0, 1, 2, 3, 4]

    study = Opened(cast, scenarios_each=4)
    record = cast.lead.get(f"studies/{study.id}").json()
    assert (record["items"], record["scenarios"], record["episodes"]) == (2, 2, 2)
    paper = cast.lead.get(f"studies/{study.id}?csv=questions").text
    assert "故事0" in paper and "秘书" not in paper
    rows = [("p1", NORTH, item["id"], "A", 80) for item in study.items if item.get("turn", 1) == 1]
    assert [each["column"] for each in study.upload(rows).json()["problems"]] == ["item", "item"]
    study.load([("p1", NORTH, item["id"], "A", 80) for item in study.items if "turn" not in item])
    assert study.fates() == {}


def figures_of(*plays):
    """Three episodes of two turns with the key A. A play is (person, episode, letters)."""
    skills = ["ask", "act", "ask", "act", "ask", "hold"]
    common = {"type": "single", "key": ["A"], "option_count": 2}
    items = [common | {"scenario": n // 2, "family_id": n // 2, "skill": skill} for n, skill in enumerate(skills)]
    sheets = [(who, 0, [[2 * n + turn, letters[turn], 80] for turn in (0, 1)]) for who, n, letters in plays]
    cells, withheld = episode_figures(by_population(sheets), items)
    return {cell["measure"]: cell for cell in cells}, withheld


def test_no_figure_of_episodes_leaves_a_small_group_by_subtraction():
    large = [(f"a{n}", 0, "AB" if n else "AA") for n in range(5)]
    few = [(f"b{n}", 1, "BB") for n in range(4)]
    assert figures_of(*few) == ({}, True)
    assert figures_of(*large, *few) == (figures_of(*large)[0], True)

    # Five people make the rest a block, but one alone met `hold`: the total less the other skills would be theirs.
    cells, withheld = figures_of(*large, *few, ("c", 2, "BA"))
    assert {name: cell["answers"] for name, cell in cells.items()} == {"turns": 20, "whole": 10, "ask": 5, "act": 5}
    whole = cells["whole"]["accuracy"]
    assert withheld and whole.low < whole.value == pytest.approx(0.2 / 3) and whole.value < whole.high
