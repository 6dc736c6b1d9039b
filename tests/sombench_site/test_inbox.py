import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sombench_site.waiting_work import refresh_entries
from tests.support import rows
from tests.support.cast import PASS, REVISE


def entries(person):
    return [(each["kind"], each["read"]) for each in person.get("projects/som/inbox").json()["results"]]


def load(cast, count):
    cast.load(*(rows.single(story=f"故事{number}。") for number in range(count)))


def test_waiting_work_is_one_unread_entry_for_those_who_can_do_it(cast):
    load(cast, 3)
    pat = cast.add("pat", "reviewer", "adjudicator")
    for _round in range(3):
        pat.review(PASS)
    cast.ben.review(REVISE)
    cast.ben.review(REVISE)
    assert (entries(cast.adjudicator), entries(pat)) == ([("adjudication", False)], [])
    cast.adjudicator.page("/p/som/inbox")
    cast.ben.review(REVISE)
    assert entries(cast.adjudicator) == [("adjudication", True), ("adjudication", False)]
    cast.adjudicator.adjudicate(REVISE)
    assert (entries(cast.editor), entries(cast.lead)) == ([("repair", False)], [])


def test_an_entry_counts_as_read_once_its_work_is_done_and_a_newcomer_is_told_what_waits(cast):
    load(cast, 1)
    cast.ann.review(PASS)
    cast.ben.review(REVISE)
    newcomer = cast.add("newcomer", "adjudicator")
    for _again in range(2):
        refresh_entries()
    assert entries(newcomer) == entries(cast.adjudicator) == [("adjudication", False)]
    assert 'class="unread"' in cast.adjudicator.page("/p/som")
    cast.adjudicator.adjudicate(PASS)
    assert 'class="unread"' not in cast.adjudicator.page("/p/som")
    refresh_entries()
    assert entries(newcomer) == [("adjudication", True)]


def test_with_no_editor_the_lead_is_told_of_a_repair(cast):
    load(cast, 1)
    cast.pause(cast.editor)
    cast.ann.review(REVISE)
    cast.ben.review(REVISE)
    assert entries(cast.lead) == [("repair", False)]


def test_a_question_stays_on_top_until_a_lead_has_answered_it(cast):
    load(cast, 1)
    thread = cast.ann.post(f"assignments/{cast.ann.take()['id']}/questions", text="几点截止？").json()["id"]
    newcomer = cast.add("newcomer", "lead")
    assert cast.lead.page("/p/som/inbox").count("几点截止？") == 1
    assert entries(cast.lead) == [("question", False)]
    assert "几点截止？" in newcomer.page("/p/som/inbox")
    newcomer.post(f"threads/{thread}", text="周五。", procedural=True)
    assert entries(cast.lead) == [("question", True)]
    assert "几点截止？" not in newcomer.page("/p/som/inbox")
    cast.ann.post(f"threads/{thread}", text="周五几点？")
    assert "周五几点？" in newcomer.page("/p/som/inbox")


def test_marking_as_read_leaves_what_came_later(cast):
    load(cast, 1)
    path = f"assignments/{cast.ann.take()['id']}/questions"
    cast.ann.post(path, text="一")
    [first] = cast.lead.get("projects/som/inbox").json()["results"]
    cast.ann.post(path, text="二")
    assert cast.lead.post("projects/som/inbox/read", up_to=first["id"]).json() == {"marked": 1}
    assert cast.ann.post("projects/som/inbox/read", up_to=first["id"] + 9).json() == {"marked": 0}
    assert entries(cast.lead) == [("question", True), ("question", False)]


@pytest.mark.slow
def test_the_page_makes_as_many_queries_for_three_entries_as_for_one(cast):
    load(cast, 4)
    counts = []
    for skips in (1, 3):
        for _skip in range(skips):
            cast.ann.step(cast.ann.take(), "skip", reason="看不懂。")
        browser = cast.lead.browser
        with CaptureQueriesContext(connection) as queries:
            assert "看不懂。" in browser.get("/p/som/inbox").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
