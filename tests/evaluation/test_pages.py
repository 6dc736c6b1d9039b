import csv
import html
import io
import json
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Run
from tests.blindness.world import seen_by
from tests.evaluation.helpers import A, B, finished, signature, singles, work
from tests.support import rows
from tests.support.model_server import Fault

NEW = "/p/som/runs/new"


@pytest.fixture
def lead(cast):
    cast.lead.browser.cookies["django_language"] = "en"
    return cast.lead


def table(page, name):
    return re.search(rf'data-table="{name}\w*">(.*?)</table>', page, re.DOTALL)[1]


def csv_rows(person, address):
    return list(csv.DictReader(io.StringIO(person.page(address).removeprefix("\ufeff"))))


def count_behind(person, address):
    return int(re.search(r"<b>\w+ \((\d+)\)</b>", person.page(html.unescape(address)))[1])


def previewed_and_started(lead, address, files=dict, **fields):
    start = signature(lead.browser.post(address, fields | files()))
    response = lead.browser.post(address, fields | files() | {"start": start})
    assert response.status_code == 302
    work()
    return response["Location"]


@pytest.mark.slow
def test_only_what_was_previewed_starts_and_only_once(lab, lead):
    lab.release(*singles(2))
    servers = lab.model("m", A), lab.model("n", B)
    fields = {"version": "1.0", "models": ["m", "n"]}
    start = signature(lead.browser.post(NEW, fields))
    assert "the plan has changed" in lead.browser.post(NEW, fields | {"style": "steps", "start": start}).text
    assert (Run.objects.count(), servers[0].requests) == (0, [])
    assert lead.browser.post(NEW, fields | {"start": start})["Location"] == "/p/som/runs"
    assert lead.browser.post(NEW, fields | {"start": start}).status_code == 200
    assert 'hx-trigger="every 5s"' in lead.page("/p/som/runs")
    work()
    assert [len(server.requests) for server in servers] == [2, 2]
    assert re.findall(r">([\d.]+%)</td>", lead.page("/p/som/runs")) == ["0.0%", "100.0%"]
    reused_and_calls = re.findall(r'<td class="number">(\d+)', lead.browser.post(NEW, fields).text)
    assert reused_and_calls == ["2", "0", "0"] * 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [({}, "need judges"), ({"closed_only": "on", "repeats": "99"}, "from 1 to 20"), ({"threshold": "nan"}, "number")],
)
def test_a_bad_order_is_refused_on_its_form(lab, lead, fields, message):
    lab.release(rows.single(), rows.open_item())
    lab.model("m", A)
    response = lead.browser.post(NEW, {"version": "1.0", "models": "m"} | fields)
    assert response.status_code == 400
    assert message in re.search(r'class="fault"[^<]*', response.text)[0]


@pytest.mark.slow
def test_each_cell_of_a_report_opens_exactly_the_answers_that_it_counts(lab, lead):
    parents = lab.cast.load(*singles(3, perspective="third_person"))
    rewrite = {"perspective": "first_person", "variant": "perspective", "parent_id": parents[0].pk}
    hardened = rows.multi(story="加难。", variant="hardened", parent_id=parents[1].pk, paradigm="2.1.1")
    lab.release(rows.single(story="改写。", **rewrite), hardened)
    lab.model("m", lambda body: "<b>不知道</b>" if "改写。" in str(body) else A)
    [run] = finished(lab, version="1.0", models=["m"])
    page = lead.page(f"/runs/{run}")
    for name in ("totals", "by_sub_dimension", "by_perspective", "by_variant", "crossed_type", "near_ceiling"):
        links = re.findall(r'href="([^"]+)">[\d.]+%', table(page, name))
        cells = csv_rows(lead, f"/runs/{run}?csv={name}")
        assert cells and sorted(count_behind(lead, link) for link in links) == sorted(int(each["n"]) for each in cells)
    gaps = csv_rows(lead, f"/runs/{run}?csv=gaps")
    assert [each["paired"] for each in gaps] == ["1", "0", "1", "1", "0"]
    links = re.findall(r'href="([^"]+)"', table(page, "gaps"))
    assert [count_behind(lead, link) for link in links] == [
        int(each[f"{side}_items"]) for each in gaps for side in ("first", "second")
    ]
    assert table(page, "totals").count("not ranked") == 3
    unreadable = lead.page(html.unescape(re.search(r'href="([^"]+outcome=unreadable)"', page)[1]))
    assert "&lt;b&gt;不知道&lt;/b&gt;" in unreadable and "改写。" in unreadable and "故事0。" not in unreadable


@pytest.mark.slow
def test_an_incomplete_run_says_so_and_is_finished_from_its_job(lab, lead):
    lab.release(*singles(2))
    server = lab.model("m", lambda body: Fault.bad_request() if "故事0。" in str(body) else A)
    job = previewed_and_started(lead, NEW, version="1.0", models="m")
    report = re.search(r'href="(/runs/\w+)"', lead.page(job))[1]
    assert "Incomplete: 1 of 2" in lead.page(report)
    assert count_behind(lead, f"{report}/answers?cause=bad_request") == 1
    server.reply = lambda body: A
    lead.browser.post(job, {"retry": ""})
    work()
    assert "Incomplete" not in lead.page(report)
    # These would show the replies with no record of whose keys they tell.
    lead.page(f"{job}/results", 404), lead.page(f"{job}/results/1", 404)


@pytest.mark.slow
def test_cut_off_replies_are_retried_and_answers_judged_again_as_new_runs(lab, lead):
    lab.release(rows.open_item())
    server = lab.model("m", lambda body: "她会意外。" if body["max_tokens"] > 10 else Fault.cut_off(), max_tokens=10)
    lab.judge("j", 8), lab.judge("k", 6)
    [first] = finished(lab, version="1.0", models=["m"], judges=["j", "k"])
    assert f"/runs/{first}/retry-cut-off" in lead.page(f"/runs/{first}")
    assert lead.browser.post(f"/runs/{first}/retry-cut-off", {"max_tokens": 5}).status_code == 400
    previewed_and_started(lead, f"/runs/{first}/retry-cut-off", max_tokens=99)
    second = Run.objects.latest("created_at").pk
    rates = {each["threshold"]: each["accuracy"] for each in csv_rows(lead, f"/runs/{second}?csv=thresholds")}
    assert (rates["7"], rates["8"]) == ("1.0", "0.0")
    assert csv_rows(lead, f"/runs/{second}?csv=judge_agreement")[0]["same_verdict"] == "0.0"
    assert "Reply of the judge k" in lead.page(f"/runs/{second}/answers")
    previewed_and_started(lead, f"/runs/{second}/rejudge", judges=["j", "k"], threshold=7.5)
    assert [run["accuracy"] for run in lead.get("projects/som/runs").json()["results"]] == [0, 1, 0]
    assert len(server.requests) == 2


@pytest.mark.slow
def test_a_downloaded_manifest_starts_the_same_protocol_for_another_model(lab, lead):
    lab.release(*singles(1))
    lab.model("m", A), lab.model("n", A)
    [run] = finished(lab, version="1.0", models=["m"], shuffle=True, seed=5, style="steps")
    folder = zipfile.ZipFile(io.BytesIO(lead.browser.post(f"/runs/{run}/download", {"form": "public"}).getvalue()))
    manifest = folder.read(next(name for name in folder.namelist() if name.endswith("manifest.json")))
    previewed_and_started(
        lead, "/p/som/runs/from-manifest", lambda: {"manifest": SimpleUploadedFile("m.json", manifest)}, models="n"
    )
    [board] = lead.get("projects/som/releases/1.0/leaderboard").json()["boards"]
    assert {row["model"] for row in board["rows"]} == {"m", "n"}
    refused = lead.browser.post("/p/som/runs/from-manifest", {"manifest": SimpleUploadedFile("m.json", b"[1]")})
    assert refused.status_code == 400


@pytest.mark.slow
def test_an_offline_models_prompts_go_out_and_its_replies_come_back(lab, lead):
    lab.release(*singles(2))
    address, fields = "/p/som/runs/offline", {"version": "1.0", "models": "=集群<b>"}
    prompts = lead.browser.post(address, fields | {"prompts": ""}).getvalue().splitlines()
    replies = rows.jsonl({"custom_id": json.loads(line)["custom_id"], "reply": A} for line in prompts)
    assert "Choose the file" in lead.browser.post(address, fields).text
    previewed_and_started(lead, address, lambda: {"replies": SimpleUploadedFile("r.jsonl", replies)}, **fields)
    run = Run.objects.get().pk
    for page in (f"/runs/{run}", "/p/som/runs", "/p/som/releases/1.0/leaderboard"):
        assert "=集群&lt;b&gt;" in lead.page(page) and "集群<b>" not in lead.page(page)
    overall = csv_rows(lead, f"/runs/{run}?csv=report")[0]
    assert (overall["model"], overall["by"], overall["correct"]) == ("'=集群<b>", "overall", "2")


@pytest.mark.slow
def test_the_leaderboard_says_who_cant_be_told_apart_and_its_heat_map_opens_answers(lab, lead):
    lab.release(*singles(10, origin={"model": "strong-7b"}), rows.single(story="另一个。", paradigm="2.1.1"))
    assert "No model has answered" in lead.page("/p/som/releases/1.0/leaderboard")
    lab.model("strong", A), lab.model("weak", B), lab.model("broken", Fault.bad_request())
    lab.model("close", lambda body: B if "故事0。" in str(body) else A)
    strong, *_others = finished(lab, version="1.0", models=["strong", "close", "weak", "broken"])
    page = lead.page("/p/som/releases/1.0/leaderboard")
    ranks = csv_rows(lead, "/p/som/releases/1.0/leaderboard" + re.search(r'href="(\?csv=ranks\w+)"', page)[1])
    assert [(each["rank"], each["model"], each["alike"]) for each in ranks] == [
        ("1", "strong", "close"),
        ("1", "close", "strong"),
        ("3", "weak", ""),
    ]
    assert table(page, "ranks").count("Wrote items") == 1
    assert "Most of its items are unscored" in table(page, "not_ranked")
    cells = re.findall(r'href="([^"]+)">([\d.]+%)</a>([^<]*)', table(page, "heat_map"))
    assert [cell[1] + cell[2] for cell in cells] == ["100.0%▲", "100.0%▲†", "90.0%▲", "100.0%▲†", "0.0%", "0.0%†"]
    assert strong in cells[0][0] and count_behind(lead, cells[0][0]) == 10


@pytest.mark.slow
def test_a_diagnosis_names_the_errors_and_holds_no_test_text(lab, lead):
    items = lab.release(*singles(5))
    lab.model("m", B)
    [run] = finished(lab, version="1.0", models=["m"])
    texts = [lead.page(f"/runs/{run}/diagnosis{query}") for query in ("", "?json", "?csv=paradigms")]
    assert "Chose a wrong option 5" in texts[0]
    assert json.loads(texts[1])["paradigms"][0]["errors"] == {"wrong_option": 5}
    assert not re.search(f"故事|林晓|抽屉|{items[0].pk}", "".join(texts))


def test_a_lead_who_reviews_sees_a_releases_figures_freely_and_its_replies_after_a_warning(lab):
    [item] = lab.release(*singles(1))
    lab.model("m", A)
    [run] = finished(lab, version="1.0", models=["m"])
    pat = lab.cast.add("pat", "lead", "reviewer")
    assert "100.0%" in pat.page(f"/runs/{run}")
    assert "故事0" not in pat.page(f"/runs/{run}/answers")
    asked = [pat.browser.post(f"/runs/{run}/download", {"form": form}) for form in ("public", "folder", "html")]
    assert ([each.status_code for each in asked], seen_by(pat)) == ([200, 400, 400], set())
    assert "故事0" in pat.browser.post(f"/runs/{run}/answers", {"open_key": "1"}, follow=True).text
    assert seen_by(pat) == {item.current_id}


def test_a_trials_figures_count_as_keys(lab, lead):
    [item] = lab.cast.load(*singles(1))
    lab.model("m", A)
    previewed_and_started(lead, NEW, version="*", models="m", **{"of-type": "single"})
    run, pat = Run.objects.get().pk, lab.cast.add("pat", "lead", "reviewer")
    for address in ("", "?csv=report", "/answers?outcome=wrong", "/diagnosis", "/diagnosis?json"):
        assert 'name="open_key"' in pat.page(f"/runs/{run}{address}")
    assert pat.browser.post(f"/runs/{run}/download", {"form": "public"}).status_code == 400
    assert "100.0%" not in pat.page("/p/som/runs")
    assert seen_by(pat) == seen_by(lead) == set()
    assert "Unverified: this is a trial" in lead.page(f"/runs/{run}")
    assert seen_by(lead) == {item.current_id}
