"""Writing, repairing, discarding and restoring items."""

import html
import json
import re

import pytest

from annotation.diff import diff_text
from annotation.models import Item
from annotation.views.item_forms import EditForm
from tests.support import rows
from tests.support.cast import PASS, REVISE, status_of
from tests.support.replay import replayed


@pytest.fixture
@replayed
def faulted(cast):
    """A scenario whose single-choice item needs revision. The other three are verified."""
    items = cast.load(
        *rows.scenario(paradigm="1.1.1", evidence=["两行\n引文"], knowledge=[{"who": "林晓", "年龄": "30"}])
    )
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["type"] == "single" else PASS)
    return items


def form_data(cast, item, **changes):
    """What a browser would send from the untouched edit page."""
    form = EditForm(None, project=cast.project, record=cast.lead.get(f"items/{item.pk}").json())
    return {field.name: field.value() for field in form if field.value() is not None} | {"note": "修改。", **changes}


def test_a_lead_writes_an_item_through_the_api(cast):
    first = cast.lead.post("projects/som/items", **rows.judgment()).json()
    assert (first["options"], first["status"], first["batch"]) == (["是", "否", "无法确定"], "in_review", "manual")
    fields = {name: value for name, value in rows.single().items() if name not in ("story", "type")}
    second = cast.lead.post("projects/som/items", **fields, scenario_id=first["scenario_id"], draft=True).json()
    assert (second["story"], second["status"]) == (rows.STORY, "draft")


def test_an_editor_sees_and_repairs_only_what_needs_revision(cast, faulted):
    item, verified, *_ = faulted
    assert [record["id"] for record in cast.editor.get("projects/som/items").json()["results"]] == [item.pk]
    assert cast.editor.get("projects/som/items", status="verified").json()["results"] == []
    assert cast.editor.edit(verified, question="偷改？").status_code == 404
    assert cast.editor.post(f"items/{item.pk}/discard", note="x").status_code == 403
    assert cast.ann.edit(item, question="偷改？").status_code == 403
    page = cast.editor.page(f"/items/{item.pk}/edit")
    assert page.count(REVISE["note"]) == 2
    assert not re.search(r"\b(ann|ben)\b", page)
    reply = cast.editor.edit(item, answer=["B"]).json()
    assert (reply["revision"], reply["status"], reply["question"]) == (2, "in_review", rows.single()["question"])
    assert status_of(verified) == "verified"


@pytest.mark.slow
def test_changing_a_story_of_many_items_lists_a_few_and_confirms_them_all(cast):
    first, *_, last = cast.load(*(rows.single(question=f"第{number}问？") for number in range(31)))
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["id"] in (first.pk, last.pk) else PASS)
    address, data = f"/items/{first.pk}/edit", form_data(cast, first, story="改过的故事。")
    page = cast.lead.browser.post(address, data).text
    listed = re.findall(r"第(\d+)问", page.partition("other items share")[2].partition("</ul>")[0])
    assert (len(listed), listed[0]) == (20, "30") and "not listed here: 10." in page
    [count] = set(re.findall(r'name="confirmed" value="(\d+)"', page))
    assert cast.lead.browser.post(address, data | {"confirmed": count}).status_code == 302
    assert cast.funnel()["pending"] == 31


def test_the_second_of_two_editors_is_refused_and_keeps_what_they_typed(cast, faulted):
    item = faulted[0]
    data = form_data(cast, item, question="第二位编辑的长篇修改")
    cast.editor.page(f"/items/{item.pk}/edit")
    assert cast.lead.edit(item, question="第一位的修改").status_code == 201
    assert cast.editor.post(f"items/{item.pk}/revisions", base=1, note="x", question="晚了").status_code == 409
    page = cast.editor.browser.post(f"/items/{item.pk}/edit", data).text
    assert "now at revision 2" in page
    assert "第二位编辑的长篇修改" in page
    assert "第一位的修改" not in page
    assert Item.objects.get(pk=item.pk).current.question == "第一位的修改"


def test_a_lead_who_saves_second_gets_both_edits_in_one_form_and_nothing_is_stored_yet(cast, faulted):
    item = faulted[0]
    data = form_data(cast, item, rationale="负责人的解析")
    cast.editor.edit(item, question="编辑改的问题？")
    response = cast.lead.browser.post(f"/items/{item.pk}/edit", data)
    merged = response.context["form"].initial
    assert "Where you both changed a field, yours replaces theirs." in response.text
    assert (response.status_code, merged["base"], merged["question"], merged["rationale"]) == (
        409,
        2,
        "编辑改的问题？",
        "负责人的解析",
    )
    assert item.revisions.count() == 2


@pytest.mark.parametrize("depth", [100, 5000])
def test_a_deeply_nested_body_is_refused(cast, depth):
    body = '{"knowledge": ' + "[" * depth + "]" * depth + "}"
    response = cast.lead.api.post("/api/v1/projects/som/items", body, content_type="application/json")
    assert (response.status_code, "nested" in response.text) == (400, True)


@pytest.mark.parametrize("index", range(4))
def test_an_untouched_form_changes_nothing_for_any_type(cast, faulted, index):
    response = cast.lead.browser.post(f"/items/{faulted[index].pk}/edit", form_data(cast, faulted[index]))
    assert "Nothing differs" in html.unescape(response.text)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"answer": ["E"]}, "answer"),
        ({"question": ""}, "question"),
        ({"anwser": ["B"]}, "anwser"),
        ({"status": "verified"}, "status"),
        ({"paradigm": "1.1"}, "paradigm"),
        ({"note": "", "answer": ["B"]}, "note"),
        ({"type": "open"}, "reference"),
        ({}, "base"),
        ({"story": None}, "story"),
        ({"story": ""}, "story"),
        ({"question": 1.5}, "question"),
        ({"type": "\ud800"}, "type"),
    ],
)
def test_a_bad_edit_names_the_field_and_stores_nothing(cast, faulted, fields, named):
    body = json.dumps({"base": 1, "note": "修改。", **fields})
    response = cast.lead.api.post(f"/api/v1/items/{faulted[0].pk}/revisions", body, content_type="application/json")
    assert (response.status_code, list(response.json())) == (400, [named])
    assert faulted[0].revisions.count() == 1


def test_a_story_edit_says_its_cost_first_and_reopens_every_sibling_but_the_discarded(cast, faulted):
    item, *verified, dropped = faulted
    cast.lead.post(f"items/{dropped.pk}/discard", note="不要。")
    assert cast.editor.edit(item, story="新故事。", dry_run=True).json()["reopened"] == {"items": 3, "reviews": 6}
    assert {status_of(each) for each in verified} == {"verified"}
    assert cast.editor.edit(item, story="新故事。").status_code == 201
    records = cast.lead.get("projects/som/items").json()["results"]
    assert [(each["story"], each["revision"], each["status"]) for each in records] == [
        *[("新故事。", 2, "in_review")] * 3,
        (rows.STORY, 1, "discarded"),
    ]
    restored = cast.lead.post(f"items/{dropped.pk}/restore", note="还是要。").json()
    assert (restored["story"], restored["revision"], restored["status"]) == ("新故事。", 2, "in_review")
    assert len(cast.ann.check(cast.ann.take())["items"]) == 4


def test_a_discard_is_stored_once_and_blocks_edits_until_undone(cast):
    [item] = cast.load(rows.single())
    assert cast.lead.post(f"items/{item.pk}/restore", note="x").status_code == 409
    assert [cast.lead.post(f"items/{item.pk}/discard", note=note).status_code for note in ("差。", "差。", "别的")] == [
        200,
        200,
        409,
    ]
    assert cast.lead.edit(item, answer=["B"]).status_code == 409
    assert cast.ann.take() is None


def test_meta_priority_and_hold_change_no_revision_and_are_audited(cast):
    [item] = cast.verified(rows.single())
    for data in (
        {"action": "meta", "meta": '{"来源": "密"}'},
        {"action": "priority", "priority": "3"},
        {"action": "hold"},
    ):
        assert cast.lead.browser.post(f"/items/{item.pk}", data).status_code == 302
    record = cast.lead.get(f"items/{item.pk}").json()
    assert [record[name] for name in ("meta", "priority", "held", "revision", "status")] == [
        {"来源": "密"},
        3,
        True,
        1,
        "verified",
    ]
    assert [(each.action, each.detail) for each in cast.project.events.filter(target=item.pk).order_by("pk")] == [
        ("item.meta", {"fields": ["来源"]}), ("item.priority", {"priority": 3}), ("item.held", {"held": True}),
    ]  # fmt: skip


def test_the_history_holds_every_revision_and_review(cast, faulted):
    cast.editor.edit(faulted[0], question="林晓会先去何处找钥匙？")
    cast.ann.review()
    page = cast.lead.page(f"/items/{faulted[0].pk}")
    assert "<del>哪里</del><ins>何处</ins>" in page
    assert (page.count("Counted"), page.count("Waiting for the second review")) == (2, 1)


def test_a_diff_is_by_character_and_holds_both_texts_whole():
    old, new = "她把钥匙放进抽屉。" * 40, "他把钥匙放进抽屉。" + "她把钥匙放进抽屉。" * 39
    pieces = diff_text(old, new)
    assert "".join(piece.text for piece in pieces if piece.kind != "added") == old
    assert "".join(piece.text for piece in pieces if piece.kind != "removed") == new
    assert sum(len(piece.text) for piece in pieces if piece.kind != "same") <= 2


def test_an_item_written_on_a_story_that_the_bank_has_or_had_joins_its_family(cast):
    first, alone = cast.load(rows.single(), rows.multi(story=""))
    cast.lead.edit(first, story="改过的故事。")
    stories = [rows.STORY, "改过的故事。\r\n", "新故事。", ""]
    written = [cast.lead.post("projects/som/items", **rows.judgment(story=story)).json() for story in stories]
    assert [each["family_id"] == first.family_id for each in written] == [True, True, False, False]
    assert written[3]["family_id"] != alone.family_id


def test_a_story_pasted_with_other_spacing_joins_its_family(cast):
    [first] = cast.load(rows.single(story="她走了。\n\u3000\u3000他 5 点才来。"))
    # A browser copies paragraphs with an empty line between them.
    stories = ["她走了。\n\n\u3000\u3000他 5 点才来。", "她走了。他5点才来。", "她走了。他6点才来。"]
    written = [cast.lead.post("projects/som/items", **rows.judgment(story=story)).json() for story in stories]
    assert [each["family_id"] == first.family_id for each in written] == [True, True, False]
