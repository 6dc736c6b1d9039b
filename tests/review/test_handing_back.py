"""An editor sends an item that needs no change to review again."""

import pytest

from annotation.models import Item
from review.models import Assignment, Outcome
from tests.review.helpers import counted, last_active
from tests.sombench_site.repeats.forms import form_at
from tests.support import rows
from tests.support.cast import REVISE, status_of
from tests.support.families import revisions_of

NOTE = "林晓没有看见，所以答案是抽屉。"


@pytest.fixture
def item(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(REVISE), cast.ben.review(REVISE)
    return item


def hand_back(person, item, **more):
    return person.post(f"items/{item.pk}/hand-back", **{"base": 1, "note": NOTE, **more})


@pytest.mark.slow
def test_it_waits_for_new_reviewers_and_keeps_its_history(cast, item):
    cy, di = cast.add("cy", "reviewer"), cast.add("di", "reviewer")
    last_active(cy, hours_ago=100), last_active(di, hours_ago=100)
    form = form_at(cast.editor.browser, f"/items/{item.pk}/edit", f"/items/{item.pk}/hand-back")
    done = cast.editor.browser.post(form.action, form.filled(reason=NOTE))
    assert "Handed back unchanged" in cast.editor.page(done.url) and status_of(item) == "in_review"
    assert cast.ann.take() is None and cast.ben.take() is None
    seat = cy.solve(cy.take())
    assert NOTE not in str(seat) + cy.page(f"/assignments/{seat['id']}")
    cy.judge(seat), di.review()
    assert counted(item) == {"cy", "di"} and not Assignment.objects.filter(exposed=True).exists()
    assert list(Outcome.objects.order_by("pk").values_list("result", flat=True)) == ["needs_revision", "verified"]
    history = cast.lead.page(f"/items/{item.pk}")
    assert NOTE in history and REVISE["note"] in history
    assert cast.project.events.get(action="item.handed_back").detail == {"revision": 2}
    funnel = cast.lead.post("projects/som/releases", version="1.0").json()["manifest"]["funnel"]
    assert (funnel["first_pass"], funnel["revised"]) == (0, 1)


@pytest.mark.slow
def test_with_nobody_new_the_editor_is_told_and_the_reviews_are_marked_exposed(cast, item):
    assert "Fewer than two reviewers are new to it" in cast.editor.page(f"/items/{item.pk}/edit")
    assert hand_back(cast.editor, item).json()["stuck"] is False
    cast.ann.review(REVISE), cast.ben.review(REVISE)
    assert Assignment.objects.filter(exposed=True).count() == 2
    assert NOTE in cast.editor.page(f"/items/{item.pk}/edit")


def test_the_editor_is_told_if_nobody_may_review_it(cast, item):
    cast.set(allow_exposed=False)
    assert "Fewer than two reviewers are left" in cast.editor.page(f"/items/{item.pk}/edit")
    assert hand_back(cast.editor, item).json()["stuck"] is True


def test_it_needs_a_note_and_an_item_that_still_needs_revision(cast, item):
    assert hand_back(cast.editor, item, note=" ").status_code == 400
    blank = cast.editor.browser.post(f"/items/{item.pk}/hand-back", {"base": 1, "reason": " "})
    assert blank.url == f"/items/{item.pk}/edit" and revisions_of(item) == [1]
    cast.lead.edit(item, answer=["B"])
    assert hand_back(cast.editor, item).status_code == 409
    assert hand_back(cast.editor, item, base=2).status_code == 404
    assert hand_back(cast.lead, item, base=2).status_code == 409
    assert Item.objects.get(pk=item.pk).current.answer == ["B"] and revisions_of(item) == [2]


def test_a_reason_that_comes_too_late_is_shown_again(cast, item):
    cast.lead.edit(item, question="她会去哪里找？")
    refused = cast.editor.browser.post(f"/items/{item.pk}/hand-back", {"base": 1, "reason": NOTE})
    assert (refused.status_code, NOTE in refused.text) == (409, True)
