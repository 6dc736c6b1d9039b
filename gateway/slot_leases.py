"""How processes divide an endpoint's slots, and its rate limit, through the database."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from gateway.models import Endpoint, Lease

# A crashed process's slots are free again after this long.
LEASE_SECONDS = 10.0
# When slots don't divide evenly, a process keeps an odd one this long before the next has its turn.
TURN_SECONDS = 2.0


def divide(slots: int, wanted: Sequence[int]) -> list[int]:
    """Give slots one by one to the processes that want more. Spread the rest over all, as room to grow."""
    shares = [0] * len(wanted)
    while slots:
        short = [index for index, share in enumerate(shares) if share < wanted[index]]
        for index in (short or range(len(shares)))[:slots]:
            shares[index] += 1
            slots -= 1
    return shares


def share_for(mine: Lease, others: Sequence[Lease], *, slots: int, now: datetime) -> int:
    """This process's fair share of the slots, less those that others still hold."""

    def place(lease: Lease) -> tuple[bool, float, str]:
        grew_at = lease.grew_at.timestamp() if lease.grew_at else 0
        return now.timestamp() - grew_at > TURN_SECONDS, grew_at, lease.holder

    queue = sorted([mine, *others], key=place)
    shares = divide(slots, [lease.wanted for lease in queue])
    fair = next(share for lease, share in zip(queue, shares, strict=True) if lease is mine)
    return max(0, min(fair, slots - sum(lease.held for lease in others)))


def claim_request(endpoint_id: int, per_minute: int) -> float:
    """Zero if a request may start now, else the seconds until it is worth asking again."""
    now = timezone.now()
    row = Endpoint.objects.filter(pk=endpoint_id)
    # Conditional, because another process may be claiming the same moment.
    if row.filter(next_request_at__lte=now).update(next_request_at=now + timedelta(minutes=1) / per_minute):
        return 0
    return max((row.values_list("next_request_at", flat=True).get() - timezone.now()).total_seconds(), 0.001)


def keep_quiet(endpoint_id: int, until: datetime) -> None:
    Endpoint.objects.filter(pk=endpoint_id, quiet_until__lt=until).update(quiet_until=until)
