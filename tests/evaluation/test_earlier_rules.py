"""A run keeps the rules that it began with: how replies are read, and which options are shuffled."""

import json
import zipfile

import pytest

from evaluation.runs import starting
from evaluation.runs.protocol import Protocol
from jobs import control
from jobs.models import Job
from tests.compatibility.sample_site import FIXTURES
from tests.evaluation.doing import work
from tests.evaluation.test_verify_run import faults_after
from tests.support import rows

POINTING = ["甲", "乙", "丙", "AB都对"]


def chooses_the_key(body):
    [line] = [line for line in body["messages"][0]["content"].splitlines() if line.endswith(". 甲")] or ["她不知道"]
    return f"答案：{line[0]}<|im_end|>" if "【选项】" in str(body) else line


@pytest.fixture
def first_run(lab, monkeypatch):
    """Shuffled, and paused after one answer, as version 0.1.0 stored it."""
    lab.release(
        *(rows.single(story=f"故事{n}。", question=f"问{n}？", options=POINTING) for n in range(3)), rows.open_item()
    )
    lab.model("m", chooses_the_key)
    lab.judge("j", 9)
    record = Protocol.record
    with monkeypatch.context() as patch:
        patch.setattr(starting, "READER_VERSION", 1)
        patch.setattr(Protocol, "record", lambda self: {k: v for k, v in record(self).items() if k != "shuffler"})
        body = {"version": "1.0", "models": ["m"], "judges": ["j"], "shuffle": True, "token_budget": 1}
        [run] = lab.cast.lead.post("projects/som/runs", **body).json()["runs"]
        work()
    control.resume(job=Job.objects.get(pk=run["job"]), actor=None, token_budget=10**6, wake=False)
    work()
    return run["id"]


def closed(lab, run, out):
    lab.command("run", "export", run, lab.folder / out)
    assert lab.command("verify", lab.folder / out)["ok"]
    return [record for record in lab.records(out) if record["type"] == "single"]


def test_a_resumed_run_keeps_its_rules_and_a_new_one_has_todays(lab, first_run):
    old = closed(lab, first_run, "old")
    assert {record["outcome"] for record in old} == {"unreadable"}
    assert any(record["order"] for record in old)
    new = closed(lab, lab.evaluate("--manifest", lab.folder / "old")["run"], "new")
    assert [(record["outcome"], record["order"]) for record in new] == [("correct", None)] * 3


def test_judging_again_reads_the_kept_replies_anew_in_the_order_that_they_were_shown(lab, first_run):
    old = closed(lab, first_run, "old")
    again = closed(lab, lab.command("run", "rejudge", first_run)["run"], "again")
    assert [(each["outcome"], each["order"]) for each in again] == [("correct", each["order"]) for each in old]


def test_verify_still_reads_the_replies_of_the_first_versions_run(lab):
    zipfile.ZipFile(FIXTURES / "run-0.1.0.zip").extractall(lab.folder / "out")
    assert json.loads((lab.folder / "out" / "manifest.json").read_bytes())["reader"] == 1
    forged = faults_after(lab, "records.jsonl", lambda records: records[0].update(reply="\\boxed{C}"))
    assert "line 1: its answer isn't what its reply says" in forged
