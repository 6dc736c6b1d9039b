import pytest

from review.rounds import queue
from tests.review.helpers import OTHER_STORY, bulk, family, items_of, last_active, open_key, skip, stored
from tests.support import rows
from tests.support.cast import REVISE, answers_for, status_of


@pytest.fixture
def lin(cast):
    return cast.add("lin", "lead", "reviewer")


def test_after_the_first_review_a_second_person_is_offered_the_round_and_the_first_never_again(cast):
    cast.load(rows.single())
    first = cast.ann.review()
    assert cast.ann.take() is None
    assert stored(cast.ben.take()).round == stored(first).round


def test_a_round_has_two_seats_for_reviewers_and_one_for_an_adjudicator(cast):
    cast.load(rows.single())
    assert cast.ann.take() and cast.ben.take()
    assert cast.add("cai", "reviewer").take() is None
    cast.ann.review()
    cast.ben.review(REVISE)
    assert cast.adjudicator.take("adjudications")
    assert cast.add("dan", "adjudicator").take("adjudications") is None


def test_asking_again_returns_the_open_seat(cast):
    cast.load(rows.single(), rows.single(story=OTHER_STORY))
    assert cast.ann.take()["id"] == cast.ann.take()["id"]


def test_a_second_click_gets_the_seat_that_the_first_took_while_it_searched(cast, monkeypatch):
    cast.load(rows.single())
    search, first_click = queue.find_offers, []

    def overtaken(member, role):
        monkeypatch.setattr(queue, "find_offers", search)
        first_click.append(cast.ann.take())
        return search(member, role)

    monkeypatch.setattr(queue, "find_offers", overtaken)
    assert cast.ann.take() == first_click[0] is not None


@pytest.mark.parametrize("took_part", ["reviewed", "skipped"])
def test_nobody_adjudicates_a_round_in_which_they_had_a_reviewers_seat(cast, took_part):
    dan = cast.add("dan", "reviewer", "adjudicator")
    [item] = cast.load(rows.single())
    if took_part == "skipped":
        skip(dan, dan.take())
    (dan if took_part == "reviewed" else cast.ann).review()
    cast.ben.review(REVISE)
    cast.pause(cast.adjudicator)
    assert status_of(item) == "in_adjudication"
    assert dan.take("adjudications") is None


def test_nobody_holds_two_open_seats_in_one_family(cast):
    dan = cast.add("dan", "reviewer", "adjudicator")
    _original, variant = family(cast)
    cast.ann.review()
    cast.ben.review(REVISE)
    adjudication = dan.take("adjudications")
    assert dan.take() is None
    skip(dan, adjudication)
    assert items_of(dan.take()) == {variant.pk}


@pytest.mark.parametrize("round_is_open", [False, True])
@pytest.mark.parametrize("how", ["wrote", "imported", "edited"])
def test_an_author_of_any_revision_of_one_item_never_gets_its_round(cast, lin, how, round_is_open):
    if how == "wrote":
        assert lin.post("projects/som/items", **rows.single()).status_code == 201
    else:
        cast.load(rows.single(), by=lin if how == "imported" else None)
    item = cast.project.items.get()
    if how == "edited":
        assert lin.edit(item, rationale="她没看见。").status_code == 201
    assert cast.lead.edit(item, rationale="她已经走了。").status_code == 201
    cast.load(rows.multi())
    if round_is_open:
        cast.ann.take()
    cast.pause(cast.ann)
    cast.pause(cast.ben)
    assert lin.take() is None
    assert len(items_of(cast.add("cai", "reviewer").take())) == 2


def test_an_author_never_adjudicates_their_item(cast):
    author = cast.add("author", "lead", "adjudicator")
    cast.load(rows.single(), by=author)
    cast.ann.review()
    cast.ben.review(REVISE)
    cast.pause(cast.adjudicator)
    assert author.take("adjudications") is None


@pytest.mark.parametrize("round_is_open", [False, True])
def test_someone_who_saw_one_key_of_a_round_never_gets_it(cast, lin, round_is_open):
    item, _sibling = cast.load(rows.single(), rows.multi())
    if round_is_open:
        cast.ann.take()
    open_key(lin, item)
    cast.pause(cast.ben)
    assert lin.take() is None


def test_a_list_without_keys_costs_no_seat(cast, lin):
    cast.load(rows.single())
    assert "answer" not in lin.get("projects/som/items").json()["results"][0]
    assert stored(lin.review()).exposed is False


@pytest.mark.parametrize("seen", ["an earlier revision", "a sibling", "a variant"])
def test_someone_who_saw_another_key_in_the_family_is_a_last_resort_and_is_marked(cast, lin, seen):
    [item] = cast.load(rows.single(family_id="f"))
    if seen == "an earlier revision":
        open_key(lin, item)
        cast.lead.edit(item, answer=["B"])
    else:
        fields = {} if seen == "a sibling" else {"story": OTHER_STORY, "family_id": item.family_id}
        open_key(lin, *cast.load(rows.multi(**fields), draft=True))
    assert lin.take() is None
    cast.pause(cast.ben)
    assert [stored(person.review()).exposed for person in (lin, cast.ann)] == [True, False]
    assert status_of(item) == "verified"


def test_an_exposed_person_is_offered_unexposed_rounds_first_whatever_the_priority(cast):
    original, variant = family(cast)
    [unrelated] = cast.load(rows.single(story=OTHER_STORY))
    bulk(cast, unrelated, "priority", priority=-1)
    order = [items_of(cast.ann.review()) for _round in range(3)]
    assert order == [{original.pk}, {unrelated.pk}, {variant.pk}]


def test_exposed_people_leave_a_seat_for_each_unexposed_active_member(cast):
    _original, variant = family(cast)
    cast.ann.review()
    cast.ben.review()
    cai = cast.add("cai", "reviewer")
    assert items_of(cast.ann.take()) == {variant.pk}
    assert cast.ben.take() is None
    assert items_of(cai.take()) == {variant.pk}


@pytest.mark.parametrize("absence", ["paused", "idle for 49 hours", "idle beyond the setting", "skipped it"])
def test_one_absentee_stalls_nothing(cast, absence):
    _original, variant = family(cast)
    cast.ann.review()
    cast.ben.review()
    cai = cast.add("cai", "reviewer")
    cast.ann.review()
    last_active(cai, hours_ago=47)
    assert cast.ben.take() is None
    if absence == "paused":
        cast.pause(cai)
    elif absence == "idle for 49 hours":
        last_active(cai, hours_ago=49)
    elif absence == "idle beyond the setting":
        cast.set(active_hours=46)
    else:
        skip(cai, cai.take())
    cast.ben.review()
    assert status_of(variant) == "verified"


def test_working_makes_an_absentee_active_again(cast):
    cai = cast.add("cai", "reviewer")
    cast.load(rows.single(story=OTHER_STORY))
    seat = cai.take()
    cast.ann.review()
    family(cast)
    cast.ann.review()
    cast.ben.review()
    cast.ann.review()
    last_active(cai, hours_ago=49)
    cai.check(seat)
    assert cast.ben.take() is None


@pytest.mark.parametrize("before_answering", [True, False])
def test_the_exposed_mark_is_decided_when_the_blind_answers_arrive(cast, lin, before_answering):
    _original, variant = family(cast)
    seat = lin.check(lin.take())
    if before_answering:
        open_key(lin, variant)
    seat = lin.solve(seat)
    open_key(lin, variant)
    assert stored(lin.judge(seat)).exposed is before_answering


def test_a_release_counts_exposed_reviews(cast):
    family(cast)
    for person in (cast.ann, cast.ben, cast.ann, cast.ben):
        person.review()
    manifest = cast.lead.post("projects/som/releases", version="1").json()["manifest"]
    assert manifest["reviews"] == {"total": 4, "exposed": 2, "scripted": 0}


def test_a_project_can_forbid_exposed_reviews(cast):
    cast.set(allow_exposed=False)
    _original, variant = family(cast)
    cast.ann.review()
    cast.ben.review()
    assert cast.ann.take() is None
    assert items_of(cast.add("cai", "reviewer").take()) == {variant.pk}


@pytest.mark.parametrize("key", ["in the round", "in the family, where exposure is forbidden"])
def test_opening_a_key_while_solving_gives_up_the_seat(cast, lin, key):
    cast.set(allow_exposed=key == "in the round")
    original, variant = family(cast)
    seat = lin.check(lin.take())
    cast.ann.take()
    open_key(lin, original if key == "in the round" else variant)
    assert lin.get(f"assignments/{seat['id']}").json()["state"] == "saw_key"
    assert items_of(cast.ben.take()) == {original.pk}
    assert lin.post(f"assignments/{seat['id']}/answers", answers=answers_for(seat)).status_code == 409
    assert not stored(seat).answers.exists()


def test_opening_a_key_after_the_blind_answers_keeps_the_seat(cast, lin):
    [item] = cast.load(rows.single())
    seat = lin.solve(lin.take())
    open_key(lin, item)
    lin.judge(seat)
    cast.ann.review()
    assert status_of(item) == "verified"


def test_only_an_unpaused_member_with_the_role_gets_a_seat(cast):
    cast.load(rows.single())
    cast.pause(cast.ben)
    people = (cast.lead, cast.editor, cast.adjudicator, cast.ben, cast.outsider, cast.ann)
    assert [person.post("projects/som/reviews/next").status_code for person in people] == [403] * 4 + [404, 200]
