"""A thread for each running unit, and one more that renews leases, re-queues lost units and starts threads."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from jobs import budget, control, units
from jobs.connections import thread_connection
from jobs.models import Job, Unit, Worker
from jobs.runner import work_unit
from sombench_core.db import switch_threads_often
from sombench_core.ids import new_id
from sombench_core.outages import database_is_down

# How long a process that is told to end waits for calls in flight. Their replies are paid for.
GRACE_SECONDS = 15
_HEARTBEATS_PER_LEASE = 5
_log = logging.getLogger(__name__)


class WorkerPool:
    """Runs one job for a command. Without `job_id`, runs every job that no command is running."""

    def __init__(self, job_id: str | None = None) -> None:
        self.job_id = job_id
        self.id = new_id("worker")
        self._held: dict[str, Unit] = {}  # by the name of its thread
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._ended = False
        self._next_requeue = 0.0
        self._dispatcher = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)

    def start(self) -> None:
        switch_threads_often()
        gc.freeze()  # or each garbage collection would stop every thread to scan the loaded modules
        self._dispatcher.start()

    def wake(self) -> None:
        """Look for work now. Waking too often does no harm."""
        self._woken.set()

    def held(self) -> list[Unit]:
        with self._lock:
            return list(self._held.values())

    def stop(self, hurry: threading.Event, *, warn: Callable[[str], None] | None = None) -> None:
        """Wait for the running units until the grace period ends or `hurry` is set. Put back those that are left."""
        budget.stopping.set()
        if warn and self.held():
            with suppress(OSError):  # the terminal may be gone
                warn(f"Waiting up to {GRACE_SECONDS} s for calls in flight. Ctrl-C again drops them.")
        deadline = time.monotonic() + GRACE_SECONDS
        while self.held() and time.monotonic() < deadline and not hurry.is_set():
            time.sleep(0.05)
        self._ended = True
        self.wake()
        self._dispatcher.join()
        left = self.held()
        for unit in left:
            units.put_back(unit)
        if not left:
            budget.stopping.clear()
        control.close_finished()
        if self.job_id:
            Job.objects.filter(pk=self.job_id).update(attended_until=None)
        else:
            Worker.objects.filter(pk=self.id).delete()

    def _dispatch(self) -> None:
        next_heartbeat = 0.0
        with thread_connection():
            while not self._ended:
                try:
                    if time.monotonic() >= next_heartbeat:
                        next_heartbeat = time.monotonic() + settings.JOB_LEASE_SECONDS / _HEARTBEATS_PER_LEASE
                        self._heartbeat()
                    control.close_finished()
                    self._start_threads()
                except Exception as error:
                    _log_and_reconnect(error)
                    # Other workers couldn't renew either. Re-queueing their units would pay for their calls twice.
                    if database_is_down(error):
                        self._next_requeue = time.monotonic() + settings.JOB_LEASE_SECONDS
                self._woken.wait(max(0.0, next_heartbeat - time.monotonic()))
                self._woken.clear()

    def _heartbeat(self) -> None:
        # Renewing comes first, so that after a long wait for the database we don't re-queue our own units.
        units.renew(self.held())
        if self.job_id:
            Job.objects.filter(pk=self.job_id).update(attended_until=units.lease_end())
        elif not Worker.objects.filter(pk=self.id).update(alive_until=units.lease_end()):
            Worker.objects.filter(alive_until__lt=timezone.now()).delete()
            Worker.objects.create(id=self.id, alive_until=units.lease_end())
        if time.monotonic() >= self._next_requeue:
            units.requeue_lost()

    def _claim(self, most: int) -> list[Unit]:
        return [] if budget.stopping.is_set() or most < 1 else units.claim(job_id=self.job_id, most=most)

    def _start_threads(self) -> None:
        # Count threads, not running units: a thread that is between two units holds a connection too.
        for unit in self._claim(min(units.MOST_THREADS, units.site_capacity()) - len(self.held())):
            name = new_id("thread")
            # A daemon, so that a call which never returns can't keep the process from ending.
            thread = threading.Thread(target=self._work, args=(name, unit), name=name, daemon=True)
            with self._lock:
                thread.start()
                self._held[name] = unit

    def _work(self, name: str, unit: Unit) -> None:
        """Goes on to the next unit by itself, which saves a new thread and connection for each."""
        try:
            with thread_connection():
                work_unit(unit)
                while claimed := self._claim(1):
                    with self._lock:
                        self._held[name] = claimed[0]
                    work_unit(claimed[0])
                control.close_finished()
        except Exception as error:
            # Nobody renews the unit's lease now, so it will be re-queued.
            _log_and_reconnect(error)
        finally:
            with self._lock:
                del self._held[name]


def _log_and_reconnect(error: Exception) -> None:
    if isinstance(error, DatabaseError | InterfaceError):
        _log.warning("The database can't be used for now: %s", error)
    else:
        _log.exception("A worker's thread failed.")
    connection.close()
