import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    PASSWORD,
    at_stage,
    check_story,
    follow,
    invite,
    judge,
    log_in,
    open_tab,
    press,
    set_password,
    solve,
    upload,
    whole_round,
    zh,
)
from tests.support import rows

pytestmark = pytest.mark.browser


def import_previewed(lead):
    press(lead, "Import")
    expect(lead.locator("#report")).to_contain_text("导入完成")


def repair(lead, question, right):
    lead.goto("/p/som")
    follow(lead, "Items to repair")
    follow(lead, "Repair")
    expect(lead.locator("[name=question]")).to_have_value(question)
    expect(lead.locator("aside")).to_contain_text("她没看见。")
    lead.locator("[name=answer]:checked").uncheck()
    lead.locator(f"[name=answer][value={right}]").check()
    lead.locator("[name=note]").fill("改正答案。")
    press(lead, "Save as a new revision")
    expect(lead.locator(".diff ins")).to_have_text(right)


def freeze_and_download(lead, target):
    lead.goto("/p/som")
    follow(lead, "Freeze a release")
    lead.locator("[name=version]").fill("1.0")
    press(lead, "Freeze")
    with lead.expect_download() as download:
        press(lead, "Download")
    zipfile.ZipFile(download.value.path()).extractall(target)
    return lead.locator(".facts code").first.inner_text()


@pytest.mark.slow
def test_from_an_empty_site_to_a_verified_release(site, visitor, tmp_path):
    site.serve()
    lead = visitor()
    lead.goto(site.run("user", "add", "组长", "--admin").stdout.strip())
    set_password(lead, "Save")
    lead.locator("[name=name]").fill("社会推理")
    lead.locator("[name=slug]").fill("som")
    press(lead, "Create the project")
    ann, ben = invite(lead, visitor(), "ann", "reviewer"), invite(lead, visitor(), "ben", "reviewer")
    adjudicator = invite(lead, visitor(), "cai", "adjudicator")

    flawed = rows.single(answer=["B"])
    bank = [flawed, rows.multi(), rows.judgment(), rows.open_item()]
    upload(
        lead, {"name": "bad.jsonl", "mimeType": "text/plain", "buffer": rows.jsonl([*bank, rows.single(answer=["F"])])}
    )
    expect(lead.locator("#report tbody tr")).to_contain_text(["bad.jsonl"])
    upload(lead, {"name": "good.jsonl", "mimeType": "text/plain", "buffer": rows.jsonl(bank)})
    import_previewed(lead)
    expect(lead.locator("#report .figures dd")).to_have_text(["4", "0", "0", "0"])

    sensible = {row["question"]: row.get("answer", "她会很意外。") for row in rows.scenario()}.get
    whole_round(ann, sensible, object_to=flawed["question"], note="她没看见。")
    whole_round(ben, sensible)

    adjudicator.goto("/")
    press(adjudicator, "Start a round")
    check_story(adjudicator)
    assert "她没看见" not in adjudicator.content()
    solve(adjudicator, sensible)
    expect(adjudicator.locator(".review")).to_contain_text(["她没看见。", "成立。"])
    judge(adjudicator, object_to=flawed["question"], note="")
    press(adjudicator, "Submit and stop")
    expect(adjudicator.locator(".fault")).to_have_text(zh("Give your reason in the note."))
    at_stage(adjudicator, "Inspect the key")
    adjudicator.locator("[name^=note-]").fill("应为 A。")
    press(adjudicator, "Submit, and start the next round")
    expect(adjudicator.locator("#alerts")).to_contain_text(zh("No round waits for you now."))

    repair(lead, flawed["question"], "A")
    assert site.json("status", "som")["pending"] == 1
    whole_round(ann, sensible)
    whole_round(ben, sensible)
    follow(lead, "The item’s history")
    expect(lead.locator(".heading .status-verified")).to_be_visible()
    expect(lead.locator(".review")).to_have_count(5)

    digest = freeze_and_download(lead, tmp_path / "release")
    assert site.json("verify", tmp_path / "release")["digest"] == digest
    manifest = json.loads((tmp_path / "release/manifest.json").read_text())
    assert manifest["funnel"] == {
        "candidates": 4,
        "first_pass": 3,
        "revised": 1,
        "verified": 4,
        "discarded": 0,
        "pending": 0,
    }
    assert manifest["reviews"] == {"total": 8, "exposed": 2, "scripted": 0}


@pytest.mark.slow
def test_the_same_flow_on_all_of_tombench(site, visitor, tombench, tmp_path):
    team = {"lead": ["lead"], "cai": ["adjudicator"], **{name: ["reviewer"] for name in ("ann", "ben", "dee", "eve")}}
    tokens = site.team(team, password=PASSWORD)
    site.serve()
    lead, cai, ann, ben, dee, eve = (log_in(visitor(), name) for name in team)
    upload(lead, tombench)
    import_previewed(lead)
    expect(lead.locator("#report .figures dd")).to_have_text(["2860", "0", "0", "0"])

    open_tab(lead, "bank")
    lead.locator("[name=q]").fill("小刚把卷心菜移动到了背包 卧室闲逛")
    press(lead, "Filter")
    expect(lead.locator("td.wide")).to_have_count(6)
    lead.locator("[data-ticks]").check()
    lead.locator("[name=priority]").fill("5")
    press(lead, "Set priority")
    expect(lead.locator("#alerts")).to_contain_text("6")
    found = (
        site.client(tokens["lead"])
        .get("/projects/som/items", params={"q": "小刚把卷心菜移动到了背包 卧室闲逛"})
        .json()["results"]
    )
    assert len({record["scenario_id"] for record in found}) == 1
    keys = {record["question"]: record["answer"] for record in found}
    question = found[0]["question"]

    whole_round(ann, keys.get, object_to=question, note="她没看见。")
    whole_round(ben, keys.get)
    whole_round(cai, keys.get, object_to=question)
    keys[question] = ["D"]
    repair(lead, question, "D")
    whole_round(dee, keys.get)
    whole_round(eve, keys.get)

    freeze_and_download(lead, tmp_path / "release")
    assert site.json("verify", tmp_path / "release")["items"] == len(found)
    assert site.json("status", "som")["revised"] == 1
