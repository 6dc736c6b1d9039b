"""Carrying a parent's fix to its variants."""

import pytest

from annotation.keys import has_seen
from review.parent_fixes import ParentFix, _patched, carried_fields
from tests.support import rows
from tests.support.cast import REVISE
from tests.support.families import MOVED, PUT, Editor, flags_of, quoting, revisions_of, variant_of

LONGER = "外面下着雨。" + rows.STORY


@pytest.fixture
def family(cast):
    parents = cast.load(*quoting())
    records = [each | {"story": LONGER} for each in quoting()]
    records[0] |= {"options": rows.single()["options"][::-1], "answer": ["D"]}
    return parents, variant_of(cast, parents, records)


@pytest.mark.slow
def test_a_saved_parent_leads_to_its_variants_prefilled_form_which_closes_the_flag(cast, family):
    parents, variants = family
    tab = Editor(cast.lead, f"/items/{parents[0].pk}/edit-scenario")
    mended = {f"{each.pk}-evidence": "带回了家" for each in parents[1:3]}
    assert tab.send({"story": MOVED, "answer": ["B"], **mended}) == 200
    assert "variants-4" in tab.text and tab.send(press="confirmed") == 302
    listing, form = f"/items/{parents[0].pk}/stale-variants", f"/items/{variants[0].pk}/edit-scenario"
    assert listing in cast.lead.page(tab.response.url) and form in cast.lead.page(listing)

    tab = Editor(cast.lead, form)
    assert (tab.value("story"), tab.value("answer")) == ("外面下着雨。" + MOVED, "C")
    assert "<del>D</del><ins>C</ins>" in tab.text
    assert tab.send() == 200 and tab.send(press="confirmed") == 302
    assert flags_of(cast, *variants) == [[], [], [], []]
    assert form not in cast.lead.page(listing)


def test_a_variant_stays_stale_if_its_parent_changed_again_meanwhile(cast, family):
    parents, variants = family
    cast.lead.edit(parents[0], answer=["B"])
    tab = Editor(cast.lead, f"/items/{variants[0].pk}/edit-scenario")
    cast.lead.edit(parents[0], question="又改了？")
    assert tab.send() == 302
    assert flags_of(cast, variants[0]) == [["stale"]] and revisions_of(*variants) == [2, 1, 1, 1]
    carried = cast.lead.get(f"items/{variants[0].pk}/scenario").json()["parents"][variants[0].pk]
    assert (carried["before"]["revision"], carried["carried"]) == (2, {"question": "又改了？"})


@pytest.mark.parametrize(("typed", "left"), [({}, ["stale"]), ({"follows": "on"}, [])])
def test_a_plain_edit_closes_the_flag_only_if_it_says_so(cast, family, typed, left):
    parents, variants = family
    cast.lead.edit(parents[0], answer=["B"])
    assert Editor(cast.lead, f"/items/{variants[0].pk}/edit").send({"answer": ["C"], **typed}) == 302
    assert flags_of(cast, variants[0]) == [left]


def test_siblings_that_were_mended_without_their_parents_in_view_are_said_to_stay_flagged(cast, family):
    parents, variants = family
    cast.lead.edit(parents[0], story=MOVED)
    tab = Editor(cast.lead, f"/items/{variants[0].pk}/edit")
    assert tab.send({"story": "外面下着雨。" + MOVED, "follows": "on"}) == 200
    assert tab.send({f"{each.pk}-evidence": "带回了家" for each in variants[1:3]}, press="confirmed") == 302
    assert "weren’t shown: 2." in cast.lead.page(tab.response.url)
    assert flags_of(cast, *variants[:3]) == [[], ["stale"], ["stale"]]


def test_a_sentence_is_carried_though_the_variant_words_its_neighbour_differently():
    assert (
        _patched("那天下雨。她走了。他来了。", "下雨了。她走了。他来了。", "天晴了。她没走。他来了。")
        == "那天下雨。她没走。他来了。"
    )


def test_an_import_warns_of_the_variants_that_it_leaves_stale(cast, family):
    parents, _variants = family
    row = cast.lead.get(f"items/{parents[0].pk}").json() | {"answer": ["B"]}
    report = cast.import_bytes(rows.jsonl([row]), update=True, dry_run=True)
    assert "Variants that will be flagged, because their parent changes: 1." in report.warnings


def test_a_variant_that_needs_no_change_follows_without_a_new_revision_once(cast, family):
    parents, variants = family
    cast.lead.edit(parents[3], reference="另一种说法。")
    assert cast.lead.get(f"items/{parents[0].pk}/scenario").json()["stale_variants"] == [variants[3].pk]
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 9}).status_code == 400
    assert cast.lead.edit(variants[3], follows={parents[3].pk: 2}).status_code == 400
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 2}).status_code == 201
    assert flags_of(cast, variants[3]) == [[]] and revisions_of(*variants) == [1, 1, 1, 1]
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 2}).status_code == 400


@pytest.mark.slow
def test_a_variant_that_keeps_its_parents_old_key_loses_its_flag_only_after_a_warning(cast):
    [parent] = cast.load(rows.single())
    [variant] = variant_of(cast, [parent], [rows.single(story=LONGER, options=["柜子", "门后", "车里"])], "surface")
    cast.lead.edit(parent, answer=["B"])
    tab = Editor(cast.lead, f"/items/{variant.pk}/edit-scenario")
    assert "茶水间的墙上</dd>" in tab.text and "None of it has been carried over" in tab.text
    for typed in ({}, {"rationale": "别的解析。"}):
        assert tab.send(typed) == 200 and "柜子</dd>" in tab.text and flags_of(cast, variant) == [["stale"]]
    assert tab.send(press="confirmed") == 302 and flags_of(cast, variant) == [[]]


@pytest.mark.slow
def test_a_lead_at_stage_3_of_a_variant_is_not_told_that_it_is_stale(cast):
    [parent] = cast.verified(rows.single())
    [variant] = variant_of(cast, [parent], [rows.single(story=LONGER, evidence=["没有的话"])])
    both = cast.add("both", "lead", "reviewer")
    seat = both.solve(both.take())
    both.edit(parent, answer=["B"])

    def told():
        preview = both.edit(variant, rationale="新解析。", dry_run=True).json()
        return [
            both.get(f"items/{variant.pk}", keys="true").json()["stale"],
            "Stale:" in both.page(f"/items/{variant.pk}"),
            "stale-variants" in both.page(f"/items/{parent.pk}/revisions/2"),
            bool(preview["warnings"]),
            both.edit(variant, follows={variant.pk: 2}, dry_run=True).status_code == 200,
        ]

    assert told() == [False] * 5
    assert len(both.edit(variant, evidence=["没有的话", "新的错话"], dry_run=True).json()["warnings"]) == 1
    both.judge(seat)
    assert told() == [True] * 5


@pytest.mark.slow
def test_an_editor_is_shown_the_parents_change_and_closes_no_flag_without_an_edit(cast):
    [parent] = cast.verified(rows.single())
    [variant] = variant_of(cast, [parent], [rows.single(story=LONGER)])
    for name in ("cy", "di"):
        cast.add(name, "reviewer").review(REVISE)
    cast.lead.edit(parent, answer=["B"], rationale="母题的解析。")
    both = cast.add("both", "editor", "reviewer")
    tab = Editor(both, f"/items/{variant.pk}/edit")
    tab.send(press="open_key")
    assert "母题的解析" not in tab.text and 'name="follows"' not in tab.text and "edit-scenario" in tab.text
    assert "open_key" in both.page(f"/items/{variant.pk}/edit-scenario")
    assert "母题的解析" in cast.editor.page(f"/items/{variant.pk}/edit")
    assert [has_seen(each.user, [f"{parent.pk}.2"]) for each in (both, cast.editor)] == [False, True]
    assert cast.editor.edit(variant, follows={variant.pk: 2}).status_code == 400
    assert cast.editor.edit(variant, answer=["B"], follows={variant.pk: 2}).json()["flags"] == []


def record(**fields):
    blank = {"rationale": "", "reference": "", "evidence": [PUT], "option_reasons": [], "knowledge": [], "points": []}
    return blank | rows.single(variant="length") | fields


@pytest.mark.parametrize(
    ("variant", "after", "carried"),
    [
        ({"story": "别的故事。"}, {"story": MOVED}, {}),
        ({"story": LONGER}, {"story": rows.STORY + "他没说。"}, {"story": LONGER + "他没说。"}),
        ({"story": LONGER + "他没说。"}, {"story": rows.STORY + "他没说。"}, {}),
        ({"answer": ["C"]}, {"answer": ["B"]}, {}),
        (
            {"variant": "knowledge"},
            {"answer": ["B"], "rationale": "在墙上。", "question": "先找哪里？"},
            {"question": "先找哪里？"},
        ),
        ({"variant": "control"}, {"options": ["甲", "乙"], "answer": ["B"]}, {}),
        ({"options": ["前台的抽屉", "甲", "乙", "丙"]}, {"answer": ["B"]}, {}),
        (
            {"options": ["会议室", "仓库", "茶水间的墙上", "前台的抽屉"], "answer": ["D"]},
            {"options": ["前台", "茶水间的墙上", "仓库", "会议室"]},
            {"options": ["会议室", "仓库", "茶水间的墙上", "前台"]},
        ),
    ],
)
def test_only_what_the_variant_had_unchanged_is_carried(variant, after, carried):
    assert carried_fields(record(**variant), ParentFix(record(), record(**after))) == carried
