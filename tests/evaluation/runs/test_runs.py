import json

import pytest
from django.db import IntegrityError, transaction

from evaluation.models import Result, Run
from gateway.endpoints import change_endpoint, endpoint_named
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.model_server import Fault, completion, in_turn

A = "\\boxed{A}"


def singles(count):
    return [rows.single(story=f"故事{number}。") for number in range(count)]


def prompt_of(body):
    return body["messages"][0]["content"]


def by_story(*replies):
    return lambda body: next(reply for number, reply in enumerate(replies) if f"故事{number}。" in prompt_of(body))


@pytest.mark.slow
def test_each_kind_of_reply_is_counted_as_what_it_is_and_a_failed_call_is_finished_later(lab):
    lab.release(*singles(6))
    replies = [A, "\\boxed{B}", "不知道。", Fault.refusal(), Fault.cut_off(A), Fault.bad_request()]
    server = lab.model("m", by_story(*replies))
    run = lab.evaluate(ok=False)
    assert "job retry" in lab.error and "Incomplete: 1 of 6" in lab.warnings
    report = lab.file("report.json")
    names = ("n", "scored", "correct", "accuracy", "unreadable", "refused", "cut_off")
    assert [report["overall"][name] for name in names] == [6, 5, 1, 0.2, 1, 1, 1]
    assert (report["complete"], report["unscored"]) == (False, {"bad_request": 1})
    lab.command("verify", lab.folder / "out")

    server.reply = lambda body: A
    lab.command("job", "retry", run["job"])
    assert len(server.requests) == 7
    assert (lab.file("report.json")["overall"]["correct"], lab.file("manifest.json")["complete"]) == (2, True)
    with pytest.raises(IntegrityError, match="a score never changes"), transaction.atomic():
        Result.objects.filter(outcome="wrong").update(outcome="correct")


@pytest.mark.slow
def test_a_multi_select_needs_the_whole_set_and_no_prompt_holds_a_key(lab):
    lab.release(*(rows.multi(story=f"故事{number}。", rationale="秘密理由") for number in range(3)))
    server = lab.model("m", by_story("\\boxed{C, A}", A, "\\boxed{A,B,C}"))
    lab.evaluate("--language", "en", "--style", "steps")
    assert [record["outcome"] for record in lab.records()] == ["correct", "wrong", "wrong"]
    assert all("step by step" in prompt_of(body) and "秘密" not in prompt_of(body) for body in server.requests)
    assert lab.file("report.json")["overall"]["chance"] == pytest.approx(1 / 15)


@pytest.mark.slow
def test_a_release_with_one_repaired_item_costs_one_call_and_a_changed_setting_costs_all(lab):
    items = lab.release(*singles(3))
    server = lab.model("m", A)
    lab.evaluate()
    lab.cast.lead.edit(items[0], question="改过的问题？")
    lab.cast.ann.review(), lab.cast.ben.review()
    lab.cast.lead.post("projects/som/releases", version="1.1")
    assert lab.evaluate("--dry-run", version="1.1")["models"] == [
        {"name": "m", "reused": 2, "calls": 1, "judge_calls": 0}
    ]
    assert lab.evaluate(version="1.1")["reused"] == 2 and len(server.requests) == 4
    assert [record["reused"] for record in lab.records()] == [False, True, True]
    assert lab.evaluate("--temperature", "0.5", version="1.1")["reused"] == 0
    assert lab.evaluate("--fresh", version="1.1")["reused"] == 0 and len(server.requests) == 10


@pytest.mark.slow
def test_shuffled_repeats_follow_the_seed_and_the_key_follows_its_text(lab):
    lab.release(*singles(4))
    server = lab.model("m", lambda body: "\\boxed{" + prompt_of(body).split(". 前台的抽屉")[0][-1] + "}")
    overall = lab.evaluate("--shuffle", "--repeats", "3", "--seed", "5")["overall"]
    assert (overall["n"], overall["items"], overall["accuracy"]) == (12, 4, 1)
    assert len({prompt_of(body) for body in server.requests}) > 4
    assert {body["seed"] for body in server.requests} == {5, 6, 7}
    lab.command("verify", lab.folder / "out")
    assert lab.evaluate("--shuffle", "--repeats", "3", "--seed", "5")["reused"] == 12


def test_cut_off_replies_alone_are_asked_again_under_a_recorded_limit(lab):
    lab.release(*singles(2))
    server = lab.model(
        "m", lambda body: A if "故事0" in prompt_of(body) or body["max_tokens"] > 16 else Fault.cut_off()
    )
    first = lab.evaluate("--max-tokens", "16")["run"]
    lab.command("run", "retry-cut-off", first, "--max-tokens", "16", ok=False)
    again = lab.command("run", "retry-cut-off", first, "--max-tokens", "64", "--out", lab.folder / "again")
    assert (again["overall"]["correct"], len(server.requests)) == (2, 3) and "limit of 64" in lab.warnings
    assert [record["sent"]["max_tokens"] for record in lab.records("again")] == [16, 64]
    assert lab.file("manifest.json", "again")["follows"] == {"run": first, "max_tokens": 16, "retried": True}
    assert lab.command("run", "export", first, lab.folder / "out")["overall"]["cut_off"] == 1


def test_a_budget_pauses_a_run_and_a_changed_endpoint_does_not_change_it(lab):
    lab.release(*singles(4))
    server = lab.model("m", A, temperature=0.3)
    run = lab.evaluate("--token-budget", "200", ok=False)
    assert (run["overall"]["scored"], lab.file("report.json")["unscored"]) == (2, {"not_asked": 2})
    change_endpoint(endpoint=endpoint_named("m"), actor=None, temperature=1.0, model="another")
    lab.command("job", "resume", run["job"], "--token-budget", "9000")
    assert [(body["model"], body["temperature"]) for body in server.requests] == [("m-7b", 0.3)] * 4
    assert lab.file("report.json")["overall"]["scored"] == 4


def test_a_job_names_its_code_by_the_paths_that_earlier_versions_stored(lab):
    lab.release(*singles(1))
    lab.model("m", A)
    job = Run.objects.get(pk=lab.evaluate()["run"]).job
    assert (job.handler, job.params["afterwards"]) == ("evaluation.runs.working.run", "evaluation.commands.write_out")


def test_the_manifest_names_what_was_served_holds_no_secret_and_starts_the_same_run(lab, monkeypatch):
    lab.release(*singles(2))
    monkeypatch.setenv("SOME_API_KEY", "sk-very-secret")
    snapshots = in_turn(*(Fault(200, completion(A) | {"model": name}) for name in ("m-0613", "m-1106")))
    extra = {"top_k": 5, "headers": {"session_token": "also-secret"}}
    server = lab.model("m", snapshots, api_key_env="SOME_API_KEY", extra_body=extra)
    lab.evaluate("--shuffle", "--seed", "9", "--temperature", "0.7")
    assert "changed during the run: m-0613, m-1106" in lab.warnings
    manifest = lab.file("manifest.json")
    assert manifest["release"]["digest"] == lab.cast.project.releases.get().digest
    assert (manifest["model"]["requested"], manifest["model"]["extra_body"]["top_k"]) == ("m-7b", 5)
    written = "".join(path.read_text() for path in (lab.folder / "out").iterdir())
    assert not any(secret in written for secret in ("very-secret", "also-secret", server.url))

    lab.evaluate("--manifest", lab.folder / "out", "--fresh", model=None, version=None, out="again")
    assert server.requests[2:] == server.requests[:2]
    assert lab.file("manifest.json", "again")["protocol_hash"] == manifest["protocol_hash"]
    change_endpoint(endpoint=endpoint_named("m"), actor=None, model="another")
    lab.evaluate("--manifest", lab.folder / "out", model=None, ok=False)
    assert "is now another" in lab.error


@pytest.mark.parametrize(
    "change", [{"protocol": {"repeats": "2"}}, {"judges": [{}]}, {"rubrics": 1}, {"prompts": {}}, {"format": "x"}]
)
def test_a_broken_manifest_is_refused(lab, change):
    lab.release(*singles(1))
    lab.model("m", A)
    lab.evaluate()
    (lab.folder / "broken.json").write_text(json.dumps(lab.file("manifest.json") | change))
    lab.evaluate("--manifest", lab.folder / "broken.json", ok=False)
    assert lab.error.startswith("manifest: ") and Run.objects.count() == 1


def test_a_setting_that_the_server_refuses_is_reported(lab):
    lab.release(*singles(1))
    lab.model("m", lambda body: Fault.error(400, "temperature is not supported") if "temperature" in body else A)
    lab.evaluate()
    assert lab.file("manifest.json")["model"]["not_sent"] == ["temperature"] and "refused these" in lab.warnings


def test_a_trial_takes_a_filter_is_marked_unverified_and_records_who_saw_it(lab):
    _single, multi = lab.cast.load(rows.single(), rows.multi())
    lab.model("m", A)
    lab.evaluate("--type", "multi", ok=False)
    run = lab.evaluate("--trial", "--type", "multi", "--as", "lead", version=None)
    assert (run["verified"], run["overall"]["n"]) == (False, 1) and "Unverified" in lab.warnings
    assert seen_by(lab.cast.lead) == {multi.current_id}
    lab.command("verify", lab.folder / "out")
    assert "Unverified" in lab.warnings


def test_a_trial_that_prints_its_score_and_writes_no_folder_records_who_saw_it(lab):
    [item] = lab.cast.load(rows.single())
    pat = lab.cast.add("pat", "lead", "reviewer")
    lab.model("m", A)
    assert lab.command("evaluate", "som", "--trial", "--model", "m", "--as", "pat")["overall"]["accuracy"] == 1
    assert seen_by(pat) == {item.current_id}


def test_exporting_prompts_by_command_counts_as_seeing_the_keys(lab):
    [item] = lab.cast.load(rows.single())
    pat = lab.cast.add("pat", "lead", "reviewer")
    lab.evaluate("--trial", "--export-prompts", lab.folder / "prompts.jsonl", "--as", "pat", version=None)
    assert seen_by(pat) == {item.current_id}


def test_several_models_get_a_folder_each_and_nothing_is_spent_before_the_order_is_sound(lab):
    lab.release(*singles(2))
    servers = [lab.model("m", A), lab.model("n", "\\boxed{B}")]
    lab.evaluate("--model", "absent", ok=False)
    (lab.folder / "taken" / "n").mkdir(parents=True)
    (lab.folder / "taken" / "n" / "thesis.docx").touch()
    lab.evaluate("--model", "n", out="taken", ok=False)
    assert not any(server.requests for server in servers)
    runs = lab.evaluate("--model", "n")["runs"]
    assert [each["overall"]["accuracy"] for each in runs] == [1, 0]
    assert lab.file("report.json", "out/n")["model"] == "n"


def test_prompts_go_to_an_offline_cluster_and_its_replies_come_back(lab):
    lab.release(*singles(4))
    prompts, replies = lab.folder / "prompts.jsonl", lab.folder / "replies.jsonl"
    assert lab.evaluate("--export-prompts", prompts, "--shuffle", model="big") == {"prompts": 4}
    asked = [json.loads(line) for line in prompts.read_text().splitlines()]
    right = ["\\boxed{" + prompt_of(each["body"]).split(". 前台的抽屉")[0][-1] + "}" for each in asked]
    answered = [
        {"reply": f"<think>\\boxed{{E}}</think>{right[0]}"},
        {"response": {"status_code": 200, "body": completion(right[1])}},
        {"reply": right[2], "finish_reason": "length"},
        {"response": None, "error": "out of memory"},
    ]
    replies.write_bytes(
        rows.jsonl(reversed([{"custom_id": a["custom_id"], **b} for a, b in zip(asked, answered, strict=True)]))
    )
    lab.evaluate("--replies", replies, "--shuffle", "--seed", "1", model="big", ok=False)
    assert "answers no prompt of this run" in lab.error
    run = lab.evaluate("--replies", replies, "--shuffle", model="big")
    assert [record["outcome"] for record in lab.records()] == ["correct", "correct", "cut_off", "unscored"]
    assert (run["complete"], run["reused"]) == (False, 0) and "imported" in lab.warnings
    lab.command("verify", lab.folder / "out")
    replies.write_bytes(replies.read_bytes() + b"oops\n")
    lab.evaluate("--replies", replies, "--shuffle", model="big", ok=False)
    assert "Line 5" in lab.error


@pytest.mark.slow
def test_a_dev_split_holds_whole_families_for_good_and_a_run_answers_one_split(lab):
    lab.release(
        *(make(story=f"故事{number}。") for number in range(24) for make in (rows.single, rows.multi)), dev_share=0.5
    )
    lab.cast.lead.post("projects/som/releases", version="1.1")
    first, second = (release.manifest["splits"] for release in lab.cast.project.releases.order_by("version"))
    assert 0 < first["dev"] == 2 * len(first["dev_families"]) == 48 - first["test"]
    assert second == first | {"dev_share": 0}
    lab.model("m", A)
    assert lab.evaluate()["overall"]["n"] == first["test"]
    lab.evaluate("--split", "dev")
    assert {record["family_id"] for record in lab.records()} == set(first["dev_families"])
    lab.command("release", "export", "som", "1.0", lab.folder / "release")
    lab.command("verify", lab.folder / "release")
    assert lab.cast.lead.post("projects/som/releases", version="2", dev_share=0.9).status_code == 400
