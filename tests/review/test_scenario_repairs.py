"""Warnings before a save, the siblings that it breaks, and a whole scenario in one save."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Exposure
from review.repair import MOST_ITEMS
from tests.support import rows
from tests.support.cast import PASS, REVISE, status_of
from tests.support.families import HUNG, MOVED, PUT, Editor, flags_of, quoting, revisions_of, variant_of
from tests.support.replay import replayed


@replayed
def reviewed(cast):
    items = cast.load(*quoting())
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["type"] == "single" else PASS)
    return items


@pytest.fixture
def items(cast):
    """The first needs revision, and the others are verified."""
    return reviewed(cast)


def seen_by(person):
    return set(Exposure.objects.filter(user=person.user).values_list("item", flat=True))


@pytest.mark.slow
def test_an_edit_that_earns_a_flag_is_warned_of_and_can_be_saved_all_the_same(cast, items):
    tab = Editor(cast.editor, f"/items/{items[0].pk}/edit")
    assert tab.send({"evidence": "没有这句"}) == 200
    assert tab.text.count("没有这句") >= 2 and revisions_of(items[0]) == [1]
    # A fault that is new since the warning is warned of too.
    assert tab.send({"evidence": "也没有那句"}, "confirmed") == 200
    assert tab.send(press="confirmed") == 302
    assert flags_of(cast, items[0]) == [["evidence"]]


def test_a_dismissed_doubt_is_not_warned_of_again(cast, items):
    assert [each["kind"] for each in cast.lead.edit(items[0], evidence=["转述"]).json()["warnings"]] == ["evidence"]
    cast.lead.post(f"items/{items[0].pk}/flags/dismiss", kind="evidence", note="是转述。")
    assert cast.lead.edit(items[0], rationale="解析。").json()["warnings"] == []


@pytest.mark.slow
def test_an_editor_mends_the_siblings_that_their_story_breaks_and_sees_no_others(cast, items):
    single, multi, judgment, untouched = items
    tab = Editor(cast.editor, f"/items/{single.pk}/edit")
    assert tab.send({"story": MOVED}) == 200
    assert seen_by(cast.editor) == {single.pk, multi.pk, judgment.pk}
    assert rows.open_item()["reference"] not in tab.text and PASS["note"] not in tab.text
    assert tab.value(f"{multi.pk}-evidence") == HUNG
    assert tab.send({f"{multi.pk}-evidence": "带回了家"}, "confirmed") == 302
    assert flags_of(cast, *items) == [[], [], ["evidence"], []]
    assert revisions_of(*items) == [2, 2, 2, 2] and status_of(untouched) == "in_review"
    saved = cast.editor.page(tab.response.url)
    assert (saved.count("<dt>Story</dt>"), saved.count("<dt>Evidence</dt>")) == (1, 1)


def test_an_editor_cannot_change_a_sibling_that_their_story_leaves_whole(cast, items):
    single, multi, _judgment, whole = items
    for story, sibling in ((MOVED, whole), (rows.STORY, multi)):
        change = {sibling.pk: {"base": 1, "question": "偷改？"}}
        assert cast.editor.edit(single, story=story, rationale="新。", siblings=change).status_code == 409
    assert cast.editor.browser.post(f"/items/{single.pk}/edit", {"base": 1, f"{whole.pk}-base": 1}).status_code == 404
    assert [each["id"] for each in cast.editor.get(f"items/{single.pk}/scenario").json()["results"]] == [single.pk]
    assert seen_by(cast.editor) == {single.pk} and revisions_of(*items) == [1, 1, 1, 1]


def test_the_api_reports_what_an_edit_breaks_and_takes_the_mended_siblings(cast, items):
    single, multi, judgment, _open = items
    variant_of(cast, items, quoting())
    preview = cast.editor.edit(single, story=MOVED, dry_run=True).json()
    assert [(each["item"], each["kind"]) for each in preview["warnings"]] == [
        (multi.pk, "evidence"),
        (judgment.pk, "evidence"),
    ]
    assert preview["variants_flagged"] == 4
    mended = {each["id"]: {"base": each["revision"], "evidence": [PUT]} for each in preview["broken_siblings"]}
    reply = cast.editor.edit(single, story=MOVED, siblings=mended)
    assert (reply.status_code, reply.json()["warnings"], flags_of(cast, *items)) == (201, [], [[], [], [], []])


@pytest.mark.slow
def test_someone_who_takes_seats_is_warned_before_the_siblings_are_checked(cast, items):
    both = cast.add("both", "editor", "reviewer")
    tab = Editor(both, f"/items/{items[0].pk}/edit")
    tab.send(press="open_key")
    assert tab.send({"story": MOVED}) == 200
    preview = both.edit(items[0], story=MOVED, dry_run=True).json()
    assert (preview["warnings"], preview["unchecked_siblings"], preview["broken_siblings"]) == ([], 3, [])
    change = {items[1].pk: {"base": 1, "evidence": []}}
    assert "keys" in both.edit(items[0], story=MOVED, siblings=change).json()
    assert f"{items[1].pk}-base" not in tab.text and seen_by(both) == {items[0].pk}
    assert tab.send(press="check_siblings") == 200
    assert tab.value("story") == MOVED and tab.value(f"{items[1].pk}-evidence") == HUNG
    assert seen_by(both) == {item.pk for item in items}


@pytest.mark.slow
def test_a_whole_scenario_revises_only_what_changed(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    assert tab.send() == 400
    assert tab.send({f"{items[1].pk}-answer": ["A", "B"], f"{items[3].pk}-question": "为什么？"}) == 302
    assert revisions_of(*items) == [1, 2, 1, 2]
    assert cast.lead.get(f"items/{items[1].pk}").json()["answer"] == ["A", "B"]
    assert "为什么" in cast.lead.page(tab.response.url)


@pytest.mark.slow
def test_a_fault_in_one_sibling_saves_nothing_and_loses_nothing(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    assert tab.send({"question": "新问？", f"{items[1].pk}-answer": []}) == 400
    assert tab.value("question") == "新问？" and revisions_of(*items) == [1, 1, 1, 1]
    refused = cast.lead.edit(items[0], question="新问？", siblings={items[1].pk: {"base": 1, "answer": ["Z"]}})
    assert list(refused.json()["siblings"][items[1].pk]) == ["answer"]


@pytest.mark.slow
def test_what_was_typed_is_laid_over_someone_elses_edit_of_a_sibling(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    cast.lead.edit(items[1], rationale="别人的解析。")
    typed = {"question": "新问？", f"{items[1].pk}-question": "我的问法？", f"{items[3].pk}-reference": "我的参考。"}
    assert tab.send(typed) == 409
    assert {name: tab.value(name) for name in typed} == typed
    assert tab.send() == 302
    saved = cast.lead.get(f"items/{items[1].pk}").json()
    assert (saved["question"], saved["rationale"]) == ("我的问法？", "别人的解析。")


@pytest.mark.slow
def test_someone_elses_story_is_merged_into_every_form(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    cast.lead.edit(items[2], story=rows.STORY + "天黑了。")
    assert tab.send({f"{items[1].pk}-question": "我的问法？"}) == 409
    assert tab.value("story").endswith("天黑了。") and tab.send() == 302
    assert revisions_of(*items) == [2, 3, 2, 2]


def test_an_edit_of_a_sibling_that_was_left_alone_is_no_conflict(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    cast.lead.edit(items[1], rationale="别人的解析。")
    assert tab.send({"question": "新问？"}) == 302
    assert cast.lead.get(f"items/{items[1].pk}").json()["rationale"] == "别人的解析。"


@pytest.mark.slow
def test_changes_to_a_sibling_that_was_discarded_meanwhile_can_be_dropped(cast, items):
    tab = Editor(cast.lead, f"/items/{items[0].pk}/edit-scenario")
    cast.lead.post(f"items/{items[1].pk}/discard", note="不要了。")
    assert tab.send({"question": "新问？", f"{items[1].pk}-question": "我的问法？"}) == 400
    assert tab.value(f"{items[1].pk}-question") == "我的问法？"
    assert tab.send({f"{items[1].pk}-leave": "on"}) == 302
    assert revisions_of(*items) == [2, 1, 1, 1]


@pytest.mark.slow
def test_the_whole_form_has_a_limit_and_makes_no_more_queries_for_more_items(cast):
    def queries(count):
        first, *_ = cast.load(*(rows.single(story=f"{count}{rows.STORY}", question=f"{n}？") for n in range(count)))
        cast.lead.page(f"/items/{first.pk}/edit")
        with CaptureQueriesContext(connection) as captured:
            cast.lead.page(f"/items/{first.pk}/edit-scenario", 409 if count > MOST_ITEMS else 200)
        return len(captured)

    assert queries(2) == queries(5)
    queries(MOST_ITEMS + 1)
