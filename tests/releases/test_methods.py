import hashlib
import json

import pytest

from releases.methods import methods_of, methods_paragraphs
from sombench_site.operations.verify import verify
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import PASS, REVISE


def mixed_bank(cast):
    robot = cast.add("robot", "reviewer", scripted=True)
    cast.load(*rows.scenario(paradigm="2.1.1", length="short", origin={"kind": "model"}))
    cast.ann.review(lambda item: REVISE if item["type"] in ("judgment", "open") else PASS, right=False)
    robot.review(lambda item: REVISE if item["type"] == "open" else PASS, right=False)
    cast.adjudicator.adjudicate(right=False)
    [edited] = cast.verified(rows.single(story="另一个故事。", perspective="first_person"), batch="pilot")
    cast.lead.edit(edited, rationale="补上解析。")
    cast.ann.review()
    robot.review()


@pytest.mark.slow
def test_the_paragraph_holds_the_figures_as_frozen_with_failed_items_and_scripts_named(cast):
    mixed_bank(cast)
    frozen = cast.lead.post("projects/som/releases", version="1.0").json()
    english, chinese = frozen["methods"]["en"], frozen["methods"]["zh"]
    for said in (
        "holds 4 items (single choice 2, multi-select 1, judgment 1) on 2 scenarios",
        "Of 5 candidates, 4 were verified (3 at first pass and 1 after revision)",
        "not people, made 4 of those reviews",
        "3 reviewer and 1 adjudicator accounts made 15 counted reviews",
        "On 6 reviewed revisions, raw agreement between the two verdicts was 83.3% (95% CI",
        frozen["digest"],
    ):
        assert said in english
    assert "audit" not in english
    assert "原始一致率为 83.3%（95% 置信区间" in chinese
    cast.verified(rows.single(story="冻结之后。"))
    cast.set(require_two_matches=True)
    assert cast.lead.get("projects/som/releases/1.0").json()["methods"] == frozen["methods"]
    page = cast.lead.page("/p/som/releases/1.0")
    assert english in page
    assert chinese in page


ONE, BOTH = "at least one blind answer matched the key", "both blind answers matched the key"


@pytest.mark.parametrize(("strict", "said", "unsaid"), [(False, ONE, BOTH), (True, BOTH, ONE)])
def test_the_paragraph_states_the_rule_that_the_items_were_verified_under(cast, export, strict, said, unsaid):
    cast.set(require_two_matches=strict)
    cast.verified(rows.single())
    cast.set(require_two_matches=not strict)
    english = cast.lead.post("projects/som/releases", version="1.0").json()["methods"]["en"]
    for text in (english, (export() / "README.md").read_text()):
        assert said in text and unsaid not in text


def test_a_rule_that_changed_is_given_with_its_counts_and_verify_checks_them(cast, export):
    cast.load(rows.single(), rows.multi())
    cast.ann.review(), cast.ben.review(lambda item: REVISE if item["type"] == "multi" else PASS)
    cast.set(require_two_matches=True)
    cast.adjudicator.adjudicate()
    cast.verified(rows.single(story="另一个故事。"))
    frozen = cast.lead.post("projects/som/releases", version="1.0").json()
    assert "at least one match was required for 2 of the released items, and both for 1." in frozen["methods"]["en"]

    earlier = cast.project.releases.get()
    del earlier.manifest["verified_under"]  # as 0.1.0 wrote it
    assert methods_of(earlier) == frozen["methods"]

    path = export() / "manifest.json"
    path.write_text(json.dumps(frozen["manifest"] | {"verified_under": {"one_match": 0, "two_matches": 3}}))
    path.with_name("signature.json").unlink()
    [difference] = verify(path.parent).differences
    assert "verified_under" in difference


@pytest.mark.slow
def test_a_filtered_release_has_the_agreement_of_its_own_candidates(cast):
    mixed_bank(cast)
    frozen = cast.lead.post("projects/som/releases", version="1.0", without_batch=["pilot"]).json()
    verdicts = frozen["manifest"]["quality"]["verdicts"]
    assert (verdicts["revisions"], verdicts["raw"]) == (4, {"value": 0.75, "low": None, "high": None})
    assert "pilot" in frozen["methods"]["en"]


@pytest.mark.slow
def test_the_preview_counts_what_the_freeze_then_finds_in_its_files(cast):
    mixed_bank(cast)
    preview = cast.lead.get("projects/som/release-preview").json()
    manifest = cast.lead.post("projects/som/releases", version="1.0").json()["manifest"]
    assert (preview["counts"], preview["reviews"]) == (manifest["counts"], manifest["reviews"])
    assert manifest["reviews"] == {"total": 11, "exposed": 1, "scripted": 4}


def test_a_manifest_without_quality_figures_verifies_and_gives_a_shorter_paragraph(cast, export):
    cast.released(rows.single())
    path = export() / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["quality"]
    path.write_text(json.dumps(manifest))
    path.with_name("signature.json").unlink()
    assert verify(path.parent).differences == []
    paragraph = methods_paragraphs(manifest, hashlib.sha256(path.read_bytes()).hexdigest())["en"]
    assert "rest on 2 reviews" in paragraph
    assert "agreement" not in paragraph


def test_a_preview_by_paradigm_is_recorded_as_a_sight_of_just_those_items(cast):
    [inside, _outside] = cast.verified(rows.single(paradigm="2.1.1"), rows.multi(paradigm="1.1.1"))
    for _again in range(2):
        assert cast.lead.get("projects/som/release-preview", paradigm="2").json()["counts"]["items"] == 1
        assert seen_by(cast.lead) == {inside.current_id}


def test_a_count_of_one_is_in_the_singular(cast):
    cast.released(rows.single())
    english = cast.lead.get("projects/som/releases/1.0").json()["methods"]["en"]
    assert "holds 1 item (single choice 1) on 1 scenario in 1 family" in english
    assert "Of 1 candidate, 1 was verified (1 at first pass and 0 after revision), 0 were discarded" in english
