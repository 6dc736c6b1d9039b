import json

import pytest

from tests.blindness.world import seen_by
from tests.evaluation.helpers import A, B, finished, singles
from tests.support import rows
from tests.support.model_server import Fault


@pytest.mark.slow
def test_a_dry_run_counts_calls_and_a_run_reports_what_its_folder_does(lab):
    lab.release(*singles(3))
    lead, server = lab.cast.lead, lab.model("m", lambda body: B if "故事0。" in str(body) else A)
    preview = lead.post("projects/som/runs", version="1.0", models=["m"], repeats=2, dry_run=True).json()
    assert (preview["models"][0]["calls"], server.requests) == (6, [])
    [run] = finished(lab, version="1.0", models=["m"])
    found = lead.get(f"runs/{run}").json()
    lab.command("run", "export", run, lab.folder / "out")
    assert (found["state"], found["scored"], found["report"]) == ("done", 3, lab.file("report.json"))
    assert lead.get(f"runs/{run}", csv="report").content == (lab.folder / "out/report.csv").read_bytes()
    assert lead.get(f"runs/{run}", csv="nothing").status_code == 404
    (lab.folder / "run.zip").write_bytes(lead.get(f"runs/{run}/download", form="public").getvalue())
    lab.command("verify", lab.folder / "run.zip")
    [again] = finished(lab, manifest=found["manifest"])
    assert (lead.get(f"runs/{again}").json()["report"]["reused"], len(server.requests)) == (3, 3)
    first = lead.get("projects/som/runs", limit=1).json()
    assert [page["results"][0]["id"] for page in (first, lead.api.get(first["next"]).json())] == [run, again]


def test_the_answers_behind_a_cell_come_in_pages(lab):
    lab.release(*singles(4))
    lab.model("m", lambda body: B if "故事1。" in str(body) else A)
    [run] = finished(lab, version="1.0", models=["m"])
    first = lab.cast.lead.get(f"runs/{run}/answers", outcome="correct", sub_dimension="1.1", limit=2).json()
    last = lab.cast.lead.api.get(first["next"]).json()
    assert [each["story"] for each in first["results"] + last["results"]] == ["故事0。", "故事2。", "故事3。"]
    assert (last["next"], last["results"][0]["reply"]) == (None, A)


def test_bad_orders_name_their_field(lab):
    lab.release(rows.single(), rows.open_item())
    lab.model("m", A)
    good = {"version": "1.0", "models": ["m"], "closed_only": True}
    faults = {"models": ["x"], "seed": -1, "token_budget": 0, "manifest": {"a": 1}, "replies": [{}], "modle": "m"}
    for field, value in faults.items():
        response = lab.cast.lead.post("projects/som/runs", **good | {field: value})
        assert (response.status_code, list(response.json())) == (400, [field])
    assert list(lab.cast.lead.post("projects/som/runs", version="1.0", models=["m"]).json()) == ["judges"]
    assert lab.cast.lead.get("projects/som/runs").json()["results"] == []


def test_offline_replies_are_scored_and_followed_up(lab):
    lab.release(rows.open_item())
    lead = lab.cast.lead
    lab.judge("j", 8), lab.judge("k", 2), lab.model("cut", Fault.cut_off(), max_tokens=5)
    prompt = json.loads(lead.post("projects/som/run-prompts", version="1.0").getvalue())
    replies = [{"custom_id": prompt["custom_id"], "reply": "她会意外。"}]
    [run] = finished(lab, version="1.0", models=["cluster"], judges=["j"], replies=replies)
    finished(lab, f"runs/{run}/rejudge", judges=["k"])
    assert [each["accuracy"] for each in lead.get("projects/som/runs").json()["results"]] == [1, 0]
    assert lead.post(f"runs/{run}/retry-cut-off", max_tokens=9).status_code == 409
    [cut] = finished(lab, version="1.0", models=["cut"], judges=["j"])
    [retried] = finished(lab, f"runs/{cut}/retry-cut-off", max_tokens=9)
    assert lead.get(f"runs/{retried}").json()["manifest"]["model"]["max_tokens"] == 9


def test_runs_are_for_leads_and_one_who_reviews_must_ask_for_keys(lab):
    cast = lab.cast
    lab.release(*singles(1))
    [waiting] = cast.load(rows.single())
    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"])
    [trial] = finished(lab, trial={"status": "in_review"}, models=["m"])
    free = [f"runs/{run}", f"runs/{run}/diagnosis", "projects/som/releases/1.0/leaderboard", "projects/som/runs"]
    keyed = [f"runs/{run}/answers", f"runs/{run}/download", f"runs/{trial}", f"runs/{trial}/diagnosis"]
    pat = cast.add("pat", "lead", "reviewer")
    for path in free + keyed:
        statuses = [person.get(path).status_code for person in (cast.ann, cast.outsider, pat)]
        assert statuses == [403, 404, 200 if path in free else 400]
    assert pat.post("projects/som/run-prompts", trial={}).status_code == 400
    assert [each["accuracy"] for each in pat.get("projects/som/runs").json()["results"]] == [1, None]
    assert seen_by(pat) == set()
    assert pat.get(f"runs/{trial}", keys="true").json()["report"]["overall"]["correct"] == 1
    assert seen_by(pat) == {waiting.current_id}
