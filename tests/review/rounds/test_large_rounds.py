"""A story with more items than a round holds, and a family with very many."""

from contextlib import contextmanager
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from annotation.models import Item
from review.exercises import creating
from review.models import Answer, Assignment, Draft, ExerciseScenario
from review.rounds import queue
from sombench_core.triggers import drop_guards, install_guards
from tests.review.exercises.test_calibrations import calibrate
from tests.review.helpers import OTHER_STORY, bulk, items_of, open_key, skip, stored
from tests.support import rows
from tests.support.cast import PASS, REVISE

migration = import_module("review.migrations.0006_split_large_rounds")


def one_story(count):
    return [rows.single(question=f"第{number}问？") for number in range(count)]


def work_through(person, verdict=PASS, queue="reviews"):
    """The size of each round, and whether it was taken exposed."""
    done = []
    while seat := person.take(queue):
        seat = person.judge(seat if seat["stage"] == "inspect" else person.solve(seat), verdict)
        done.append((len(seat["items"]), stored(seat).exposed))
    return done


def statuses():
    return set(Item.objects.values_list("status", flat=True))


@pytest.mark.slow
def test_a_story_is_reviewed_and_adjudicated_a_hundred_items_at_a_time(cast):
    cast.load(*one_story(130))
    cast.ann.review()
    assert cast.ann.take() is not None  # as a last resort, since Ben alone can't fill two seats
    assert work_through(cast.ann) == [(30, True)]
    assert sorted(size for size, _exposed in work_through(cast.ben, REVISE)) == [30, 100]
    assert [exposed for _size, exposed in work_through(cast.adjudicator, queue="adjudications")] == [False, True]
    assert statuses() == {"verified"}


def test_a_later_round_of_a_story_goes_to_those_who_have_seen_none_of_its_keys(cast):
    cast.load(*one_story(103))
    carol, dan = cast.add("carol", "reviewer"), cast.add("dan", "reviewer")
    assert [work_through(each) for each in (cast.ann, cast.ben)] == [[(100, False)]] * 2
    assert [work_through(each) for each in (carol, dan)] == [[(3, False)]] * 2


def test_a_project_that_forbids_exposed_reviews_shows_the_rest_of_a_story_as_stuck(cast):
    cast.set(allow_exposed=False)
    cast.load(*one_story(103))
    assert [work_through(each) for each in (cast.ann, cast.ben)] == [[(100, False)]] * 2
    assert "saw a key in its family" in cast.lead.page("/p/som/queue")


def test_a_repaired_story_comes_back_in_rounds_of_a_hundred(cast):
    items = cast.load(*one_story(101))
    assert cast.lead.edit(items[0], story=OTHER_STORY).status_code == 201
    assert len(items_of(cast.ann.take())) == 100


@pytest.mark.parametrize("exposed", [False, True])
def test_someone_who_skips_a_round_gets_the_rest_of_its_story_last(cast, exposed):
    *large, other, seen = cast.load(
        *(
            row | {"family_id": "f"}
            for row in [*one_story(102), rows.single(story=OTHER_STORY), rows.single(story="丙")]
        )
    )
    bulk(cast, other, "priority", priority=-1)
    bulk(cast, seen, "hold")
    person = cast.add("both", "lead", "reviewer")
    if exposed:
        open_key(person, seen)
        cast.pause(cast.ann)
    first = person.take()
    skip(person, first)
    second = person.take()
    assert items_of(second) == {other.pk}
    skip(person, second)
    assert items_of(person.take()) == {item.pk for item in large} - items_of(first)


@pytest.mark.slow
def test_calibrations_and_audits_are_cut_into_rounds_and_a_large_story_is_no_catch(cast):
    items = cast.load(*one_story(101))
    assert "at most 100 items" in cast.lead.post("projects/som/catches", count=1).text
    work_through(cast.ann)
    work_through(cast.ben)
    assert cast.lead.post("projects/som/audits", size=101).status_code == 201
    auditors = [cast.add(name, "reviewer") for name in ("carol", "dan")]
    assert [work_through(each) for each in auditors] == [[(100, False)], [(1, False)]]
    assert calibrate(cast, items[0]).status_code == 201
    assert [size for size, _exposed in work_through(cast.ann)] == [100, 1]


def test_a_calibration_of_too_many_rounds_is_refused(cast):
    large = cast.load(*one_story(101))[0]
    others = cast.load(*(rows.single(story=f"故事{number}。") for number in range(29)))
    assert "these make 31 rounds" in calibrate(cast, large, *others).text
    assert not Item.objects.filter(held=True).exists()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="counts SQLite's steps")
@pytest.mark.slow
def test_an_exposed_persons_search_grows_no_faster_than_the_family(cast):
    def steps_with(count, name):
        records = [rows.single(story=name, question=f"第{number}问？", family_id=name) for number in range(count)]
        seen = cast.load(*records, *(row | {"story": f"{name}之后"} for row in records))[:count]
        Item.objects.exclude(family=seen[0].family_id).update(held=True)
        Item.objects.filter(scenario=seen[0].scenario_id).update(held=True)
        person = cast.add(name, "lead", "reviewer")
        person.get("projects/som/items", keys=True, limit=1000, q=seen[0].scenario_id)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        offered = queue.find_offers(person.member, "reviewer")
        connection.connection.set_progress_handler(None, 0)
        cast.pause(person)
        assert offered
        return len(steps)

    cast.pause(cast.ann)
    assert steps_with(400, "large") < 8 * steps_with(100, "small")


@contextmanager
def as_in_the_first_version(monkeypatch):
    """Rounds have no limit, until the upgrade at the end."""
    with monkeypatch.context() as patch:
        patch.setattr(queue, "MAX_ROUND_ITEMS", 10**6)
        patch.setattr(creating, "MAX_ROUND_ITEMS", 10**6)
        yield
    connection.check_constraints()
    drop_guards(plan=[migration])
    migration.split_review_rounds(apps, None)
    migration.split_exercises(apps, None)
    install_guards()


@pytest.mark.slow
def test_the_upgrade_splits_a_round_and_keeps_its_blind_answers(cast, monkeypatch):
    cast.load(*one_story(205))
    with as_in_the_first_version(monkeypatch):
        cast.ann.solve(cast.ann.take())
        cast.ben.take()
    answers = set(Answer.objects.values_list("pk", flat=True))
    assert "saw a key in its family" not in cast.lead.page("/p/som/queue")
    assert sorted(work_through(cast.ann)) == [(5, False), (100, False), (100, False)]
    assert set(Answer.objects.values_list("pk", flat=True)) == answers
    assert [exposed for _size, exposed in work_through(cast.ben)] == [False, True, True]
    assert statuses() == {"verified"}


def test_the_upgrade_keeps_what_was_typed_in_each_part_of_a_round(cast, monkeypatch):
    ids = sorted(item.pk for item in cast.load(*one_story(101)))
    with as_in_the_first_version(monkeypatch):
        seat = cast.ann.check(cast.ann.take())
        Draft.objects.create(assignment=stored(seat), stage="solve", fields={f"answer-{pk}": ["B"] for pk in ids})
    cast.ann.review()
    rest = cast.ann.take()
    assert (rest["stage"], stored(rest).draft.fields) == ("solve", {f"answer-{ids[-1]}": ["B"]})


def test_the_upgrade_leaves_a_round_that_someone_has_finished(cast, monkeypatch):
    cast.load(*one_story(101))
    with as_in_the_first_version(monkeypatch):
        cast.ann.review()
    assert (work_through(cast.ben), Assignment.objects.count(), statuses()) == ([(101, False)], 2, {"verified"})


@pytest.mark.slow
def test_the_upgrade_splits_a_calibration_that_nobody_has_answered(cast, monkeypatch):
    last = max(cast.load(*one_story(101)), key=lambda item: item.pk)
    with as_in_the_first_version(monkeypatch):
        calibrate(cast, last)
        seat = cast.ann.check(cast.ann.take())
        Draft.objects.create(assignment=stored(seat), stage="solve", fields={f"answer-{last.pk}": ["B"]})
    assert last.pk in items_of(seat)
    assert [size for size, _exposed in work_through(cast.ann)] == [100, 1]
    assert len({pk for each in ExerciseScenario.objects.all() for pk in each.revision_ids}) == 101
