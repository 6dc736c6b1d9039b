"""Stage 3 of a variant."""

import pytest

from annotation.enums import Variant
from review.workbench.intent import MEANINGS
from tests.review.helpers import bulk, stored
from tests.support import rows
from tests.support.cast import status_of, verdicts_for

BAD = {"verdict": "revise", "problems": ["bad_rewrite"], "note": "还改了别处。"}


def variant_of(cast, kind, row=rows.single, **changes):
    """A parent and its variant, both waiting. The variant is offered first."""
    [parent] = cast.load(row())
    origin = {"change": "林晓<b>看见</b>了。", **changes.pop("origin", {})}
    [variant] = cast.load(row(story=f"后来，{rows.STORY}", variant=kind, parent_id=parent.pk, origin=origin, **changes))
    bulk(cast, variant, "priority", priority=1)
    return parent, variant


@pytest.mark.parametrize(
    ("kind", "row", "changes", "meant"),
    [
        ("surface", rows.single, {}, "stay"),
        ("knowledge", rows.single, {}, "stay"),
        ("control", rows.single, {"answer": ["D"]}, "change"),
        ("hardened", rows.single, {}, None),
        ("power", rows.open_item, {}, "stay"),
        ("power", rows.open_item, {"reference": "另一种说法。"}, None),
        ("power", rows.open_item, {"reference": "另一个结论。", "origin": {"key": "changed"}}, "change"),
    ],
)
def test_stage_3_says_what_a_variant_was_meant_to_change_even_after_an_edit(cast, kind, row, changes, meant):
    _parent, variant = variant_of(cast, kind, row, **changes)
    assert cast.lead.edit(variant, rationale="改过的解析。").status_code == 201
    seat = cast.ann.check(cast.ann.take())
    assert "variant" not in seat["scenario"]
    seat = cast.ann.solve(seat)
    assert seat["scenario"]["variant"] == {"kind": kind, "meaning": MEANINGS[kind], "change": "林晓<b>看见</b>了。"}
    assert seat["items"][0]["key_meant_to"] == meant
    page = cast.ann.page(f"/assignments/{seat['id']}")
    assert "林晓&lt;b&gt;看见" in page and 'value="bad_rewrite"' in page
    assert ("This key is meant to" in page, "This key " in page) == (kind == "surface", bool(meant))


def test_every_kind_has_a_meaning():
    assert set(MEANINGS) == set(Variant) - {Variant.ORIGINAL}


def test_only_a_variant_can_be_a_bad_rewrite_and_its_reviewer_is_exposed_for_the_parent(cast):
    parent, variant = variant_of(cast, "surface")
    cast.ann.review(BAD), cast.ben.review(BAD)
    assert (status_of(parent), status_of(variant)) == ("in_review", "needs_revision")
    seat = cast.ann.solve(cast.ann.take())
    assert (stored(seat).exposed, seat["scenario"]["variant"]) == (True, None)
    assert "bad_rewrite" not in cast.ann.page(f"/assignments/{seat['id']}")
    refused = cast.ann.post(f"assignments/{seat['id']}/verdicts", verdicts=verdicts_for(seat, BAD))
    assert (refused.status_code, "isn't a variant" in refused.text) == (400, True)
