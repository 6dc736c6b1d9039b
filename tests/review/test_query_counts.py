"""No step of a review makes more queries for a larger round or a larger bank."""

from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from review.rounds.seats import open_seat
from tests.review.helpers import bulk, stored
from tests.support import rows
from tests.support.cast import PASS, REVISE, answers_for, status_of, verdicts_for
from tests.support.episodes import add_episode

PARADIGMS = ("1.1.1", "1.1.2", "1.2.1")


def cost_of(request):
    with CaptureQueriesContext(connection) as queries:
        response = request()
    assert response.status_code == 200, response.text
    return len(queries)


def api_steps(person, queue, verdict):
    costs = {"next": cost_of(lambda: person.post(f"projects/som/{queue}s/next"))}
    seat = person.take(f"{queue}s")
    url = f"assignments/{seat['id']}"
    bodies = {
        "scenario-check": lambda: {"coherent": True, "boundaries_clear": True},
        "answers": lambda: {"answers": answers_for(seat)},
        "verdicts": lambda: {"verdicts": verdicts_for(person.get(url).json(), verdict)},
    }
    for path, make in bodies.items():
        body = make()
        for attempt in ("", " again"):
            costs[path + attempt] = cost_of(lambda path=path, body=body: person.post(f"{url}/{path}", **body))
        costs[f"read after {path}"] = cost_of(lambda: person.get(url))
    return costs


def page_steps(person, queue, verdict):
    def post(url, form=None):
        return cost_of(lambda: person.browser.post(url, form, headers={"HX-Request": "true"}))

    costs = {"next": post(f"/p/som/{queue}s/next")}
    seat = {"id": open_seat(person.member, person.member.roles[0]).pk}
    url, answers = f"/assignments/{seat['id']}", answers_for(seat)
    said = verdict | {"matched": "yes"}
    forms = {
        "scenario-check": {"coherent": "yes", "boundaries_clear": "yes"},
        "answers": {f"answer-{item}": given for item, given in answers.items()},
        "verdicts": {f"{name}-{item}": value for item in answers for name, value in said.items()} | {"stop": "1"},
    }
    for path, form in forms.items():
        costs[path] = post(f"{url}/{path}", form)
        costs[f"read after {path}"] = cost_of(lambda: person.browser.get(url))
    assert stored(seat).state == "done"
    return costs


def costs_of_a_disputed_round(cast, steps, records):
    items = cast.load(*records)
    bulk(cast, items[0], "priority", priority=1)
    costs = [
        steps(cast.ann, "review", PASS),
        steps(cast.ben, "review", REVISE),
        steps(cast.adjudicator, "adjudication", PASS),
    ]
    assert {status_of(item) for item in items} == {"verified"}
    return costs


def filler(count, name):
    return [rows.single(story=f"{name}{number}：{rows.STORY}") for number in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("steps", [api_steps, page_steps])
def test_no_step_makes_more_queries_for_a_larger_round_in_a_larger_bank(cast, steps):
    # The first requests also make tokens and sessions.
    costs_of_a_disputed_round(cast, steps, filler(1, "甲"))
    small = costs_of_a_disputed_round(cast, steps, [rows.single(story="乙", paradigm=PARADIGMS[0])])
    cast.verified(*filler(3, "丙"))
    cast.load(*filler(60, "丁"))
    for number in range(5):
        cast.add(f"reviewer{number}", "reviewer")
    large = [row | {"question": row["question"] + code} for code in PARADIGMS for row in rows.scenario(paradigm=code)]
    assert costs_of_a_disputed_round(cast, steps, large) == small


def test_a_turn_makes_fewer_queries_than_a_plain_rounds_answers_and_the_last_turn_three_more(cast):
    cast.load(rows.single())
    cast.ann.page("/p/som/my-work")
    plain = page_steps(cast.ann, "review", PASS)["answers"]
    add_episode(cast.project)
    seat = cast.ann.check(cast.ann.take())
    forms = [{"item": item, f"answer-{item}": given} for item, given in answers_for(seat).items()]
    send = partial(cast.ann.browser.post, f"/assignments/{seat['id']}/turns", headers={"HX-Request": "true"})
    *earlier, last = (cost_of(partial(send, form)) for form in forms)
    assert len(set(earlier)) == 1 and earlier[0] < plain
    # The last also reads the earlier turns' answers.
    assert last == plain + 3


def test_the_queue_page_makes_no_more_queries_for_more_rounds_and_people(cast):
    def grow(name, count):
        cast.load(*filler(count * 2, name))
        for number in range(count):
            cast.add(f"{name}{number}", "reviewer").take()
        cast.lead.page("/p/som/queue")
        return cost_of(lambda: cast.lead.browser.get("/p/som/queue"))

    assert grow("a", 1) == grow("b", 7)
