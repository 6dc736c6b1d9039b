import hashlib
import html
import io
import json
import re
import zipfile

import pytest
from django.core.management import CommandError, call_command

from releases.models import Release
from releases.storage import folder_of
from tests.releases.conftest import lines
from tests.support import rows
from tests.support.cast import PASS, REVISE


def freeze(cast, version="1.0", **more):
    return cast.lead.post("projects/som/releases", version=version, **more)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_release_holds_only_verified_revisions_and_says_what_it_rests_on(cast, export):
    robot = cast.add("robot", "reviewer", scripted=True)
    single, multi, judgment, _open = cast.load(*rows.scenario(paradigm="2.1.1", length="short"))
    cast.ann.review(lambda item: REVISE if item["type"] in ("judgment", "open") else PASS, right=False)
    robot.review(lambda item: REVISE if item["type"] == "open" else PASS)
    cast.adjudicator.adjudicate()
    digest = freeze(cast).json()["digest"]
    folder = export()
    manifest = json.loads((folder / "manifest.json").read_text())
    assert digest == hashlib.sha256((folder / "manifest.json").read_bytes()).hexdigest()
    assert {name: entry["sha256"] for name, entry in manifest["files"].items()} == {
        name: hashlib.sha256(data).hexdigest()
        for name, data in contents(folder).items()
        if name not in ("manifest.json", "signature.json")
    }
    assert [(item["id"], item["solved_blind"]) for item in lines(folder / "items.jsonl")] == [
        (single.pk, 1),
        (multi.pk, 1),
        (judgment.pk, 2),
    ]
    assert manifest["format_version"] == 1
    assert manifest["counts"] == {
        "items": 3, "scenarios": 1, "families": 1, "adjudicated": 1, "unsolved_blind": 0, "model_written": 0,
        "type": {"single": 1, "multi": 1, "judgment": 1}, "dimension": {"2": 3}, "perspective": {"unspecified": 3},
        "length": {"short": 3}, "variant": {"original": 3}, "language": {"zh": 3},
    }  # fmt: skip
    assert manifest["reviews"] == {"total": 7, "exposed": 0, "scripted": 3}
    assert manifest["funnel"] == cast.funnel()
    reviews = lines(folder / "reviews.jsonl")[0]["reviews"]
    assert [review["reviewer"] for review in reviews] == [cast.ann.member.pseudonym, robot.member.pseudonym]
    assert not re.search(
        r"\b(ann|robot)\b", (folder / "reviews.jsonl").read_text() + (folder / "items.jsonl").read_text()
    )


def test_an_empty_release_a_used_version_and_an_odd_one_are_refused(cast):
    cast.load(rows.single(story="未审。"), draft=True)
    assert freeze(cast).status_code == 409
    cast.verified(rows.single())
    assert [freeze(cast, version).status_code for version in ("v1", "v1", "V1")] == [201, 409, 409]
    assert {freeze(cast, version).status_code for version in ("../x", "a b", 1.10)} == {400}
    assert freeze(cast, "v2", type="open").status_code == 409
    assert Release.objects.count() == 1


def test_a_pilot_batch_can_be_left_out_and_the_funnel_follows(cast, export):
    cast.verified(rows.single(story="试点故事。"), batch="pilot")
    [kept] = cast.verified(rows.single())
    out = io.StringIO()
    call_command("release", "freeze", "som", "1.0", "--without-batch", "pilot", "--json", stdout=out)
    assert json.loads(out.getvalue()) == {"items": 1, "flagged": 0, "digest": Release.objects.get().digest}
    assert [item["id"] for item in lines(export() / "items.jsonl")] == [kept.pk]
    manifest = Release.objects.get().manifest
    assert (manifest["filter"], manifest["funnel"]["candidates"]) == ({"without_batch": ["pilot"]}, 1)
    with pytest.raises(CommandError, match="pilto"):
        call_command("release", "freeze", "som", "1.1", "--without-batch", "pilto")


def test_nothing_done_afterwards_changes_a_release(cast, export):
    edited, dropped, *_ = cast.verified(*rows.scenario())
    freeze(cast)
    before = contents(export())
    cast.lead.post(f"items/{dropped.pk}/discard", note="不要。")
    cast.lead.edit(edited, story="新故事。")
    cast.set(name="改名", require_two_matches=True)
    download = cast.lead.api.get("/api/v1/projects/som/releases/1.0/download", headers={"Accept": "application/zip"})
    archive = zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content)))
    assert {name: archive.read(name) for name in archive.namelist()} == before


@pytest.mark.slow
def test_the_preview_shows_what_goes_in_what_is_pending_and_what_changed(cast):
    changed, removed, *_ = cast.verified(*rows.scenario())
    freeze(cast)
    cast.lead.post(f"items/{removed.pk}/discard", note="不要。")
    cast.lead.edit(changed, rationale="补上解析。")
    [added] = cast.verified(rows.single(story="新故事。"))
    cast.load(rows.single(story="草稿。"), draft=True)
    preview = cast.lead.get("projects/som/release-preview").json()
    assert (preview["counts"]["items"], preview["pending"]["draft"], preview["reviews"]["exposed"]) == (4, 1, 2)
    assert preview["since"] == {"version": "1.0", "added": [added.pk], "changed": [changed.pk], "removed": [removed.pk]}
    assert changed.pk in cast.lead.page("/p/som/freeze")
    cast.verified(rows.single(story="预览之后才通过。"))
    assert freeze(cast, "2.0", selection=preview["selection"]).status_code == 409


@pytest.mark.parametrize("roles", [["lead"], ["lead", "reviewer"]])
@pytest.mark.parametrize("query", ["", "&paradigm=2"])
def test_see_these_items_lists_just_what_would_go_in(cast, roles, query):
    pilot = cast.verified(rows.single(story="试点。", paradigm="2.1.1"), batch="pilot & 1")
    kept, other = cast.verified(rows.single(paradigm="2.1.1"), rows.multi(paradigm="1.1.1"))
    pending = cast.load(rows.single(story="未审。", paradigm="2.1.1"))
    pat = cast.add("pat", *roles)
    preview = pat.page(f"/p/som/freeze?without_batch=pilot+%26+1{query}")
    listed = pat.page(html.unescape(re.search(r'href="([^"]+)">See these items', preview)[1]))
    shown = [item for item in (*pilot, kept, other, *pending) if item.pk in listed]
    assert shown == ([kept] if query else [kept, other])


def test_the_lead_is_warned_of_an_item_that_nobody_solved_blind(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(right=False)
    cast.ben.review(right=False)
    cast.adjudicator.adjudicate(right=False)
    assert cast.lead.get("projects/som/release-preview").json()["unsolved_blind"] == [item.pk]
    assert "nobody solved blind: 1" in cast.lead.page("/p/som/freeze")


def test_a_damaged_stored_copy_is_never_handed_out(cast):
    cast.verified(rows.single())
    freeze(cast)
    (folder_of(Release.objects.get()) / "items.jsonl").write_text("{}")
    response = cast.lead.get("projects/som/releases/1.0/download")
    assert response.status_code == 409
    assert "items.jsonl" in response.json()["detail"]


def test_an_export_overwrites_nothing_but_itself(cast, export, tmp_path):
    cast.verified(rows.single())
    freeze(cast)
    assert export() == export()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/items.jsonl").write_text("mine")
    with pytest.raises(CommandError, match="holds other files"):
        call_command("release", "export", "som", "1.0", tmp_path / "mine")
    assert (tmp_path / "mine/items.jsonl").read_text() == "mine"


@pytest.mark.slow
def test_a_releases_page_leads_to_its_shortcut_baselines(cast):
    cast.released(rows.single())
    address = "/p/som/shortcuts?version=1.0"
    assert f'href="{address}"' in cast.lead.page("/p/som/releases/1.0")
    assert cast.lead.browser.get(address).status_code == 200
