"""Concurrency and the rate limit, between threads and between processes."""

import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from gateway import slot_leases
from gateway.limiter import limiter_of
from gateway.models import Endpoint, Lease
from jobs.errors import Stopped
from tests.support.model_server import ModelServer


def until(condition):
    give_up_at = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.01)


def stop():
    raise Stopped


@pytest.mark.slow
def test_two_processes_share_the_slots_and_a_killed_ones_come_free(site):
    in_flight, frozen, lock = Counter(), threading.Event(), threading.Lock()

    def reply(body):
        name = body["messages"][0]["content"]
        with lock:
            in_flight[name] += 1
        time.sleep(0.05)
        if frozen.is_set():
            server.closed.wait() if name == "first" else time.sleep(0.2)
        with lock:
            in_flight[name] -= 1
        return "好。"

    with ModelServer(reply) as server, ExitStack() as stack:

        def start(name):
            process = subprocess.Popen([sys.executable, "-m", "tests.gateway.caller", name, "6"], env=site.environment)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        site.run("endpoint", "add", "shared", "--base-url", server.url, "--model", "m", "--concurrency", 4)
        first = start("first")
        until(lambda: in_flight["first"] == 4)
        start("second")
        until(lambda: in_flight == {"first": 2, "second": 2})
        # The first's calls now outlast its lease, which must be renewed meanwhile.
        frozen.set()
        served = len(server.requests)
        until(lambda: len(server.requests) > served + 32)
        assert server.most_at_once == 4
        first.kill()
        until(lambda: in_flight["second"] == 4)


def test_a_freed_slot_passes_to_the_next_thread_without_a_query(bench, django_assert_num_queries, monkeypatch):
    monkeypatch.setattr("gateway.limiter.RENEW_SECONDS", 3600)
    bench.set(concurrency=1)
    limiter, order = limiter_of(bench.endpoint), []

    def wait(number):
        with limiter.slot(lambda: None):
            order.append(number)

    threads = [threading.Thread(target=wait, args=(number,)) for number in range(3)]
    with limiter.in_use(), ExitStack() as holding:
        holding.enter_context(limiter.slot(stop))
        for count, thread in enumerate(threads, 1):
            thread.start()
            until(lambda count=count: len(limiter.queue) == count)
        with django_assert_num_queries(0):
            holding.close()
        for thread in threads:
            thread.join()
    assert order == [0, 1, 2]


def test_a_call_makes_few_queries_while_the_lease_is_held(bench, django_assert_max_num_queries, monkeypatch):
    monkeypatch.setattr("gateway.limiter.RENEW_SECONDS", 3600)
    with limiter_of(bench.endpoint).in_use():
        bench.ask("first")
        # The earlier call, the job's state, and a transaction that stores the call and its tokens.
        with django_assert_max_num_queries(6):
            bench.ask("second")


def test_throttling_halves_the_calls_at_once_and_successes_bring_them_back(bench):
    limiter = limiter_of(bench.endpoint)
    with limiter.in_use(), ExitStack() as holding:
        for _ in range(4):
            holding.enter_context(limiter.slot(stop))
        limiter.slow_down(60)
        limiter.slow_down(60)
    assert limiter.window == 2
    for _ in range(4):
        limiter.speed_up()
    assert limiter.window >= 4


def test_the_rate_limit_holds_back_the_next_request_whoever_makes_it(bench, monkeypatch):
    monkeypatch.setattr("gateway.limiter.CHECK_SECONDS", 0.01)
    bench.set(requests_per_minute=1)
    before = timezone.now()
    bench.ask()
    assert Endpoint.objects.get().next_request_at >= before + timedelta(minutes=1)
    limiter = limiter_of(bench.endpoint)
    with pytest.raises(Stopped), limiter.in_use(), limiter.slot(stop):
        pytest.fail("a second request got through")
    Endpoint.objects.update(next_request_at=before)
    assert bench.ask("a minute later").text == "好。"


@pytest.mark.parametrize(
    ("slots", "wanted", "shares"),
    [(32, [1], [32]), (32, [64, 64], [16, 16]), (32, [64, 1], [31, 1]), (3, [9, 9], [2, 1]), (1, [0, 5], [0, 1])],
)
def test_slots_are_divided_evenly_among_those_who_want_them(slots, wanted, shares):
    assert slot_leases.divide(slots, wanted) == shares


def test_a_single_slot_goes_round_by_turns():
    start = timezone.now()
    later = start + timedelta(seconds=slot_leases.TURN_SECONDS + 1)
    holder, waiter = Lease(holder="a", held=1, wanted=5, grew_at=start), Lease(holder="b", held=0, wanted=5)
    assert slot_leases.share_for(holder, [waiter], slots=1, now=start) == 1
    assert slot_leases.share_for(holder, [waiter], slots=1, now=later) == 0
    assert slot_leases.share_for(waiter, [holder], slots=1, now=later) == 0
    holder.held = 0
    assert slot_leases.share_for(waiter, [holder], slots=1, now=later) == 1
