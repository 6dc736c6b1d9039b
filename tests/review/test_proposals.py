"""Taking the corrected text that a reviewer proposes, and what that makes of the reviewer."""

import json

import pytest

from annotation.models import Exposure, Item
from releases.exporting import export_folder
from releases.verify import _fault_of
from sombench_site.operations.verify import verify
from tests.sombench_site.repeats.forms import forms_in
from tests.support import rows
from tests.support.cast import PASS, REVISE, status_of
from tests.support.families import MOVED, Editor, flags_of, quoting, revisions_of

QUESTION, RATIONALE = "林晓回来后会先去哪里找钥匙？", "她没有看见赵明移动钥匙。"


def proposing(**fields):
    return REVISE | {"proposal": fields} if fields else REVISE


def proposed(cast, anns, bens=None, made=None):
    """The first item needs revision, and any others are verified."""
    items = cast.load(*(made or [rows.single()]))
    for person, fields in ((cast.ann, anns), (cast.ben, bens or {})):
        person.review(lambda item, fields=fields: proposing(**fields) if item["id"] == items[0].pk else PASS)
    return items


def buttons(person, item, page="edit"):
    address = f"/items/{item.pk}/{page}"
    return [form for form in forms_in(person.page(address), address) if {"take": "1"} in form.buttons]


def click(person, form):
    return person.browser.post(form.action, form.fields | {"take": "1"})


def listed(person, item, **query):
    return person.get(f"items/{item.pk}/proposals", **query).json()["results"]


def take(person, item, *proposals, **more):
    return person.post(f"items/{item.pk}/proposals/take", proposals=[each["id"] for each in proposals], **more)


def now(item):
    return Item.objects.get(pk=item.pk).current


def authors(item):
    return set(Exposure.objects.filter(revision=now(item), via="wrote").values_list("user__username", flat=True))


@pytest.mark.slow
def test_one_click_saves_the_proposal_and_its_proposer_gets_no_seat_on_it(cast):
    [item] = proposed(cast, {"question": QUESTION})
    page = cast.editor.page(f"/items/{item.pk}/edit")
    assert "<ins>回来后</ins>" in page and ">ann" not in page and " ann<" not in page
    assert "fewer than two reviewers are left" in page
    [form] = buttons(cast.editor, item)
    saved = click(cast.editor, form)
    assert (now(item).question, status_of(item), authors(item)) == (QUESTION, "in_review", {"editor", "ann"})
    assert "Too few people are left" in cast.editor.page(saved.url)
    assert cast.ann.take() is None and cast.ben.take()


@pytest.mark.slow
@pytest.mark.parametrize(("named", "key", "warned"), [(None, "D", False), ("D", "D", False), ("A", "A", True)])
def test_the_key_follows_its_moved_option_unless_the_proposal_names_one(cast, named, key, warned):
    row = rows.single(rationale=RATIONALE)
    [item] = proposed(cast, {"options": row["options"][::-1]} | ({"answer": [named]} if named else {}), made=[row])
    page = cast.editor.page(f"/items/{item.pk}/edit")
    assert ("another option becomes the right one" in page, "keeps the rationale" in page) == (warned, warned)
    assert take(cast.editor, item, *listed(cast.editor, item)).status_code == 201
    assert now(item).answer == [key]


def test_an_edit_that_leaves_the_key_behind_is_confirmed_on_the_page_and_reported_by_the_api(cast):
    [item] = cast.load(row := rows.single())
    first, second, *others = row["options"]
    asked = cast.lead.edit(item, options=[second, first, *others], dry_run=True)
    assert asked.json()["keys_left_behind"] == [item.pk]
    tab = Editor(cast.lead, f"/items/{item.pk}/edit")
    assert tab.send({"option_A": second, "option_B": first}) == 200
    assert "another option becomes the right one" in tab.text and revisions_of(item) == [1]
    assert tab.send({"answer": "B"}) == 302 and now(item).answer == ["B"]


@pytest.mark.slow
def test_a_second_click_saves_nothing_more(cast):
    [item] = proposed(cast, {"question": QUESTION})
    [form], [other_tab] = buttons(cast.editor, item), buttons(cast.editor, item)
    assert click(cast.editor, form)["Location"] == click(cast.editor, form)["Location"]
    assert click(cast.editor, other_tab).status_code == 409
    assert revisions_of(item) == [2]


@pytest.mark.slow
def test_the_proposer_is_an_author_in_the_history_the_queue_and_the_release(cast, tmp_path):
    [item] = proposed(cast, {"question": QUESTION})
    [proposal] = listed(cast.editor, item)
    assert "name" not in proposal and listed(cast.lead, item)[0]["name"] == "ann"
    assert take(cast.editor, item, proposal).json()["stuck"]
    assert "Also by ann" in cast.lead.page(f"/items/{item.pk}")
    [waiting] = cast.lead.get("projects/som/queue").json()["results"]
    assert (waiting["stuck"], waiting["last_resort"]) == (True, ["ben"])
    # Nor does a later revision, by someone else, let them back.
    cast.lead.edit(item, rationale=RATIONALE)
    assert cast.ann.take() is None
    cast.add("cy", "reviewer").review(), cast.ben.review()
    cast.lead.post("projects/som/releases", version="1.0")
    export_folder(release=cast.project.releases.get(), viewer=None, target=tmp_path / "out")
    assert not verify(tmp_path / "out").differences
    record, reviewed = (json.loads((tmp_path / "out" / name).read_bytes()) for name in ("items.jsonl", "reviews.jsonl"))
    assert reviewed["proposers"] == [cast.ann.member.pseudonym]
    reviewed["reviews"][0]["reviewer"] = cast.ann.member.pseudonym
    assert "proposed" in _fault_of(record, reviewed)


@pytest.mark.slow
def test_an_adjudicators_proposal_keeps_them_from_adjudicating_it(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(), cast.ben.review(REVISE), cast.adjudicator.adjudicate(proposing(answer=["B"]))
    [proposal] = listed(cast.editor, item)
    assert (proposal["role"], proposal["fields"], proposal["leaves_too_few"]) == (
        "adjudicator",
        {"answer": ["B"]},
        False,
    )
    assert not take(cast.editor, item, proposal, rationale=RATIONALE).json()["stuck"]
    assert (now(item).answer, now(item).rationale) == (["B"], RATIONALE)
    cast.ann.review(), cast.ben.review(REVISE)
    assert status_of(item) == "in_adjudication" and cast.adjudicator.take("adjudications") is None


@pytest.mark.slow
def test_a_proposed_story_is_confirmed_like_any_edit_and_its_proposer_wrote_every_item(cast):
    items = proposed(cast, {"story": MOVED}, made=quoting())
    [form] = buttons(cast.editor, items[0])
    tab = Editor(cast.editor, form.action)
    tab.response = click(cast.editor, form)
    assert "You changed the scenario" in tab.text and revisions_of(*items) == [1, 1, 1, 1]
    assert tab.send({f"{items[1].pk}-evidence": "带回了家"}, "confirmed") == 302
    assert now(items[3]).scenario_revision.story == MOVED and flags_of(cast, *items) == [[], [], ["evidence"], []]
    assert all(authors(each) == {"editor", "ann"} for each in items)


@pytest.mark.slow
def test_editing_from_a_proposal_makes_its_proposer_an_author_of_that_item_alone(cast):
    items = proposed(cast, {"question": QUESTION}, made=rows.scenario())
    tab = Editor(cast.editor, buttons(cast.editor, items[0], "edit-scenario")[0].action)
    assert tab.value("question") == QUESTION
    assert tab.send({"story": rows.STORY + "天黑了。"}) == 200 and tab.send(press="confirmed") == 302
    assert (now(items[0]).question, authors(items[0]), authors(items[1])) == (QUESTION, {"editor", "ann"}, {"editor"})


@pytest.mark.slow
@pytest.mark.parametrize("newer", [{"question": "林晓去哪里找？"}, {"story": MOVED}])
def test_a_proposal_never_undoes_newer_text(cast, newer):
    [item] = proposed(cast, {"question": QUESTION, "story": rows.STORY + "天黑了。"})
    [form] = buttons(cast.lead, item)
    tab = Editor(cast.lead, form.action)
    cast.editor.edit(item, **newer)
    assert buttons(cast.lead, item) == [] and click(cast.lead, form).status_code == 409
    assert tab.send({"rationale": RATIONALE}) == 409 and tab.send() == 302
    text = {"question": now(item).question, "story": now(item).scenario_revision.story}
    assert text == {"question": QUESTION, "story": rows.STORY + "天黑了。"} | newer
    assert (now(item).rationale, authors(item)) == (RATIONALE, {"lead", "ann"})


@pytest.mark.slow
def test_two_proposals_can_be_taken_together_if_they_change_different_fields(cast):
    [item] = proposed(cast, {"question": QUESTION}, {"rationale": RATIONALE})
    _anns, _bens, both = buttons(cast.editor, item)
    click(cast.editor, both)
    assert (now(item).question, now(item).rationale, authors(item)) == (QUESTION, RATIONALE, {"editor", "ann", "ben"})


@pytest.mark.slow
def test_one_proposals_key_is_not_put_with_anothers_options(cast):
    made = [rows.single(option_reasons=["甲", "乙", "丙", "丁"])]
    [item] = proposed(cast, {"options": ["仓库", "前台的抽屉", "茶水间"], "answer": ["B"]}, {"answer": ["B"]}, made)
    anns, bens = listed(cast.editor, item)
    assert len(buttons(cast.editor, item)) == 2 and take(cast.editor, item, anns, bens).status_code == 400
    assert take(cast.editor, item, anns, dry_run=True).status_code == 200 and revisions_of(item) == [1]
    take(cast.editor, item, anns)
    assert (now(item).option_reasons, authors(item)) == (["丙", "甲", ""], {"editor", "ann"})


@pytest.mark.slow
def test_voided_work_proposes_nothing_and_the_other_proposal_outlasts_the_reopening(cast):
    [item] = proposed(cast, {"question": QUESTION}, {"rationale": RATIONALE})
    anns, bens = listed(cast.lead, item)
    assert cast.lead.post(f"projects/som/members/{cast.ann.member.pk}/void", reason="敷衍。").status_code < 300
    assert [each["id"] for each in listed(cast.lead, item)] == [bens["id"]]
    assert take(cast.lead, item, anns).status_code == 409
    assert take(cast.editor, item, bens).status_code == 409
    assert take(cast.lead, item, bens).status_code == 201


@pytest.mark.slow
def test_a_lead_whose_verdicts_are_still_to_come_sees_no_proposal(cast):
    [item] = cast.load(rows.single())
    cast.ann.review(proposing(question=QUESTION))
    [proposal] = listed(cast.lead, item)
    pat = cast.add("pat", "lead", "reviewer")
    seat = pat.solve(pat.take())
    assert listed(pat, item, keys=True) == [] and "回来后" not in pat.page(f"/items/{item.pk}/edit")
    pat.page(f"/items/{item.pk}/edit?proposal={proposal['id']}", 404)
    assert take(pat, item, proposal).status_code == 404
    pat.judge(seat, REVISE)
    assert pat.get(f"items/{item.pk}/proposals").status_code == 400 and len(listed(pat, item, keys=True)) == 1


def test_a_click_takes_only_the_text_that_its_page_showed(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.review(proposing(question=QUESTION))
    [shown] = listed(cast.lead, item)
    cast.ann.step(seat, "corrections", verdicts={item.pk: proposing(rationale=RATIONALE)}, reason="写错了。")
    assert take(cast.lead, item, shown).status_code == 409
    assert [each["fields"] for each in listed(cast.lead, item)] == [{"rationale": RATIONALE}]


def test_a_proposal_that_is_taken_back_after_the_outcome_is_not_offered(cast):
    [item] = proposed(cast, {"question": QUESTION})
    seat = {"id": cast.ann.member.assignments.get().pk}
    cast.ann.step(seat, "corrections", verdicts={item.pk: PASS}, reason="是我看错了。")
    assert listed(cast.editor, item) == []
