import pytest

from review.models import ExerciseScenario
from tests.blindness.world import seen_by
from tests.support import rows
from tests.support.cast import PASS, REVISE, status_of


def verify(cast, count):
    return cast.verified(*(rows.single(story=f"故事{number}。") for number in range(count)))


def draw(cast, size, **more):
    return f"projects/som/audits/{cast.lead.post('projects/som/audits', size=size, **more).json()['id']}"


def figures(cast, path):
    return cast.lead.get(path).json()["tables"]["audits"][0]


@pytest.mark.slow
def test_an_audit_goes_to_a_fresh_reviewer_and_gives_a_rate_with_its_interval(cast):
    items = verify(cast, 6)
    path = draw(cast, 5)
    assert (cast.ann.take(), cast.adjudicator.take("adjudications")) == (None, None)
    assert (figures(cast, path)["nobody_fresh"], figures(cast, path)["rate"]) == (5, None)
    carol, dan = cast.add("carol", "reviewer"), cast.add("dan", "reviewer", scripted=True)
    flagged = carol.review(REVISE | {"note": "抽检意见"}, right=False)
    assert flagged["purpose"] == "review"
    while dan.take():
        dan.review()
    assert carol.take() is None
    found = figures(cast, path)
    names = ("population", "sampled", "audited", "flagged", "key_faults", "missed_blind", "scripted")
    assert [found[name] for name in names] == [6, 5, 5, 1, 1, 1, 4]
    # Wilson's interval for 1 of 5.
    assert [found["rate"], found["rate_low"], found["rate_high"]] == pytest.approx([0.2, 0.0362, 0.6245], abs=1e-4)
    assert {status_of(item) for item in items} == {"verified"}

    item_id = flagged["items"][0]["id"]
    history = cast.lead.page(f"/items/{item_id}")
    assert "抽检意见" in history and "An audit, which verifies nothing" in history
    assert [cast.lead.post(f"{path}/reopen").json()["reopened"] for _twice in range(2)] == [1, 0]
    assert [item.pk for item in items if status_of(item) == "in_review"] == [item_id]
    assert figures(cast, path)["flagged"] == 1


def test_a_seed_gives_the_same_sample_and_one_audit_is_open_at_a_time(cast):
    assert cast.lead.post("projects/som/audits", size=1).status_code == 409
    verify(cast, 6)
    assert [cast.lead.post("projects/som/audits", size=size).status_code for size in (0, 7)] == [400, 400]
    samples = []
    for seed in (3, 3, 4):
        path = draw(cast, 3, seed=seed)
        assert cast.lead.post("projects/som/audits", size=1).status_code == 409
        drawn = ExerciseScenario.objects.filter(exercise=path.rpartition("/")[2]).order_by("position")
        samples.append([each.revision_ids for each in drawn])
        cast.lead.post(f"{path}/close")
    assert samples[0] == samples[1] != samples[2]
    assert cast.add("carol", "reviewer").take() is None


def test_an_item_audited_twice_counts_once_and_a_voided_audit_goes_to_someone_else(cast):
    verify(cast, 1)
    path = draw(cast, 1)
    carol, dan = cast.add("carol", "reviewer"), cast.add("dan", "reviewer")
    idle = carol.solve(carol.take())
    assert dan.take() is None
    cast.expire(idle)
    dan.review(PASS)
    carol.judge(idle, REVISE)
    assert (figures(cast, path)["audited"], figures(cast, path)["flagged"]) == (1, 0)
    for person in (carol, dan):
        cast.lead.post(f"projects/som/members/{person.member.pk}/void", reason="不认真。")
    assert figures(cast, path)["audited"] == 0
    assert cast.add("eve", "reviewer").take()


def test_a_lead_who_reviews_gets_the_auditors_notes_only_on_asking(cast):
    [item] = verify(cast, 1)
    path = draw(cast, 1)
    cast.add("carol", "reviewer").review(REVISE | {"note": "应该选B"})
    pat = cast.add("pat", "lead", "reviewer")
    assert "应该选B" not in pat.get(path).text + pat.page(path.replace("projects/", "/p/"))
    pat.post(f"{path}/reopen")
    assert seen_by(pat) == set()
    assert "应该选B" in pat.get(path, keys="true").text
    assert seen_by(pat) == {item.current_id}
