import pytest

from review.models import Review
from tests.support import rows
from tests.support.cast import PASS, REVISE


def test_a_proposal_keeps_only_what_differs_and_the_adjudicator_sees_it_as_a_diff(cast):
    cast.load(rows.single())
    proposal = {"story": rows.STORY, "question": " 林晓回来后会先去哪里找钥匙？", "answer": ["b"]}
    [done] = cast.ann.review(REVISE | {"proposal": proposal})["items"]
    assert done["proposal"] == {"question": "林晓回来后会先去哪里找钥匙？", "answer": ["B"]}
    cast.ben.review(PASS)
    seat = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))
    assert "<ins>回来后</ins>" in cast.adjudicator.page(f"/assignments/{seat['id']}")


def test_a_proposal_that_makes_no_item_is_refused_by_its_field(cast):
    [item] = cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    for verdict, proposal, field in [
        (REVISE, {"answer": ["A", "B"]}, "answer"),
        (REVISE, {"options": ["抽屉", ""]}, "options"),
        (REVISE, {"story": " "}, "story"),
        (REVISE, {"reference": "没有。"}, 0),
        (REVISE, "换个问法", 0),
        (PASS, {"question": "哪里？"}, 0),
    ]:
        sent = {item.pk: verdict | {"proposal": proposal}}
        reply = cast.ann.post(f"assignments/{seat['id']}/verdicts", verdicts=sent)
        assert reply.status_code == 400
        assert reply.json()["verdicts"][item.pk]["proposal"][field]


@pytest.mark.parametrize("verdict", ["revise", "pass"])
def test_on_the_page_an_empty_field_keeps_the_text_and_only_revise_proposes(cast, verdict):
    [item] = cast.load(rows.single())
    seat = cast.ann.solve(cast.ann.take())
    typed = {"verdict": verdict, "problems": "unclear_options", "note": "D 太牵强。"}
    typed |= {"proposed_question": "", "proposed_A": "", "proposed_D": "赵明的口袋"}
    cast.ann.browser.post(f"/assignments/{seat['id']}/verdicts", {f"{k}-{item.pk}": v for k, v in typed.items()})
    proposed = {"options": ["前台的抽屉", "茶水间的墙上", "仓库", "赵明的口袋"]}
    assert Review.objects.get().proposal == (proposed if verdict == "revise" else None)
