"""Stage 2 of an episode, and its drafts and proposals."""

import json
import re
from types import SimpleNamespace

import pytest
from django.utils.datastructures import MultiValueDict

from annotation.content import clean_item
from annotation.models import Item
from review.enums import TURN_PROBLEMS
from review.models import Answer, TurnAnswer
from review.proposals import chosen_proposal, proposed_values
from review.views.verdict_form import form_of, verdict_from
from review.workbench.claiming import claim_next
from review.workbench.proposals import clean_proposal
from review.workbench.stages import submit_scenario_check
from review.workbench.turns import solve_by_script, submit_turn
from sombench_core.errors import Conflict
from tests.review.helpers import stored
from tests.support import rows
from tests.support.cast import REVISE, status_of, verdicts_for
from tests.support.episodes import add_episode, episode


def send(person, seat, item_id, answer, **more):
    return person.post(f"assignments/{seat['id']}/turns", item=item_id, answer=answer, **more)


def test_each_answer_brings_its_reaction_and_the_next_turn_and_the_last_brings_the_keys(cast):
    turns, written = add_episode(cast.project), episode()
    seat = cast.ann.check(cast.ann.take())
    first = {"id": turns[0].pk} | {name: written[0][name] for name in ("type", "question", "options", "turn", "event")}
    assert seat["items"] == [first]
    seat = send(cast.ann, seat, turns[0].pk, ["C"], confidence=2).json()
    assert seat["items"][0] == first | {"own_answer": ["C"], "confidence": 2, "reaction": "吴阿姨皱了皱眉。"}
    assert [(each["event"], "reaction" in each) for each in seat["items"][1:]] == [(written[1]["event"], False)]
    seat = cast.ann.play(seat)
    assert (seat["stage"], seat["replayed"]) == ("inspect", [])
    assert [each["reactions"] for each in seat["items"]] == [each["reactions"] for each in written]
    assert [each["matched"] for each in seat["items"]] == [False, True, True, None]
    assert (seat["items"][0]["confidence"], seat["items"][3]["reaction"]) == (2, "群里有人回复：知道了。")
    cast.ann.judge(seat)
    cast.ben.review()
    assert {status_of(each) for each in turns} == {"verified"}
    assert not stored(seat).exposed


def test_a_turn_is_locked_and_one_not_reached_is_refused_as_an_unknown_id_is(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.take()
    assert send(cast.ann, seat, turns[0].pk, ["A"]).status_code == 409
    cast.ann.check(seat)
    for bad in (["Z"], ["A", "B"], [], {"A": 1}, None):
        assert send(cast.ann, seat, turns[0].pk, bad).status_code == 400
    assert send(cast.ann, seat, turns[0].pk, ["A"], confidence=4).status_code == 400
    once = send(cast.ann, seat, turns[0].pk, ["A"]).json()
    assert send(cast.ann, seat, turns[0].pk, ["A"]).json() == once
    assert send(cast.ann, seat, turns[0].pk, ["B"]).status_code == 409
    early, unknown = (send(cast.ann, seat, each, ["A"]) for each in (turns[2].pk, "it_unknown"))
    assert (early.status_code, early.content) == (400, unknown.content)
    assert TurnAnswer.objects.count() == 1 and not Answer.objects.exists()
    last = cast.ann.play(once)
    assert send(cast.ann, seat, turns[3].pk, "我的回答").json() == last
    assert send(cast.ann, seat, turns[3].pk, "别的回答").status_code == 409


def test_of_two_requests_that_both_read_a_turn_as_open_only_the_first_is_stored(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.check(cast.ann.take())
    first, same, other = (stored(seat) for _request in range(3))
    submit_turn(assignment=first, item=turns[0].pk, answer=["A"])
    submit_turn(assignment=same, item=turns[0].pk, answer=["A"])
    with pytest.raises(Conflict):
        submit_turn(assignment=other, item=turns[0].pk, answer=["B"])
    assert (same.turns_answered, TurnAnswer.objects.get().given) == (1, ["A"])


def test_each_kind_of_round_refuses_the_others_route_and_a_script_can_solve_both(cast):
    add_episode(cast.project)
    cast.load(rows.single())
    for _round in range(2):
        assignment = claim_next(member=cast.ann.member, role="reviewer")
        submit_scenario_check(assignment=assignment, coherent=True, boundaries_clear=True)
        seat = cast.ann.take()
        item_id = seat["items"][0]["id"]
        wrong_route = (
            cast.ann.post(f"assignments/{seat['id']}/answers", answers={item_id: ["A"]})
            if seat["episode"]
            else send(cast.ann, seat, item_id, ["A"])
        )
        assert wrong_route.status_code == 409
        solve_by_script(assignment, lambda item: ["A"] if item.get("options") else "回答。")
        cast.ann.judge(cast.ann.take())
    assert Answer.objects.count() == 5


def test_a_draft_is_of_the_open_turn_and_a_tab_that_is_behind_can_change_nothing(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.check(cast.ann.take())
    address = f"/assignments/{seat['id']}"

    def save(step, item_id, value):
        changes = json.dumps({f"answer-{item_id}": {"values": [value]}})
        return cast.ann.browser.post(f"{address}/draft", {"stage": step, "changes": changes})

    def submit(turn, value):
        return cast.ann.browser.post(f"{address}/turns", {"item": turn.pk, f"answer-{turn.pk}": value})

    assert save("solve-1", turns[0].pk, "B").status_code == 200
    assert save("solve-1", turns[1].pk, "B").text.replace(turns[1].pk, "x") == save("solve-1", "x", "B").text
    assert [submit(turns[0], each).status_code for each in ("", "B", "B", "A")] == [400, 302, 302, 409]
    assert save("solve-1", turns[0].pk, "A").status_code == 409
    cast.ann.play(cast.ann.take(), 2)
    assert save("solve-4", turns[3].pk, "对不起").status_code == 200
    assert "\n对不起</textarea>" in cast.ann.page(address)
    held_back = submit(turns[3], "是三号楼")
    assert held_back.status_code == 409 and "对不起\n是三号楼</textarea>" in held_back.text


def test_a_reviewer_may_propose_an_event_and_reactions_and_correct_them_later(cast):
    turns = add_episode(cast.project)
    seat = cast.ann.solve(cast.ann.take())
    address, second = f"/assignments/{seat['id']}", turns[1].pk
    uneven = verdicts_for(seat) | {second: REVISE | {"proposal": {"reactions": ["只有一条。"]}}}
    assert "one reaction for each option" in cast.ann.post(f"{address[1:]}/verdicts", verdicts=uneven).text
    form = {f"verdict-{each.pk}": "pass" for each in turns} | {f"matched-{turns[3].pk}": "yes", "stop": "1"}
    typed = {"verdict": "revise", "problems": "scenario", "note": "泄露。"}
    typed |= {"proposed_event": "周敏来了通知。", "proposed_reaction_B": "周敏没有回。"}
    form |= {f"{name}-{second}": value for name, value in typed.items()}
    assert cast.ann.browser.post(f"{address}/verdicts", form).status_code == 302
    first, _old, third = turns[1].current.reactions
    proposal = cast.ann.get(address[1:]).json()["items"][1]["proposal"]
    assert proposal == {"event": "周敏来了通知。", "reactions": [first, "周敏没有回。", third]}
    assert "\n周敏没有回。</textarea>" in cast.ann.page(f"{address}/corrections?item={second}")


def proposed(row, proposal):
    content = clean_item(row, language="zh")
    revision = SimpleNamespace(**vars(content), scenario_revision=SimpleNamespace(story=row["story"], language="zh"))
    cleaned = clean_proposal(proposal, revision, "proposal", row["answer"])
    return proposed_values(SimpleNamespace(proposal=cleaned, answer=SimpleNamespace(revision=revision)))


def picked(name, picks):
    """A number stands for what the first turn has in that place."""
    return [episode()[0][name][each] if isinstance(each, int) else each for each in picks]


@pytest.mark.parametrize(
    ("options", "sent", "reactions", "moves"),
    [
        ([1, 0, 2], None, [1, 0, 2], [1, 0, 2]),
        ([2, 0], None, [2, 0], [2, 0]),
        ([1, 0, 2], [0, 1, 2], [0, 1, 2], [1, 0, 2]),
        ([1, 0, 2, "丁"], [1, 0, 2, "新"], [1, 0, 2, "新"], [1, 0, 2, None]),
        (["丁", 0, "乙", 2], ["新", 0, 1, 2], ["新", 0, 1, 2], [None, 0, 1, 2]),
        (["乙", "甲", 2], [1, 0, 2], [1, 0, 2], [1, 0, 2]),
    ],
)
def test_reactions_stay_as_they_are_sent_and_otherwise_follow_their_options_as_moves_do(
    options, sent, reactions, moves
):
    proposal = {"options": picked("options", options)} | ({"reactions": picked("reactions", sent)} if sent else {})
    values = proposed(episode()[0], proposal)
    assert (values["reactions"], values["moves"]) == (picked("reactions", reactions), picked("moves", moves))


@pytest.mark.parametrize(
    ("typed", "stored_as"),
    [
        (["", "", "新"], [1, 0, "新"]),
        (["新", "", ""], [1, "新", 2]),
        ([0, 1, ""], [1, 0, 2]),
        ([1, 0, ""], [1, 0, 2]),
        ([1, "新", ""], [1, "新", 2]),
    ],
)
def test_a_reactions_field_goes_with_its_swapped_option_unless_it_was_moved_by_hand(typed, stored_as):
    item = episode()[0] | {"id": "it"}
    fields = {"verdict": "revise", "proposed_A": item["options"][1], "proposed_B": item["options"][0]}
    fields |= {f"proposed_reaction_{x}": text for x, text in zip("ABC", picked("reactions", typed), strict=True)}
    given = verdict_from(MultiValueDict({f"{name}-it": [value] for name, value in fields.items()}), item)
    assert proposed(item, given["proposal"])["reactions"] == picked("reactions", stored_as)
    assert proposed(item, verdict_from(form_of(item | given | {"corrections": []}), item)["proposal"]) == proposed(
        item, given["proposal"]
    )


def test_a_correction_that_leaves_the_fields_alone_keeps_a_proposal_that_they_cannot_hold():
    proposal = {"options": picked("options", [1, 0, 2, "丁"]), "reactions": picked("reactions", [0, 1, 2, "新"])}
    item = episode()[0] | REVISE | {"id": "it", "matched": True, "proposal": proposal, "corrections": []}
    assert verdict_from(form_of(item), item)["proposal"] == proposal


def test_options_that_are_swapped_on_the_page_keep_their_reactions_in_the_saved_turn(cast):
    turns = add_episode(cast.project)
    seat, first, was = cast.ann.solve(cast.ann.take()), turns[0].pk, turns[0].current
    form = {f"verdict-{each.pk}": "pass" for each in turns} | {f"matched-{turns[3].pk}": "yes", "stop": "1"}
    typed = {"verdict": "revise", "problems": "broken_path", "note": "换位。", "proposed_answer": "A"}
    typed |= {"proposed_A": was.options[1], "proposed_B": was.options[0], "proposed_reaction_C": "她走了。"}
    form |= {f"{name}-{first}": value for name, value in typed.items()}
    assert cast.ann.browser.post(f"/assignments/{seat['id']}/verdicts", form).status_code == 302
    # Only what she typed comes back, so that undoing the swap leaves no reaction behind.
    again = cast.ann.page(f"/assignments/{seat['id']}/corrections?item={first}")
    assert "\n她走了。</textarea>" in again and f"\n{was.reactions[0]}</textarea>" not in again
    cast.ben.review(REVISE)
    [address] = re.findall(r'action="([^"]*proposal=[^"]*)"', cast.editor.page(f"/items/{first}/edit"))
    chosen = chosen_proposal(cast.editor.member, Item.objects.get(pk=first), [address.rpartition("=")[2]])
    assert cast.editor.edit(turns[0], **chosen.values).status_code == 201
    now = Item.objects.get(pk=first).current
    assert (now.reactions, now.moves) == ([was.reactions[1], was.reactions[0], "她走了。"], ["ask", "act", "defer"])


def test_only_a_turn_has_the_problems_of_turns_and_says_what_a_discard_takes(cast):
    def offered(seat):
        page = cast.ann.page(f"/assignments/{seat['id']}")
        return page, dict(re.findall(r'data-key="(.)"><input type="checkbox" name="problems-\S+" value="(\w+)"', page))

    cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    page, plain = offered(seat)
    for problem in TURN_PROBLEMS:
        verdicts = verdicts_for(seat, REVISE | {"problems": [problem]})
        assert "Only a turn" in cast.ann.post(f"assignments/{seat['id']}/verdicts", verdicts=verdicts).text
    assert "later turns" not in page and plain["X"] == "other"
    cast.ann.judge(seat)
    add_episode(cast.project)
    seat = cast.ann.solve(cast.ann.take())
    page, keys = offered(seat)
    assert keys == plain | {"B": "broken_path", "L": "early_giveaway", "P": "wrong_skill"}
    assert [page.count(each) for each in ("takes the whole episode", "takes any later turns")] == [2, 2]
    cast.ann.judge(seat, REVISE | {"problems": list(TURN_PROBLEMS)})
