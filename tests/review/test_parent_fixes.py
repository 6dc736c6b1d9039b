"""Carrying a parent's fix to its variants."""

import pytest

from review.parent_fixes import ParentFix, carried_fields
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


def test_a_variant_that_needs_no_change_follows_without_a_new_revision_once(cast, family):
    parents, variants = family
    cast.lead.edit(parents[3], reference="另一种说法。")
    assert cast.lead.get(f"items/{parents[0].pk}/scenario").json()["stale_variants"] == [variants[3].pk]
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 9}).status_code == 400
    assert cast.lead.edit(variants[3], follows={parents[3].pk: 2}).status_code == 400
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 2}).status_code == 201
    assert flags_of(cast, variants[3]) == [[]] and revisions_of(*variants) == [1, 1, 1, 1]
    assert cast.lead.edit(variants[3], follows={variants[3].pk: 2}).status_code == 400


def test_an_editor_gets_no_parents_key_and_closes_no_flag_without_an_edit(cast):
    [parent] = cast.verified(rows.single())
    [variant] = variant_of(cast, [parent], [rows.single(story=LONGER)])
    for name in ("cy", "di"):
        cast.add(name, "reviewer").review(REVISE)
    cast.lead.edit(parent, answer=["B"], rationale="母题的解析。")
    assert "母题的解析" not in cast.editor.page(f"/items/{variant.pk}/edit-scenario")
    assert cast.editor.edit(variant, follows={variant.pk: 2}).status_code == 400
    assert cast.editor.edit(variant, answer=["B"], follows={variant.pk: 2}).json()["flags"] == []


def record(**fields):
    blank = {"rationale": "", "reference": "", "evidence": [PUT], "option_reasons": [], "knowledge": [], "points": []}
    return blank | rows.single() | fields


@pytest.mark.parametrize(
    ("variant", "after", "carried"),
    [
        ({"story": "别的故事。"}, {"story": MOVED}, {}),
        ({"story": LONGER}, {"story": rows.STORY + "他没说。"}, {"story": LONGER + "他没说。"}),
        ({"story": LONGER + "他没说。"}, {"story": rows.STORY + "他没说。"}, {}),
        ({"answer": ["C"]}, {"answer": ["B"]}, {}),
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
