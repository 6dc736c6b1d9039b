"""The lead's view of the queue."""

import re

import pytest
from django.utils.html import strip_tags

from tests.review.helpers import OTHER_STORY, bulk, family, open_key, skip
from tests.support import rows
from tests.support.cast import REVISE

TOO_SMALL, MAY_BE_TOO_SMALL = "The team is too small", "The team may be too small"


def queue(cast):
    """For each row of the page, its three cells as text."""
    table = re.findall(r"<tr><td>(.*?)</td><td>(.*?)</td><td>(.*?)</td></tr>", cast.lead.page("/p/som/queue"), re.S)
    return [tuple(" ".join(strip_tags(cell).split()) for cell in row) for row in table]


def waits_for(cast):
    [(_title, _count, text)] = queue(cast)
    return text


def test_only_a_lead_sees_the_queue(cast):
    people = (cast.lead, cast.ann, cast.adjudicator, cast.editor, cast.outsider)
    assert [person.browser.get("/p/som/queue").status_code for person in people] == [200, 403, 403, 403, 404]


def test_an_empty_queue_says_what_to_do_next(cast):
    cast.load(rows.single(), draft=True)
    bulk(cast, *cast.load(rows.multi()), "hold")
    assert "No round waits" in cast.lead.page("/p/som/queue")


def test_a_scenario_that_nobody_has_begun_names_who_can_take_it(cast):
    cast.load(rows.single(story=OTHER_STORY), rows.multi(story=OTHER_STORY))
    assert queue(cast) == [(OTHER_STORY, "2", "Free seats: 2 (Reviewer). Can take it: ann, ben")]


def test_an_open_round_names_its_holders_and_their_stages(cast):
    cast.load(rows.single())
    cast.ann.review()
    assert re.fullmatch(r"ann · Done [\d: -]+ Free seats: 1 \(Reviewer\). Can take it: ben", waits_for(cast))
    cast.ben.check(cast.ben.take())
    assert re.fullmatch(r"ann · Done [\d: -]+ben · Solve blind [\d: -]+", waits_for(cast))


def test_a_dispute_waits_for_the_adjudicator(cast):
    cast.load(rows.single())
    cast.ann.review()
    cast.ben.review(REVISE)
    assert waits_for(cast) == "Free seats: 1 (Adjudicator). Can take it: adjudicator"


def test_exposed_people_are_named_apart(cast):
    family(cast)
    cast.ann.review()
    cast.ben.review()
    cast.add("cai", "reviewer")
    assert re.search(r"Can take it: cai Exposed.*: ann, ben$", waits_for(cast))


def test_someone_who_gave_up_their_seat_for_a_key_is_not_waited_for(cast):
    lin = cast.add("lin", "lead", "reviewer")
    [item] = cast.load(rows.single())
    lin.take()
    assert "lin ·" in waits_for(cast)
    open_key(lin, item)
    assert waits_for(cast) == "Free seats: 2 (Reviewer). Can take it: ann, ben"


def test_an_idle_seat_is_shown_as_free_but_not_as_stuck(cast):
    cast.load(rows.single())
    cast.ann.review()
    cast.expire(cast.ben.take())
    assert "Free seats: 1" in waits_for(cast)
    assert "Stuck" not in waits_for(cast)


@pytest.mark.parametrize("cause", ["a skip", "a pause", "forbidden exposure"])
def test_a_round_that_too_few_may_take_is_stuck_until_someone_joins(cast, cause):
    family(cast)
    cast.ann.review()
    cast.ben.review()
    cast.add("cai", "reviewer").review()
    cast.pause(cast.ann)
    assert "Stuck" not in waits_for(cast)
    if cause == "a skip":
        skip(cast.ben, cast.ben.take())
    elif cause == "a pause":
        cast.pause(cast.ben)
    else:
        cast.set(allow_exposed=False)
    assert "Stuck" in waits_for(cast)
    cast.add("dan", "reviewer")
    assert "Stuck" not in waits_for(cast)


def test_stuck_rounds_come_first(cast):
    urgent, _stuck = cast.load(rows.single(), rows.single(story=OTHER_STORY))
    bulk(cast, urgent, "hold")
    skip(cast.ann, cast.ann.take())
    bulk(cast, urgent, "unhold")
    bulk(cast, urgent, "priority", priority=5)
    cast.ann.take()
    assert ["Stuck" in text for _title, _count, text in queue(cast)] == [True, False]


@pytest.mark.parametrize("which", [min, max])
def test_the_page_puts_a_scenario_where_its_most_urgent_item_puts_it_in_the_queue(cast, which):
    pair = cast.load(rows.single(story=OTHER_STORY), rows.multi(story=OTHER_STORY))
    bulk(cast, *cast.load(rows.single()), "priority", priority=1)
    bulk(cast, which(pair, key=lambda item: item.pk), "priority", priority=2)
    assert (queue(cast)[0][0], cast.ann.take()["scenario"]["story"]) == (f"{OTHER_STORY} Priority 2", OTHER_STORY)


def test_an_items_page_says_whom_its_own_round_waits_for(cast):
    [begun] = cast.load(rows.single())
    cast.ann.take()
    [later] = cast.load(rows.multi())
    assert "Free seats: 1" in cast.lead.page(f"/items/{begun.pk}")
    assert "Free seats: 2" in cast.lead.page(f"/items/{later.pk}")


@pytest.mark.parametrize("page", ["/p/som", "/p/som/queue"])
@pytest.mark.parametrize("away", ["ben", "adjudicator"])
def test_the_lead_is_told_when_there_are_not_two_reviewers_and_an_adjudicator(cast, away, page):
    cast.load(rows.single())
    assert "too small" not in cast.lead.page(page)
    cast.pause(getattr(cast, away))
    assert TOO_SMALL in cast.lead.page(page)


def test_one_person_cannot_be_both_the_second_reviewer_and_the_adjudicator(cast):
    cast.add("dan", "reviewer", "adjudicator")
    cast.pause(cast.adjudicator)
    assert "too small" not in cast.lead.page("/p/som/queue")
    cast.pause(cast.ben)
    assert TOO_SMALL in cast.lead.page("/p/som/queue")


def test_an_author_of_pending_items_does_not_make_up_the_team(cast):
    lin = cast.add("lin", "lead", "reviewer")
    cast.pause(cast.ben)
    [item] = cast.load(rows.single(), by=lin)
    assert re.search(f"{MAY_BE_TOO_SMALL}.* so of lin\\.", cast.lead.page("/p/som/queue"))
    cast.lead.post(f"items/{item.pk}/discard", note="重复。")
    assert "too small" not in cast.lead.page("/p/som/queue")


def test_a_raised_priority_is_marked_and_listed_before_begun_rounds_as_it_is_handed_out(cast):
    cast.load(rows.single())
    cast.ann.review()
    raised, _sibling = cast.load(rows.single(story=OTHER_STORY), rows.multi(story=OTHER_STORY))
    bulk(cast, raised, "priority", priority=50)
    first, second = (title for title, _count, _text in queue(cast))
    assert (first, "Priority" in second) == (f"{OTHER_STORY} Priority 50", False)
    assert [wait["priority"] for wait in cast.lead.get("projects/som/queue").json()["results"]] == [50, 0]
    assert cast.ben.take()["scenario"]["story"] == OTHER_STORY
