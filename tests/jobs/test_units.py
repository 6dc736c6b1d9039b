import threading
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from jobs import budget as spending
from jobs import control, units
from jobs.errors import LeaseLost, Stopped
from jobs.models import Job, Unit
from jobs.runner import work_here, work_unit
from jobs.worker_pool import WorkerPool
from sombench_core.errors import Invalid
from tests.jobs.handlers import start, worked


def expire():
    Unit.objects.filter(state="running").update(leased_until=timezone.now() - timedelta(seconds=1))


def crash():
    expire()
    units.requeue_lost()


def states(job):
    return list(job.units.order_by("number").values_list("state", flat=True))


def test_each_unit_is_worked_once_however_often_a_worker_looks(cast):
    job = start(cast.project, {}, {}, {})
    for _ in range(3):
        work_here(job)
    assert worked() == [1, 2, 3]
    assert (job.state, bool(job.finished_at)) == ("done", True)


def test_what_a_handler_returns_is_stored_even_with_a_nul_in_it(cast):
    job = start(cast.project, {}, handler="returns")
    work_here(job)
    assert job.units.get().result == {"text": "a\ufffdb\ufffd", "number": 1}


def test_a_job_without_units_is_done_at_once(cast):
    assert start(cast.project).state == "done"


@pytest.mark.parametrize("budget", [0, -1, 10**30])
def test_an_impossible_budget_starts_nothing(cast, budget):
    with pytest.raises(Invalid, match="token_budget"):
        start(cast.project, {}, token_budget=budget)
    assert not Job.objects.exists()


def test_the_width_holds_across_claims(cast):
    start(cast.project, *[{}] * 6, width=3)
    first, second, third = (units.claim(most=2) for _ in range(3))
    assert [[unit.number for unit in each] for each in (first, second, third)] == [[1, 2], [3], []]
    work_unit(first[0])
    assert [unit.number for unit in units.claim(most=2)] == [4]


def test_jobs_share_the_sites_capacity_and_a_new_one_gets_the_next_free_place(cast, monkeypatch):
    monkeypatch.setattr(units, "site_capacity", lambda: 6)
    wide, narrow = start(cast.project, *[{}] * 9, width=9), start(cast.project, *[{}] * 9, width=2)
    claimed = units.claim(most=128)
    assert Counter(unit.job_id for unit in claimed) == {wide.pk: 4, narrow.pk: 2}
    pilot = start(cast.project, {})
    assert units.claim() == []
    work_unit(claimed[0])
    assert [unit.job_id for unit in units.claim()] == [pilot.pk]


def test_threads_that_are_between_two_units_count_against_the_capacity(cast, monkeypatch):
    monkeypatch.setattr(units, "site_capacity", lambda: 2)
    monkeypatch.setattr(threading.Thread, "start", lambda thread: None)
    start(cast.project, *[{}] * 4)
    pool = WorkerPool()
    pool._start_threads()
    for unit in pool.held():
        work_unit(unit)
    pool._start_threads()
    assert len(pool.held()) == 2


def test_workers_keep_off_a_commands_job_until_the_command_has_died(cast):
    start(cast.project, {}, wake=False)
    assert units.claim() == []
    Job.objects.update(attended_until=timezone.now() - timedelta(seconds=1))
    assert len(units.claim()) == 1


def test_only_units_whose_lease_was_not_renewed_are_requeued(cast):
    job = start(cast.project, {}, {})
    kept, _ = units.claim(most=2)
    expire()
    units.renew([kept])
    units.requeue_lost()
    assert states(job) == ["running", "waiting"]


def test_a_worker_that_lost_its_lease_can_change_nothing(cast, monkeypatch):
    job = start(cast.project, {"tokens": 5})
    [late] = units.claim()
    crash()
    [present] = units.claim()
    with pytest.raises(LeaseLost):
        spending.check(late)
    # As if the lease were lost during the call, after the check.
    monkeypatch.setattr(spending, "check", lambda unit: None)
    work_unit(late)
    units.fail(late, cause="timeout")
    assert (states(job), worked()) == (["running"], [])
    work_unit(present)
    work_here(job)
    assert (worked(), job.tokens, job.units.get().retries) == ([1], 5, 0)


def test_a_unit_that_keeps_killing_its_worker_fails_and_its_neighbours_do_not(cast):
    job = start(cast.project, {}, {}, {})
    while claimed := units.claim(most=128):
        if any(unit.number == 2 for unit in claimed):
            crash()
        else:
            work_unit(claimed[0])
    assert states(job) == ["done", "failed", "done"]
    assert job.units.get(number=2).cause == "crashed"
    control.retry_failed(job=job, actor=None)
    work_here(job)
    assert worked() == [1, 2, 3]


def test_an_unexpected_exception_fails_one_unit_and_its_message_goes_only_to_the_log(cast, caplog):
    job = start(cast.project, {"bug": "the key is B"}, {})
    work_here(job)
    failed = job.units.get(number=1)
    assert (failed.state, failed.cause, failed.detail) == ("failed", "bug", "KeyError")
    assert "the key is B" in caplog.text
    assert (job.state, worked()) == ("done", [2])


def test_a_locked_database_sends_the_unit_back(cast):
    job = start(cast.project, {"locked": True})
    work_unit(units.claim()[0])
    assert states(job) == ["waiting"]


def test_nothing_more_is_spent_once_the_process_is_stopping(cast):
    start(cast.project, {})
    [unit] = units.claim()
    spending.stopping.set()
    try:
        with pytest.raises(Stopped):
            spending.check(unit)
    finally:
        spending.stopping.clear()


def test_a_budget_that_was_raised_meanwhile_does_not_pause_the_job(cast):
    job = start(cast.project, {}, token_budget=100)
    control.pause(job.pk, cause="budget")
    assert Job.objects.get().state == "running"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="counts SQLite's own instructions")
def test_a_claim_takes_no_more_work_in_a_long_job(cast):
    def instructions(length):
        job, counted = start(cast.project, *[{}] * length), []
        connection.connection.set_progress_handler(lambda: counted.append(1), 1)
        try:
            assert len(units.claim(job_id=job.pk)) == 1
        finally:
            connection.connection.set_progress_handler(None, 1)
        return len(counted)

    assert instructions(5) * 1.5 > instructions(500)
