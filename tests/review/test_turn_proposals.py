"""Taking the proposals for several turns of an episode in one save."""

import re

import pytest

from annotation.models import Exposure, Item
from tests.sombench_site.repeats.forms import forms_in
from tests.support.cast import PASS, REVISE
from tests.support.episodes import add_episode
from tests.support.families import revisions_of
from tests.support.replay import replayed

pytestmark = pytest.mark.slow

ASKED = {2: "第二问怎么办？", 3: "第三问怎么办？", 4: "第四问怎么办？"}
TAKE = {"take": "1"}


@replayed
def proposed(cast):
    """Ann proposes for turns 2 and 4, and Ben, who finishes after her, for turn 3."""
    turns = add_episode(cast.project)
    for person, numbers in ((cast.ann, (2, 4)), (cast.ben, (3,))):
        verdicts = {each.pk: REVISE for each in turns[1:]}
        verdicts |= {turns[n - 1].pk: REVISE | {"proposal": {"question": ASKED[n]}} for n in numbers}
        person.review(lambda item, verdicts=verdicts: verdicts.get(item["id"], PASS))
    return turns


def offers(cast, turn, page="edit"):
    address = f"/items/{turn.pk}/{page}"
    return [form for form in forms_in(cast.editor.page(address), address) if TAKE in form.buttons]


def take(cast, offer):
    return cast.editor.browser.post(offer.action, offer.fields | TAKE)


def press(cast, response, name, **typed):
    """The first such button of the editor's form."""
    request = response.wsgi_request
    [form] = [each for each in forms_in(response.text, request.get_full_path()) if "note" in each.fields]
    button = next(each for each in form.buttons if name in each) if name else {}
    return cast.editor.browser.post(form.action, form.filled(**typed) | button)


def saved(turns):
    """Each turn's question and authors."""
    now = [Item.objects.get(pk=each.pk).current for each in turns]
    wrote = Exposure.objects.filter(via="wrote").order_by("user__username")
    return [(each.question, *wrote.filter(revision=each).values_list("user__username", flat=True)) for each in now]


ALL_TAKEN = [(ASKED[2], "ann", "editor"), (ASKED[3], "ben", "editor"), (ASKED[4], "ann", "editor")]


@pytest.mark.parametrize("page", ["edit", "edit-scenario"])
def test_proposals_stand_in_turn_order_and_are_taken_together_once(cast, page):
    turns = proposed(cast)
    *apart, together = offers(cast, turns[1], page)
    assert [each.action.split("/")[2] for each in apart] == [each.pk for each in turns[1:]]
    asked = take(cast, together)
    assert 'name="add"' not in asked.text and revisions_of(*turns) == [1] * 4
    assert press(cast, asked, "confirmed")["Location"] == press(cast, asked, "confirmed")["Location"]
    assert take(cast, together).status_code == 409
    assert saved(turns[1:]) == ALL_TAKEN and revisions_of(*turns) == [1, 2, 2, 2]


def test_a_save_shows_the_proposals_that_it_would_drop_and_takes_those_that_are_added(cast):
    turns = proposed(cast)
    asked = take(cast, offers(cast, turns[1])[0])
    assert asked.text.count('name="add"') == 2
    asked = press(cast, asked, "add")
    assert asked.text.count('name="add"') == 1
    # Leaving the page has cost nothing.
    assert len(offers(cast, turns[1])) == 4
    assert press(cast, asked, "confirmed").status_code == 302
    assert saved(turns[1:]) == [*ALL_TAKEN[:2], (turns[3].current.question, "editor")]


def test_a_lead_is_shown_the_proposal_for_a_later_turn_in_adjudication_too(cast):
    turns = add_episode(cast.project)
    cast.ann.review(lambda item: REVISE | {"proposal": {"question": ASKED[item["turn"]]}} if item["turn"] > 2 else PASS)
    cast.ben.review(lambda item: REVISE if item["turn"] == 3 else PASS)
    assert 'name="add"' not in take(cast, *offers(cast, turns[2])).text
    cast.editor = cast.lead
    asked = press(cast, take(cast, *offers(cast, turns[2])), "add")
    assert press(cast, asked, "confirmed").status_code == 302
    assert saved(turns[2:]) == [(ASKED[3], "ann", "lead"), (ASKED[4], "ann", "lead")]


def test_adding_a_proposal_keeps_what_was_typed(cast):
    turns = proposed(cast)
    typed = {"question": "我自己改的？", "note": "我的说明。", f"{turns[2].pk}-rationale": "我的解析。"}
    asked = press(cast, cast.editor.browser.get(f"/items/{turns[1].pk}/edit"), None, **typed)
    asked = press(cast, press(cast, asked, "add"), "add")
    assert press(cast, asked, "confirmed").status_code == 302
    assert saved(turns[1:]) == [("我自己改的？", "editor"), *ALL_TAKEN[1:]]
    third = Item.objects.get(pk=turns[2].pk).current
    assert third.rationale == "我的解析。" and third.note.startswith("我的说明。")


def test_a_confirmation_covers_only_the_proposals_that_its_page_showed(cast):
    turns = proposed(cast)
    asked = take(cast, offers(cast, turns[1])[0])
    asked.content = re.sub(rb'(name="confirmed" value=")proposal-\S+ ', rb"\1", asked.content)
    assert press(cast, asked, "confirmed").status_code == 200 and revisions_of(*turns) == [1] * 4


def test_a_turn_that_changed_meanwhile_is_not_overwritten(cast):
    turns = proposed(cast)
    first, *_others, together = offers(cast, turns[1])
    one, every = take(cast, first), take(cast, together)
    cast.lead.edit(turns[2], question="负责人改的？")
    assert take(cast, together).status_code == 409
    refused = press(cast, one, "add", rationale="我的解析。")
    assert refused.status_code == 400 and "has changed since" in refused.text and "我的解析。" in refused.text
    merged = press(cast, every, "confirmed")
    assert merged.status_code == 409 and revisions_of(*turns) == [1, 1, 2, 2]
    assert press(cast, press(cast, merged, None), "confirmed").status_code == 302
    assert [each[0] for each in saved(turns[1:])] == [ASKED[2], "负责人改的？", ASKED[4]]


def test_a_later_turns_story_shows_the_earlier_proposals_and_clashes_with_another_story(cast):
    turns = add_episode(cast.project)
    story = turns[0].scenario.current.story
    texts = {1: {"question": ASKED[2]}, 2: {"story": story + "天黑了。"}, 3: {"story": story + "天亮了。"}}
    verdicts = {turns[place].pk: REVISE | {"proposal": each} for place, each in texts.items()}
    cast.ann.review(lambda item: verdicts.get(item["id"], PASS))
    cast.ben.review(lambda item: REVISE if item["id"] in verdicts else PASS)
    *_apart, last = offers(cast, turns[1])
    asked = take(cast, last)
    assert asked.text.count('name="add"') == 1 and "<ins>天黑了。</ins>" in asked.text
    assert press(cast, press(cast, asked, "add"), "confirmed").status_code == 302
    now = Item.objects.get(pk=turns[1].pk).current
    assert (now.question, now.scenario_revision.story) == (ASKED[2], story + "天亮了。")


def test_the_api_takes_other_turns_proposals_too(cast):
    turns = proposed(cast)
    ids = [cast.editor.get(f"items/{each.pk}/proposals").json()["results"][0]["id"] for each in turns[1:]]
    siblings = {turns[2].pk: {"base": 1, "rationale": "我的解析。"}}
    assert cast.editor.post(f"items/{turns[1].pk}/proposals/take", proposals=ids, siblings=siblings).status_code == 201
    assert saved(turns[1:]) == ALL_TAKEN and Item.objects.get(pk=turns[2].pk).current.rationale == "我的解析。"
