"""A run keeps the rules that it began with: how replies are read, and which options are shuffled."""

import json
import zipfile

import pytest

from evaluation.asking import prompts as prompting
from evaluation.runs import starting
from evaluation.runs.protocol import Protocol
from jobs import control
from jobs.models import Job
from tests.compatibility.sample_site import FIXTURES
from tests.evaluation.helpers import work
from tests.evaluation.runs.test_verify import faults_after
from tests.support import rows

POINTING = ["甲", "乙", "丙", "AB都对"]


def chooses_the_key(body):
    [line] = [line for line in body["messages"][0]["content"].splitlines() if line.endswith(". 甲")] or ["她不知道"]
    return f"答案：{line[0]}<|im_end|>" if "【选项】" in str(body) else line


@pytest.fixture
def paused_run(lab, monkeypatch):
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
    return run


@pytest.fixture
def first_run(paused_run):
    control.resume(job=Job.objects.get(pk=paused_run["job"]), actor=None, token_budget=10**6, wake=False)
    work()
    return paused_run["id"]


def closed(lab, run, out):
    lab.command("run", "export", run, lab.folder / out)
    assert lab.command("verify", lab.folder / out)["ok"]
    return [record for record in lab.records(out) if record["type"] == "single"]


@pytest.mark.slow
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


def test_asking_again_for_an_unfinished_run_names_the_resume_and_leaves_no_second_run_going(lab, paused_run):
    lab.evaluate("--judge", "j", "--shuffle", "--dry-run")
    assert f"sombench job resume {paused_run['job']}" in lab.warnings and "without paying twice" in lab.warnings
    assert Job.objects.get(pk=paused_run["job"]).state == "paused"
    lab.evaluate("--judge", "j", "--shuffle")
    assert Job.objects.get(pk=paused_run["job"]).state == "cancelled"


@pytest.mark.parametrize("exported_by_the_first", [True, False])
def test_offline_replies_are_scored_in_the_order_of_their_export(lab, monkeypatch, exported_by_the_first):
    lab.release(*(rows.single(story=f"故事{n}。", question=f"问{n}？", options=POINTING) for n in range(3)))
    prompts, replies = lab.folder / "prompts.jsonl", lab.folder / "replies.jsonl"
    with monkeypatch.context() as patch:
        if exported_by_the_first:
            patch.setattr(prompting, "_POINTS_AT_OTHERS", prompting._POINTS_AT_OTHERS_V1)
        lab.evaluate("--shuffle", "--export-prompts", prompts)
    asked = map(json.loads, prompts.read_bytes().splitlines())
    lines = [json.dumps({"custom_id": each["custom_id"], "reply": chooses_the_key(each["body"])}) for each in asked]
    replies.write_text("\n".join(lines))
    run = lab.evaluate("--shuffle", "--replies", replies)["run"]
    assert ("An earlier version exported" in lab.warnings) == exported_by_the_first
    board = lab.cast.lead.page("/p/som/releases/1.0/leaderboard")
    assert ("Shuffled by an earlier version" in board) == exported_by_the_first
    records = closed(lab, run, "scored")
    assert [record["outcome"] for record in records] == ["correct"] * 3
    assert any(record["order"] for record in records) == exported_by_the_first
    lab.evaluate("--shuffle", "--seed", "1", "--language", "en", "--replies", replies, out="other", ok=False)
    assert "answers no prompt" in lab.error


def test_verify_still_reads_the_replies_of_the_first_versions_run(lab):
    zipfile.ZipFile(FIXTURES / "run-0.1.0.zip").extractall(lab.folder / "out")
    assert json.loads((lab.folder / "out" / "manifest.json").read_bytes())["reader"] == 1
    forged = faults_after(lab, "records.jsonl", lambda records: records[0].update(reply="\\boxed{C}"))
    assert "line 1: its answer isn't what its reply says" in forged
