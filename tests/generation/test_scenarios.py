import io
import json
from collections import Counter

import pytest
from django.core.management import call_command

from accounts.projects import change_settings
from generation import prompts
from generation.models import Candidate
from jobs.models import Job, Unit
from tests.support import rows, writer
from tests.support.model_server import SERVED_MODEL, Fault

CELL = {"paradigm": ["1.1.1"], "perspective": "third_person", "length": "short"}


def test_the_default_plan_is_284_scenarios_and_a_dry_run_calls_and_stores_nothing(cast, model):
    server, out = model(writer.scenario), io.StringIO()
    call_command("generate", "som", "--writer", "writer", "--dry-run", "--json", stdout=out, stderr=io.StringIO())
    planned = json.loads(out.getvalue())
    assert [planned[name] for name in ("scenarios", "items", "calls", "cost")] == [284, 1704, 284, None]
    preview = cast.lead.post(
        "projects/som/generations", writer="writer", paradigm=["3.3", "1.1.2"], dry_run=True
    ).json()
    assert (preview["scenarios"], preview["review_seats"]) == (20, 40)
    assert "二阶" in preview["sample_prompt"]
    assert (server.requests, Job.objects.count(), cast.project.prompts.count()) == ([], 0, 0)


def test_a_plan_fills_every_cell_with_balanced_keys_that_follow_their_options(cast, model, run, bank):
    server = model(writer.scenario)
    run("generations", paradigm=["1.1.1", "1.1.2", "2.1.1"])
    records = bank()
    assert set(Counter((each["paradigm"], each["perspective"], each["length"]) for each in records).values()) == {6}
    assert Counter(each["type"] for each in records) == {"single": 12, "multi": 12, "judgment": 36, "open": 12}
    keys = Counter((each["type"], *each["answer"]) for each in records)
    assert [keys["single", letter] for letter in "ABCD"] == [3, 3, 3, 3]
    assert [keys["judgment", letter] for letter in "ABC"] == [12, 12, 12]
    assert len([key for key in keys if key[0] == "multi"]) == 10
    for record in [each for each in records if each["type"] in ("single", "multi")]:
        assert [letter for letter, text in zip("ABCDE", record["options"], strict=False) if "对" in text] == record[
            "answer"
        ]
        assert record["option_reasons"] == [f"这是{text}的理由" for text in record["options"]]
    assert len({body["messages"][0]["content"].split("场景：")[1][:60] for body in server.requests}) == 12
    assert {(each["status"], each["origin"]["model_written"]) for each in records} == {("in_review", True)}


@pytest.mark.slow
def test_generated_items_take_two_blind_reviews_and_their_history_says_where_they_came_from(cast, model, run, bank):
    model(writer.scenario)
    [unit] = run("generations", **CELL)
    cast.ann.review()
    cast.ben.review()
    assert {each["status"] for each in bank()} == {"verified"}
    [candidate] = unit["candidates"]
    page = cast.lead.page(f"/items/{unit['item_ids'][0]}")
    for fact in (SERVED_MODEL, str(candidate["seed"]), candidate["paradigm"]["name"], "/prompts/scenario#v1"):
        assert fact in page
    assert "答案分别为" in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results/{unit['number']}")
    assert cast.lead.post("projects/som/releases", version="1").json()["manifest"]["counts"]["model_written"] == 6


def test_a_plan_can_fill_just_the_empty_cells(cast, model, run, bank):
    model(writer.scenario)
    run("generations", draft=True, **CELL)
    assert {each["status"] for each in bank()} == {"draft"}
    assert len(run("generations", paradigm=["1.1.1"], only_empty=True, seed=2)) == 3
    assert (
        cast.lead.post("projects/som/generations", writer="writer", paradigm=["1.1.1"], only_empty=True).status_code
        == 409
    )


def misquoting(body):
    reply = writer.scenario(body)
    reply["items"][0]["evidence"] = ["故事里没有这句"]
    return reply


def test_a_faulty_reply_is_mended_with_its_faults_named(cast, model, run, bank):
    server = model(lambda body: writer.scenario(body) if len(body["messages"]) > 1 else misquoting(body))
    [unit] = run("generations", **CELL)
    assert (unit["outcome"], len(bank()), len(unit["candidates"][0]["call_ids"])) == ("accepted", 6, 2)
    assert "“故事里没有这句”" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(("reply", "code"), [(misquoting, "quote"), (lambda body: "<b>胡言乱语", "unreadable")])
def test_what_stays_faulty_is_kept_as_rejected_with_the_reason_and_is_no_item(cast, model, run, bank, reply, code):
    server = model(reply)
    [unit] = run("generations", **CELL)
    [candidate] = unit["candidates"]
    assert (candidate["fate"], [fault["code"] for fault in candidate["faults"]]) == ("rejected", [code])
    assert (len(server.requests), bank()) == (3, [])
    assert "notice error" in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results")
    assert "<b>胡" not in cast.lead.page(f"/jobs/{Job.objects.get().pk}/results/{unit['number']}")


def test_the_command_says_why_candidates_were_rejected(cast, model):
    model(misquoting)
    err = io.StringIO()
    call_command("generate", "som", "--writer", "writer", "--paradigm", "1.1.1", stdout=io.StringIO(), stderr=err)
    assert "Rejected for “quote”: 4" in err.getvalue()


def test_a_near_duplicate_is_rejected_even_within_one_job(cast, model, run, bank):
    def same_story(body):
        return writer.scenario(body) | {"story": writer.story(0)["story"] + writer.filler(body["seed"], 15)}

    model(same_story)
    first, second = run("generations", per_cell=2, **CELL)
    assert (first["outcome"], second["candidates"][0]["faults"][0]["code"], len(bank())) == ("accepted", "duplicate", 6)


def test_a_near_duplicate_is_sent_back_and_another_story_is_accepted(cast, model, run, bank):
    def copies_at_first(body):
        return writer.scenario(body | {"seed": 0} if len(body["messages"]) == 1 else body)

    server = model(copies_at_first)
    assert [unit["outcome"] for unit in run("generations", per_cell=2, **CELL)] == ["accepted", "accepted"]
    assert [len(request["messages"]) for request in server.requests] == [1, 1, 3]
    assert len({item["story"] for item in bank()}) == 2


def test_a_correction_that_cannot_be_read_leaves_the_last_readable_reply_and_its_faults(cast, model, run):
    def too_short_then_garbled(body):
        return writer.scenario(body) | {"story": writer.OPENING} if len(body["messages"]) == 1 else "不是 JSON"

    model(too_short_then_garbled)
    [candidate] = run("generations", **CELL)[0]["candidates"]
    assert (candidate["fate"], candidate["content"]["story"]) == ("rejected", writer.OPENING)
    assert [fault["code"] for fault in candidate["faults"]] == ["length", "unreadable"]


def test_a_refusal_fails_its_unit_alone(cast, model, run):
    model(lambda body: Fault.refusal() if "100 到" in body["messages"][0]["content"] else writer.scenario(body))
    run("generations", paradigm=["1.1.1"])
    assert Counter(Unit.objects.values_list("state", "cause")) == {("done", ""): 2, ("failed", "refused"): 2}


@pytest.mark.parametrize(
    "bad", [{"writer": "absent"}, {"paradigm": ["9.9"]}, {"per_cell": 0}, {"length": "huge"}, {"token_budget": 0}]
)
def test_a_bad_order_names_its_field(cast, model, bad):
    model(writer.scenario)
    response = cast.lead.post("projects/som/generations", **{"writer": "writer", **bad})
    assert (response.status_code, list(response.json())) == (400, list(bad))


def test_an_edited_prompt_is_a_new_version_that_later_jobs_use(cast, model, run):
    server = model(writer.scenario)
    address = "/api/v1/projects/som/prompts/scenario"
    text = cast.lead.api.get(address).json()["text"]
    for bad in (text + "{{ settings.SECRET_KEY }}", text.replace("{{paradigm}}", "")):
        assert list(cast.lead.api.put(address, {"base": 1, "text": bad}).json()) == ["text"]
    assert cast.lead.api.put(address, {"base": 1, "text": text + "\n{% now 'Y' %} {names} %s"}).json()["version"] == 2
    assert cast.lead.api.put(address, {"base": 1, "text": text + "晚了"}).status_code == 409
    run("generations", **CELL)
    assert "{% now 'Y' %} {names} %s" in server.requests[0]["messages"][0]["content"]
    assert (Candidate.objects.get().prompt.number, cast.project.prompts.get(number=1).text) == (2, text)


@pytest.mark.parametrize("name", prompts.TITLES)
def test_the_shipped_prompts_have_the_same_placeholders_in_both_languages(name):
    zh, en = (prompts.shipped_text(name, language) for language in ("zh", "en"))
    assert prompts.placeholders_of(zh) == prompts.placeholders_of(en) >= {"paradigm"}
    assert "[[" not in zh + en


def test_an_english_project_is_prompted_in_english(cast, model):
    model(writer.scenario)
    change_settings(project=cast.project, actor=None, language="en")
    prompt = cast.lead.post("projects/som/generations", writer="writer", dry_run=True).json()["sample_prompt"]
    assert "words, best about" in prompt
    assert not any("\u4e00" <= character <= "\u9fff" for character in prompt)


@pytest.mark.slow
def test_neither_the_order_of_items_nor_the_preview_tells_the_judgment_keys(cast, model, run, bank):
    model(writer.scenario)
    run("generations", paradigm=["1.2"])
    keys = [each["answer"][0] for each in bank(type="judgment")]
    triples = [keys[start : start + 3] for start in range(0, len(keys), 3)]
    assert any(triple != sorted(triple) for triple in triples)
    for seed in range(6):
        preview = cast.lead.post("projects/som/generations", writer="writer", seed=seed, dry_run=True, **CELL).json()
        assert "“是”、“否”、“无法确定”" in preview["sample_prompt"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("generations", {"only_empty": True, **CELL}),
        ("rewrites", {"kind": ["power"]}),
        ("hardenings", {"probe": ["writer"]}),
    ],
)
def test_what_a_paused_job_has_yet_to_do_is_not_planned_again(cast, model, path, body):
    model(writer.scenario)
    cast.load(rows.single())
    assert cast.lead.post(f"projects/som/{path}", writer="writer", **body).status_code == 201
    Job.objects.update(state="paused")
    assert cast.lead.post(f"projects/som/{path}", writer="writer", **body).status_code == 409
