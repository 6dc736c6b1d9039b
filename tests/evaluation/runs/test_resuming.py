"""An endpoint that is put right after a run began."""

import pytest
from django.db import IntegrityError, transaction

from evaluation.asking import ask as asking
from evaluation.models import Run
from gateway.endpoints import change_endpoint, endpoint_named
from jobs import control, hooks, units
from jobs.models import Job
from jobs.runner import work_unit
from tests.evaluation.helpers import A, singles
from tests.support import rows
from tests.support.model_server import Fault

MARKS = {"reasons": "理由。", "scores": [2, 2, 2, 2, 0]}
UNKNOWN = Fault.error(404, "The model `typo` does not exist.")


def change(name, **settings):
    change_endpoint(endpoint=endpoint_named(name), actor=None, **settings)


def notes(run):
    return hooks.resume_notes(Job.objects.get(pk=run["job"]))


def open_items(count):
    return [rows.open_item(story=f"故事{number}。") for number in range(count)]


def test_a_corrected_model_id_is_taken_and_the_lead_s_own_settings_stay(lab):
    lab.release(*singles(2))
    server = lab.model("m", lambda body: UNKNOWN if body["model"] == "typo" else A, model="typo")
    run = lab.evaluate("--temperature", "0.7", ok=False)
    assert (run["state"], notes(run)) == ("paused", [])
    change("m", model="right")
    [note] = notes(run)
    assert "typo → right" in note.text and not note.href
    assert lab.command("job", "resume", run["job"])["complete"] and note.text in lab.warnings
    assert [(body["model"], body["temperature"]) for body in server.requests[-2:]] == [("right", 0.7)] * 2
    assert lab.file("manifest.json")["model"]["requested"] == "right"
    lab.command("verify", lab.folder / "out")
    assert lab.cast.project.events.get(action="run.corrected").detail == {"model": "right", "changed": ["model"]}
    assert lab.evaluate("--temperature", "0.7")["reused"] == 2
    with pytest.raises(IntegrityError, match="finished run never changes"), transaction.atomic():
        Run.objects.update(manifest={})


def test_retry_takes_a_corrected_token_limit(lab):
    lab.release(*singles(2))
    lab.model("m", lambda body: Fault.bad_request() if body["max_tokens"] > 4096 else A, max_tokens=999_999)
    run = lab.evaluate(ok=False)
    change("m", max_tokens=4096)
    assert lab.command("job", "retry", run["job"])["complete"]
    assert lab.file("manifest.json")["model"]["max_tokens"] == 4096


@pytest.mark.slow
def test_a_run_with_replies_keeps_its_model_and_offers_a_new_run_like_it(lab):
    lab.release(*singles(4))
    lab.model("m", A)
    run = lab.evaluate("--token-budget", "200", "--seed", "41", "--top-p", "0.85", ok=False)
    change("m", model="another")
    [note] = notes(run)
    assert note.href in lab.cast.lead.page(f"/jobs/{run['job']}")
    assert lab.cast.lead.get(f"jobs/{run['job']}").json()["notes"] == [note.text]
    page = lab.cast.lead.page(note.href)
    assert "start a new run" in note.text and 'value="41"' in page and 'value="0.85"' in page


@pytest.mark.slow
def test_a_corrected_judge_is_taken_nothing_is_paid_twice_and_the_run_joins_the_right_board(lab):
    lab.release(*open_items(2))
    model, first = lab.model("m", "她会意外。"), lab.judge("j", 8)
    lab.model("k", lambda body: UNKNOWN if body["model"] == "typo" else MARKS, model="typo")
    run = lab.evaluate("--judge", "j", "--judge", "k", ok=False)
    change("k", model="right"), change("j", model="newer"), change("m", model="newer")
    assert [bool(note.href) for note in notes(run)] == [True, True, False]
    assert lab.command("job", "resume", run["job"])["complete"]
    assert [body["model"] for body in (*model.requests, *first.requests)] == ["m-7b"] * 2 + ["j-7b"] * 2
    change("j", model="j-7b")
    lab.evaluate("--judge", "j", "--judge", "k", out="later")
    assert lab.file("manifest.json")["protocol_hash"] == lab.file("manifest.json", "later")["protocol_hash"]


def test_a_judge_whose_replies_were_all_cut_off_takes_a_larger_limit(lab):
    lab.release(*open_items(2))
    lab.model("m", "她会意外。")
    lab.model("j", lambda body: Fault.cut_off("{") if body["max_tokens"] < 100 else MARKS, max_tokens=8)
    run = lab.evaluate("--judge", "j", ok=False)
    change("j", max_tokens=500)
    assert lab.command("job", "retry", run["job"])["overall"]["correct"] == 2
    lab.command("verify", lab.folder / "out")


def test_judging_again_takes_each_judge_as_it_is_now_and_says_so(lab):
    lab.release(*open_items(1))
    model, judge = lab.model("m", "她会意外。"), lab.judge("j", 8)
    run = lab.evaluate("--judge", "j")["run"]
    change("j", model="newer", max_tokens=500)
    lab.command("run", "rejudge", run)
    assert "j-7b → newer" in lab.warnings and len(model.requests) == 1
    assert [(body["model"], body.get("max_tokens")) for body in judge.requests] == [("j-7b", None), ("newer", 500)]


def test_retrying_cut_off_replies_keeps_the_model_that_the_other_replies_came_from(lab):
    lab.release(*singles(2))
    server = lab.model("m", lambda body: A if "故事0" in str(body) or body["max_tokens"] > 16 else Fault.cut_off())
    run = lab.evaluate("--max-tokens", "16")["run"]
    change("m", model="newer")
    lab.command("run", "retry-cut-off", run, "--max-tokens", "64")
    assert "rest on the old settings" in lab.warnings and server.requests[-1]["model"] == "m-7b"


def test_a_unit_that_was_running_under_the_old_model_stores_no_result(lab, monkeypatch):
    lab.release(*singles(1))
    lab.model("m", lambda body: A if body["model"] == "right" else "\\boxed{B}")
    [run] = lab.cast.lead.post("projects/som/runs", version="1.0", models=["m"]).json()["runs"]
    ask = asking.ask

    def corrected_meanwhile(**question):
        monkeypatch.undo()
        change("m", model="right")
        control.resume(job=Job.objects.get(pk=run["job"]), actor=None)
        return ask(**question)

    monkeypatch.setattr(asking, "ask", corrected_meanwhile)
    work_unit(*units.claim(job_id=run["job"]))
    assert not Run.objects.get().results.exists()
    lab.command("job", "resume", run["job"])
    assert Run.objects.get().results.get().outcome == "correct"


def test_replies_are_reused_under_the_address_that_was_called(lab):
    lab.release(*singles(2))
    lab.model("m", UNKNOWN)
    right = lab.model("other", A)
    run = lab.evaluate(ok=False)
    change("m", base_url=right.url)
    lab.command("job", "resume", run["job"])
    assert lab.evaluate()["reused"] == 2
