from tests.review.figures.conftest import tables
from tests.support.episodes import add_episode


def test_a_turn_after_an_edited_one_is_no_first_pass_though_its_review_was_voided(cast):
    turns = add_episode(cast.project)
    cast.ann.review()
    cast.ben.review()
    assert cast.lead.post(f"projects/som/members/{cast.ben.member.pk}/void", reason="乱答。").status_code == 200
    assert cast.lead.edit(turns[2], event="吴阿姨打来电话。").status_code == 201
    for name in ("cat", "dan"):
        cast.add(name, "reviewer").review()
    [overall] = tables(cast.lead, "problems")["overall"]
    assert (overall["decided"], overall["first_pass"], cast.funnel()["first_pass"]) == (4, 2, 2)
