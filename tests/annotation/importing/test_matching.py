"""What an imported row means for a bank that already holds items."""

import pytest
from django.core.management import call_command

from annotation.models import ItemRevision
from tests.annotation.importing.helpers import counts, export, exported
from tests.support import rows
from tests.support.cast import status_of


def test_the_same_file_twice_adds_nothing(cast):
    mixed = [rows.single(perspective="third_person"), rows.multi(), rows.multi(), rows.open_item(story="")]
    assert counts(cast, mixed) == (3, 0, 1, 0)
    assert counts(cast, mixed) == (0, 0, 4, 0)
    assert cast.project.batches.count() == 1


def test_a_row_equal_to_an_outdated_or_discarded_revision_is_unchanged(cast):
    edited, dropped, *_ = cast.load(*rows.scenario())
    cast.lead.post(f"items/{dropped.pk}/discard", note="不要。")
    cast.lead.edit(edited, story="全新的故事。", answer=["B"])
    assert counts(cast, rows.scenario()) == (0, 0, 4, 0)


def test_the_question_alone_is_no_identity(cast):
    assert counts(cast, [rows.single(), rows.single(story="别的故事。"), rows.single(answer=["B"])]) == (3, 0, 0, 0)


def test_rows_share_a_scenario_by_id_else_by_story_and_a_row_without_one_stands_alone(cast):
    a, b, c, alone, alone_too = cast.load(
        rows.single(scenario_id="s1"),
        rows.multi(scenario_id="s2"),
        rows.judgment(),
        rows.single(story=""),
        rows.multi(story=""),
    )
    [later] = cast.load(rows.open_item(scenario_id="s2"))
    assert a.scenario_id == c.scenario_id != b.scenario_id == later.scenario_id
    assert a.family_id == b.family_id
    assert len({a.family_id, alone.family_id, alone_too.family_id}) == 3


def test_rows_of_one_scenario_must_agree_on_it(cast):
    report = cast.import_bytes(rows.jsonl([rows.single(scenario_id="s"), rows.multi(scenario_id="s", story="别的。")]))
    assert [(problem.line, problem.column) for problem in report.problems] == [(2, "story")]


def test_a_variant_joins_its_parents_family_and_pins_its_revision(cast):
    [parent] = cast.load(rows.single())
    [child] = cast.load(rows.single(story="我把钥匙放进抽屉。", variant="perspective", parent_id=parent.pk))
    cast.lead.edit(parent, story="改过的故事。")
    assert child.family_id == parent.family_id
    assert (child.parent_id, child.scenario.parent_id) == (f"{parent.pk}.1", f"{parent.scenario_id}.1")


def test_a_parent_that_is_not_found_is_reported(cast):
    cast.load(rows.single(id="q1"))
    variants = [rows.single(story=f"{name}。", id=f"v-{name}", parent_id=name) for name in ("q1", "v-q1")]
    [warning] = cast.import_bytes(rows.jsonl(variants)).warnings
    assert "parent_id" in warning and "1 (" in warning and "line 1" in warning


def test_an_items_flags_in_a_list_are_not_imported_as_meta(cast):
    cast.load(rows.single())
    listed = cast.lead.get("projects/som/items").json()["results"]
    assert "flags" in listed[0] and counts(cast, listed, update=True) == (0, 0, 1, 0)


@pytest.mark.slow
def test_our_someval_rows_keep_their_kind_family_and_writer(cast, tmp_path):
    control = rows.single(story="她看见了。", variant="control", parent_id="q1", origin={"kind": "model"})
    cast.released(rows.single(id="q1"), rows.single(story="别的。"))
    cast.ann, cast.ben = cast.add("cat", "reviewer"), cast.add("dan", "reviewer")
    cast.released(control | {"parent_id": cast.project.items.get(source_id="q1").pk}, version="2.0")
    call_command("release", "export", "som", "2.0", tmp_path / "release")
    cast.project = cast.outsider.project
    assert not cast.import_bytes((tmp_path / "release/someval/test.parquet").read_bytes()).problems
    found = {each["story"]: each for each in exported(cast.project)}
    parent, other, control = (found[story] for story in (rows.single()["story"], "别的。", "她看见了。"))
    assert [(each["variant"], each["origin"]["model_written"]) for each in (parent, control)] == [
        ("original", False),
        ("control", True),
    ]
    assert parent["family_id"] == control["family_id"] != other["family_id"]


def test_an_export_imports_into_a_new_project_with_equal_content_and_lineage(cast):
    rich = {
        "paradigm": "1.1.1",
        "rationale": "她没看见。",
        "evidence": ["随后去了仓库"],
        "origin": {"kind": "model"},
        "难度": 3,
    }
    cast.load(
        rows.single(id="q1", knowledge=[{"who": "林晓", "knows": "在抽屉"}], length="short", **rich),
        rows.multi(options=["A. A. 甲", "B. B. 乙", "丙", "丁"]),
        rows.single(story="我放的。", variant="perspective", parent_id="q1"),
    )
    text = export(cast.project, "jsonl").decode()
    assert "林晓" in text
    assert "\\u" not in text
    before, old = exported(cast.project), cast.project
    cast.project = cast.outsider.project
    cast.import_bytes(text.encode())
    after = exported(cast.project)
    identity = {"id", "source_id", "scenario_id", "family_id", "parent_id", "origin"}
    assert [{k: v for k, v in each.items() if k not in identity} for each in after] == [
        {k: v for k, v in each.items() if k not in identity} for each in before
    ]
    assert [each["source_id"] for each in after] == [item.pk for item in old.items.order_by("position")]
    assert after[2]["parent_id"] == after[0]["id"]
    assert len({each["family_id"] for each in after}) == 1
    assert [each["origin"]["model_written"] for each in after] == [True, False, False]


def test_a_changed_row_with_a_known_id_needs_update_and_goes_back_to_review(cast):
    [item] = cast.verified(rows.single())
    [record] = exported(cast.project)
    changed = [record | {"rationale": "她没看见。"}]
    assert counts(cast, changed) == (0, 0, 0, 1)
    assert status_of(item) == "verified"
    assert counts(cast, changed, update=True) == (0, 1, 0, 0)
    assert status_of(item) == "in_review"
    assert counts(cast, changed, update=True) == (0, 0, 1, 0)
    [stale] = cast.import_bytes(rows.jsonl([record | {"answer": ["D"]}]), update=True).problems
    assert stale.column == "revision"


def test_a_story_changed_by_import_makes_one_revision_of_each_sibling(cast):
    cast.load(*rows.scenario())
    first, second, *_ = exported(cast.project)
    added = rows.single(question="新题？", story="新故事。", scenario_id=first["scenario_id"])
    report = cast.import_bytes(
        rows.jsonl([first | {"story": "新故事。"}, second | {"story": "新故事。"}, added]), update=True
    )
    assert (report.created, report.updated) == (1, 2)
    assert "go back to review because their scenario changed: 2" in report.warnings[0]
    assert [(each["story"], each["revision"]) for each in exported(cast.project)] == [("新故事。", 2)] * 4 + [
        ("新故事。", 1)
    ]


def test_a_dry_run_counts_and_stores_nothing(cast):
    assert counts(cast, rows.scenario(), dry_run=True) == (4, 0, 0, 0)
    assert not ItemRevision.objects.exists()


def test_drafts_are_offered_to_nobody_until_they_are_sent(cast):
    cast.load(*rows.scenario(), draft=True)
    assert cast.ann.take() is None
    assert cast.lead.post("projects/som/items/bulk", action="send", filter={"type": "multi"}).json() == {"changed": 1}
    assert [item["type"] for item in cast.ann.check(cast.ann.take())["items"]] == ["multi"]
