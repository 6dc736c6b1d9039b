import pytest

from review.models import Outcome, Review
from tests.review.helpers import counted, open_key, skip, stored
from tests.support import rows
from tests.support.cast import DISCARD, REVISE, answers_for, status_of


@pytest.fixture
def item(cast):
    return cast.load(rows.single())[0]


@pytest.fixture
def cai(cast):
    return cast.add("cai", "reviewer")


def test_a_seat_can_be_taken_over_only_after_the_set_time(cast, item, cai):
    seat = cast.ann.take()
    cast.ben.take()
    assert cai.take() is None
    cast.expire(seat)
    cast.set(lease_minutes=cast.project.lease_minutes + 5)
    assert cai.take() is None
    cast.set(lease_minutes=cast.project.lease_minutes - 5)
    assert cai.take()
    assert cast.ann.get(f"assignments/{seat['id']}").json()["state"] == "taken_over"


@pytest.mark.parametrize("sign_of_life", ["asking for work", "submitting a stage"])
def test_working_renews_the_lease(cast, item, cai, sign_of_life):
    seat = cast.ann.take()
    cast.ben.take()
    cast.expire(seat)
    renewed = cast.ann.take() if sign_of_life == "asking for work" else cast.ann.check(seat)
    assert renewed["id"] == seat["id"]
    assert cai.take() is None


def test_a_finished_seat_never_lapses(cast, item, cai):
    cast.expire(cast.ann.review())
    cast.ben.take()
    assert cai.take() is None


def test_a_paused_persons_seat_is_free_at_once(cast, item, cai):
    seat = cast.ann.take()
    cast.ben.take()
    cast.pause(cast.ann)
    assert (
        cast.ann.post(f"assignments/{seat['id']}/scenario-check", coherent=True, boundaries_clear=True).status_code
        == 403
    )
    assert cai.take()


def test_an_empty_seat_is_filled_before_an_idle_one_is_taken_over(cast, item):
    seat = cast.ann.take()
    cast.expire(seat)
    cast.ben.take()
    assert stored(seat).state == "open"


def test_a_seat_given_up_for_a_key_is_filled_before_an_idle_one_is_taken_over(cast, item):
    lin = cast.add("lin", "lead", "reviewer")
    idle, given_up = cast.ann.take(), lin.take()
    cast.expire(idle)
    open_key(lin, item)
    assert cast.ben.take()
    assert (stored(idle).state, stored(given_up).state) == ("open", "saw_key")


def test_a_late_review_counts_if_nobody_took_the_seat(cast, item):
    seat = cast.ann.solve(cast.ann.take())
    cast.ben.review()
    cast.expire(seat)
    cast.ann.judge(seat)
    assert (status_of(item), counted(item)) == ("verified", {"ann", "ben"})


@pytest.mark.parametrize("successor_finishes_first", [False, True])
def test_a_late_review_is_kept_uncounted_if_someone_took_the_seat(cast, item, cai, successor_finishes_first):
    seat = cast.ann.take()
    cast.ben.review()
    cast.expire(seat)
    cai.take()
    if successor_finishes_first:
        cai.review()
    cast.ann.judge(cast.ann.solve(seat), DISCARD)
    if not successor_finishes_first:
        assert status_of(item) == "in_review"
        cai.review()
    assert (status_of(item), counted(item)) == ("verified", {"ben", "cai"})
    assert Review.objects.get(answer__assignment=seat["id"]).verdict == "discard"


@pytest.mark.parametrize("successor", ["skips", "opens the key"])
def test_a_late_review_counts_if_the_seat_has_come_free_again(cast, item, successor):
    lin = cast.add("lin", "lead", "reviewer")
    seat = cast.ann.solve(cast.ann.take())
    cast.ben.review()
    cast.expire(seat)
    taken = lin.take()
    skip(lin, taken) if successor == "skips" else open_key(lin, item)
    cast.ann.judge(seat)
    assert status_of(item) == "verified"
    assert counted(item) == {"ann", "ben"}


def test_an_adjudicators_seat_is_a_lease_too(cast, item):
    cast.ann.review()
    cast.ben.review(REVISE)
    seat = cast.adjudicator.solve(cast.adjudicator.take("adjudications"))
    cast.expire(seat)
    cast.add("dan", "adjudicator").adjudicate(REVISE)
    cast.adjudicator.judge(seat)
    assert (status_of(item), counted(item)) == ("needs_revision", {"ann", "ben", "dan"})


@pytest.mark.parametrize("stage", ["scenario", "solve"])
def test_skipping_frees_the_seat_keeps_the_reason_and_is_final(cast, item, cai, stage):
    seat = cast.ann.take() if stage == "scenario" else cast.ann.check(cast.ann.take())
    cast.ben.take()
    assert skip(cast.ann, seat)["state"] == "skipped"
    assert stored(seat).skip_reason == "不熟悉这个话题。"
    assert cast.ann.take() is None
    assert cast.ann.post(f"assignments/{seat['id']}/answers", answers=answers_for(seat)).status_code == 409
    assert cai.take()


@pytest.mark.parametrize("body", [{}, {"reason": "  "}])
def test_a_skip_needs_a_reason(cast, item, body):
    seat = cast.ann.take()
    response = cast.ann.post(f"assignments/{seat['id']}/skip", **body)
    assert (response.status_code, list(response.json())) == (400, ["reason"])
    assert stored(seat).state == "open"


def test_nobody_skips_a_round_once_they_have_seen_its_key(cast, item):
    seat = cast.ann.solve(cast.ann.take(), right=False)
    assert cast.ann.post(f"assignments/{seat['id']}/skip", reason="答错了。").status_code == 409
    assert stored(seat).state == "open"


def test_an_abandoned_miss_sends_that_item_alone_to_adjudication(cast, cai):
    missed, solved = cast.load(rows.single(), rows.multi())
    seat = cast.ann.check(cast.ann.take())
    cast.ann.step(seat, "answers", answers=answers_for(seat) | {missed.pk: ["D"]})
    cast.expire(seat)
    cast.ben.review()
    cai.review()
    assert (status_of(missed), status_of(solved)) == ("in_adjudication", "verified")
    assert Outcome.objects.get(revision__item=missed).reason == "abandoned_miss"


def test_a_miss_made_after_the_seat_was_lost_sends_nothing_to_adjudication(cast, item, cai):
    seat = cast.ann.take()
    cast.ben.review()
    cast.expire(seat)
    cai.take()
    cast.ann.solve(seat, right=False)
    cai.review()
    assert status_of(item) == "verified"
