"""Editing an episode's turns: alone, together, from a proposal and from a parent's fix."""

import re

import pytest

from annotation.models import Exposure, Item
from annotation.status import SetStatus, change_status
from tests.support.cast import PASS, REVISE, status_of
from tests.support.episodes import OPENING, add_episode, episode, mark_verified
from tests.support.families import Editor, flags_of, revisions_of, variant_of
from tests.support.replay import replayed


@replayed
def verified(cast):
    return mark_verified(cast, add_episode(cast.project))


def to_repair(*turns):
    change_status([SetStatus("needs_revision", each.current_id) for each in turns])


def record(cast, item, *names):
    found = cast.lead.get(f"items/{item.pk}").json()
    return [found[name] for name in names]


@pytest.mark.slow
def test_an_editor_reads_every_turn_and_is_told_what_a_repair_reopens(cast):
    turns = verified(cast)
    to_repair(turns[1], turns[3])
    tab = Editor(cast.editor, f"/items/{turns[1].pk}/edit")
    places = [tab.text.index(row["event"][:8]) for row in episode()]
    assert places == sorted(places) and Exposure.objects.filter(user=cast.editor.user).count() == 4
    assert tab.send({"reaction_A": "没有人来看。", f"{turns[3].pk}-question": "你怎么更正？"}) == 200
    assert "reviewed afresh: 3. Reviews that this reopens: 6." in tab.text and revisions_of(*turns) == [1] * 4
    assert tab.send(press="confirmed") == 302
    assert [status_of(each) for each in turns] == ["verified", "in_review", "in_review", "in_review"]
    assert record(cast, turns[3], "question", "revision") == ["你怎么更正？", 2]
    assert "go to review again with it: 1" in cast.editor.page(tab.response.url)
    cast.editor.page(f"/items/{turns[0].pk}/edit", 404)


@pytest.mark.slow
def test_untouched_turns_save_nothing_and_can_be_moved(cast):
    rows = episode()
    rows[0] |= {"type": "multi", "answer": ["B", "C"], "reactions": ["她点点头。\n走了。"]}
    rows[2] |= {"moves": ["act", "hold", None], "skill": None}
    turns = add_episode(cast.project, rows)
    tab = Editor(cast.lead, f"/items/{turns[2].pk}/edit-scenario")
    assert tab.send() == 400 and "Nothing differs" in tab.text
    assert tab.send({"turn": "4"}) == 400 and "no turn 3" in tab.text
    assert tab.send({f"{turns[3].pk}-turn": "3"}) == 200 and "reviewed afresh: 2." in tab.text
    assert tab.send(press="confirmed") == 302
    assert revisions_of(*turns) == [1, 1, 2, 2] and record(cast, turns[2], "turn", "moves") == [4, rows[2]["moves"]]
    listed = cast.lead.page("/p/som/items")
    assert listed.index(turns[3].pk) < listed.index(turns[2].pk)


def test_a_changed_event_brings_up_the_later_turn_that_quotes_it(cast):
    rows = episode()
    rows[2]["evidence"] = ["维修已批准"]
    turns = add_episode(cast.project, rows)
    reply = cast.lead.edit(turns[1], event="周敏让你今天张贴公告。", dry_run=True).json()
    assert reply["later_turns"] == [each.pk for each in turns[2:]]
    assert (
        [each["id"] for each in reply["broken_siblings"]]
        == [each["item"] for each in reply["warnings"]]
        == [turns[2].pk]
    )


def test_reactions_and_moves_follow_their_options_and_a_new_type_needs_its_own(cast):
    turn, row = add_episode(cast.project)[0], episode()[0]
    assert cast.lead.edit(turn, options=[row["options"][2], "改写", row["options"][0]]).status_code == 201
    assert record(cast, turn, "reactions", "moves") == [row["reactions"][::-1], row["moves"][::-1]]
    for fields in ({"options": [*row["options"], "新的"]}, {"type": "judgment", "answer": ["A"]}):
        assert list(cast.lead.edit(turn, **fields).json()) == ["reactions"]
    assert cast.lead.edit(turn, type="judgment", answer=["A"], reactions=["好。"]).json()["moves"] == []


@pytest.mark.slow
def test_an_edit_is_laid_over_a_newer_revision_of_its_turn(cast):
    turns = add_episode(cast.project, draft=True)
    tab = Editor(cast.lead, f"/items/{turns[1].pk}/edit")
    cast.lead.edit(turns[1], event="周敏来电：批了。")
    assert tab.send({"reaction_B": "周敏叹了口气。"}) == 409
    assert tab.send() == 302
    event, reactions = record(cast, turns[1], "event", "reactions")
    assert (event, reactions[1]) == ("周敏来电：批了。", "周敏叹了口气。")


@pytest.mark.slow
def test_a_proposals_options_take_their_reactions_along_and_a_hand_back_reopens_one_turn(cast):
    turns, row = add_episode(cast.project), episode()[1]
    proposal = {"options": ["请老何定", *row["options"][:2]], "answer": ["B"]}
    verdicts = {turns[1].pk: REVISE | {"proposal": proposal}, turns[0].pk: REVISE}
    for person in (cast.ann, cast.ben):
        person.review(lambda item: verdicts.get(item["id"], PASS))
    assert "keeps its reaction" in cast.editor.page(f"/items/{turns[1].pk}/edit")
    assert cast.editor.post(f"items/{turns[0].pk}/hand-back", base=1, note="没错。").status_code == 201
    assert revisions_of(*turns) == [2, 1, 1, 1]
    offered = cast.editor.get(f"items/{turns[1].pk}/proposals").json()["results"][0]["id"]
    address = f"/items/{turns[1].pk}/edit?proposal={offered}"
    assert "reopened too" in cast.editor.browser.post(address, {"take": "1"}).text
    taken = cast.editor.post(f"items/{turns[1].pk}/proposals/take", proposals=[offered]).json()
    assert [taken["reactions"], taken["moves"]] == [[row[name][2], *row[name][:2]] for name in ("reactions", "moves")]


@pytest.mark.slow
def test_a_parents_fix_reaches_the_events_and_shuffled_reactions_of_its_variant(cast):
    parents, rows = add_episode(cast.project), episode(story="傍晚。" + OPENING)
    rows[0] |= {name: rows[0][name][::-1] for name in ("options", "reactions", "moves")}
    variants = variant_of(cast, parents, rows, "surface")
    first = episode()[0]
    fixed = {"reactions": ["吴阿姨将信将疑。", *first["reactions"][1:]], "options": ["说批了", *first["options"][1:]]}
    cast.lead.edit(parents[0], **fixed, moves=[None, "ask", "defer"], event="吴阿姨问你批了没有。")
    cast.lead.edit(parents[2], reactions=["他上楼了。"])
    tab = Editor(cast.lead, f"/items/{variants[0].pk}/edit-scenario")
    assert tab.send() == 200 and tab.send(press="confirmed") == 302
    expected = [fixed["options"][::-1], fixed["reactions"][::-1], ["defer", "ask", None], "吴阿姨问你批了没有。"]
    assert record(cast, variants[0], "options", "reactions", "moves", "event") == expected
    assert Item.objects.get(pk=variants[2].pk).current.reactions == ["他上楼了。"]
    assert flags_of(cast, *variants) == [[]] * 4


@pytest.mark.slow
def test_a_conflict_names_the_turn_that_changed_and_a_draft_offers_no_next_repair(cast):
    to_repair(add_episode(cast.project, episode("你是新来的出纳。"))[0])
    turns = add_episode(cast.project, draft=True)
    tab = Editor(cast.lead, f"/items/{turns[3].pk}/edit")
    for changed in (turns[3], turns[1]):
        cast.lead.post(f"items/{changed.pk}/revisions", base=1, note="改了。", rationale="别人的理由。")
        assert tab.send({"question": "你怎么更正？"}) == 409
        notice = tab.text.partition("someone else saved first")[2].partition("</section>")[0]
        assert re.findall(r"Turn (\d)", notice) == [str(changed.current.turn)] and "别人的理由" in notice
    assert tab.send() == 302 and "Repair the next item" not in cast.lead.page(tab.response.url)


def test_every_empty_part_of_a_turn_is_marked_at_once(cast):
    turns = add_episode(cast.project)
    tab = Editor(cast.lead, f"/items/{turns[0].pk}/edit-scenario")
    assert tab.send({f"{turns[3].pk}-{name}": "" for name in ("event", "reference", "reaction")}) == 400
    assert tab.text.count('class="fault"') == 3
