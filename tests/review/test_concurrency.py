"""Races, against a real server with several processes."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import psycopg
import pytest

from tests.support import rows
from tests.support.cast import PASS, REVISE
from tests.support.site import POSTGRES

NEXT = "/projects/som/reviews/next"
CHECK = {"coherent": True, "boundaries_clear": True, "note": ""}
COUNT_ROWS = (
    "import json\n"
    "from review.models import Answer, Assignment, Outcome, Review\n"
    "print(json.dumps({each.__name__: each.objects.count() for each in (Assignment, Answer, Review, Outcome)}))"
)


@pytest.fixture
def start(site):
    """Serves a project with a lead, two editors and reviewers r0, r1, …. Returns a maker of clients, by name."""

    def start(*, reviewers):
        roles = {"lead": ["lead"], "e0": ["editor"], "e1": ["editor"]}
        tokens = site.team(roles | {f"r{number}": ["reviewer"] for number in range(reviewers)})
        site.serve()
        return lambda name: site.client(tokens[name])

    return start


def bank(scenarios, name="甲"):
    stories = [f"{name}{number}：{rows.STORY}" for number in range(scenarios)]
    return [make(story=story) for story in stories for make in (rows.single, rows.multi)]


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def upload(client, records):
    return ok(client.post("/projects/som/imports", files={"files": ("bank.jsonl", rows.jsonl(records))}))


def at_once(act, clients):
    barrier = Barrier(len(clients))

    def run(client):
        barrier.wait()
        return act(client)

    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(run, clients))


def next_stage(seat, verdict=PASS):
    """The path and body of the seat's next submission. The answers are those of `rows`."""
    keys = {"single": ["A"], "multi": ["A", "C"]}
    path, body = {
        "scenario": ("scenario-check", CHECK),
        "solve": ("answers", {"answers": {item["id"]: keys[item["type"]] for item in seat["items"]}}),
        "inspect": ("verdicts", {"verdicts": {item["id"]: verdict for item in seat["items"]}}),
    }[seat["stage"]]
    return {"url": f"/assignments/{seat['id']}/{path}", "json": body}


def review(client, verdict=PASS):
    """One whole round. Returns its items' ids, or none if no round is offered."""
    response = client.post(NEXT)
    if response.status_code == 204:
        return []
    seat = ok(response)
    while seat["stage"] != "done":
        seat = ok(client.post(**next_stage(seat, verdict)))
    return [item["id"] for item in seat["items"]]


def drain(client):
    return [item for items in iter(lambda: review(client), []) for item in items]


@pytest.mark.slow
def test_fifteen_reviewers_drain_a_queue_and_each_item_gets_exactly_two_reviews(site, start):
    client = start(reviewers=15)
    upload(client("lead"), bank(20))
    done = at_once(drain, [client(f"r{number}") for number in range(15)])
    assert all(len(set(items)) == len(items) for items in done)
    assert list(Counter(item for items in done for item in items).values()) == [2] * 40
    assert ok(client("lead").get("/projects/som/status"))["verified"] == 40
    assert site.python(COUNT_ROWS) == {"Assignment": 40, "Answer": 80, "Review": 80, "Outcome": 40}
    assert "Traceback" not in site.log.read_text()


@pytest.mark.slow
def test_of_five_who_ask_at_once_for_one_scenario_exactly_two_hold_it(start):
    client = start(reviewers=5)
    reviewers = [client(f"r{number}") for number in range(5)]
    for attempt in range(8):
        upload(client("lead"), bank(1, f"第{attempt}组"))
        replies = at_once(lambda each: each.post(NEXT), reviewers)
        assert sorted(reply.status_code for reply in replies) == [200, 200, 204, 204, 204]
        first, second = (review(each) for each, reply in zip(reviewers, replies, strict=True) if reply.content)
        assert first == second != []


@pytest.mark.skipif(not POSTGRES, reason="SQLite locks no single row")
def test_a_claim_passes_over_a_round_that_another_is_taking(site, start):
    client = start(reviewers=2)
    upload(client("lead"), bank(2))
    begun = ok(client("r0").post(NEXT))
    with psycopg.connect(site.environment["DATABASE_URL"]) as other:
        other.execute(
            "SELECT 1 FROM annotation_family WHERE id IN (SELECT family_id FROM review_assignment) FOR UPDATE"
        )
        assert ok(client("r1").post(NEXT))["scenario"] != begun["scenario"]


@pytest.mark.slow
def test_a_double_click_takes_one_seat_and_a_doubled_submission_is_stored_once(site, start):
    client = start(reviewers=2)
    upload(client("lead"), bank(5))
    for name in ("r0", "r1"):
        tabs = [client(name) for _tab in range(3)]
        for _round in range(5):
            replies = at_once(lambda tab: ok(tab.post(NEXT)), tabs)
            for stage in ("scenario", "solve", "inspect"):
                assert [(reply["id"], reply["stage"]) for reply in replies] == [(replies[0]["id"], stage)] * 3
                replies = at_once(lambda tab, seat=replies[0]: ok(tab.post(**next_stage(seat))), tabs)
    assert site.python(COUNT_ROWS) == {"Assignment": 10, "Answer": 20, "Review": 20, "Outcome": 10}


@pytest.mark.slow
def test_a_double_click_takes_one_round_of_a_calibration(site, start):
    client = start(reviewers=2)
    lead = client("lead")
    upload(lead, bank(4))
    scenarios = [item["scenario_id"] for item in ok(lead.get("/projects/som/items"))["results"]]
    ok(lead.post("/projects/som/calibrations", json={"name": "第一周", "scenarios": scenarios}), 201)
    tabs = [client(name) for name in ("r0", "r1") for _tab in range(3)]
    for _round in range(4):
        replies = at_once(lambda tab: ok(tab.post(NEXT)), tabs)
        assert {reply["purpose"] for reply in replies} == {"calibration"}
        assert [reply["id"] for reply in replies] == [replies[0]["id"]] * 3 + [replies[3]["id"]] * 3
        review(tabs[0])
        review(tabs[3])
    assert site.python(COUNT_ROWS) == {"Assignment": 8, "Answer": 16, "Review": 16, "Outcome": 0}


@pytest.mark.slow
def test_of_two_editors_who_save_at_once_exactly_one_wins(start):
    client = start(reviewers=2)
    lead, editors = client("lead"), [client("e0"), client("e1")]
    upload(lead, bank(4))
    for name in ("r0", "r1"):
        items = [item for _round in range(4) for item in review(client(name), REVISE)]
    assert len(items) == 8
    for item in items:

        def save(editor, item=item):
            body = {"base": 1, "note": "修改。", "rationale": f"第{editors.index(editor)}位编辑的理由。"}
            return editor.post(f"/items/{item}/revisions", json=body)

        won, lost = sorted(at_once(save, editors), key=lambda reply: reply.status_code)
        assert (won.status_code, lost.status_code) == (201, 409)
        stored = ok(lead.get(f"/items/{item}"))
        assert (stored["revision"], stored["rationale"]) == (2, won.json()["rationale"])


@pytest.mark.slow
def test_each_acknowledged_stage_survives_kill_9(site, start):
    client = start(reviewers=2)
    upload(client("lead"), bank(1))
    review(client("r0"))
    seat = ok(client("r1").post(NEXT))
    for stage in ("solve", "inspect", "done"):
        submission = next_stage(seat)
        seat = ok(client("r1").post(**submission))
        site.kill()
        site.serve()
        assert seat["stage"] == stage
        assert ok(client("r1").get(f"/assignments/{seat['id']}")) == seat
        assert ok(client("r1").post(**submission)) == seat
    assert ok(client("lead").get("/projects/som/status"))["verified"] == 2


@pytest.mark.slow
def test_reviewers_keep_working_during_an_import_and_a_freeze(site, start, tmp_path):
    client = start(reviewers=3)
    lead, reviewers = client("lead"), [client(f"r{number}") for number in range(3)]
    upload(lead, bank(600))
    assert review(reviewers[0]) == review(reviewers[1])
    (tmp_path / "more.jsonl").write_bytes(rows.jsonl(bank(1000, "乙")))
    stop, reviewed = Event(), []

    def work(reviewer):
        while not stop.is_set():
            reviewed.extend(review(reviewer))

    def while_they_work(*command):
        before = len(reviewed)
        result = site.json(*command)
        assert len(reviewed) > before
        return result

    with ThreadPoolExecutor(3) as pool:
        workers = [pool.submit(work, reviewer) for reviewer in reviewers]
        try:
            imported = while_they_work("import", "som", tmp_path / "more.jsonl")
            frozen = while_they_work("release", "freeze", "som", "1.0")
        finally:
            stop.set()
    assert [worker.exception() for worker in workers] == [None] * 3
    assert imported["created"] == 2000
    verified = 2 + sum(reviews == 2 for reviews in Counter(reviewed).values())
    assert ok(lead.get("/projects/som/status"))["verified"] == verified >= frozen["items"]
    site.run("release", "export", "som", "1.0", tmp_path / "release")
    assert frozen["digest"] in site.run("verify", tmp_path / "release").stdout


@pytest.mark.slow
def test_a_file_uploaded_twice_at_once_is_added_once(start):
    client = start(reviewers=0)
    tabs = [client("lead"), client("lead")]
    for attempt in range(4):
        reports = at_once(lambda tab, name=f"第{attempt}组": upload(tab, bank(50, name)), tabs)
        assert sorted((report["created"], report["unchanged"]) for report in reports) == [(0, 100), (100, 0)]
    assert ok(tabs[0].get("/projects/som/status"))["candidates"] == 400
