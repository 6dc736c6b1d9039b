"""Someone who takes seats and also leads or edits: lists without keys, and the warning before one opens."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from review.models import Answer
from tests.blindness.world import KEYS, OF_OTHERS, marks_in, parts_of, seen_by
from tests.support import rows
from tests.support.cast import answers_for

WARNING = "Open this key?"
SEAT_WARNING = "Opening the key gives up your seat."
KEYLESS_FIELDS = {"id", "revision", "scenario_id", "story", "type", "question", "options", "language", "perspective"}
KEYLESS_FIELDS |= {"length", "status", "batch", "priority", "held"}


@pytest.fixture
def pat(cast):
    return cast.add("pat", "lead", "reviewer")


@pytest.fixture
def item(cast):
    return cast.load(rows.single(rationale="她没有看见zqrationale-1x", paradigm="1.1.1", variant="surface"))[0]


def open_key(person, path):
    return person.browser.post(path, {"open_key": "1"}, follow=True).text


@pytest.mark.parametrize("page", ["", "/edit"])
def test_a_warning_comes_before_the_key_and_only_once(pat, item, page):
    path = f"/items/{item.pk}{page}"
    warning = pat.page(path)
    assert WARNING in warning
    assert SEAT_WARNING not in warning
    assert (marks_in(warning), seen_by(pat)) == (set(), set())
    assert marks_in(open_key(pat, path))
    assert seen_by(pat) == {item.current_id}
    assert WARNING not in pat.page(path)


def test_a_lead_who_takes_no_seats_gets_no_warning(cast, item):
    assert marks_in(cast.lead.page(f"/items/{item.pk}"))
    assert seen_by(cast.lead) == {item.current_id}


def test_whoever_opened_a_key_is_not_offered_its_round(cast, pat, item):
    open_key(pat, f"/items/{item.pk}")
    assert pat.take() is None
    assert cast.ann.take()


@pytest.mark.parametrize("by", ["page", "api"])
def test_opening_a_key_that_one_is_solving_gives_up_the_seat(cast, pat, item, by):
    seat = pat.check(pat.take())
    assert cast.ann.take()
    assert cast.ben.take() is None
    assert SEAT_WARNING in pat.page(f"/items/{item.pk}")
    if by == "page":
        open_key(pat, f"/items/{item.pk}")
    else:
        assert pat.get(f"items/{item.pk}", keys="true").json()["answer"] == ["A"]
    assert pat.post(f"assignments/{seat['id']}/answers", answers=answers_for(seat)).status_code == 409
    assert not Answer.objects.exists()
    assert cast.ben.take()


def test_stopping_at_the_warning_keeps_the_seat(pat, item):
    seat = pat.check(pat.take())
    pat.page(f"/items/{item.pk}")
    assert pat.solve(seat)["stage"] == "inspect"


def test_a_list_holds_only_the_fields_that_give_nothing_away(pat, item):
    [row] = pat.get("projects/som/items").json()["results"]
    assert set(row) == set(pat.get(f"items/{item.pk}").json()) == KEYLESS_FIELDS
    assert item.pk in pat.page("/p/som/items")
    assert seen_by(pat) == set()


@pytest.mark.parametrize(("word", "found"), [("没有看见", False), ("找钥匙", True)])
def test_a_search_reads_the_question_but_not_the_rationale(cast, pat, item, word, found):
    for person, expected in ((pat, found), (cast.lead, True)):
        assert bool(person.get("projects/som/items", q=word).json()["results"]) == expected
        assert (item.pk in person.page(f"/p/som/items?q={word}")) == expected


@pytest.mark.parametrize(("name", "other"), [("paradigm", "2.3.2"), ("variant", "power")])
def test_a_filter_on_the_key_is_refused_by_the_api_and_ignored_by_the_page(cast, pat, item, name, other):
    refused = pat.get("projects/som/items", **{name: other})
    assert (refused.status_code, set(refused.json())) == (400, {name})
    assert pat.post("projects/som/items/bulk", action="hold", filter={name: other}).status_code == 400
    assert item.pk in pat.page(f"/p/som/items?{name}={other}")
    assert item.pk not in cast.lead.page(f"/p/som/items?{name}={other}")


def test_a_lead_reads_the_other_review_only_after_giving_their_own_verdict(world, pat):
    path = f"/items/{world.fresh['open'].pk}"
    seat = world.seat(pat, 3)
    before = open_key(pat, path)
    assert "rationale" in parts_of(marks_in(before))
    assert not parts_of(marks_in(before)) & OF_OTHERS
    pat.judge(seat)
    assert parts_of(marks_in(pat.page(path))) >= OF_OTHERS


def test_a_finished_reviewer_still_sees_nothing_of_the_other_review(world, cast):
    seat = cast.ben.judge(world.seat(cast.ben, 3))
    shown = cast.ben.page(f"/assignments/{seat['id']}") + cast.ben.get(f"assignments/{seat['id']}").text
    assert "rationale" in parts_of(marks_in(shown))
    assert not parts_of(marks_in(shown)) & OF_OTHERS


def test_an_adjudicator_is_not_told_who_wrote_the_reviews(world, cast):
    seat = world.seat(cast.adjudicator, 3, "adjudications")
    reviews = [review for item in seat["items"] for review in item["reviews"]]
    assert len(reviews) == 8
    names = {name for each in (cast.ann, cast.ben) for name in (each.user.username, each.member.pseudonym)}
    assert not names & {str(value) for review in reviews for value in review.values()}


@pytest.mark.parametrize("guess", ["A", "B"])
def test_trying_a_guess_at_a_key_in_a_checked_import_counts_as_seeing_it(pat, item, guess):
    file = SimpleUploadedFile("guess.jsonl", rows.jsonl([rows.single(answer=[guess])]))
    reply = pat.api.post("/api/v1/projects/som/imports", {"files": [file], "dry_run": True}, format="multipart")
    assert reply.json()["unchanged"] == (guess == "A")
    assert seen_by(pat) == {item.current_id}


@pytest.mark.parametrize("miss", [{"paradigm": "2"}, {"variant": "original"}])
def test_asking_for_keys_does_not_let_one_rule_out_a_paradigm_or_variant_unrecorded(pat, item, miss):
    assert pat.get("projects/som/items", keys="true", **miss).status_code == 400 or seen_by(pat)


def test_freezing_by_paradigm_does_not_tell_the_paradigm_of_what_waits_unrecorded(cast, pat):
    cast.verified(rows.single(story="另一个故事。", paradigm=KEYS["paradigm"]))
    [waiting] = cast.load(rows.single(paradigm=KEYS["paradigm"]))
    reply = pat.post("projects/som/releases", version="1.0", paradigm=KEYS["paradigm"])
    assert reply.json()["manifest"]["funnel"]["pending"] == 1
    assert waiting.current_id in seen_by(pat)


def test_where_exposed_reviews_are_forbidden_the_warning_says_that_a_siblings_key_costs_the_seat(cast, pat, item):
    cast.set(allow_exposed=False)
    seat = pat.take()
    [sibling] = cast.load(rows.multi(variant="surface"))
    warning = pat.page(f"/items/{sibling.pk}")
    open_key(pat, f"/items/{sibling.pk}")
    assert pat.get(f"assignments/{seat['id']}").json()["state"] == "saw_key"
    assert SEAT_WARNING in warning
