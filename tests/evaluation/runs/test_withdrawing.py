import pytest
from django.db import IntegrityError, transaction

from evaluation.models import Run
from tests.evaluation.helpers import A, B, singles


def board(lab):
    [found] = lab.command("run", "leaderboard", "som", "1.0")["boards"]
    return [row["run"] for row in found["rows"]], [each["why"] for each in found["not_ranked"]]


@pytest.mark.slow
def test_a_withdrawn_run_gives_way_to_the_earlier_one_says_so_in_its_files_and_can_be_restored(lab):
    lab.release(*singles(2))
    server, lead = lab.model("m", A), lab.cast.lead
    first = lab.evaluate()["run"]
    server.reply = lambda body: B
    second = lab.evaluate("--fresh")["run"]
    for _twice in range(2):
        assert lead.post(f"runs/{second}/withdraw", reason="接错了模型。").json()["withdrawn"]
    assert board(lab) == ([first], ["withdrawn"])
    assert "A lead withdrew it" in lead.page("/p/som/releases/1.0/leaderboard")
    event = lab.cast.project.events.get(action="run.withdrawn")
    assert (event.actor.username, event.target, event.detail["reason"]) == ("lead", second, "接错了模型。")
    lab.command("run", "export", second, lab.folder / "out")
    lab.command("verify", lab.folder / "out")
    assert "has withdrawn this run" in lab.warnings

    assert not lead.post(f"runs/{second}/restore").json()["withdrawn"]
    assert board(lab) == ([second], ["superseded"])
    assert lab.cast.project.events.filter(action="run.restored").count() == 1


def test_the_replies_of_a_withdrawn_run_are_not_reused(lab):
    lab.release(*singles(2))
    server = lab.model("m", B)
    lab.command("run", "withdraw", lab.evaluate()["run"], "--reason", "wrong weights")
    assert lab.command("run", "list", "som")["runs"][0]["withdrawn"]
    server.reply = lambda body: A
    assert lab.evaluate()["overall"]["accuracy"] == 1


@pytest.mark.slow
def test_withdrawing_names_the_runs_that_hold_its_replies_and_none_of_them_is_carried_on(lab):
    lab.release(*singles(2))
    server, lead = lab.model("m", B), lab.cast.lead
    wrong, copy, own = lab.evaluate()["run"], lab.evaluate()["run"], lab.evaluate("--seed", "1")["run"]
    [waiting] = lead.post("projects/som/runs", version="1.0", models=["m"]).json()["runs"]
    page = lead.page(f"/runs/{wrong}/withdraw")
    lab.command("run", "withdraw", wrong)
    for said in (page, lab.warnings):
        assert (copy in said, waiting["id"] in said, own in said) == (True, True, False)
    server.reply = lambda body: A
    assert lab.evaluate()["overall"]["accuracy"] == 1


def test_an_unfinished_run_that_is_withdrawn_spends_no_more_until_it_is_restored(lab):
    lab.release(*singles(2))
    server, lead = lab.model("m", A), lab.cast.lead
    [run] = lead.post("projects/som/runs", version="1.0", models=["m"]).json()["runs"]
    assert "its job is cancelled too" in lead.page(f"/runs/{run['id']}/withdraw")
    assert lead.browser.post(f"/runs/{run['id']}/withdraw", {"reason": "<b>误点</b>"}).status_code == 302
    assert "&lt;b&gt;误点" in lead.page(f"/runs/{run['id']}")
    lab.command("job", "resume", run["job"], ok=False)
    assert "withdrawn" in lab.error and not server.requests
    assert lead.post(f"runs/{run['id']}/rejudge").status_code == 409
    lead.browser.post(f"/runs/{run['id']}/restore")
    assert lab.command("job", "resume", run["job"])["state"] == "done"


def test_a_withdrawn_run_has_no_vote_on_suspect_items(lab):
    lab.release(*singles(1))
    runs = []
    for name in "abc":
        lab.model(name, B)
        runs.append(lab.evaluate(model=name)["run"])
    path = "projects/som/releases/1.0/suspects"
    assert len(lab.cast.lead.get(path).json()["tables"]["suspects"]) == 1
    lab.command("run", "withdraw", runs[0])
    assert lab.cast.lead.get(path).json()["tables"]["suspects"] == []


def test_the_database_keeps_a_run_and_its_name(lab):
    lab.release(*singles(1))
    lab.model("m", A)
    lab.evaluate()
    with pytest.raises(IntegrityError, match="a run keeps its name"), transaction.atomic():
        Run.objects.update(name="other")
    with pytest.raises(IntegrityError, match="never deleted"), transaction.atomic():
        Run.objects.all()._raw_delete("default")
