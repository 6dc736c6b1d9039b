"""Limits the calls to an endpoint, at once and per minute.

A process leases slots in bulk from the database, and its threads pass them on in memory.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import Error, connection, transaction
from django.utils import timezone

from gateway import slot_leases
from gateway.models import Endpoint, Lease
from sombench_core.db import lock_rows
from sombench_core.ids import new_id

RENEW_SECONDS = 1.0
# Processes that share an endpoint renew more often, since slots move between them only then.
SHARED_RENEW_SECONDS = 0.2
CHECK_SECONDS = 1.0

# Raises if the caller should stop waiting.
StopCheck = Callable[[], None]
logger = logging.getLogger(__name__)


def sleep(seconds: float, check: StopCheck) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, CHECK_SECONDS))
        check()


class Limiter:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint_id = endpoint.pk
        self.holder = new_id("lease")
        self.quirks = frozenset(endpoint.quirks)
        self.per_minute = endpoint.requests_per_minute
        self.quiet_until = endpoint.quiet_until
        # `state` guards what follows, and is never held while waiting for the database.
        self.state = threading.Lock()
        self.queue: deque[threading.Event] = deque()
        self.users = 0
        self.in_flight = 0
        self.allowed = 0
        # Halved by throttling, and grown back by successes.
        self.window = float("inf")
        self.renewed_at = float("-inf")
        self.interval = RENEW_SECONDS
        self.renewer: threading.Thread | None = None
        self.renewing = threading.Lock()
        self.pacing = threading.Lock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keeps the lease alive. The last thread to leave gives it back."""
        with self.state:
            self.users += 1
            if self.renewer is None:
                self.renewer = threading.Thread(target=self._keep_renewing, name="endpoint-lease", daemon=True)
                self.renewer.start()
        try:
            yield
        finally:
            with self.state:
                self.users -= 1
                last = not self.users
            if last:
                self._release_lease()

    @contextmanager
    def slot(self, check: StopCheck) -> Iterator[None]:
        """Only inside `in_use`."""
        turn = threading.Event()
        try:
            with self.state:
                self.queue.append(turn)
                self._hand_out_slots()
            self._wait_for(turn, check)
            self._pace(check)
            yield
        finally:
            with self.state:
                if turn.is_set():
                    self.in_flight -= 1
                else:
                    self.queue.remove(turn)
                self._hand_out_slots()

    def slow_down(self, seconds: float) -> None:
        now = timezone.now()
        until = now + timedelta(seconds=seconds)
        with self.state:
            # Calls that were in flight together are throttled together, and count once.
            if self.quiet_until <= now:
                self.window = max(1, min(self.window, self.in_flight) / 2)
            self.quiet_until = max(self.quiet_until, until)
        slot_leases.keep_quiet(self.endpoint_id, until)

    def speed_up(self) -> None:
        with self.state:
            self.window += 1 / self.window**0.5

    def _hand_out_slots(self) -> None:
        # A lease that may have lapsed, after a suspended machine or a locked database, starts no call.
        if time.monotonic() - self.renewed_at < slot_leases.LEASE_SECONDS:
            while self.queue and self.in_flight < int(min(self.allowed, self.window)):
                self.in_flight += 1
                self.queue.popleft().set()

    def _wait_for(self, turn: threading.Event, check: StopCheck) -> None:
        checked_at = time.monotonic()
        while not turn.is_set():
            # While slots are turning over, leave renewing to the renewer: this thread may be next.
            if not self.in_flight:
                self._renew_if_due()
            if not turn.wait(SHARED_RENEW_SECONDS) and time.monotonic() - checked_at >= CHECK_SECONDS:
                check()
                checked_at = time.monotonic()

    def _pace(self, check: StopCheck) -> None:
        if not self.per_minute:
            self._wait_for_quiet(check)
            return
        while not self.pacing.acquire(timeout=CHECK_SECONDS):
            check()
        try:
            self._wait_for_quiet(check)
            while (rate := self.per_minute) and (wait := slot_leases.claim_request(self.endpoint_id, rate)):
                sleep(wait, check)
                self._wait_for_quiet(check)
        finally:
            self.pacing.release()

    def _wait_for_quiet(self, check: StopCheck) -> None:
        while (left := (self.quiet_until - timezone.now()).total_seconds()) > 0:
            sleep(left, check)

    def _renew_if_due(self) -> None:
        if not self.renewing.acquire(blocking=False):
            return
        try:
            if self.users and time.monotonic() - self.renewed_at >= self.interval:
                self._renew()
        finally:
            self.renewing.release()

    def _renew(self) -> None:
        with transaction.atomic():
            lock_rows(Endpoint, self.endpoint_id)
            endpoint = Endpoint.objects.get(pk=self.endpoint_id)
            started, now = time.monotonic(), timezone.now()
            mine, others = self._read_leases(now)
            with self.state:
                mine.wanted = int(min(self.in_flight + len(self.queue), self.window))
                share = slot_leases.share_for(mine, others, slots=endpoint.concurrency, now=now)
                # Shrink before the commit and grow after it, so that no more is ever used than the row says.
                self.allowed = min(self.allowed, share)
                held = max(share, self.in_flight)
            mine.grew_at = now if held > mine.held else mine.grew_at
            mine.held, mine.expires_at = held, now + timedelta(seconds=slot_leases.LEASE_SECONDS)
            mine.save()
        with self.state:
            self.allowed, self.renewed_at = share, started
            self.interval = SHARED_RENEW_SECONDS if others else RENEW_SECONDS
            self.quirks, self.per_minute = frozenset(endpoint.quirks), endpoint.requests_per_minute
            self.quiet_until = max(self.quiet_until, endpoint.quiet_until)
            self._hand_out_slots()

    def _read_leases(self, now: datetime) -> tuple[Lease, list[Lease]]:
        mine, others = Lease(endpoint_id=self.endpoint_id, holder=self.holder), []
        for lease in Lease.objects.filter(endpoint_id=self.endpoint_id):
            if lease.holder == self.holder:
                mine = lease
            elif lease.expires_at > now:
                others.append(lease)
            else:
                lease.delete()
        return mine, others

    def _release_lease(self) -> None:
        with self.renewing:
            with self.state:
                if self.users:
                    return
                self.allowed, self.renewed_at = 0, float("-inf")
            try:
                Lease.objects.filter(endpoint_id=self.endpoint_id, holder=self.holder).delete()
            except Error as error:
                logger.warning("An endpoint's slots were not given back, and will lapse: %s", error)

    def _keep_renewing(self) -> None:
        """Renews the lease while the threads that use it are waiting for replies."""
        try:
            while True:
                time.sleep(SHARED_RENEW_SECONDS / 2)
                with self.state:
                    if not self.users:
                        self.renewer = None
                        return
                try:
                    if self.in_flight:
                        self._renew_if_due()
                except (Error, Endpoint.DoesNotExist) as error:
                    logger.warning("An endpoint's lease was not renewed: %s", error)
                    connection.close()
                    time.sleep(RENEW_SECONDS)
        finally:
            connection.close()


_limiters: dict[tuple[int, datetime], Limiter] = {}


def limiter_of(endpoint: Endpoint) -> Limiter:
    # The time too, because a restored database may give an id to another endpoint.
    key = (endpoint.pk, endpoint.created_at)
    return _limiters.get(key) or _limiters.setdefault(key, Limiter(endpoint))
