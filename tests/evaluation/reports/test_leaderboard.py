import pytest

from gateway.endpoints import change_endpoint, endpoint_named
from tests.evaluation.helpers import singles
from tests.support import rows
from tests.support.model_server import Fault

A, B = "\\boxed{A}", "\\boxed{B}"


def boards(lab):
    return lab.command("run", "leaderboard", "som", "1.0")["boards"]


@pytest.mark.slow
def test_only_runs_with_one_protocol_are_ranked_together_on_the_items_scored_for_all(lab):
    origin = {"model": "Strong-7B"}
    lab.release(*(rows.single(story=f"故事{number}。", origin=origin) for number in range(12)))
    lab.model("strong", A), lab.model("weak", B), lab.model("broken", Fault.bad_request())
    lab.model("patchy", lambda body: Fault.bad_request() if "故事0。" in str(body) else A)
    lab.evaluate("--model", "weak", "--model", "patchy", "--model", "broken", model="strong", ok=False)
    lab.evaluate(model="weak", out="again")
    lab.evaluate("--style", "steps", model="weak", out="steps")
    direct, steps = boards(lab)
    assert (direct["items"], direct["left_out"], [row["model"] for row in steps["rows"]]) == (11, 1, ["weak"])
    ranked = {row["model"]: (row["rank"], row["complete"], row["parts"]) for row in direct["rows"]}
    assert ranked == {"strong": (1, True, ["wrote"]), "patchy": (1, False, []), "weak": (3, True, [])}
    assert {(each["model"], each["why"]) for each in direct["not_ranked"]} == {
        ("broken", "mostly_unscored"),
        ("weak", "superseded"),
    }


def apart(board):
    return [(each["model"], each["why"]) for each in board["not_ranked"]]


@pytest.mark.slow
def test_a_half_run_replaces_no_complete_run_and_changes_no_figure_on_the_board(lab):
    lab.release(*singles(4))
    server, _other, _new = lab.model("m", A), lab.model("n", B), lab.model("new", A)
    lab.evaluate("--model", "n")
    [before] = boards(lab)
    assert before["people"]
    half = lab.evaluate("--fresh", "--token-budget", "200", out="half", ok=False)
    assert half["overall"]["scored"] == 2
    lab.command("job", "cancel", half["job"])
    lab.evaluate("--token-budget", "200", model="new", out="half", ok=False)
    server.reply = lambda body: Fault.bad_request() if "故事0。" in str(body) else A
    lab.evaluate("--fresh", out="half", ok=False)
    [after] = boards(lab)
    assert apart(after) == [("m", "incomplete"), ("new", "unfinished"), ("m", "unfinished")]
    assert after | {"not_ranked": []} == before
    assert "paused or cancelled before its end" in lab.cast.lead.page("/p/som/releases/1.0/leaderboard")


def test_an_endpoint_that_is_given_another_model_has_a_row_for_each(lab):
    lab.release(*singles(2))
    lab.model("m", lambda body: A if body["model"] == "m-70b" else B)
    lab.evaluate()
    change_endpoint(endpoint=endpoint_named("m"), actor=None, model="m-70b")
    lab.evaluate()
    [board] = boards(lab)
    assert [(row["model"], row["overall"]["accuracy"]) for row in board["rows"]] == [("m (m-70b)", 1), ("m (m-7b)", 0)]
    assert (apart(board), len(board["people"][0]["models"])) == ([], 2)
    assert "m (m-7b)" in lab.cast.lead.page("/p/som/releases/1.0/leaderboard")


def test_other_judges_make_another_board_and_a_model_that_judges_is_marked(lab):
    lab.release(rows.open_item())
    lab.model("m", "她会意外。"), lab.judge("j", 8), lab.judge("k", 8), lab.judge("other", 8)
    lab.evaluate("--judge", "j", "--judge", "k")
    lab.evaluate("--judge", "k", "--judge", "j", model="j")
    lab.evaluate("--judge", "j", "--judge", "other")
    assert [{row["model"]: row["parts"] for row in board["rows"]} for board in boards(lab)] == [
        {"j": ["judged"], "m": []},
        {"m": []},
    ]


def test_a_rewrite_is_paired_only_while_its_parent_is_what_it_was_made_from(lab):
    parents = lab.cast.load(*(rows.single(story=f"原文{number}。", perspective="third_person") for number in range(2)))
    rewrites = [
        rows.single(story=f"改写{number}。", perspective="first_person", variant="perspective", parent_id=parent.pk)
        for number, parent in enumerate(parents)
    ]
    lab.cast.load(*rewrites)
    lab.cast.lead.edit(parents[1], question="改过的问题？")
    lab.model("m", lambda body: A if "原文" in str(body) else B)
    lab.evaluate("--trial", version=None)
    rows_found = [each for each in lab.file("report.json")["gaps"] if each["gap"] == "perspective"]
    assert [(each["paired"], each["first"]["items"], each["difference"]) for each in rows_found] == [
        (True, 1, -1),
        (False, 2, -1),
    ]
